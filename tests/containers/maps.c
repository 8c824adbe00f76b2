#include "support.h"

#include <math.h>
#include <teff/algorithm.h>
#include <teff/map.h>
#include <teff/sort.h>

typedef struct {
  int x, y, z;
} cell;
TEFF_ELEMENT(cell);

TEFF_MAP(long_map, int64_t, int);
TEFF_MAP(short_map, int16_t, int);
TEFF_MAP(cell_map, cell, int);
TEFF_MAP(real_map, float, cell);
TEFF_SET(byte_set, uint8_t);

/* Numbers near zero give the keys that a table might keep for itself. */
static inline int64_t long_key(int n) { return n < 8 ? n - 4 : (int64_t)((uint64_t)n << (n % 2 ? 50 : 20)); }
static inline int16_t short_key(int n) { return (int16_t)(n - 4); }
static inline cell cell_key(int n) { return (cell){n % 2, 0, n / 2}; }

enum { KEYS = 600, COMMANDS = 3000, ROUNDS = 12 };
enum { ADD_ONE, ERASE, LOOK, ACTIONS };

/* In one round, each key meets one action, from many iterations at once. */
static inline int action_for(int n, int round) { return (n / (round + 1) + round) % ACTIONS; }

typedef struct {
  bool present[KEYS];
  int count[KEYS];
} reference;

/* Gives the number of successful erases and looks. */
static int play_serially(reference *plain, const int *numbers, int round) {
  int hits = 0;
  for (int k = 0; k < COMMANDS; k++) {
    const int n = numbers[k], action = action_for(n, round);
    hits += action != ADD_ONE && plain->present[n];
    if (action == LOOK) continue;
    plain->present[n] = action == ADD_ONE;
    plain->count[n] = action == ADD_ONE ? plain->count[n] + 1 : 0;
  }
  return hits;
}

#define DEFINE_MIXED_TEST(Map, key_of)                                                        \
  TEFF_KERNEL(play_##Map, (i), each_in(int, n), value(int, round), inout_bundle(Map, map),    \
              reduce(sum, int, hits)) {                                                       \
    if (action_for(n, round) == ADD_ONE) teff_atomic_add(teff_map_at(map, key_of(n)), 1);     \
    if (action_for(n, round) == ERASE) *hits += teff_map_erase(map, key_of(n));               \
    if (action_for(n, round) == LOOK) *hits += teff_map_contains(map, key_of(n));             \
  }                                                                                           \
  DEFINE_TEST(Map##_agrees_with_an_array) {                                                   \
    uint64_t seed = 1;                                                                        \
    reference plain = {{false}, {0}};                                                         \
    Map map = teff_map_new(Map, "map", 3L * KEYS);                                            \
    for (int round = 0; round < ROUNDS; round++) {                                            \
      int numbers[COMMANDS], hits, size = 0;                                                  \
      for (int k = 0; k < COMMANDS; k++) numbers[k] = (int)random_below(&seed, KEYS);         \
      const int wanted_hits = play_serially(&plain, numbers, round);                          \
      TEFF_SCOPED teff_view(int, 1) commands = teff_wrap(int, "commands", numbers, COMMANDS); \
      play_##Map(teff_over(commands), commands, round, map, &hits);                           \
      assert_int_equal(hits, wanted_hits);                                                    \
      if (round % 4 == 3) teff_map_reserve(&map, 3L * KEYS + round);                          \
      for (int n = 0; n < KEYS; n++) {                                                        \
        int count = 0;                                                                        \
        assert_int_equal(teff_map_get(map, key_of(n), &count), plain.present[n]);             \
        assert_int_equal(count, plain.count[n]);                                              \
        size += plain.present[n];                                                             \
      }                                                                                       \
      assert_int_equal(teff_map_size(map), size);                                             \
    }                                                                                         \
    teff_map_free(&map);                                                                      \
  }
DEFINE_MIXED_TEST(long_map, long_key)
DEFINE_MIXED_TEST(short_map, short_key)
DEFINE_MIXED_TEST(cell_map, cell_key)

