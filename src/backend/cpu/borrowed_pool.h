/* Threads that are not Teff's own: the program's OpenMP runtime, or a pool that the user supplied. */
#ifndef CPU_BORROWED_POOL_H
#define CPU_BORROWED_POOL_H

#include "backend/cpu/pool.h"
#include <teff/runtime.h>

typedef struct {
  teff_thread_pool threads; /* `run` is NULL while Teff uses its own */
  /* Optional: how many shares a job from the calling thread has, if that is not `threads.count`. */
  int (*count_here)(int count);
  bool never_waits; /* a job never has to wait for other work to end */
  bool trusted;     /* known to run each share once, and to wait for all */
} borrowed_pool;

/* Changes only while no back end runs. */
extern borrowed_pool borrowed;

/* These stand in for pool_size and pool_run, but jobs from several threads may run at once. */
int borrowed_size(void);
teff_status borrowed_run(const pool_task *task, bool wait);

/* `threads` is 0 for as many as a parallel region would get. */
teff_status borrow_openmp(int threads);

#endif
