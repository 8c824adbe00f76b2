/* Keeps the host's and the device's copies of each allocation coherent: which side has the data, who may
 * touch it now, and what must be waited for.
 *
 * A call holds its allocations, prepares them on a side, does its work and finishes. Holding keeps other
 * threads' conflicting calls waiting while this one drops the lock. Nothing that a user can see changes until
 * the finish. */
#ifndef CORE_COHERENCE_H
#define CORE_COHERENCE_H

#include "core/allocation.h"

/* `access` is TEFF_OVERWRITE only if the whole allocation is overwritten. An allocation is listed once. */
typedef struct {
  allocation *record;
  uint64_t generation;
  teff_access access;
} use;

static inline use use_of(allocation *record, teff_access access) {
  return (use){record, record->generation, access};
}

/* Adds to a list that has each allocation once, and room for one more. Gives the new count. */
static inline size_t merge_use(use *uses, size_t count, use added) {
  size_t k = 0;
  while (k < count && uses[k].record != added.record) k++;
  if (k == count) uses[count++] = added;
  uses[k].access |= added.access;
  return count;
}

/* Values for `open_side` that are not sides. Opens, gets and sets pass their side, since they may share it
 * with other opens. Launches and copies may not, so they pass NOT_AN_OPEN. */
enum { NOT_AN_OPEN = -1 };

/* ONLY_MOVING is like NOT_AN_OPEN, for a call that needs the allocation to itself but changes no element. */
enum { ONLY_MOVING = -2 };

teff_status hold_uses(const use *uses, int count, int open_side, const char *who);

/* The same, where nothing can stand in the way. */
void take_holds(const use *uses, int count);

/* Makes the copies on the queue's side current, and orders the queue after conflicting work. */
teff_status prepare_uses(const use *uses, int count, teff_queue *queue, const char *who);

/* Ends the holds. If the work was done on `queue`, records what it did; NULL means that it was not. */
void finish_uses(const use *uses, int count, teff_queue *queue);

/* Holds the uses and prepares them. If that fails, nothing is held. */
teff_status begin_uses(const use *uses, int count, teff_queue *queue, int open_side, const char *who);

/* Makes `side` the only current one. */
void mark_written(allocation *record, teff_side side);

/* Gives the allocation memory on a side, with no promise about its contents. */
teff_status make_copy(allocation *record, teff_side side, const char *who);

static inline bool is_current(const allocation *record, teff_side side) {
  return record->blank || (record->current & side_bit(side));
}

/* The element at `offset` in the copy on `side`, which must exist. */
static inline char *element_address(allocation *record, teff_side side, teff_index offset,
                                    size_t element_size) {
  return (*copy_on(record, side))->data + offset * (teff_index)element_size;
}

/* Moves the data to `side`, where it is then the only current copy, and waits for all work on it. */
teff_status settle_on(allocation *record, teff_side side, const char *who);

/* Leaves every allocation in plain host memory, for shutdown. */
teff_status bring_all_home(void);

/* The gaps between a wrapped array's elements may hold the user's other data, so these take only its
 * contiguous runs. The second waits if `queue` is NULL. */
teff_status visit_runs(allocation *record, teff_side towards,
                       teff_status (*visit)(allocation *record, const transfer *run, void *context),
                       void *context);
teff_status move_all(allocation *record, teff_side towards, teff_queue *queue);

#endif
