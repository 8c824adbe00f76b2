/* Times some work in tiles and without, on the program's own runs of it. The host never waits for a result.
 */
#ifndef BACKEND_GPU_CONTEST_H
#define BACKEND_GPU_CONTEST_H

#include "backend/backend.h"

/* Starts as zeroes. */
typedef struct {
  int trials;
  enum { TIMER_IDLE, TIMER_STARTED, TIMER_STOPPED } state;
  void *timer;
  float best[2]; /* in tiles, and without */
} contest;

/* Takes in a trial's time if it has come, and says whether no more are needed. */
bool is_decided(contest *race);

/* The winner, or the way to try next. While a trial's time is still to come, the estimate that chose the
 * tiles is trusted. */
bool wants_tiles(const contest *race);

/* These enclose putting the work on the stream, and do nothing once the contest is decided. */
void begin_trial(contest *race, backend_stream *stream);
void end_trial(contest *race, backend_stream *stream, bool ran_in_tiles);

void free_contest(contest *race);

#endif
