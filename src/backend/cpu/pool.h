/* The persistent threads that share a job. The caller is worker 0. */
#ifndef CPU_POOL_H
#define CPU_POOL_H

#include "base/cache.h"
#include "base/error.h"
#include <stddef.h>

enum { NOTE_BYTES = 64 };

/* Always inlined, since gcc drops a call to a function that only prefetches. */
TEFF_INLINE_ void prefetch_lines(const char *start, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += CACHE_LINE) __builtin_prefetch(start + offset);
}

typedef struct {
  /* Runs once for each worker number, on any thread. `note` is that worker's own NOTE_BYTES, which
   * start at zero and may keep what an earlier job left. */
  void (*share)(void *job, int worker, void *note);
  /* Optional. Runs on the caller after all shares; the notes are `note_stride` bytes apart. */
  void (*finish)(void *job, char *notes, size_t note_stride);
  void *job;
  int shares; /* optional: the shares from this number on have nothing to do, and may be left out */
  /* What every share reads first, so that workers can fetch it in one round trip. */
  const void *hot[2];
  size_t hot_bytes[2];
} pool_task;

/* `threads` is 0 for one per core. No thread starts until a job needs it. */
void pool_configure(int threads);
void pool_stop(void);
int pool_size(void);

/* The size of a worker's stack, which follows the limit on the main thread's. */
size_t worker_stack_bytes(void);

/* The shares to cut a job of that many ticks into: pool_size, less the workers whose processors other
 * programs are using. */
int pool_shares(float expected);

/* One job runs at a time. Without `wait`, a busy pool gives TEFF_ERROR_CONFLICT and stores no message. */
teff_status pool_run(const pool_task *task, bool wait);

/* Marks the calling thread as running a kernel or not, and gives the old state. */
bool set_inside_kernel(bool inside);

#endif
