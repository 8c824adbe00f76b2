/* What the core tells the profilers. It makes these calls with its lock held, and the observe_ ones only if
 * `observing` is set. A fault on the GPU that their waits meet is left for the program's next wait. */
#ifndef TOOLS_HOOKS_H
#define TOOLS_HOOKS_H

#include "core/memory.h"

extern bool observing;

/* For each start and shutdown of Teff. The settings are read at the first start that succeeds. */
teff_status start_tools(void);
void stop_tools(void);

/* Around a launch or a plan whose data is ready. The first may drop the lock, and with `unlock` the second.
 */
void observe_run(teff_queue *queue, const launch *work, const graph_plan *plan);
void observe_run_end(teff_queue *queue, bool unlock);

/* Stands for the first of those, for deferred launches that run as one. It keeps the lock. */
void observe_group(teff_queue *queue, launch *const *launches, int count);
void observe_break(const char *kernel, break_reason reason);

/* Whether a profiler is promised each launch's own event, so that none may wait. */
bool profiles_each_launch(void);

/* Stands for the back end's `transfer`. */
teff_status observe_transfer(const block *host, const block *device, teff_queue *queue, const transfer *move);

/* A function of the program's has touched an array that only the device had. */
void observe_fetch(const char *function, size_t bytes);

/* The small blocks that launches reach go back and forth together, under this label. */
#define PACK_LABEL "small blocks and variables"

/* A block starts to hold `bytes` of an allocation. The end is for blocks whose `observed` is set. */
void observe_block(block *memory, const char *label, size_t bytes);
void observe_block_end(block *memory);

#endif
