/* How the ranks that a launcher started on one node share out its cores, without a message between them. */
#ifndef CPU_RANK_SHARE_H
#define CPU_RANK_SHARE_H

#include "base/settings.h"
#include <hwloc.h>

/* Narrows the whole `machine` to this process's processors, and gives how many ranks still share those. A
 * rank that was told to run more `threads` than its share has cores gets all of the job's. */
int take_own_share(hwloc_topology_t machine, node_rank place, int threads);

#endif
