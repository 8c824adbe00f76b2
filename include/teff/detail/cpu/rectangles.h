/* Walking a tile in rectangles: whole rows of one plane, or a part of one row. A `layout` of TEFF_STRIDED_
 * follows the tile's own order. */
#ifndef TEFF_DETAIL_CPU_RECTANGLES_H
#define TEFF_DETAIL_CPU_RECTANGLES_H

#include "../abi/kernel.h"

typedef struct {
  teff_index rows_, length_;
} teff_rectangle_;

/* The largest one from `start` of at most `room` iterations. */
TEFF_INLINE_ teff_rectangle_ teff_rectangle_at_(const teff_tile_ *tile, int layout, int rank,
                                                const teff_point_ *start, teff_index room) {
  const int inner = teff_axis_(layout, rank, tile->order_, 0),
            outer = teff_axis_(layout, rank, tile->order_, rank > 1);
  teff_rectangle_ cut = {1, tile->end_.at_[inner] - start->at_[inner]};
  if (cut.length_ > room) cut.length_ = room;
  if (rank == 1 || cut.length_ < tile->end_.at_[inner] - tile->begin_.at_[inner]) return cut;
  cut.rows_ = tile->end_.at_[outer] - start->at_[outer];
  if (cut.rows_ * cut.length_ > room) cut.rows_ = room / cut.length_;
  return cut;
}

/* Moves `start` to the iteration after it. */
TEFF_INLINE_ void teff_pass_rectangle_(const teff_tile_ *tile, int layout, int rank, teff_point_ *start,
                                       teff_rectangle_ cut) {
  start->at_[teff_axis_(layout, rank, tile->order_, 0)] += cut.length_;
  for (int position = 1; position < rank; position++) {
    const int axis = teff_axis_(layout, rank, tile->order_, position - 1);
    if (start->at_[axis] < tile->end_.at_[axis]) return;
    start->at_[axis] = tile->begin_.at_[axis];
    start->at_[teff_axis_(layout, rank, tile->order_, position)] += position == 1 ? cut.rows_ : 1;
  }
}

#endif