TEFF_KERNEL(insert_range, (i), inout_bundle(long_map, map), reduce(sum, teff_index, inserted),
            reduce(sum, teff_index, refused)) {
  const teff_insertion outcome = teff_map_insert(map, i * 1024, (int)i);
  *inserted += outcome == TEFF_MAP_INSERTED;
  *refused += outcome == TEFF_MAP_FULL;
}

TEFF_KERNEL(find_range, (i), in_bundle(long_map, map), reduce(sum, teff_index, found)) {
  const int *value = teff_map_find(map, i * 1024);
  *found += value && *value == i && teff_map_lookup(map, i * 1024, -1) == i &&
            teff_map_lookup(map, i * 1024 + 1, -1) == -1;
}

static teff_index found_below(long_map map, teff_index end) {
  teff_index found;
  find_range(teff_range(0, end), map, &found);
  return found;
}

DEFINE_TEST(a_full_map_reports_it_and_loses_nothing) {
  const teff_index sizes[] = {0, 1, 5, 1000, can_be_large() ? 30000 : 2000};
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
    const teff_index n = sizes[k], far_more = 5 * n + 100;
    teff_index inserted, refused;
    long_map map = teff_map_new(long_map, "map", n);
    assert_true(teff_map_capacity(map) >= n);
    insert_range(teff_range(0, n), map, &inserted, &refused);
    assert_true(inserted == n && refused == 0 && teff_map_size(map) == n);

    insert_range(teff_range(0, far_more), map, &inserted, &refused);
    assert_true(refused > 0 && n + inserted + refused == far_more);
    assert_int_equal(teff_map_refusals(map), refused);
    assert_int_equal(found_below(map, n), n);
    assert_int_equal(found_below(map, far_more), n + inserted);
    assert_int_equal(teff_map_size(map), n + inserted);

    teff_map_clear(map);
    assert_int_equal(teff_map_size(map), 0);
    assert_int_equal(found_below(map, far_more), 0);
    teff_map_free(&map);
  }
}

DEFINE_TEST(refusals_cannot_go_unnoticed) {
  teff_index inserted, refused;
  long_map map = teff_map_new(long_map, "tiny", 10);
  insert_range(teff_range(0, 100), map, &inserted, &refused);
  assert_error(TEFF_ERROR_MEMORY, teff_map_clear(map), "tiny", "full", "capacity of 10", "teff_map_grow");
  assert_int_equal(teff_map_size(map), inserted);
  insert_range(teff_range(0, 100), map, &inserted, &refused);
  assert_error(TEFF_ERROR_MEMORY, teff_map_free(&map), "tiny", "full");
  assert_int_equal(teff_map_free(&map), TEFF_OK);
  assert_error(TEFF_ERROR_ARGUMENT, teff_map_size(map), "freed");
}

DEFINE_TEST(growing_makes_room_for_a_kernel) {
  teff_index inserted, refused, n = can_be_large() ? 100000 : 3000;
  long_map map = teff_map_new(long_map, "map", 0);
  const long_map copy = map;
  do insert_range(teff_range(0, n), map, &inserted, &refused);
  while (teff_map_grow(&map));
  assert_true(found_below(map, n) == n && teff_map_size(map) == n && teff_map_capacity(map) < 3 * n);
  assert_error(TEFF_ERROR_STALE, teff_map_size(copy), "release");
  teff_map_reserve(&map, 0);
  assert_true(found_below(map, n) == n && teff_map_capacity(map) == n);
  teff_map_free(&map);
}

DEFINE_TEST(erased_entries_give_their_room_back) {
  long_map map = teff_map_new(long_map, "map", 20);
  for (int n = 0; n < 2000; n++) {
    teff_map_set(&map, n, -n);
    assert_int_equal(teff_map_remove(map, n - 10), n >= 10);
  }
  assert_int_equal(teff_map_size(map), 10);
  assert_true(teff_map_capacity(map) < 100);
  teff_map_free(&map);
}

