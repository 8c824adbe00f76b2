/* A pass on the CPU: a few long tiles for each thread, each walked in order. `places` has an element for each
 * digit and tile, at digit * tiles + tile. */
#include "algorithms/radix.h"

#include "base/cache.h"
#include <string.h>

enum { SHORT_DIGIT = 8, LONG_DIGIT = 11, SHORTEST_TILE = 8192, TILES_PER_THREAD = 4 };

static teff_index plan(radix_pass *pass) {
  pass->digit_bits = pass->count < SHORTEST_TILE ? SHORT_DIGIT : LONG_DIGIT;
  pass->tile_length =
      teff_max(pass->count / teff_thread_count() / TILES_PER_THREAD + 1, (teff_index)SHORTEST_TILE);
  return tiles_of(pass) << pass->digit_bits;
}

static inline teff_index tile_end(radix_pass pass, teff_index tile) {
  return teff_min((tile + 1) * pass.tile_length, pass.count);
}

TEFF_HOST_KERNEL(teff_sort_count, (tile), inout_array(teff_index, places), in_array(uint8_t, words),
                 value(radix_pass, pass)) {
  teff_index counts[1 << LONG_DIGIT];
  memset(counts, 0, sizeof *counts << pass.digit_bits);
  for (teff_index i = tile * pass.tile_length, end = tile_end(pass, tile); i < end; i++)
    counts[digit_of(pass, load_word(pass, words, i), pass.digit_bits)]++;
  for (teff_index digit = 0; digit < 1 << pass.digit_bits; digit++)
    places[digit * pass.tiles + tile] = counts[digit];
}

/* No hardware prefetcher follows thousands of streams. The address may be past the array's end. */
static inline void prefetch_next_line(const void *written) {
  __builtin_prefetch((const void *)((uintptr_t)written + CACHE_LINE), 1, 2);
}

TEFF_HOST_KERNEL(teff_sort_move, (tile), inout_array(uint8_t, to), inout_array(teff_index, to_indices),
                 in_array(uint8_t, from), in_array(teff_index, from_indices), in_array(teff_index, places),
                 value(radix_pass, pass)) {
  teff_index next[1 << LONG_DIGIT];
  for (teff_index digit = 0; digit < 1 << pass.digit_bits; digit++)
    next[digit] = places[digit * pass.tiles + tile];
  for (teff_index i = tile * pass.tile_length, end = tile_end(pass, tile); i < end; i++) {
    const uint64_t word = load_word(pass, from, i);
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the loop above sets every digit's */
    const teff_index place = next[digit_of(pass, word, pass.digit_bits)]++;
    store_word(pass, to, place, word);
    prefetch_next_line(to + place * (pass.wide ? 8 : 4));
    if (!pass.indexed) continue;
    to_indices[place] = from_indices[i];
    prefetch_next_line(to_indices + place);
  }
}

TEFF_KERNEL(teff_sort_place, (i), each_inout(teff_index, place), scan(sum, teff_index, before)) {
  const teff_index count = *place;
  *place = *before;
  *before += count;
}

static teff_status run(radix_pass pass, teff_view(teff_index, 1) room, radix_buffer from, radix_buffer to) {
  const teff_range tiles = teff_range(0, pass.tiles);
  TRY(teff_sort_count(tiles, room, from.words, pass));
  TRY(teff_sort_place(teff_range(0, pass.tiles << pass.digit_bits), room, NULL));
  return teff_sort_move(tiles, to.words, to.indices, from.words, from.indices, room, pass);
}

const radix_kernels cpu_radix = {plan, run, 0};
