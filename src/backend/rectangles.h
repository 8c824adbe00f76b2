/* Walking a tile in rectangles: whole rows of one plane, or a part of one row. */
#ifndef BACKEND_RECTANGLES_H
#define BACKEND_RECTANGLES_H

#include <teff/detail/abi.h>
#include <teff/span.h>

typedef struct {
  teff_index rows, length;
} rectangle;

/* The largest one from `start` of at most `room` iterations. */
TEFF_INLINE_ rectangle rectangle_at(const teff_tile_ *tile, int rank, const teff_point_ *start,
                                    teff_index room) {
  const int inner = rank > 1 ? tile->order[0] : 0, outer = rank > 1 ? tile->order[1] : 0;
  const teff_index length = teff_min(room, tile->end.at[inner] - start->at[inner]);
  if (rank == 1 || length < tile->end.at[inner] - tile->begin.at[inner]) return (rectangle){1, length};
  return (rectangle){teff_min(room / length, tile->end.at[outer] - start->at[outer]), length};
}

/* Moves `start` to the iteration after it. */
TEFF_INLINE_ void pass_rectangle(const teff_tile_ *tile, int rank, teff_point_ *start, rectangle cut) {
  start->at[rank > 1 ? tile->order[0] : 0] += cut.length;
  for (int position = 1; position < rank; position++) {
    const int axis = tile->order[position - 1];
    if (start->at[axis] < tile->end.at[axis]) return;
    start->at[axis] = tile->begin.at[axis];
    start->at[tile->order[position]] += position == 1 ? cut.rows : 1;
  }
}

#endif
