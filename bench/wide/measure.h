/* Timing and checking one case at one size. */
#ifndef WIDE_MEASURE_H
#define WIDE_MEASURE_H

#include "wide.h"

typedef struct {
  number_kind kind;
  int per_point;
} array_form;

typedef struct {
  const char *name;
  void (*plain)(const problem *p), (*with_teff)(const problem *p);
  int rank;
  array_form x, y, out;
  int64_t largest;
} wide_case;

/* In microseconds. `graph` is 0 if it was not asked for. */
typedef struct {
  double plain, direct, graph;
  bool right;
} timing;

/* The bytes that the largest array of the case takes. `size` is about how many numbers that holds. */
size_t array_bytes(const wide_case *one, int64_t size);

/* Makes the arrays that all cases share. Gives false if there is no room. */
bool make_arrays(size_t bytes);

/* The sides take turns for `rounds` rounds, and each keeps the lowest of its medians. */
timing measure(const wide_case *one, int64_t size, int rounds, bool with_graph);

#endif