DEFINE_TEST(the_host_sets_gets_and_removes) {
  real_map map = teff_map_new(real_map, "map", 1);
  cell got = {0};
  for (int n = 0; n < 100; n++) teff_map_set(&map, (float)n / 4, (cell){n, 1, 2});
  teff_map_set(&map, -0.0f, (cell){7, 8, 9});
  teff_map_set(&map, NAN, (cell){4, 5, 6});
  assert_int_equal(teff_map_size(map), 101);
  assert_true(teff_map_get(map, 0, &got) && got.z == 9);
  assert_true(teff_map_get(map, NAN, &got) && got.z == 6);
  assert_true(teff_map_get(map, 2.5f, &got) && got.x == 10);
  assert_true(teff_map_remove(map, 2.5f));
  assert_false(teff_map_remove(map, 2.5f) || teff_map_get(map, 2.5f, NULL));
  teff_map_free(&map);
}

TEFF_KERNEL(add_bytes, (i), inout_bundle(byte_set, set), reduce(sum, int, added)) {
  *added += teff_map_add(set, (uint8_t)i) == TEFF_MAP_INSERTED;
}

TEFF_KERNEL(sum_bytes, (slot), in_bundle(byte_set, set), reduce(sum, int, total)) {
  uint8_t key;
  if (teff_map_entry(set, slot, &key)) *total += key + 1;
}

DEFINE_TEST(a_set_holds_every_key_once) {
  int added, total;
  byte_set set = teff_map_new(byte_set, "set", 256);
  teff_map_include(&set, 1);
  add_bytes(teff_range(0, 5000), set, &added);
  sum_bytes(teff_map_slots(set), set, &total);
  assert_int_equal(added, 255);
  assert_int_equal(total, 256 * 257 / 2);

  TEFF_SCOPED teff_view(uint8_t, 1) keys = teff_new(uint8_t, "keys", 256);
  assert_int_equal(teff_map_keys(set, keys), 256);
  teff_map_clear(set);
  teff_map_add_all(&set, keys);
  teff_sort(keys);
  for (int n = 0; n < 256; n++) assert_true(teff_get(keys, n) == n && teff_map_get(set, (uint8_t)n, NULL));
  teff_map_free(&set);
}

TEFF_KERNEL(write_cells, (i), each_out(cell, key), each_out(int, value)) {
  *key = cell_key((int)i / 2);
  *value = (int)i / 2 + 1;
}

TEFF_KERNEL(double_values, (slot), inout_bundle(cell_map, map)) {
  cell key;
  int *value = teff_map_entry(map, slot, &key);
  if (value) *value += key.x + 2 * key.z + 1;
}

DEFINE_TEST(bulk_calls_agree_with_each_other) {
  const teff_index n = can_be_large() ? 50000 : 1500;
  TEFF_SCOPED teff_view(cell, 1) keys = teff_new(cell, "keys", 2 * n), listed = teff_new(cell, "listed", n);
  TEFF_SCOPED teff_view(int, 1) values = teff_new(int, "values", 2 * n),
                                found = teff_new(int, "found", 2 * n);
  write_cells(teff_over(keys), keys, values);
  cell_map map = teff_map_new(cell_map, "map", 4);
  teff_map_insert_all(&map, keys, values);
  assert_int_equal(teff_map_find_all(map, keys, found), 2 * n);
  assert_true(teff_equal(found, values));

  double_values(teff_map_slots(map), map);
  assert_int_equal(teff_map_keys(map, listed), n);
  assert_int_equal(teff_map_values(map, found), n);
  teff_sort_by_key(teff_slice(found, 0, 0, n), listed);
  assert_true(teff_equal(listed, teff_step(keys, 0, 2)));
  assert_int_equal(teff_sum(teff_slice(found, 0, 0, n)), n * (n + 1));

  assert_int_equal(teff_map_erase_all(map, teff_slice(keys, 0, 0, n)), n / 2);
  teff_fill(found, -1);
  assert_int_equal(teff_map_find_all(map, keys, found), n);
  assert_int_equal(teff_maximum(teff_slice(found, 0, 0, n)), -1);
  assert_error(TEFF_ERROR_ARGUMENT, teff_map_insert_all(&map, listed, values), "values", "one for each key");
  assert_error(TEFF_ERROR_ARGUMENT, teff_map_keys(map, teff_slice(listed, 0, 0, 3)), "listed", "has 3");
  teff_map_free(&map);
}

