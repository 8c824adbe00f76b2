/* Tells a thread whether other programs are taking its processor. */
#ifndef CPU_CONTENTION_H
#define CPU_CONTENTION_H

#include "base/spin.h"
#include <stdatomic.h>
#include <stdbool.h>

/* A period over which one thread's CPU time is compared with the clock. Zero is one that has not begun. */
typedef struct {
  uint64_t began;  /* in ticks */
  int64_t off;     /* microseconds that the thread had spent off a processor, less those of sleep_watched */
  long blocked;    /* times that it had left one to wait for something, less those of sleep_watched */
  long pushed_off; /* times that it had left one otherwise */
} watch;

/* Long enough that the two system calls at its end cost nothing. */
enum { WATCH_TICKS = 8000 * TICKS_PER_MICROSECOND };

/* Says whether the thread lost a quarter of the period to other threads, and begins the next period. */
bool end_watch(watch *stretch);

static inline bool is_being_displaced(watch *stretch, uint64_t now) {
  return now - stretch->began > WATCH_TICKS && end_watch(stretch);
}

/* Calls sleep_on, and does not count the time asleep as lost to other threads. */
void sleep_watched(watch *stretch, atomic_uint *word, unsigned value);

/* Offers the processor to others for some milliseconds, and says whether nobody wanted it. */
bool processor_is_free(void);

#endif
