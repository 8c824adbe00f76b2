/* A pass on a GPU: a team sorts its tile by digit in scratch, so that its writes coalesce. A team has as many
 * lanes in all as there are digits, and each lane looks after one digit.
 *
 * A pass reads the words once, as in the Onesweep sort of Adinets and Merrill. The pass before has counted
 * its digits in all. Each tile posts its own counts, and adds up those of the tiles before it, back to one
 * that knows its places. Like a scan, this relies on teams starting in order. */
#include "algorithms/radix.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, LANES = 32, THREADS = DIGITS / LANES };
enum { HELD = 16, TILE = DIGITS * HELD };

/* The room has a row of totals for each pass, and then a row of posts for each tile. A post holds its pass's
 * number, so they are cleared only once. */
enum { MOST_PASSES = 2 * 64 / DIGIT_BITS, POST_BITS = 56 };
typedef enum { OWN_COUNT = 1, NEXT_PLACE } post_kind;

/* Unrolling keeps a lane's arrays in registers. On the CPU it would only lengthen the build. */
#ifdef TEFF_DEVICE_PASS
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 1")
#endif
#define FOR_HELD(k) UNROLLED for (int k = 0; k < HELD; k++)
#define INLINED static inline __attribute__((always_inline))

static teff_index plan(radix_pass *pass) {
  pass->digit_bits = DIGIT_BITS;
  pass->tile_length = TILE;
  return (MOST_PASSES + tiles_of(pass)) * DIGITS;
}

INLINED int length_of_tile(radix_pass pass, teff_index tile) {
  return (int)teff_min(pass.count - tile * TILE, (teff_index)TILE);
}

/* Each thread takes a run of the tile, and its lanes take turns along the run. */
INLINED int first_held(teff_team team) { return team.rank * LANES * HELD + team.lane; }

/* A short tile is padded with words that sort last. */
INLINED void load_held(teff_team team, radix_pass pass, teff_index tile, const uint8_t *words,
                       uint64_t *held) {
  const int left = length_of_tile(pass, tile) - first_held(team);
  const teff_index first = tile * TILE + first_held(team);
  const uint64_t last = pass.least - 1, padding = pass.reads_keys ? bits_of_word(pass.type, last) : last;
  if (pass.wide) {
    FOR_HELD(k) held[k] = k * LANES < left ? load_item(words, first + (teff_index)k * LANES, true) : padding;
  } else {
    FOR_HELD(k) held[k] = k * LANES < left ? load_item(words, first + (teff_index)k * LANES, false) : padding;
  }
  if (pass.reads_keys) FOR_HELD(k) held[k] = word_of_bits(pass.type, held[k]);
}

/* `counts` must be zero, and ready after a barrier. */
INLINED void count_held(teff_team team, radix_pass pass, teff_index tile, const uint64_t *held,
                        uint32_t *counts) {
  const int left = length_of_tile(pass, tile) - first_held(team);
  FOR_HELD(k) {
    if (k * LANES < left) (void)teff_atomic_fetch_add(counts + digit_of(pass, held[k], DIGIT_BITS), 1);
  }
}

INLINED void add_to_total(teff_index *room, int pass_number, int digit, uint32_t count) {
  if (count) (void)teff_atomic_fetch_add(room + (teff_index)pass_number * DIGITS + digit, count);
}

/* The first tiles are counted last, so that the cache still has them when they are moved. */
TEFF_TEAM_KERNEL(teff_sort_count_tile, (number), inout_array(teff_index, room), in_array(uint8_t, words),
                 value(radix_pass, pass), scratch(uint32_t, 1, counts)) {
  const teff_index tile = pass.tiles - 1 - number;
  const int own = teff_this_team.rank * LANES + teff_this_team.lane;
  uint64_t held[HELD];
  load_held(teff_this_team, pass, tile, words, held);
  counts.data[own] = 0;
  teff_team_barrier();
  count_held(teff_this_team, pass, tile, held, counts.data);
  teff_team_barrier();
  add_to_total(room, pass.number, own, counts.data[own]);
}

INLINED teff_index tag_of(radix_pass pass, post_kind kind) {
  return (teff_index)(2 * pass.number + (int)kind) << POST_BITS;
}

/* Where the first tile's words with this lane's digit go. */
INLINED teff_index first_place(teff_team teff_this_team, teff_index total) {
  teff_index in_lanes;
  const teff_index place = teff_vector_scan(sum, teff_index, total, &in_lanes);
  return place + teff_team_scan(sum, teff_index, in_lanes, NULL);
}

/* The same for a later tile, whose own post for the digit is `post`. */
INLINED teff_index look_back(radix_pass pass, teff_index *post) {
  for (teff_index place = 0;;) {
    teff_index seen;
    post -= DIGITS;
    while ((seen = teff_atomic_load(post)) < tag_of(pass, OWN_COUNT)) continue;
    place += seen & (((teff_index)1 << POST_BITS) - 1);
    if (seen >= tag_of(pass, NEXT_PLACE)) return place;
  }
}

