/* What the generated kernels share with the program that tests them. */
#ifndef TESTS_LANES_RANDOM_KERNELS_H
#define TESTS_LANES_RANDOM_KERNELS_H

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <teff.h>

/* It has no padding, so that results can be compared as bytes, and its size is no power of two. */
typedef struct {
  double real;
  float single;
  int32_t word;
  int8_t bytes[8];
} item;
TEFF_ELEMENT(item);

/* The type, the name, the elements for each iteration, and what they hold at first. */
#define ARRAYS(X)                      \
  X(double, reals, 1, some_real)       \
  X(float, singles, 1, some_real)      \
  X(int32_t, words, 1, some_word)      \
  X(int64_t, longs, 1, some_long)      \
  X(int8_t, bytes, 1, some_long)       \
  X(item, items, 1, some_item)         \
  X(double, triples, 3, some_real)     \
  X(double, wild, 1, maybe_huge)       \
  X(int32_t, links, 1, own_index)      \
  X(int32_t, holes, 1, maybe_index)    \
  X(double, out_reals, 1, some_real)   \
  X(float, out_singles, 1, some_real)  \
  X(int32_t, out_words, 1, some_word)  \
  X(int64_t, out_longs, 1, some_long)  \
  X(int8_t, out_bytes, 1, some_long)   \
  X(item, out_items, 1, some_item)     \
  X(double, out_triples, 3, some_real) \
  X(float, out_reversed, 1, some_real) \
  X(int32_t, out_permuted, 1, some_word)

#define AS_POINTER(T, name, width, draw) T *name;
typedef struct {
  ARRAYS(AS_POINTER)
} arrays;

#define AS_VIEW(T, name, width, draw) teff_view(T, 1) name;
typedef struct {
  ARRAYS(AS_VIEW)
} views;

typedef struct {
  teff_index rows, columns, n;
  teff_index first; /* the column at which the range begins */
  teff_index mask;  /* one less than the greatest power of two up to n */
  int32_t steps, zero;
  double scale;
} shape;

typedef struct {
  int64_t sum;
  double peak;
  int32_t most;
  uint32_t bits;
} totals;

typedef struct {
  const char *name;
  int rank;
  void (*launch)(const shape *s, const views *v, totals *t);
  void (*loop)(const shape *s, const arrays *a, totals *t);
} random_kernel;

/* The last has no name. */
extern const random_kernel random_kernels[];

static const double weights[5] = {0.5, -1.25, 0, 3.1, -0.01};

static inline double clamp_double(double x) { return x < -100 ? -100 : x > 100 ? 100 : x; }
static inline float clamp_float(float x) { return fabsf(x) <= 100 ? x : 100 / x; }

static inline uint64_t bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

static inline uint64_t stir(uint64_t digest, uint64_t more) { return (digest << 7 | digest >> 57) + more; }

#endif
