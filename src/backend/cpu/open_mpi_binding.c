#include "backend/cpu/open_mpi_binding.h"

#include "backend/cpu/mca_parameters.h"
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The part of PMIx's binary interface that one question needs. */
typedef struct {
  char job[256];
  uint32_t rank;
} pmix_process;

typedef struct {
  uint16_t type;
  char *string;
} pmix_value;

enum { PMIX_STRING = 3 };
#define PMIX_WHOLE_JOB (UINT32_MAX - 1)

/* Between MPI_Init and MPI_Finalize, the launcher tells the job's policy, such as "core:if-supported", on any
 * node. Otherwise the word is empty, since a connection of Teff's own could disturb the program's. */
static setting_word reported_policy(void) {
  setting_word policy = {""};
  const char *job = getenv("PMIX_NAMESPACE");
  void *library = job ? dlopen("libpmix.so.2", RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (!library) return policy;
  int (*is_connected)(void);
  int (*get)(const pmix_process *process, const char *key, const void *options, size_t option_count,
             pmix_value **value);
  *(void **)&is_connected = dlsym(library, "PMIx_Initialized");
  *(void **)&get = dlsym(library, "PMIx_Get");
  pmix_process whole = {.rank = PMIX_WHOLE_JOB};
  snprintf(whole.job, sizeof whole.job, "%s", job);
  pmix_value *value = NULL;
  if (is_connected && get && is_connected() && get(&whole, "pmix.bindto", NULL, 0, &value) == 0 && value) {
    if (value->type == PMIX_STRING) {
      policy = normal_word(value->string);
      free(value->string);
    }
    free(value);
  }
  dlclose(library);
  return policy;
}

/* On the other nodes of a job, the launcher is a daemon, which has not seen the user's options. */
static bool has_users_options(pid_t launcher) {
  char path[64], name[32] = "";
  snprintf(path, sizeof path, "/proc/%d/comm", (int)launcher);
  FILE *file = fopen(path, "re");
  if (!file) return false;
  const bool has_name = fgets(name, sizeof name, file) != NULL;
  fclose(file);
  return has_name && (strstr(name, "run") || strstr(name, "exec"));
}

static bool was_started_by_binding_tool(void) {
  static const char *const tools[] = {"taskset", "numactl", "hwloc-bind", "likwid-pin"};
  const char *command = getenv("OMPI_COMMAND");
  for (size_t k = 0; command && k < sizeof tools / sizeof *tools; k++)
    if (strcmp(basename(command), tools[k]) == 0) return true;
  return false;
}

static bool was_requested(pid_t launcher, bool is_within_core) {
  if (was_started_by_binding_tool() || parameters_request_binding(launcher)) return true;
  const setting_word policy = reported_policy();
  if (!policy.text[0]) return getenv("PRTE_LAUNCHED") && !has_users_options(launcher);
  /* Defaults apply only "if supported". A policy of cores gives several only to those who ask. */
  const bool counts_cores = strstr(policy.text, "core") || strstr(policy.text, "hwthread");
  return !strstr(policy.text, "if-supported") || (counts_cores && !is_within_core);
}

/* Open MPI deals the ranks out in turn to the objects of one type. */
static bool is_dealt(hwloc_topology_t machine, hwloc_obj_type_t type, hwloc_const_cpuset_t own, int rank) {
  const int count = hwloc_get_nbobjs_by_type(machine, type);
  return count > 0 &&
         hwloc_bitmap_isequal(hwloc_get_obj_by_type(machine, type, (unsigned)(rank % count))->cpuset, own);
}

/* A job of one or two ranks gets cores. A larger one gets sockets or NUMA nodes, or cores in later releases
 * of version 5. Any other mask was set by a script or by the program. */
bool has_default_binding(hwloc_topology_t machine, hwloc_const_cpuset_t own, node_rank place,
                         pid_t launcher) {
  const bool is_version_5 = getenv("PRTE_LAUNCHED") != NULL;
  if (!is_version_5 && !getenv("OMPI_MCA_orte_bound_at_launch")) return false;
  const char *world_size = getenv("OMPI_COMM_WORLD_SIZE");
  const bool is_large = (world_size ? strtol(world_size, NULL, 10) : place.count) > 2;
  const bool has_core =
      is_dealt(machine, HWLOC_OBJ_CORE, own, place.rank) || is_dealt(machine, HWLOC_OBJ_PU, own, place.rank);
  const bool has_socket = is_dealt(machine, HWLOC_OBJ_PACKAGE, own, place.rank) ||
                          is_dealt(machine, HWLOC_OBJ_NUMANODE, own, place.rank);
  return ((has_core && (is_version_5 || !is_large)) || (has_socket && is_large)) &&
         !was_requested(launcher, has_core);
}
