/* Counter-based random numbers, in kernels and on the host. Each draw is a function of a seed, a stream and a
 * position, and has the same bits on every back end. They are not for cryptography. */
#ifndef TEFF_RANDOM_H
#define TEFF_RANDOM_H

#include "detail/lib/hide_macros.h"

#include "detail/lib/deviates.h"

TEFF_BEGIN_C_

/* Every draw adds one to `position`, which may also be set, to any number below 2^62. */
typedef struct {
  uint64_t seed, stream, position;
  uint64_t spare_, spare_for_; /* the other half of the last block, and the draw that it serves */
} teff_random;

/* Streams are independent, and cost nothing to make: give each iteration its own. */
TEFF_INLINE_ teff_random teff_random_stream(uint64_t seed, uint64_t stream) {
  const teff_random generator = {seed, stream, 0, 0, 0};
  return generator;
}

/* Blocks serve two draws each. The first leaves the second's bits in the generator. */
TEFF_INLINE_ uint64_t teff_random_half_(teff_random *generator, uint64_t kind) {
  const uint64_t position = generator->position++;
  if (position % 2 && generator->spare_for_ == (kind | position)) return generator->spare_;
  teff_words_ block = teff_random_block_(generator->seed, generator->stream, kind | position / 2);
  if (kind == TEFF_NORMAL_BLOCKS_) block = teff_normal_pair_(block);
  generator->spare_ = block.high;
  generator->spare_for_ = kind | position | 1;
  return position % 2 ? block.high : block.low;
}

TEFF_INLINE_ uint64_t teff_random_bits(teff_random *generator) {
  return teff_random_half_(generator, TEFF_PLAIN_BLOCKS_);
}

/* A multiple of 2^-52 in [0, 1). */
TEFF_INLINE_ double teff_random_uniform(teff_random *generator) {
  return teff_one_to_two_(teff_random_bits(generator)) - 1;
}

/* Mean 0, standard deviation 1. */
TEFF_INLINE_ double teff_random_normal(teff_random *generator) {
  return teff_real_of_(teff_random_half_(generator, TEFF_NORMAL_BLOCKS_));
}

/* A number in [0, limit); a limit of 0 stands for 2^64. It scales 128 bits, so its bias is under 2^-64. */
TEFF_INLINE_ uint64_t teff_random_below(teff_random *generator, uint64_t limit) {
  const teff_words_ block =
      teff_random_block_(generator->seed, generator->stream, TEFF_INTEGER_BLOCKS_ | generator->position++);
  __extension__ const unsigned __int128 wide = limit;
  return limit ? (uint64_t)((block.high * wide + (block.low * wide >> 64)) >> 64) : block.high;
}

/* Each gives a view of any rank and layout the generator's next draws, in row-major order of its indices.
 * The first two take floats or doubles, and the last any integers. Ranges are half-open. In a graph,
 * each run after the first draws from a new stream. */
#define teff_fill_uniform(view, generator, low, high) \
  teff_any_fill_uniform(teff_any(view), generator, low, high)
#define teff_fill_normal(view, generator, mean, deviation) \
  teff_any_fill_normal(teff_any(view), generator, mean, deviation)
#define teff_fill_integers(view, generator, low, high) \
  teff_any_fill_integers(teff_any(view), generator, low, high)

TEFF_API_ teff_status teff_any_fill_uniform(teff_any_view view, teff_random *generator, double low,
                                            double high);
TEFF_API_ teff_status teff_any_fill_normal(teff_any_view view, teff_random *generator, double mean,
                                           double deviation);
/* The ends are wide enough for both int64_t and uint64_t. */
__extension__ TEFF_API_ teff_status teff_any_fill_integers(teff_any_view view, teff_random *generator,
                                                           __int128 low, __int128 high);

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
