/* Blocks of memory and their pools. A block keeps its history of pending work when it is reused. Its next
 * user is thus ordered after its last one, and a release never has to wait. */
#ifndef CORE_MEMORY_H
#define CORE_MEMORY_H

#include "base/intervals.h"
#include "core/queue.h"
#include <sys/queue.h>

typedef struct block {
  char *data;
  size_t bytes;
  memory_kind kind;
  bool foreign, pinned;
  bool has_gaps;     /* which may hold other arrays: the driver refuses to move one that is pinned in part */
  bool is_protected; /* by a guard, so that it cannot be pinned now */
  size_t moved;      /* bytes transferred while not pinned */
  history past;
  struct observed_block *observed; /* what the profilers know of it, while an allocation has it */
  LIST_ENTRY(block) same_size;
  TAILQ_ENTRY(block) by_age;
  struct teff_allocation_ *holder; /* NULL while it is pooled */
  interval addresses;
} block;

static inline const block *block_with(const interval *addresses) {
  return (const block *)((const char *)addresses - offsetof(block, addresses));
}

/* NULL if there is no memory, even after draining the pools. */
block *take_block(memory_kind kind, size_t bytes, struct teff_allocation_ *holder);

/* A block for the user's own memory. */
block *foreign_block(memory_kind kind, void *data, size_t bytes, struct teff_allocation_ *holder);

/* The `addresses` of all foreign blocks, or of all the others. */
interval *block_addresses(bool foreign);

/* Takes NULL too, and works after shutdown. */
void give_block(block *memory);

/* The same, but the memory goes back to the system rather than to a pool. */
void discard_block(block *memory);

/* Counts the bytes of a transfer, and pins a host block once its transfers have cost more than that does. */
void pin_when_repaid(block *host, size_t bytes);
bool is_due_for_pinning(const block *host);

/* Makes a host block independent of the GPU. */
void unpin_block(block *memory);

size_t bytes_in_use(teff_side side);

/* Gives whether they held anything. */
bool drain_pools(void);

/* Evaluates `call` once more if it ran out of memory while the pools held some. */
#define DRAINING(call)                                                                                    \
  __extension__({                                                                                         \
    teff_status drained;                                                                                  \
    for (int tries = 0; (drained = (call)) == TEFF_ERROR_MEMORY && tries == 0 && drain_pools();) tries++; \
    drained;                                                                                              \
  })

/* Moves bytes between a host block and a device block, in the order of their histories. A move to the host
 * has finished on return; one to the device is queued on `queue`, or finished if that is NULL. The lock is
 * kept. */
teff_status move_between(block *host, block *device, teff_queue *queue, const transfer *move);

#endif
