/* Walking a tile in rectangles: whole rows of one plane, or a part of one row. */
#ifndef BACKEND_RECTANGLES_H
#define BACKEND_RECTANGLES_H

#include <teff/detail/abi/kernel.h>
#include <teff/span.h>

typedef struct {
  teff_index rows, length;
} rectangle;

/* The largest one from `start` of at most `room` iterations. */
TEFF_INLINE_ rectangle rectangle_at(const teff_tile_ *tile, int rank, const teff_point_ *start,
                                    teff_index room) {
  const int inner = rank > 1 ? tile->order_[0] : 0, outer = rank > 1 ? tile->order_[1] : 0;
  const teff_index length = teff_min(room, tile->end_.at_[inner] - start->at_[inner]);
  if (rank == 1 || length < tile->end_.at_[inner] - tile->begin_.at_[inner]) return (rectangle){1, length};
  return (rectangle){teff_min(room / length, tile->end_.at_[outer] - start->at_[outer]), length};
}

/* Moves `start` to the iteration after it. */
TEFF_INLINE_ void pass_rectangle(const teff_tile_ *tile, int rank, teff_point_ *start, rectangle cut) {
  start->at_[rank > 1 ? tile->order_[0] : 0] += cut.length;
  for (int position = 1; position < rank; position++) {
    const int axis = tile->order_[position - 1];
    if (start->at_[axis] < tile->end_.at_[axis]) return;
    start->at_[axis] = tile->begin_.at_[axis];
    start->at_[tile->order_[position]] += position == 1 ? cut.rows : 1;
  }
}

#endif
