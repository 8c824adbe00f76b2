#include "backend/cpu/openmp_binding.h"

#include "backend/cpu/initial_mask.h"
#include "base/list.h"
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* These references make a program export the functions of a runtime that it has linked statically. */
__attribute__((weak)) int omp_get_num_procs(void);
__attribute__((weak)) int omp_get_place_num_procs(int place);
__attribute__((weak)) void omp_get_place_proc_ids(int place, int *ids);

typedef struct {
  int (*get_num_procs)(void);
  int (*get_place_num_procs)(int place);
  void (*get_place_proc_ids)(int place, int *ids);
} openmp_runtime;

typedef struct {
  hwloc_topology_t machine;
  hwloc_cpuset_t first_thread;      /* its mask, before any runtime was asked */
  hwloc_cpuset_t places, candidate; /* work space */
  hwloc_cpuset_t found;
} mask_search;

/* A question starts LLVM's runtime, so none is asked unless the environment could have made it bind. */
static bool environment_binds(void) {
  static const char *const variables[] = {"OMP_PROC_BIND", "OMP_PROC_BIND_ALL", "OMP_PLACES",
                                          "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  for (size_t k = 0; k < sizeof variables / sizeof *variables; k++)
    if (getenv(variables[k])) return true;
  return false;
}

/* Gives false if there is no such place. */
static bool add_place(const openmp_runtime *runtime, int place, hwloc_cpuset_t set) {
  const int count = runtime->get_place_num_procs(place);
  int *ids = count > 0 ? calloc((size_t)count, sizeof *ids) : NULL;
  if (!ids) return false;
  runtime->get_place_proc_ids(place, ids);
  for (int k = 0; k < count; k++) hwloc_bitmap_set(set, (unsigned)ids[k]);
  free(ids);
  return true;
}

/* The first thread gets the first place, unless KMP_AFFINITY gives an offset. On any other mask, it is where
 * the program has put it. */
static bool has_bound_first_thread(const openmp_runtime *runtime, mask_search *search) {
  const bool may_have_offset = getenv("KMP_AFFINITY") != NULL;
  for (int place = 0; place == 0 || may_have_offset; place++) {
    hwloc_bitmap_zero(search->candidate);
    if (!add_place(runtime, place, search->candidate)) break;
    if (hwloc_bitmap_isequal(search->candidate, search->first_thread)) return true;
  }
  return false;
}

static bool could_be_original(hwloc_const_cpuset_t mask, hwloc_const_cpuset_t places, int processors) {
  return hwloc_bitmap_weight(mask) == processors && hwloc_bitmap_isincluded(places, mask);
}

/* A runtime tells only how many processors were in the mask that it found, and its places may leave some out.
 * The initial mask is that one unless Teff was loaded later than the runtime, or the mask was narrowed
 * between the two, as some MPI libraries do in MPI_Init. */
static hwloc_const_cpuset_t original_mask(const openmp_runtime *runtime, mask_search *search) {
  const int processors = runtime->get_num_procs();
  const char *affinity = getenv("KMP_AFFINITY");
  const bool ignores_mask = affinity && strcasestr(affinity, "norespect");
  get_initial_mask(search->candidate);
  if (ignores_mask || hwloc_bitmap_weight(search->candidate) == processors) return search->candidate;
  hwloc_bitmap_zero(search->places);
  for (int place = 0; add_place(runtime, place, search->places);) place++;
  hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(search->machine);
  if (could_be_original(all, search->places, processors)) return all;
  if (hwloc_get_proc_cpubind(search->machine, getppid(), search->candidate, HWLOC_CPUBIND_PROCESS) == 0 &&
      could_be_original(search->candidate, search->places, processors))
    return search->candidate;
  return search->places;
}

static void ask_runtime(const openmp_runtime *runtime, mask_search *search) {
  if (runtime->get_num_procs && runtime->get_place_num_procs && runtime->get_place_proc_ids &&
      has_bound_first_thread(runtime, search))
    hwloc_bitmap_or(search->found, search->found, original_mask(runtime, search));
}

static void ask_library(const char *path, mask_search *search) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
  openmp_runtime runtime;
  *(void **)&runtime.get_num_procs = dlsym(library, "omp_get_num_procs");
  *(void **)&runtime.get_place_num_procs = dlsym(library, "omp_get_place_num_procs");
  *(void **)&runtime.get_place_proc_ids = dlsym(library, "omp_get_place_proc_ids");
  ask_runtime(&runtime, search);
  dlclose(library);
}

typedef LIST_OF(char *) path_list;

/* Python's wheels bring private copies of a runtime, with names such as libgomp-a34b3233.so.1. */
static int note_runtime(struct dl_phdr_info *object, size_t size, void *context) {
  (void)size;
  path_list *paths = context;
  const bool may_be_runtime = object->dlpi_name && strstr(basename(object->dlpi_name), "omp");
  char *path = may_be_runtime && list_reserve(paths, 1) ? strdup(object->dlpi_name) : NULL;
  if (path) list_put(paths, path);
  return 0;
}

static void ask_every_runtime(mask_search *search) {
  ask_runtime(&(openmp_runtime){omp_get_num_procs, omp_get_place_num_procs, omp_get_place_proc_ids}, search);
  /* The loader holds a lock during the walk, so the libraries are opened afterwards. */
  path_list paths = {0};
  dl_iterate_phdr(note_runtime, &paths);
  for (size_t k = 0; k < paths.count; k++) {
    ask_library(paths.items[k], search);
    free(paths.items[k]);
  }
  free((void *)paths.items);
}

static bool search_for_mask(mask_search *search) {
  if (hwloc_get_proc_cpubind(search->machine, getpid(), search->first_thread, HWLOC_CPUBIND_THREAD) != 0 ||
      hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(search->machine), search->first_thread))
    return false;
  ask_every_runtime(search);
  return !hwloc_bitmap_iszero(search->found);
}

bool find_mask_before_openmp(hwloc_topology_t machine, hwloc_cpuset_t own) {
  if (!environment_binds()) return false;
  mask_search search = {.machine = machine};
  hwloc_cpuset_t *const sets[] = {&search.first_thread, &search.places, &search.candidate, &search.found};
  enum { SETS = sizeof sets / sizeof *sets };
  bool has_memory = true;
  for (size_t k = 0; k < SETS; k++) has_memory &= (*sets[k] = hwloc_bitmap_alloc()) != NULL;
  const bool was_bound = has_memory && search_for_mask(&search) && hwloc_bitmap_copy(own, search.found) == 0;
  for (size_t k = 0; k < SETS; k++) hwloc_bitmap_free(*sets[k]);
  return was_bound;
}
