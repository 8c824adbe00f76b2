#include "backend/gpu/contest.h"

#include "backend/gpu/device.h"
#include "backend/gpu/stream.h"

/* Trials alternate, tiles first. A way's first may also pay for loading its code. */
enum { TRIALS = 6 };

/* With such a lead, fewer are enough. Tiles need only one round, since their code is the newer. */
#define CLEAR_LEAD 1.3F

static bool has_winner(const contest *race) {
  return race->trials == TRIALS || (race->trials >= 2 && CLEAR_LEAD * race->best[0] < race->best[1]) ||
         (race->trials >= 4 && CLEAR_LEAD * race->best[1] < race->best[0]);
}

bool is_decided(contest *race) {
  float time = 0;
  if (race->state == TIMER_STOPPED && gpu.vendor->read_timer(race->timer, &time) == 0 && time > 0) {
    float *best = &race->best[race->trials++ % 2];
    if (*best == 0 || time < *best) *best = time;
    race->state = TIMER_IDLE;
  }
  return has_winner(race);
}

bool wants_tiles(const contest *race) {
  return has_winner(race) ? race->best[0] <= race->best[1]
                          : race->state == TIMER_STOPPED || race->trials % 2 == 0;
}

void begin_trial(contest *race, backend_stream *stream) {
  if (has_winner(race) || race->state != TIMER_IDLE ||
      gpu.vendor->start_timer(stream->native, &race->timer) != 0)
    return;
  race->state = TIMER_STARTED;
  note_work(stream);
}

void end_trial(contest *race, backend_stream *stream, bool ran_in_tiles) {
  if (race->state != TIMER_STARTED) return;
  const bool counts = ran_in_tiles == (race->trials % 2 == 0);
  race->state =
      counts && gpu.vendor->stop_timer(stream->native, race->timer) == 0 ? TIMER_STOPPED : TIMER_IDLE;
  note_work(stream);
}

void free_contest(contest *race) {
  if (race->timer) gpu.vendor->free_timer(race->timer);
  *race = (contest){0};
}
