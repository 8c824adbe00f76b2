/* The dependences within a sequence of launches. A launch follows the last writer of each allocation that it
 * uses. If it writes the allocation, it also follows those that have read it since. */
#ifndef PLAN_DEPENDENCES_H
#define PLAN_DEPENDENCES_H

#include "base/list.h"
#include "core/coherence.h"

/* Launches are numbered from 0, in the order of the sequence. */
typedef LIST_OF(int) number_list;

typedef struct {
  allocation *record;
  int writer;          /* the last one, or -1 */
  number_list readers; /* since that write */
} last_accesses;

/* One pass over a sequence. Zero is a pass that has seen no launch. It uses the allocations' `mark`, so the
 * core's lock must be held until end_dependence_pass. */
typedef struct {
  LIST_OF(last_accesses) allocations;
  number_list last_follower; /* by launch: the latest one that is known to follow it, or -1 */
} dependence_pass;

/* Takes the next launch of the sequence, as the uses that list_uses gives for it. Host work with declared
 * uses may take a launch's place. Adds the earlier launches that it must follow to `after`, except those that
 * are there already. Gives false if memory runs out. */
bool find_dependences(dependence_pass *pass, const use *uses, size_t use_count, number_list *after);

/* Also after a failure. */
void end_dependence_pass(dependence_pass *pass);

#endif
