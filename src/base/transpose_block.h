/* Transposes a block of 4-byte or 8-byte elements on the CPU, in vector registers. It is inlined, so it uses
 * its caller's instruction set. */
#ifndef BASE_TRANSPOSE_BLOCK_H
#define BASE_TRANSPOSE_BLOCK_H

#include "base/cache.h"
#include <stdbool.h>
#include <teff/element.h>

/* It works on squares with sides of this length, and moves the elements that are left over one by one. */
enum { TRANSPOSED_SQUARE = 4 };

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (four){__VA_ARGS__})
#endif

/* Fills `rows` consecutive rows of `length` elements. Column k of the result comes from the contiguous
 * elements at `source + k * step`. With `prefetches`, it asks for the cache line that follows each of those
 * runs, since no hardware prefetcher keeps track of very many. */
#define DEFINE_TRANSPOSE_BLOCK(T)                                                                          \
  TEFF_INLINE_ void transpose_block_##T(void *restrict target, const void *source, teff_index rows,        \
                                        teff_index length, teff_index step, bool prefetches) {             \
    typedef T one __attribute__((aligned(1), may_alias));                                                  \
    typedef T four __attribute__((vector_size(4 * sizeof(T)), aligned(1), may_alias));                     \
    one *to = target;                                                                                      \
    const one *from = source;                                                                              \
    const teff_index square_rows = rows & -TRANSPOSED_SQUARE, square_length = length & -TRANSPOSED_SQUARE; \
    for (teff_index k = 0; k < square_length; k += TRANSPOSED_SQUARE)                                      \
      for (teff_index row = 0; row < square_rows; row += TRANSPOSED_SQUARE) {                              \
        for (int j = 0; j < 4 && row == 0 && prefetches; j++)                                              \
          __builtin_prefetch(from + (k + j) * step + square_rows + CACHE_LINE / sizeof(T) - 1, 0, 2);      \
        four in[4];                                                                                        \
        _Pragma("GCC unroll 4") for (int j = 0; j < 4; j++) in[j] =                                        \
            *(const four *)(from + (k + j) * step + row);                                                  \
        const four a = SHUFFLE(in[0], in[1], 0, 4, 2, 6), b = SHUFFLE(in[0], in[1], 1, 5, 3, 7),           \
                   c = SHUFFLE(in[2], in[3], 0, 4, 2, 6), d = SHUFFLE(in[2], in[3], 1, 5, 3, 7);           \
        const four out[4] = {SHUFFLE(a, c, 0, 1, 4, 5), SHUFFLE(b, d, 0, 1, 4, 5),                         \
                             SHUFFLE(a, c, 2, 3, 6, 7), SHUFFLE(b, d, 2, 3, 6, 7)};                        \
        _Pragma("GCC unroll 4") for (int j = 0; j < 4; j++) * (four *)(to + (row + j) * length + k) =      \
            out[j];                                                                                        \
      }                                                                                                    \
    for (teff_index row = 0; row < rows; row++)                                                            \
      for (teff_index k = row < square_rows ? square_length : 0; k < length; k++)                          \
        to[row * length + k] = from[k * step + row];                                                       \
  }

DEFINE_TRANSPOSE_BLOCK(uint32_t)
DEFINE_TRANSPOSE_BLOCK(uint64_t)

#endif
