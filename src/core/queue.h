/* Queues, and the order between them. A piece of work on an asynchronous queue is identified by a stamp: the
 * queue and a sequence number. */
#ifndef CORE_QUEUE_H
#define CORE_QUEUE_H

#include "core/runtime.h"

typedef struct {
  teff_queue *queue;
  uint64_t sequence;
} stamp;

enum { REMEMBERED_QUEUES = 3 };

/* Records are reused but never freed, and their sequences only grow, so an old stamp just reads as finished.
 */
struct teff_queue {
  const backend *runs;
  backend_stream *stream; /* NULL if the queue is synchronous */
  teff_side side;
  bool alive;
  int waiters;
  uint64_t issued, finished, life, ending;
  stamp follows[REMEMBERED_QUEUES]; /* work on other queues that this one already waits for */
  teff_queue *next;
};

/* The pending work on one piece of memory. */
typedef struct {
  stamp write, reads[REMEMBERED_QUEUES];
} history;

teff_status start_queues(void);
void stop_queues(void);

teff_queue *current_queue(void);

/* The start of the list of all records, alive or not. */
teff_queue *first_queue(void);

/* The current queue if it is on `side`, or else that side's default. */
teff_queue *queue_on(teff_side side);

/* For transfers that the host waits for, so that they need not wait for unrelated kernels. */
teff_queue *transfer_queue(void);

/* Makes this thread's next launches run on `side`, and gives what to pass to teff_use afterwards. No lock. */
teff_queue *use_side(teff_side side);

/* With `unlock`, other threads run meanwhile. */
teff_status finish_queue(teff_queue *queue, bool unlock);
teff_status finish_all_queues(void);

/* Orders the next work on `queue` after what conflicts with `access` in `past`. A synchronous queue, or NULL,
 * waits for it. */
teff_status order_after_streams(teff_queue *queue, history *past, teff_access access, bool unlock);

static inline teff_status order_after(teff_queue *queue, history *past, teff_access access, bool unlock) {
  const backend *device = runtime.on[TEFF_DEVICE];
  return device && device->open_stream ? order_after_streams(queue, past, access, unlock) : TEFF_OK;
}

/* Notes work that was just put on `queue`, after order_after. */
void add_to_history(history *past, teff_queue *queue, teff_access access);

#endif