/* How many of this thread's words with the same digit came earlier, which `counts` keeps track of. */
INLINED uint32_t rank_in_thread(teff_team teff_this_team, uint32_t *counts, uint32_t digit) {
  uint32_t peers = UINT32_MAX;
  UNROLLED for (int bit = 0; bit < DIGIT_BITS; bit++) {
    const bool is_set = digit & 1u << bit;
    const uint32_t votes = (uint32_t)teff_vector_ballot(is_set);
    peers &= is_set ? votes : ~votes;
  }
  const uint32_t rank =
      counts[digit] + (uint32_t)__builtin_popcount(peers & ((1u << teff_this_team.lane) - 1));
  teff_vector_barrier();
  if (peers >> teff_this_team.lane == 1) counts[digit] = rank + 1;
  teff_vector_barrier();
  return rank;
}

/* Turns each thread's count of `digit` into the place of its first such word in the sorted tile. Gives the
 * first thread's. */
INLINED uint32_t sum_counts(teff_team teff_this_team, uint32_t *counts, int digit, uint32_t in_tile) {
  uint32_t in_lanes;
  uint32_t first = teff_vector_scan(sum, uint32_t, in_tile, &in_lanes);
  first += teff_team_scan(sum, uint32_t, in_lanes, NULL);
  uint32_t next = first;
  UNROLLED for (int thread = 0; thread < THREADS; thread++) {
    const uint32_t count = counts[thread * DIGITS + digit];
    counts[thread * DIGITS + digit] = next;
    next += count;
  }
  return first;
}

TEFF_TEAM_KERNEL(teff_sort_move_tile, (tile), inout_array(uint8_t, to), inout_array(teff_index, to_indices),
                 in_array(uint8_t, from), in_array(teff_index, from_indices), inout_array(teff_index, room),
                 value(radix_pass, pass), scratch(uint64_t, 1, sorted), scratch(uint32_t, 1, counts),
                 scratch(teff_index, 1, shifts), scratch(uint32_t, 1, next_counts)) {
  /* With constant sizes, the collectives need no masks or loops. */
  teff_team team = teff_this_team;
  team.size = THREADS;
  team.lanes = LANES;
  const int own = team.rank * LANES + team.lane, length = length_of_tile(pass, tile);
  uint32_t *thread_counts = counts.data + (teff_index)team.rank * DIGITS, ranks[HELD];
  uint64_t held[HELD];
  load_held(team, pass, tile, from, held);
  next_counts.data[own] = 0;

  UNROLLED for (int k = 0; k < DIGITS / LANES; k++) thread_counts[k * LANES + team.lane] = 0;
  teff_vector_barrier();
  /* A rank shares its register with the digit. */
  FOR_HELD(k) {
    const uint32_t digit = digit_of(pass, held[k], DIGIT_BITS);
    ranks[k] = rank_in_thread(team, thread_counts, digit) << DIGIT_BITS | digit;
  }
  teff_team_barrier();
  teff_index *const post = room + (MOST_PASSES + tile) * DIGITS + own;
  uint32_t in_tile = 0;
  UNROLLED for (int thread = 0; thread < THREADS; thread++) in_tile += counts.data[thread * DIGITS + own];
  if (tile > 0) teff_atomic_store(post, tag_of(pass, OWN_COUNT) + in_tile);
  const uint32_t first = sum_counts(team, counts.data, own, in_tile);
  teff_team_barrier();
  FOR_HELD(k) {
    ranks[k] = (ranks[k] >> DIGIT_BITS) + thread_counts[ranks[k] % DIGITS];
    sorted.data[ranks[k]] = held[k];
  }
  radix_pass next = pass;
  next.shift += DIGIT_BITS;
  if (pass.leads) count_held(team, next, tile, held, next_counts.data);
  const teff_index own_place =
      tile ? look_back(pass, post) : first_place(team, room[pass.number * DIGITS + own]);
  teff_atomic_store(post, tag_of(pass, NEXT_PLACE) + own_place + in_tile);
  shifts.data[own] = own_place - first;
  teff_team_barrier();
  add_to_total(room, pass.number + 1, own, next_counts.data[own]);

  /* The counts are done with, so their scratch can tell where each sorted word came from. */
  bytes2 *sources = (bytes2 *)counts.data;
  _Static_assert(TILE * sizeof *sources <= sizeof *counts.data * THREADS * DIGITS, "the sources must fit");
  if (pass.indexed) {
    FOR_HELD(k) sources[ranks[k]] = (uint16_t)(first_held(team) + k * LANES);
    teff_team_barrier();
  }
  FOR_HELD(k) {
    const int rank = own + k * DIGITS;
    if (rank >= length) break;
    const uint64_t word = sorted.data[rank];
    const teff_index place = shifts.data[digit_of(pass, word, DIGIT_BITS)] + rank;
    store_word(pass, to, place, word);
    if (pass.indexed) to_indices[place] = from_indices[tile * TILE + sources[rank]];
  }
}

static teff_status run(radix_pass pass, teff_view(teff_index, 1) room, radix_buffer from, radix_buffer to) {
  const teff_range league = teff_with_lanes(teff_with_team_size(teff_range(0, pass.tiles), THREADS), LANES);
  if (pass.number == 0) TRY(teff_fill(room, 0));
  if (!pass.follows) TRY(teff_sort_count_tile(league, room, from.words, pass, teff_extents(DIGITS)));
  return teff_sort_move_tile(league, to.words, to.indices, from.words, from.indices, room, pass,
                             teff_extents(TILE), teff_extents((teff_index)THREADS * DIGITS),
                             teff_extents(DIGITS), teff_extents(DIGITS));
}

const radix_kernels gpu_radix = {plan, run, TILE};
