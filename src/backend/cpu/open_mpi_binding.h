/* Unless it is told otherwise, Open MPI binds each rank to a core or a socket, which can leave most of the
 * node idle. This tells such a default binding from one that somebody asked for. */
#ifndef CPU_OPEN_MPI_BINDING_H
#define CPU_OPEN_MPI_BINDING_H

#include "base/settings.h"
#include <hwloc.h>

/* Whether `own` is the mask that Open MPI gives this rank by default, among the processors of `machine`. */
bool has_default_binding(hwloc_topology_t machine, hwloc_const_cpuset_t own, node_rank place, pid_t launcher);

#endif
