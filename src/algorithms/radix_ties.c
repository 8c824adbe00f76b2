/* Sorting wide words by their leading bits alone. Words that tie on those are then ranked among their
 * neighbours. The runs of ties that are too long for that are picked out, and sorted on all their bits. A
 * sample tells beforehand whether ties are so common that none of this would pay. */
#include "algorithms/radix.h"

#include <math.h>

/* Of a word's ties on average, for ranking them to cost less than the passes that it saves. */
enum { MOST_NEAR = 3, MOST_EQUAL = 7 };

enum { LONGEST_TIE = 16, SAMPLES_PER_ROOT = 4, SLOTS_PER_SAMPLE = 4 };

/* The words that tie with one, when pass.shift is the number of bits that are left out. */
typedef struct {
  uint64_t lowest, width;
} tie;

static inline tie tie_of(radix_pass pass, uint64_t word) {
  const uint64_t width = (UINT64_C(1) << pass.shift) - 1;
  return (tie){word - ((word - pass.least) & width), width};
}

static inline bool is_in(tie run, uint64_t word) { return word - run.lowest <= run.width; }

static inline teff_index hash_below(uint64_t number, teff_index limit) {
  const uint64_t spread = number * 0x9e3779b97f4a7c15u, mixed = (spread ^ spread >> 32) * 0xd6e8feb86659fd93u;
  return (teff_index)(__extension__(unsigned __int128) mixed * (uint64_t)limit >> 64);
}

/* One half of the sample leaves its words in a table, where the other half looks for ties. So a few thousand
 * words make many millions of pairs. */
TEFF_KERNEL(teff_sort_sample, (i), inout_array(uint64_t, table), value(teff_index, slots),
            in_array(uint8_t, words), value(radix_pass, pass)) {
  const uint64_t word = load_word(pass, words, hash_below((uint64_t)i, pass.count));
  teff_atomic_store(table + hash_below(tie_of(pass, word).lowest, slots), word);
}

TEFF_KERNEL(teff_sort_count_ties, (i), in_array(uint64_t, table), value(teff_index, slots),
            in_array(uint8_t, words), value(radix_pass, pass), reduce(sum, teff_index, near),
            reduce(sum, teff_index, equal)) {
  const uint64_t word = load_word(pass, words, hash_below((uint64_t)i, pass.count));
  const tie run = tie_of(pass, word);
  const uint64_t other = table[hash_below(run.lowest, slots)];
  *near += other != word && is_in(run, other);
  *equal += other == word;
}

/* Where `*word` belongs among its ties. It has `before` and `after` neighbours, counting up to LONGEST_TIE.
 * All the words of a run agree on whether it is too long, and then stay where they are. */
static inline int shift_among_ties(radix_pass pass, const bytes8 *word, int before, int after,
                                   int *unsorted) {
  const tie run = tie_of(pass, *word);
  if (before < LONGEST_TIE || !is_in(run, word[-LONGEST_TIE])) {
    int shift = 0, first = 0, last = 0;
    for (; first > -before && is_in(run, word[first - 1]); first--) shift -= word[first - 1] > *word;
    for (after = teff_min(after, LONGEST_TIE + first); last < after && is_in(run, word[last + 1]); last++)
      shift += word[last + 1] < *word;
    if (last - first < LONGEST_TIE) return shift;
  }
  *unsorted |= before > 0 && word[-1] > *word;
  return 0;
}

TEFF_KERNEL(teff_sort_rank_ties, (i), inout(uint8_t, 2, sorted), in_array(uint8_t, words),
            in_array(teff_index, indices), value(radix_pass, pass), value(teff_index, origin),
            reduce(bor, int, unsorted)) {
  const bytes8 *word = (const bytes8 *)words + i;
  const int before = (int)teff_min(i, (teff_index)LONGEST_TIE),
            after = (int)teff_min(pass.count - 1 - i, (teff_index)LONGEST_TIE);
  deliver_word(sorted, i + shift_among_ties(pass, word, before, after, unsorted), pass, *word, indices, i,
               origin);
}

/* Runs may share a mark, which only makes more of them be sorted. */
TEFF_KERNEL(teff_sort_mark_runs, (i), inout_array(uint64_t, marks), value(teff_index, slots),
            in_array(uint8_t, words), value(radix_pass, pass)) {
  const bytes8 *word = (const bytes8 *)words + i;
  if (word[-1] <= *word) return;
  const tie run = tie_of(pass, *word);
  /* A run that is too long reaches this far to one side. */
  const int far = LONGEST_TIE / 2;
  if ((i >= far && is_in(run, word[-far])) || (i + far < pass.count && is_in(run, word[far])))
    teff_atomic_store(marks + hash_below(run.lowest, slots), 1);
}