/* Slots of each shape, filled by a kernel and by a bulk call, and read by both. */
#define DEFINE_SHAPE_TEST(Map, Key, Value)                                                           \
  TEFF_MAP(Map, Key, Value);                                                                         \
  TEFF_KERNEL(fill_##Map, (i), inout_bundle(Map, map), each_out(Key, key), each_out(Value, value)) { \
    *key = (Key)(i - 50);                                                                            \
    *value = (Value)(-3 * i);                                                                        \
    if (i % 2) teff_map_insert(map, *key, *value);                                                   \
  }                                                                                                  \
  TEFF_KERNEL(check_##Map, (i), in_bundle(Map, map), reduce(sum, int, right)) {                      \
    *right += teff_map_lookup(map, (Key)(i - 50), 7) == (Value)(i < 100 ? -3 * i : 7);               \
  }                                                                                                  \
  DEFINE_TEST(Map##_keep_their_values) {                                                             \
    TEFF_SCOPED teff_view(Key, 1) keys = teff_new(Key, "keys", 100);                                 \
    TEFF_SCOPED teff_view(Value, 1) values = teff_new(Value, "values", 100),                         \
                                    found = teff_new(Value, "found", 100);                           \
    Map map = teff_map_new(Map, "map", 100);                                                         \
    int right;                                                                                       \
    fill_##Map(teff_over(keys), map, keys, values);                                                  \
    teff_map_insert_all(&map, keys, values);                                                         \
    teff_map_reserve(&map, 200);                                                                     \
    check_##Map(teff_range(0, 150), map, &right);                                                    \
    assert_int_equal(right, 150);                                                                    \
    assert_int_equal(teff_map_find_all(map, keys, found), 100);                                      \
    assert_true(teff_equal(found, values));                                                          \
    teff_map_free(&map);                                                                             \
  }
DEFINE_SHAPE_TEST(narrow_slots, int8_t, int16_t)
DEFINE_SHAPE_TEST(padded_slots, float, int64_t)
DEFINE_SHAPE_TEST(long_slots, double, teff_complex)

DEFINE_TEST(bad_capacities_are_refused) {
  assert_error(TEFF_ERROR_ARGUMENT, (void)teff_map_new(long_map, "map", -1), "capacity of -1");
  assert_error(TEFF_ERROR_ARGUMENT, (void)teff_map_new(long_map, "map", INT64_MAX), "capacity");
  assert_error(TEFF_ERROR_MEMORY, (void)teff_map_new(long_map, "map", 1ll << 44), "bytes");
}

typedef struct {
  char kind;
  int number;
} padded;
TEFF_SET(padded_set, padded);

typedef struct {
  double position[3];
  int kind;
} tailed;
TEFF_SET(tailed_set, tailed);

typedef struct {
  double position[2];
  teff_complex phase;
  const void *identity;
  float weight;
  unsigned low : 9, high : 15;
  bool flag;
  char name[400];
} dense;
TEFF_SET(dense_set, dense);

DEFINE_TEST(keys_with_padding_are_refused) {
  assert_error(TEFF_ERROR_ARGUMENT, (void)teff_map_new(padded_set, "set", 1), "padding");
  assert_error(TEFF_ERROR_ARGUMENT, (void)teff_map_new(tailed_set, "set", 1), "padding");
  dense_set set = teff_map_new(dense_set, "set", 1);
  teff_map_free(&set);
}

RUN_TESTS(TEST(long_map_agrees_with_an_array), TEST(short_map_agrees_with_an_array),
          TEST(cell_map_agrees_with_an_array), TEST(a_full_map_reports_it_and_loses_nothing),
          TEST(refusals_cannot_go_unnoticed), TEST(growing_makes_room_for_a_kernel),
          TEST(erased_entries_give_their_room_back), TEST(the_host_sets_gets_and_removes),
          TEST(a_set_holds_every_key_once), TEST(bulk_calls_agree_with_each_other),
          TEST(narrow_slots_keep_their_values), TEST(padded_slots_keep_their_values),
          TEST(long_slots_keep_their_values), TEST(bad_capacities_are_refused),
          TEST(keys_with_padding_are_refused))
