/* Seeded random programs give the same bits replayed as launched directly. Integers make that exact. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { ARRAYS = 4, LENGTH = 2500, MARGIN = 3, OPERATIONS = 14 };

typedef teff_view(uint32_t, 1) vector;
typedef teff_view(uint32_t, 0) scalar;

/* Too large for a fused kernel's registers. */
typedef struct {
  uint32_t word[70];
} record;
TEFF_ELEMENT(record);

typedef struct {
  vector arrays[ARRAYS], scalars;
  teff_view(record, 1) records;
} memory;

TEFF_KERNEL(seed_array, (i), value(uint32_t, seed), each_out(uint32_t, x)) {
  *x = (uint32_t)i * 2654435761u + seed;
}
TEFF_KERNEL(mix, (i), each_in(uint32_t, a), each_in(uint32_t, b), each_out(uint32_t, c)) {
  if (i % 11) *c = a * 3 + (b >> 3);
}
TEFF_KERNEL(update, (i), in(uint32_t, 0, s), each_in(uint32_t, a), each_inout(uint32_t, b)) {
  *b = *b * 5 + a + teff_at(s);
}
TEFF_KERNEL(swap, (i), each_inout(uint32_t, a), each_inout(uint32_t, b)) {
  const uint32_t kept = *a;
  *a = *b + 1;
  *b = kept;
}
TEFF_KERNEL(gather, (i), in(uint32_t, 1, a), each_inout(uint32_t, b)) {
  *b += teff_at(a, (i * 7 + 1) % LENGTH);
}
TEFF_KERNEL(spread, (i), inout(uint32_t, 1, a), each_in(uint32_t, b)) { teff_at(a, LENGTH - 1 - i) ^= b; }
TEFF_KERNEL(file, (i), each_inout(uint32_t, a), each_inout(record, r)) {
  *a += r->word[69] += r->word[0] += *a;
}
TEFF_KERNEL(fold, (i), each_inout(uint32_t, a), reduce_into(sum, uint32_t, s)) { *s += *a += 1; }
TEFF_KERNEL(prefix, (i), each_inout(uint32_t, a), scan(sum, uint32_t, s)) { *a = *s += *a; }
TEFF_KERNEL(tally, (i), each_in(uint32_t, a), scatter(sum, uint32_t, 1, bins)) {
  teff_scatter(bins, a % 2, a);
}
TEFF_TEAM_KERNEL(rotate, (team), inout(uint32_t, 1, a), scratch(uint32_t, 1, copy)) {
  teff_team_for (k, 0, 100) teff_at(copy, k) = teff_at(a, 100 * team + k);
  teff_team_barrier();
  teff_team_for (k, 0, 100) teff_at(a, 100 * team + k) = teff_at(copy, (k + 1) % 100);
}

static vector window(uint64_t *seed, vector whole) {
  const teff_index shift = random_below(seed, 4) ? 0 : (teff_index)random_below(seed, MARGIN + 1);
  const vector shifted = teff_slice(whole, 0, shift, shift + LENGTH);
  return random_below(seed, 12) ? shifted : teff_step(shifted, 0, -1);
}

static void play(uint64_t seed, const memory *s) {
  for (int k = 0; k < OPERATIONS; k++) {
    const uint64_t first = random_below(&seed, ARRAYS),
                   second = (first + 1 + random_below(&seed, ARRAYS - 1)) % ARRAYS;
    const vector a = window(&seed, s->arrays[first]), b = window(&seed, s->arrays[second]);
    const vector a_or_b = random_below(&seed, 3) ? a : b;
    const scalar number = teff_pick(s->scalars, 0, (teff_index)random_below(&seed, 2));
    const teff_range range = teff_range(0, random_below(&seed, 12) ? LENGTH : LENGTH / 2);
    switch (random_below(&seed, 20)) {
    case 0: teff_fill(teff_slice(a, 0, 10, 900), (uint32_t)k); break;
    case 1: teff_copy(a, window(&seed, s->arrays[random_below(&seed, ARRAYS)])); break;
    case 2: gather(range, a, b); break;
    case 3: spread(range, a, b); break;
    case 4: prefix(range, a, NULL); break;
    case 5: tally(range, a, s->scalars); break;
    case 6: rotate(teff_range(0, LENGTH / 100), a, teff_extents(100)); break;
    case 7: file(range, a, s->records); break;
    case 8:
    case 9: fold(range, a, number); break;
    case 10:
    case 11: swap(range, a, b); break;
    case 12:
    case 13:
    case 14:
    case 15: update(range, number, a_or_b, b); break;
    default: mix(range, a, a_or_b, b);
    }
  }
}

static memory new_memory(void) {
  memory s = {.scalars = teff_new(uint32_t, "scalars", 2), .records = teff_new(record, "records", LENGTH)};
  for (uint32_t k = 0; k < ARRAYS; k++) {
    s.arrays[k] = teff_new(uint32_t, "array", LENGTH + MARGIN);
    seed_array(teff_over(s.arrays[k]), k, s.arrays[k]);
  }
  return s;
}

static void compare_and_release(teff_any_view a, teff_any_view b) {
  teff_any_span first, second;
  teff_any_open(a, TEFF_HOST, TEFF_READ, &first);
  teff_any_open(b, TEFF_HOST, TEFF_READ, &second);
  const int difference = memcmp(first.data, second.data, (size_t)a.extent[0] * teff_any_element(a).size);
  teff_any_close(a);
  teff_any_close(b);
  teff_any_release(&a);
  teff_any_release(&b);
  assert_int_equal(difference, 0);
}

DEFINE_TEST(replays_equal_direct_launches) {
  /* On a GPU, each new chain costs a compilation. */
  const uint64_t programs = backend_is("cuda") || !can_be_large() ? 40 : 400;
  uint64_t fused = 0;
  for (uint64_t seed = 1; seed <= programs; seed++) {
    const memory direct = new_memory(), replayed = new_memory();
    teff_graph_begin();
    play(seed, &replayed);
    teff_graph *graph = teff_graph_end();
    for (uint32_t run = 0; run < 2; run++) {
      play(seed, &direct);
      teff_graph_run(graph);
      teff_set(direct.arrays[run], 7, run);
      teff_set(replayed.arrays[run], 7, run);
    }
    char *dot = teff_graph_dot(graph);
    fused += strstr(dot, "cluster") != NULL;
    free(dot);
    teff_graph_free(graph);
    for (int k = 0; k < ARRAYS; k++)
      compare_and_release(teff_any(direct.arrays[k]), teff_any(replayed.arrays[k]));
    compare_and_release(teff_any(direct.scalars), teff_any(replayed.scalars));
    compare_and_release(teff_any(direct.records), teff_any(replayed.records));
  }
  assert_true(fused > programs / 2);
}

RUN_TESTS(TEST(replays_equal_direct_launches))
