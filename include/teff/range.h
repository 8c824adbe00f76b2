/* The index space of a launch, and options on how it runs. */
#ifndef TEFF_RANGE_H
#define TEFF_RANGE_H

#include "detail/lib/hide_macros.h"

#include "any.h"

TEFF_BEGIN_C_

typedef enum {
  TEFF_SCATTER_AUTO,
  TEFF_SCATTER_PRIVATE, /* private copies: of the touched blocks on the CPU, in shared memory on a GPU */
  TEFF_SCATTER_ATOMIC,
  TEFF_SCATTER_PLAIN /* ordinary stores; needs teff_with_threads(range, 1), and runs on the host */
} teff_scatter_strategy;

/* An option that is zero is Teff's to choose. */
typedef struct {
  int rank;
  int threads, team_size, lanes, grain;
  teff_scatter_strategy scatter;
  int tile[TEFF_MAX_INDICES];
  teff_index begin[TEFF_MAX_INDICES], end[TEFF_MAX_INDICES];
} teff_range;

/* teff_range(begin0, end0, begin1, end1, ...) is half-open. teff_over(view) is a view's whole index space. */
#define teff_range(...) \
  TEFF_PAD_RANGE_(TEFF_PAIRS_(__VA_ARGS__), __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ~)
#define teff_over(view) TEFF_FRESH_(TEFF_OVER_, view)

/* teff_with_tiles(range, extents...) makes CPU threads finish one box of indices before the next. */
#define teff_with_tiles(range, ...) teff_with_tiles_(range, teff_extents(__VA_ARGS__))

/* CPU threads take `grain` iterations at a time as they become free. GPUs always balance. */
TEFF_INLINE_ teff_range teff_with_dynamic(teff_range range, int grain) {
  range.grain = grain;
  return range;
}

/* At most this many CPU threads. */
TEFF_INLINE_ teff_range teff_with_threads(teff_range range, int threads) {
  range.threads = threads;
  return range;
}

/* Exactly this many threads in each team. The CPU then emulates them, which is slow. */
TEFF_INLINE_ teff_range teff_with_team_size(teff_range range, int team_size) {
  range.team_size = team_size;
  return range;
}

/* The vector lanes of each team thread on a GPU: a power of two up to 32. The default is one. */
TEFF_INLINE_ teff_range teff_with_lanes(teff_range range, int lanes) {
  range.lanes = lanes;
  return range;
}

TEFF_INLINE_ teff_range teff_with_scatter(teff_range range, teff_scatter_strategy strategy) {
  range.scatter = strategy;
  return range;
}

TEFF_API_ teff_range teff_with_tiles_(teff_range range, teff_tuple extents);

#define TEFF_PAIRS_(...)                                                              \
  __extension__({                                                                     \
    TEFF_ASSERT_(TEFF_COUNT_(__VA_ARGS__) % 2 == 0 && TEFF_COUNT_(__VA_ARGS__) <= 12, \
                 "teff_range takes a begin and an end for each of 1 to 6 indices");   \
    TEFF_COUNT_(__VA_ARGS__) / 2;                                                     \
  })
#define TEFF_PAD_RANGE_(rank, a, b, c, d, e, f, g, h, i, j, k, l, ...) \
  teff_range_(rank, a, b, c, d, e, f, g, h, i, j, k, l)

TEFF_INLINE_ teff_range teff_range_(int rank, teff_index begin0, teff_index end0, teff_index begin1,
                                    teff_index end1, teff_index begin2, teff_index end2, teff_index begin3,
                                    teff_index end3, teff_index begin4, teff_index end4, teff_index begin5,
                                    teff_index end5) {
  teff_range range = {rank,
                      0,
                      0,
                      0,
                      0,
                      TEFF_SCATTER_AUTO,
                      {0},
                      {begin0, begin1, begin2, begin3, begin4, begin5},
                      {end0, end1, end2, end3, end4, end5}};
  return range;
}

#define TEFF_OVER_(v, view)                                                                          \
  __extension__({                                                                                    \
    const TEFF_AUTO_ v = (view);                                                                     \
    TEFF_ASSERT_(TEFF_RANK_(v) >= 1 && TEFF_RANK_(v) <= 6, "teff_over takes a view of rank 1 to 6"); \
    teff_over_(TEFF_RANK_(v), v.origin_, v.extent_);                                                 \
  })

TEFF_INLINE_ teff_range teff_over_(int rank, const teff_index *origin, const teff_index *extent) {
  teff_range range = {rank, 0, 0, 0, 0, TEFF_SCATTER_AUTO, {0}, {0}, {0}};
  for (int axis = 0; axis < rank; axis++) {
    range.begin[axis] = origin[axis];
    range.end[axis] = origin[axis] + extent[axis];
  }
  return range;
}

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
