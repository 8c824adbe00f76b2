/* The radix sort behind every sort of numbers. A pass cuts the words into tiles, and moves each word to its
 * place by one digit. Only that differs between CPU and GPU. */
#ifndef ALGORITHMS_RADIX_H
#define ALGORITHMS_RADIX_H

#include "algorithms/ordering.h"
#include "algorithms/sequence.h"
#include "base/shape.h"

/* Sorts `keys` in place if `order` is NULL. Otherwise leaves them, and writes their indices to `order` in the
 * order of a stable sort. */
teff_status radix_sort(const sequence *keys, const sequence *order);

/* A digit is a field of a word's distance from the least word. */
typedef struct {
  teff_index count, tile_length, tiles;
  uint64_t least;
  ordering type;
  int shift, digit_bits;
  int number;                   /* of the passes before this one */
  bool follows, leads;          /* the pass before was for the digit below; the next is for the one above */
  bool wide;                    /* words have 8 bytes, and not 4 */
  bool indexed;                 /* each word carries an index */
  bool reads_keys, writes_keys; /* in place of words */
} radix_pass;

typedef struct {
  teff_view(uint8_t, 1) words;
  teff_view(teff_index, 1) indices;
} radix_buffer;

typedef struct {
  /* Sets tile_length and digit_bits from count. Gives the length of `room`, which lasts for the whole sort.
   */
  teff_index (*plan)(radix_pass *pass);
  teff_status (*run)(radix_pass pass, teff_view(teff_index, 1) room, radix_buffer from, radix_buffer to);
  teff_index most_ranked; /* so few words are sooner compared each with every other */
} radix_kernels;

static inline teff_index tiles_of(const radix_pass *pass) {
  return divide_up(pass->count, pass->tile_length);
}

extern const radix_kernels cpu_radix, gpu_radix;

static inline uint64_t load_item(const uint8_t *items, teff_index i, bool wide) {
  return wide ? ((const bytes8 *)items)[i] : ((const bytes4 *)items)[i];
}

static inline uint64_t load_word(radix_pass pass, const uint8_t *words, teff_index i) {
  const uint64_t item = load_item(words, i, pass.wide);
  return pass.reads_keys ? word_of_bits(pass.type, item) : item;
}

static inline void store_word(radix_pass pass, uint8_t *words, teff_index i, uint64_t word) {
  const uint64_t item = pass.writes_keys ? bits_of_word(pass.type, word) : word;
  if (pass.wide)
    ((bytes8 *)words)[i] = item;
  else
    ((bytes4 *)words)[i] = (uint32_t)item;
}

static inline uint32_t digit_of(radix_pass pass, uint64_t word, int bits) {
  return (uint32_t)((word - pass.least) >> pass.shift) & ((1u << bits) - 1);
}

/* A sort under way. */
typedef struct {
  const sequence *keys, *result;
  const radix_kernels *kernels;
  radix_pass pass;
  bool in_place; /* the passes can read and write the keys themselves */
  teff_view(teff_index, 1) room;
  radix_buffer buffers[2];
  int spare; /* the other buffer has the words, unless the next pass reads the keys */
} sorting;

radix_buffer held_words(const sorting *sort);

/* Sorts on the bits from `low` up to `high`, and leaves the words in a buffer. */
teff_status run_passes(sorting *sort, int low, int high);

/* Tries to sort wide words by passes over the bits from `tied_bits` up alone. If that does not finish the
 * sort, the words are still in an order that passes over all the bits can start from. */
teff_status sort_by_leading_bits(sorting *sort, int low, int tied_bits, int high, bool *finished);

static inline void deliver_word(teff_span(uint8_t, 2) result, teff_index place, radix_pass pass,
                                uint64_t word, const teff_index *indices, teff_index i, teff_index origin) {
  SET_BITS_AT(result, place, pass.indexed ? (uint64_t)(origin + indices[i]) : bits_of_word(pass.type, word));
}

#endif
