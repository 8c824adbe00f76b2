/* Numbers of every type as unsigned words of the same order, so that one kernel can compare them all. */
#ifndef ALGORITHMS_ORDERING_H
#define ALGORITHMS_ORDERING_H

#include <stdbool.h>
#include <teff/element.h>

/* Masks on a number's bits. `real_sign` and `fraction` are zero for integers. */
typedef struct {
  uint64_t all, sign, real_sign, fraction;
} ordering;

static inline ordering ordering_of(teff_element element) {
  const uint64_t all = UINT64_MAX >> (element.size < 8 ? 64 - 8 * element.size : 0), top = all - all / 2;
  if (element.kind != TEFF_REAL) return (ordering){all, element.kind == TEFF_SIGNED ? top : 0, 0, 0};
  return (ordering){all, top, top, (1ull << (element.size == 8 ? 52 : element.size == 4 ? 23 : 10)) - 1};
}

static inline bool is_nan_bits(ordering type, uint64_t bits) {
  return (bits & ~type.real_sign) > type.real_sign - 1 - type.fraction;
}

/* One-to-one. Negative NaNs would come first, so the subtraction takes them round to the end. */
static inline uint64_t word_of_bits(ordering type, uint64_t bits) {
  return ((bits ^ (bits & type.real_sign ? type.all : type.sign)) - type.fraction) & type.all;
}

static inline uint64_t bits_of_word(ordering type, uint64_t word) {
  const uint64_t flipped = (word + type.fraction) & type.all;
  return flipped ^ (~flipped & type.real_sign ? type.all : type.sign);
}

/* The same order, but the two zeroes tie, as do all NaNs. */
static inline uint64_t rank_of_bits(ordering type, uint64_t bits) {
  return is_nan_bits(type, bits) ? type.all : word_of_bits(type, bits == type.real_sign ? 0 : bits);
}

static inline int64_t integer_of_bits(ordering type, uint64_t bits) {
  return (int64_t)((bits ^ type.sign) - type.sign);
}

/* The ends of an integer type, as far as int64_t reaches. */
static inline int64_t highest_integer(teff_element element) {
  const int bits = element.kind == TEFF_BOOL ? 1 : 8 * (int)element.size - (element.kind == TEFF_SIGNED);
  return INT64_MAX >> (bits < 63 ? 63 - bits : 0);
}

static inline int64_t lowest_integer(teff_element element) {
  return element.kind == TEFF_SIGNED ? ~highest_integer(element) : 0;
}

#endif
