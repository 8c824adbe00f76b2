/* Launches of kernels that reach the program's own memory, on a device that has memory of its own. */
#ifndef CORE_REACH_H
#define CORE_REACH_H

#include "core/launch.h"
#include "core/reach_plan.h"

/* `uses` are those of the launch's views. It may drop the lock. */
teff_status run_reaching(teff_queue *queue, launch *work, const use *uses, int use_count,
                         const reach_request *request);

/* Frees what is kept for later launches. */
void forget_reach_plans(void);

#endif
