#include "backend/cpu/rank_share.h"

#include "backend/cpu/open_mpi_binding.h"
#include "backend/cpu/openmp_binding.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>
#include <unistd.h>

/* Launchers give their ranks new process groups, so a wrapper script is not taken for the launcher. */
static pid_t launcher_process(void) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%d/stat", (int)getpgrp());
  FILE *file = fopen(text, "re");
  if (!file) return getppid();
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  /* The parent follows the name, which may hold anything, and the state. */
  const char *name_end = strrchr(text, ')');
  return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : getppid();
}

/* Neighbouring cores, so that a rank's threads share caches and memory. Every rank gets at least one. */
static void cut_slice(hwloc_topology_t machine, node_rank place, hwloc_cpuset_t slice) {
  const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
  const long cores = hwloc_get_nbobjs_by_depth(machine, depth), first = cores * place.rank / place.count;
  hwloc_bitmap_zero(slice);
  for (long core = first; core < teff_max(first + 1, cores * (place.rank + 1) / place.count); core++)
    hwloc_bitmap_or(slice, slice, hwloc_get_obj_by_depth(machine, depth, (unsigned)core)->cpuset);
}

static int cores_in(hwloc_topology_t machine, hwloc_const_cpuset_t set) {
  const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);
  int count = 0;
  for (hwloc_obj_t core = NULL;
       (core = hwloc_get_next_obj_covering_cpuset_by_depth(machine, set, depth, core));)
    count++;
  return count;
}

/* Whether the binding is only the launcher's default, and leaves the ranks less than their even shares.
 * Open MPI 4 counts among all of the node's cores, even outside its own mask, and version 5 only inside. */
static bool should_rebind(hwloc_topology_t machine, hwloc_const_cpuset_t own, hwloc_const_cpuset_t job,
                          node_rank place, pid_t launcher) {
  if (cores_in(machine, job) < place.count) return false;
  const bool is_inside = hwloc_bitmap_isincluded(own, job);
  if (is_inside && (long)place.count * hwloc_bitmap_weight(own) % hwloc_bitmap_weight(job) == 0) return false;
  if (has_default_binding(machine, own, place, launcher)) return true;
  if (!is_inside || hwloc_bitmap_isequal(job, hwloc_topology_get_topology_cpuset(machine))) return false;
  return hwloc_topology_restrict(machine, job, 0) == 0 && has_default_binding(machine, own, place, launcher);
}

/* An OpenMP runtime puts the first threads of all unbound ranks on one place, and may even choose a place
 * outside the process's mask. */
static void keep_caller_within(hwloc_topology_t machine, hwloc_const_cpuset_t set) {
  hwloc_cpuset_t caller = hwloc_bitmap_alloc();
  if (caller && hwloc_get_cpubind(machine, caller, HWLOC_CPUBIND_THREAD) == 0 &&
      !hwloc_bitmap_intersects(caller, set))
    hwloc_set_cpubind(machine, set, HWLOC_CPUBIND_THREAD);
  hwloc_bitmap_free(caller);
}

typedef struct {
  hwloc_cpuset_t own, job, slice;
  bool openmp_binds;
} masks;

static int share_with_ranks(hwloc_topology_t machine, node_rank place, int threads, const masks *of) {
  const pid_t launcher = launcher_process();
  if (hwloc_get_proc_cpubind(machine, launcher, of->job, HWLOC_CPUBIND_PROCESS) != 0)
    hwloc_bitmap_fill(of->job);
  hwloc_bitmap_and(of->job, of->job, hwloc_topology_get_topology_cpuset(machine));
  const bool rebinds = should_rebind(machine, of->own, of->job, place, launcher);
  if (!rebinds && !hwloc_bitmap_isincluded(of->own, of->job))
    hwloc_bitmap_copy(of->job, hwloc_topology_get_topology_cpuset(machine));
  hwloc_topology_restrict(machine, of->job, 0);
  cut_slice(machine, place, of->slice);
  /* After a restart, the process may already be on its slice. */
  if (hwloc_bitmap_isequal(of->own, of->slice)) return 1;
  if (!rebinds && !hwloc_bitmap_isincluded(of->job, of->own)) {
    /* The launcher has spread the ranks over parts like this one, such as sockets, in an unknown order. */
    const int all = teff_max(hwloc_bitmap_weight(of->job), 1);
    return (int)(((long)place.count * hwloc_bitmap_weight(of->own) + all - 1) / all);
  }
  hwloc_bitmap_copy(of->own, threads > cores_in(machine, of->slice) ? of->job : of->slice);
  if (rebinds)
    hwloc_set_cpubind(machine, of->own, HWLOC_CPUBIND_PROCESS);
  else if (of->openmp_binds)
    keep_caller_within(machine, of->slice);
  return 1;
}

int take_own_share(hwloc_topology_t machine, node_rank place, int threads) {
  masks of = {hwloc_bitmap_alloc(), hwloc_bitmap_alloc(), hwloc_bitmap_alloc(), false};
  int sharers = teff_max(place.count, 1);
  if (of.own && of.job && of.slice && hwloc_get_cpubind(machine, of.own, HWLOC_CPUBIND_PROCESS) == 0) {
    of.openmp_binds = find_mask_before_openmp(machine, of.own);
    if (place.count) sharers = share_with_ranks(machine, place, threads, &of);
    if (of.openmp_binds) keep_caller_within(machine, of.own);
    hwloc_topology_restrict(machine, of.own, 0);
  }
  hwloc_bitmap_free(of.own);
  hwloc_bitmap_free(of.job);
  hwloc_bitmap_free(of.slice);
  return teff_max(sharers, 1);
}
