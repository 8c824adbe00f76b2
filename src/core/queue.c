#include "core/queue.h"

#include "core/bursts.h"
#include "core/deferral.h"
#include "core/memory.h"
#include <stdlib.h>
#include <teff/detail/abi/layers.h>

/* The record of an ended queue is not reused until this many more have ended, so that a late use of it is
 * recognized. */
enum { RESTING_QUEUES = 128 };

static teff_queue *all_queues, *default_queue[2], *for_transfers;
static uint64_t endings;

/* `life` tells a freed queue from a later one in the same record. */
static _Thread_local struct {
  teff_queue *queue;
  uint64_t life;
} chosen;

static teff_status open_queue(teff_side side, void *const *native, teff_queue **result) {
  teff_queue *queue = all_queues;
  while (queue && (queue->alive || queue->waiters || endings - queue->ending < RESTING_QUEUES))
    queue = queue->next;
  if (!queue) {
    if (!(queue = calloc(1, sizeof *queue))) return out_of_memory();
    queue->next = all_queues;
    all_queues = queue;
  }
  const backend *runs = runtime.on[side];
  backend_stream *stream = NULL;
  if (runs->open_stream) TRY(runs->open_stream(native, &stream));
  *queue = (teff_queue){.runs = runs,
                        .stream = stream,
                        .side = side,
                        .alive = true,
                        .issued = queue->issued,
                        .finished = queue->issued,
                        .life = queue->life + 1,
                        .next = queue->next};
  *result = queue;
  return TEFF_OK;
}

static void close_queue(teff_queue *queue) {
  queue->alive = false;
  queue->ending = ++endings;
  queue->finished = queue->issued;
  if (queue->stream) queue->runs->close_stream(queue->stream);
  queue->stream = NULL;
}

teff_status start_queues(void) {
  teff_status status = open_queue(TEFF_HOST, NULL, &default_queue[TEFF_HOST]);
  if (status == TEFF_OK) status = open_queue(TEFF_DEVICE, NULL, &default_queue[TEFF_DEVICE]);
  if (status == TEFF_OK) status = open_queue(TEFF_DEVICE, NULL, &for_transfers);
  if (status != TEFF_OK) stop_queues();
  return status;
}

void stop_queues(void) {
  for (teff_queue *queue = all_queues; queue; queue = queue->next)
    if (queue->alive) close_queue(queue);
}

static teff_queue *chosen_queue(void) {
  teff_queue *queue = chosen.queue;
  return queue && queue->alive && queue->life == chosen.life ? queue : NULL;
}

teff_queue *current_queue(void) {
  teff_queue *queue = chosen_queue();
  return queue ? queue : default_queue[TEFF_DEVICE];
}

teff_queue *queue_on(teff_side side) {
  teff_queue *queue = current_queue();
  return queue->side == side ? queue : default_queue[side];
}

teff_queue *first_queue(void) { return all_queues; }
teff_queue *transfer_queue(void) { return for_transfers; }

teff_status finish_queue(teff_queue *queue, bool unlock) {
  if (!queue->stream) return TEFF_OK;
  end_burst();
  const uint64_t issued = queue->issued;
  queue->waiters++;
  const bool was_closed = unlock && pause_call(false);
  const teff_status status = queue->runs->wait(queue->stream);
  if (unlock) resume_call(was_closed);
  if (--queue->waiters == 0) announce_change();
  if (status == TEFF_OK && queue->finished < issued) queue->finished = issued;
  return status;
}

static bool is_pending(stamp work) { return work.queue && work.sequence > work.queue->finished; }

teff_status finish_all_queues(void) {
  for (teff_queue *queue = all_queues; queue; queue = queue->next)
    if (is_pending((stamp){queue, queue->issued})) TRY(finish_queue(queue, false));
  return TEFF_OK;
}

/* The entry for `queue` among the stamps, or else a finished one, or else the last. */
static stamp *entry_for(stamp *stamps, const teff_queue *queue) {
  stamp *spare = &stamps[REMEMBERED_QUEUES - 1];
  for (stamp *entry = stamps; entry < stamps + REMEMBERED_QUEUES; entry++) {
    if (entry->queue == queue) return entry;
    if (is_pending(*spare) && !is_pending(*entry)) spare = entry;
  }
  return spare;
}