TEFF_KERNEL(teff_sort_pick_runs, (i), inout_array(uint64_t, picked), inout_array(teff_index, picked_indices),
            inout_array(uint64_t, places), in_array(uint64_t, marks), value(teff_index, room),
            in_array(uint8_t, words), in_array(teff_index, indices), value(radix_pass, pass),
            scan(sum, teff_index, count)) {
  const uint64_t word = load_item(words, i, true);
  const bool marked = marks[hash_below(tie_of(pass, word).lowest, room)];
  if (teff_final && marked && *count < room) {
    picked[*count] = word;
    places[*count] = (uint64_t)i;
    if (pass.indexed) picked_indices[*count] = indices[i];
  }
  *count += marked;
}

TEFF_KERNEL(teff_sort_return_runs, (i), inout(uint8_t, 2, sorted), in_array(uint64_t, places),
            in_array(uint8_t, words), in_array(teff_index, indices), value(radix_pass, pass),
            value(teff_index, origin)) {
  deliver_word(sorted, (teff_index)places[i], pass, load_item(words, i, true), indices, i, origin);
}

/* `count` elements of type T, from the word `first` on. */
#define WINDOW_AS(T, bytes, first, count)                                                         \
  ((teff_view(T, 1)){.handle_ = {(bytes).handle_.allocation, (bytes).handle_.generation, 0,       \
                                 ((bytes).handle_.offset + 8 * (first)) / (teff_index)sizeof(T)}, \
                     .extent = {count},                                                           \
                     .stride = {1}})

static teff_status are_ties_common(const sorting *sort, radix_pass pass, bool *common) {
  const teff_index samples = teff_min(SAMPLES_PER_ROOT * (teff_index)sqrt((double)pass.count),
                                      pass.count / SLOTS_PER_SAMPLE),
                   slots = SLOTS_PER_SAMPLE * samples;
  const teff_view(uint64_t, 1) table = WINDOW_AS(uint64_t, sort->buffers[sort->spare].words, 0L, slots);
  const teff_view(uint8_t, 1) words = held_words(sort).words;
  teff_index near, equal;
  TRY(teff_fill(table, 0));
  TRY(teff_sort_sample(teff_range(0, samples), table, slots, words, pass));
  TRY(teff_sort_count_ties(teff_range(samples, 2 * samples), table, slots, words, pass, &near, &equal));
  /* Equal words cost as much to rank as others, until their runs are so long that few are near an end. */
  const double per_word = (double)pass.count / (double)(samples * samples + 1);
  *common =
      near * per_word > MOST_NEAR || (equal * per_word > MOST_EQUAL && equal * per_word < 2 * LONGEST_TIE);
  return TEFF_OK;
}

/* The quarters of the spare buffer hold the picked words twice, their places, and the marks. */
static teff_status sort_long_runs(const sorting *sort, radix_pass pass, int low, int high, bool *finished) {
  const radix_buffer held = held_words(sort), spare = sort->buffers[sort->spare];
  const teff_index room = pass.count / 4;
  const teff_view(uint64_t, 1) places = WINDOW_AS(uint64_t, spare.words, 2 * room, room);
  const teff_view(uint64_t, 1) marks = WINDOW_AS(uint64_t, spare.words, 3 * room, room);
  sorting runs = *sort;
  for (teff_index k = 0; k < 2; k++)
    runs.buffers[k] =
        (radix_buffer){WINDOW_AS(uint8_t, spare.words, k *room, 8 * room),
                       pass.indexed ? teff_slice(spare.indices, 0, k * room, (k + 1) * room) : spare.indices};
  runs.spare = 1;
  TRY(teff_fill(marks, 0));
  TRY(teff_sort_mark_runs(teff_range(1, pass.count), marks, room, held.words, pass));
  TRY(teff_sort_pick_runs(teff_range(0, pass.count), WINDOW_AS(uint64_t, spare.words, 0L, room),
                          runs.buffers[0].indices, places, marks, room, held.words, held.indices, pass,
                          &runs.pass.count));
  if (!(*finished = runs.pass.count <= room)) return TEFF_OK;
  TRY(run_passes(&runs, low, high));
  const radix_buffer picked = held_words(&runs);
  return teff_sort_return_runs(teff_range(0, runs.pass.count), item_bytes(sort->result), places, picked.words,
                               picked.indices, pass, sort->keys->origin);
}

teff_status sort_by_leading_bits(sorting *sort, int low, int tied_bits, int high, bool *finished) {
  radix_pass pass = sort->pass;
  pass.shift = tied_bits;
  bool common;
  TRY(are_ties_common(sort, pass, &common));
  if (common) return TEFF_OK;
  TRY(run_passes(sort, tied_bits, high));
  pass.reads_keys = false;
  const radix_buffer held = held_words(sort);
  int unsorted;
  TRY(teff_sort_rank_ties(teff_range(0, pass.count), item_bytes(sort->result), held.words, held.indices, pass,
                          sort->keys->origin, &unsorted));
  *finished = !unsorted;
  return unsorted ? sort_long_runs(sort, pass, low, high, finished) : TEFF_OK;
}
