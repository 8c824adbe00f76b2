/* Passes cover only the bits in which the keys differ. Where those are many more than it takes to tell so
 * many keys apart, radix_ties.c tries just the leading ones. */
#include "algorithms/radix.h"

#include "algorithms/placement.h"

/* The spare bits are for the sign and exponent of reals, which tell few keys apart. */
enum { SPARE_BITS = 8, FEWEST_PASSES_SAVED = 2 };

TEFF_KERNEL(teff_sort_encode, (i), inout_array(uint8_t, words), inout_array(teff_index, indices),
            in(uint8_t, 2, keys), value(radix_pass, pass), reduce(min, uint64_t, least),
            reduce(max, uint64_t, most), reduce(bor, uint64_t, ones), reduce(bor, uint64_t, zeroes)) {
  const uint64_t bits = BITS_AT(keys, i),
                 word = pass.indexed ? rank_of_bits(pass.type, bits) : word_of_bits(pass.type, bits);
  if (!pass.reads_keys) store_word(pass, words, i, word);
  if (pass.indexed) indices[i] = i;
  *least = teff_min(*least, word);
  *most = teff_max(*most, word);
  *ones |= word;
  *zeroes |= ~word;
}

TEFF_KERNEL(teff_sort_deliver, (i), inout(uint8_t, 2, sorted), in_array(uint8_t, words),
            in_array(teff_index, indices), value(radix_pass, pass), value(teff_index, origin)) {
  deliver_word(sorted, i, pass, load_word(pass, words, i), indices, i, origin);
}

TEFF_TEAM_KERNEL(teff_sort_rank, (i), inout(uint8_t, 2, sorted), in_array(uint8_t, words),
                 in_array(teff_index, indices), value(radix_pass, pass), value(teff_index, origin)) {
  const uint64_t word = load_item(words, i, pass.wide);
  int before = 0;
  teff_team_for (other, 0, pass.count) {
    const uint64_t rival = load_item(words, other, pass.wide);
    before += rival < word || (rival == word && other < i);
  }
  before = teff_team_reduce(sum, int, before);
  if (teff_this_team.rank == 0) deliver_word(sorted, before, pass, word, indices, i, origin);
}

static teff_view(uint8_t, 1) all_bytes(const sequence *items) {
  const teff_view(uint8_t, 2) rows = item_bytes(items);
  return (teff_view(uint8_t, 1)){
      .handle_ = rows.handle_, .extent = {rows.extent[0] * rows.extent[1]}, .stride = {1}};
}

radix_buffer held_words(const sorting *sort) {
  return sort->pass.reads_keys ? (radix_buffer){.words = all_bytes(sort->keys)} : sort->buffers[!sort->spare];
}

static teff_status run_passes_to(sorting *sort, int low, int high, bool to_keys) {
  for (int shift = low; shift < high; shift += sort->pass.digit_bits) {
    radix_pass pass = sort->pass;
    pass.tiles = tiles_of(&pass);
    pass.shift = shift;
    pass.follows = shift > low;
    pass.leads = shift + pass.digit_bits < high;
    pass.writes_keys = to_keys && !pass.leads;
    TRY(sort->kernels->run(pass, sort->room, held_words(sort),
                           pass.writes_keys ? (radix_buffer){.words = all_bytes(sort->keys)}
                                            : sort->buffers[sort->spare]));
    sort->spare = !sort->spare;
    sort->pass.reads_keys = false;
    sort->pass.number++;
  }
  return TEFF_OK;
}

teff_status run_passes(sorting *sort, int low, int high) { return run_passes_to(sort, low, high, false); }

static int bit_length(uint64_t number) { return number ? 64 - __builtin_clzll(number) : 0; }

static int passes_for(const radix_pass *pass, int bits) {
  return (bits + pass->digit_bits - 1) / pass->digit_bits;
}

static teff_status finish_with_passes(sorting *sort, int low, int high) {
  if (sort->in_place && passes_for(&sort->pass, high - low) > 1) return run_passes_to(sort, low, high, true);
  TRY(run_passes(sort, low, high));
  if (sort->pass.reads_keys) return TEFF_OK; /* they are all equal */
  const radix_buffer held = held_words(sort);
  return teff_sort_deliver(teff_range(0, sort->pass.count), item_bytes(sort->result), held.words,
                           held.indices, sort->pass, sort->keys->origin);
}

static teff_status sort_words(sorting *sort) {
  radix_pass *pass = &sort->pass;
  const radix_buffer first = sort->buffers[!sort->spare];
  uint64_t most, ones, zeroes;
  TRY(teff_sort_encode(teff_range(0, pass->count), first.words, first.indices, item_bytes(sort->keys), *pass,
                       &pass->least, &most, &ones, &zeroes));
  if (pass->count <= sort->kernels->most_ranked)
    return teff_sort_rank(teff_range(0, pass->count), item_bytes(sort->result), first.words, first.indices,
                          *pass, sort->keys->origin);
  const int high = bit_length(most - pass->least), low = high ? __builtin_ctzll(ones & zeroes) : 0;
  const int leading_passes = passes_for(pass, bit_length((uint64_t)pass->count) + SPARE_BITS);
  bool finished = false;
  if (pass->wide && leading_passes + FEWEST_PASSES_SAVED <= passes_for(pass, high - low))
    TRY(sort_by_leading_bits(sort, low, high - leading_passes * pass->digit_bits, high, &finished));
  return finished ? TEFF_OK : finish_with_passes(sort, low, high);
}

teff_status radix_sort(const sequence *keys, const sequence *order) {
  if (keys->count == 0) return TEFF_OK;
  const radix_kernels *kernels = launches_on_gpu() ? &gpu_radix : &cpu_radix;
  const bool in_place =
      !order && keys->count > kernels->most_ranked && keys->view.stride[0] == 1 && keys->element.size >= 4;
  sorting sort = {.keys = keys,
                  .result = order ? order : keys,
                  .kernels = kernels,
                  .pass = {.count = keys->count,
                           .type = ordering_of(keys->element),
                           .wide = keys->element.size > 4,
                           .indexed = order != NULL,
                           .reads_keys = in_place},
                  .in_place = in_place};
  radix_pass *pass = &sort.pass;

  SCOPED_SEQUENCE room = {0}, words = {0}, more_words = {0}, indices = {0}, more_indices = {0};
  const teff_element word = pass->wide ? teff_element_of(uint64_t) : teff_element_of(uint32_t);
  TRY(new_sequence(keys->who, teff_element_of(teff_index), sort.kernels->plan(pass), &room));
  TRY(new_sequence(keys->who, word, pass->count, &words));
  TRY(new_sequence(keys->who, word, pass->count, &more_words));
  if (order) {
    TRY(new_sequence(keys->who, teff_element_of(teff_index), pass->count, &indices));
    TRY(new_sequence(keys->who, teff_element_of(teff_index), pass->count, &more_indices));
  }
  sort.room = ITEMS_AS(teff_index, &room);
  sort.buffers[0] = (radix_buffer){all_bytes(&words), ITEMS_AS(teff_index, &indices)};
  sort.buffers[1] = (radix_buffer){all_bytes(&more_words), ITEMS_AS(teff_index, &more_indices)};
  return sort_words(&sort);
}
