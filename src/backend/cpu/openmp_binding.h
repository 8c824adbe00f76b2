/* Under OMP_PROC_BIND and its relatives, an OpenMP runtime binds the program's first thread to one place.
 * That thread's affinity mask then no longer says which processors the process was given. */
#ifndef CPU_OPENMP_BINDING_H
#define CPU_OPENMP_BINDING_H

#include <hwloc.h>
#include <stdbool.h>

/* If a runtime has bound the process's threads, replaces `own` with the mask that the runtime found, and
 * gives true. A mask that the program itself has set since then stands. */
bool find_mask_before_openmp(hwloc_topology_t machine, hwloc_cpuset_t own);

#endif
