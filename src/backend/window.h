/* The launches that have waited, as the core hands them to a back end. */
#ifndef BACKEND_WINDOW_H
#define BACKEND_WINDOW_H

#include "backend/launch.h"

enum { MAX_DEFERRED = 192, MAX_DEFERRED_ARRAYS = 512 };

/* An allocation that launches in the window use. It is dense, and its strides are positive. */
struct deferred_array {
  teff_any_view whole;
  size_t element_size;
  char *data;       /* its launches were bound to it, but need binding again once it has moved */
  int number;       /* among the window's arrays, in the order of first use */
  bool is_released; /* so nothing after the window reads it */
};

static inline size_t bytes_of_array(const deferred_array *array) {
  return (size_t)shape_count(shape_of(&array->whole)) * array->element_size;
}

static inline bool launches_are_alike(const launch *a, const launch *b) {
  return a->kernel == b->kernel && a->count == b->count;
}

/* The fewest launches after which they repeat, or else their count. */
static inline int period_of(launch *const *launches, int count) {
  int period = 1;
  for (int k = 0; k + period < count; k++) {
    if (launches_are_alike(launches[k], launches[k + period])) continue;
    period++;
    k = -1;
  }
  return period;
}

/* Why a launch did not run together with the one before it. tools/breaks.c has the texts. */
typedef enum {
  NO_BREAK,
  BREAK_RESULT,
  BREAK_NO_FOOTPRINTS,
  BREAK_SCHEDULE,
  BREAK_REACHABLE,
  BREAK_QUEUE,
  BREAK_OBSERVED,
  BREAK_REGION,
  BREAK_HOST_WORK,
  BREAK_FULL,
  BREAK_FAR,
  BREAK_SHAPE,
  BREAK_NO_ROOM,
  BREAK_NO_GAIN,
  BREAK_COLD,
  BREAK_NO_CODE,
  BREAK_LIBRARY,
  BREAK_KINDS
} break_reason;

/* What a profiler is told. The first two enclose launches that run as one, or a launch by itself. */
typedef struct {
  void (*begin)(launch *const *launches, int count);
  void (*end)(void);
  void (*note_break)(const launch *next, break_reason reason);
} window_observer;

typedef struct {
  launch *const *launches;
  int count;
  deferred_array *arrays;
  int array_count;
  bool forces_tiles;               /* for tests: use tiny tiles wherever that is valid */
  const window_observer *observer; /* NULL unless a profiler listens */

  /* Only with streams. Gives each array new memory, or gives false and changes none. Work that is already on
   * the stream, and the next that is put there, may still read the old memory. */
  bool (*move_arrays)(deferred_array *const *arrays, int count);
} deferred_launches;

#endif
