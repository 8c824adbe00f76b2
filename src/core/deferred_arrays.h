/* The allocations that the window's launches use, and their memory. */
#ifndef CORE_DEFERRED_ARRAYS_H
#define CORE_DEFERRED_ARRAYS_H

#include "core/coherence.h"

/* Whether only Teff's calls lead to the allocation's memory on the queue's side, and none is using it now. */
bool is_out_of_reach(use wanted, const teff_queue *queue);

bool has_room_for_arrays(int count);

/* Records what a launch will do to an allocation, whose copy on the queue's side is ready. */
void add_deferred_use(use added, teff_queue *queue);

/* For an allocation on a GPU that is about to be destroyed. Takes its memory over until the window has run,
 * or gives false if it must run now. */
bool keep_released(allocation *record);
bool holds_released_memory(void);

/* These enclose the window's run. The first sets its arrays, and holds their allocations. */
void begin_array_uses(deferred_launches *window);
void end_array_uses(void);

#endif