static teff_status follow(teff_queue *queue, stamp work, bool unlock) {
  if (work.queue == queue || !is_pending(work)) return TEFF_OK;
  if (!queue || !queue->stream) return finish_queue(work.queue, unlock);
  stamp *known = entry_for(queue->follows, work.queue);
  if (known->queue == work.queue && known->sequence >= work.sequence) return TEFF_OK;
  TRY(queue->runs->order(queue->stream, work.queue->stream));
  *known = (stamp){work.queue, work.queue->issued};
  return TEFF_OK;
}

teff_status order_after_streams(teff_queue *queue, history *past, teff_access access, bool unlock) {
  TRY(follow(queue, past->write, unlock));
  if (access != TEFF_READ) {
    for (int k = 0; k < REMEMBERED_QUEUES; k++) TRY(follow(queue, past->reads[k], unlock));
    return TEFF_OK;
  }
  /* The history has room for only a few readers. If this read will replace another's entry, it first waits
   * for that read, so that a later writer who waits for this one waits for both. */
  return queue && queue->stream ? follow(queue, *entry_for(past->reads, queue), unlock) : TEFF_OK;
}

void add_to_history(history *past, teff_queue *queue, teff_access access) {
  if (!queue->stream) return;
  const stamp now = {queue, ++queue->issued};
  if (access == TEFF_READ)
    *entry_for(past->reads, queue) = now;
  else
    *past = (history){.write = now};
}

teff_queue *teff_queue_new(teff_side side) {
  teff_queue *queue = NULL;
  if (report(check_side(side, "teff_queue_new")) == TEFF_OK) LOCKED(DRAINING(open_queue(side, NULL, &queue)));
  return queue;
}

teff_queue *teff_queue_wrap(void *stream) {
  teff_queue *queue = NULL;
  LOCKED(DRAINING(open_queue(TEFF_DEVICE, &stream, &queue)));
  return queue;
}

static teff_status free_queue(teff_queue *queue) {
  TRY(check_may_launch("teff_queue_free"));
  finish_deferred();
  while (queue->alive && queue->waiters) await_change();
  if (!queue->alive)
    return fail(TEFF_ERROR_STALE, "teff_queue_free: the queue was already freed, or ended by teff_shutdown");
  TRY(finish_queue(queue, false));
  close_queue(queue);
  return TEFF_OK;
}

teff_status teff_queue_free(teff_queue *queue) {
  if (!queue || interrupts_call()) return TEFF_OK;
  lock_core();
  return leave(free_queue(queue));
}

static teff_queue *choose(teff_queue *queue) {
  teff_queue *old = chosen_queue();
  chosen.queue = queue;
  chosen.life = queue ? queue->life : 0;
  return old;
}

teff_queue *teff_use(teff_queue *queue) {
  lock_core();
  const bool ended = queue && !queue->alive;
  teff_queue *old = choose(ended ? chosen_queue() : queue);
  leave(ended ? fail(TEFF_ERROR_STALE,
                     "teff_use: the queue was freed, or ended by teff_shutdown; make a new one")
              : TEFF_OK);
  return old;
}

teff_queue *use_side(teff_side side) {
  lock_core();
  teff_queue *old = choose(queue_on(side));
  unlock_core();
  return old;
}

teff_side teff_queue_side(void) {
  const teff_status status = enter();
  const teff_side side = status == TEFF_OK ? current_queue()->side : TEFF_HOST;
  leave(status);
  return side;
}

void *teff_stream(void) {
  const teff_status status = enter();
  const teff_queue *queue = status == TEFF_OK ? current_queue() : NULL;
  submit_deferred(BREAK_OBSERVED);
  void *stream = queue && queue->stream ? queue->runs->native_stream(queue->stream) : NULL;
  leave(status);
  return stream;
}

static teff_status wait_here(void) {
  TRY(check_may_launch("teff_wait"));
  TRY(check_not_recording("teff_wait"));
  finish_deferred();
  return finish_queue(current_queue(), true);
}

teff_status teff_wait(void) { return LOCKED(wait_here()); }

static teff_status wait_in_driver(void) {
  teff_queue *queue = queue_on(TEFF_DEVICE);
  submit_deferred(BREAK_OBSERVED);
  if (queue->runs->require_driver_waits) TRY(queue->runs->require_driver_waits());
  return finish_queue(queue, true);
}

teff_status teff_wait_in_driver_(void) { return LOCKED(wait_in_driver()); }
