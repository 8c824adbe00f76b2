/* The corners of C. Each is a function of a seed, whose result in a kernel must be the host's. */
#include "cases.h"
#include <complex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define NOT_INLINED __attribute__((noinline))

typedef struct {
  unsigned char byte[3];
} three_bytes;

typedef struct {
  float x, y, z;
} three_floats;

typedef struct {
  long word[100];
} large;

NOT_INLINED static three_bytes rotated(three_bytes b) {
  return (three_bytes){{b.byte[1], b.byte[2], b.byte[0]}};
}
NOT_INLINED static three_floats swapped(three_floats v) { return (three_floats){v.z, v.y, v.x}; }

NOT_INLINED static large changed(large copy, long at) {
  copy.word[at] = at;
  return copy;
}

static long structs_by_value(long seed) {
  large zeroes = {{0}}, result = changed(zeroes, seed);
  return rotated((three_bytes){{1, (unsigned char)seed, 3}}).byte[0] +
         100 * (long)swapped((three_floats){1, 2, (float)seed}).x + 10000 * result.word[seed] +
         zeroes.word[seed];
}

static long unions_and_bit_fields(long seed) {
  union {
    double real;
    uint64_t bits;
  } pun = {.real = (double)seed};
  struct {
    int low : 3;
    unsigned high : 20;
  } fields[2] = {{-2, 5}, {1, (unsigned)seed}};
  return (long)(pun.bits >> 44) + fields[seed % 2].low * (long)fields[seed % 2].high;
}

#pragma pack(push, 8)
typedef struct {
  char first;
#if defined TEFF_DEVICE_PASS && __clang_major__ == 17
  long wide[2]; /* the other form is refused */
#else
  __extension__ __int128 wide;
#endif
  long after;
} packed_wide;
#pragma pack(pop)

static long unusual_layouts(long seed) {
  struct __attribute__((packed)) {
    char tag;
    double value;
  } packed[3] = {{1, 2}, {3, 4}, {5, 6}};
  _Alignas(64) packed_wide wide[2] = {{0}};
  wide[seed % 2].after = seed;
  long at_offset_24;
  memcpy(&at_offset_24, (char *)&wide[seed % 2] + 24, sizeof at_offset_24);
  return (long)packed[seed % 3].value + 10 * at_offset_24 + (long)((uintptr_t)wide % 64);
}

#pragma GCC diagnostic ignored "-Wvla"
static long pointers_to_vlas(long seed) {
  int table[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
  int(*rows)[seed % 4 + 1] = (void *)table;
  return rows[2][seed % 4];
}

static long arrays_of_foldable_length(long seed) {
  long total = 0;
  for (long round = 0; round < seed; round++) {
    int length = 5;
    long local[length];
    for (int i = 0; i < length; i++) local[i] = i * round;
    total += local[(seed + round) % length];
  }
  return total;
}

static long literals_and_generics(long seed) {
  return (const int[]){4, 5, 6}[seed % 3] + _Generic(seed * 1.0F, float: 10, default: 20) + "text"[seed % 4];
}

static long recursion(long seed) {
  return seed % 8 < 2 ? seed % 8 : recursion(seed % 8 - 1) + recursion(seed % 8 - 2);
}

static long wide_integers(long seed) {
  __extension__ __int128 wide = (__int128)((double)(seed - 8) * 0x1.8p90) + seed;
  return (long)(wide / (seed + 3) >> 40) ^ (long)((double)wide / 0x1p60) ^ (long)((float)wide / 0x1p80F);
}

static long half_precision(long seed) {
#ifdef __FLT16_MAX__
  teff_half third = (teff_half)((float)seed / 3);
  return (long)((float)third * 4096);
#else
  return seed;
#endif
}

static long vectors_and_bits(long seed) {
  typedef int lanes __attribute__((vector_size(16)));
  lanes product = (lanes){1, 2, 3, 4} * (int)seed;
  unsigned long bits = (unsigned long)seed + 1;
  return product[seed % 4] + 100 * __builtin_popcountl(bits) + 1000 * __builtin_clzl(bits) +
         (long)(__builtin_bswap64(bits) >> 40);
}

static long huge_complex_quotient(long seed) {
  double complex z = 1e200 * (double)(seed + 1) * (1 + I), other = 1e200 * (1 + I);
  return (long)(creal(z / other) + 0.5);
}

static long strings(long seed) {
  char text[40];
  memset(text, '-', (size_t)seed + 20);
  memcpy(text + seed % 9, "needle in a haystack", (size_t)seed + 1);
  memmove(text + seed % 3, text + 1, (size_t)seed + 9);
  text[seed + 12] = 0;
  const char *found = strstr(text, "dle");
  long hash = found ? found - text : -1;
  for (size_t i = 0; i < strlen(text); i++) hash = (hash * 31 + text[i]) % 1000003;
  return hash + (strcmp(text, "m") < 0) + 2L * !memcmp(text, "ee", (size_t)seed % 3) +
         labs(5 - seed) * ldiv(seed, 3).rem;
}

NOT_INLINED static long WARP_SZ(long seed) { return seed + 1; }
static long name_that_ptx_reserves(long seed) { return WARP_SZ(seed); }

static const struct {
  const char *name;
  long (*run)(long seed);
} features[] = {
#define FEATURE(function) {#function, function}
    FEATURE(structs_by_value),
    FEATURE(unions_and_bit_fields),
    FEATURE(unusual_layouts),
    FEATURE(pointers_to_vlas),
    FEATURE(arrays_of_foldable_length),
    FEATURE(literals_and_generics),
    FEATURE(recursion),
    FEATURE(wide_integers),
    FEATURE(half_precision),
    FEATURE(vectors_and_bits),
    FEATURE(huge_complex_quotient),
    FEATURE(strings),
    FEATURE(name_that_ptx_reserves),
};

TEFF_KERNEL(run_features, (feature, seed), each_out(long, result)) { *result = features[feature].run(seed); }

DEFINE_CASE(language_features_match_the_host) {
  enum { SEEDS = 16 };
  teff_view(long, 2) results = teff_new(long, "results", COUNT_OF(features), SEEDS);
  run_features(teff_over(results), results);
  int wrong = 0;
  for (teff_index feature = 0; feature < results.extent[0]; feature++)
    for (long seed = 0; seed < SEEDS; seed++) {
      long got = teff_get(results, feature, seed), expected = features[feature].run(seed);
      if (got != expected)
        print_error("%s(%ld) is %ld, but %ld on the host\n", features[feature].name, seed, got, expected);
      wrong += got != expected;
    }
  teff_release(&results);
  assert_int_equal(wrong, 0);
}

typedef struct {
  _Atomic double real;
  atomic_uchar byte;
  atomic_ushort pair;
  atomic_long largest;
} counters;
TEFF_ELEMENT(counters);

TEFF_KERNEL(count, (i), inout_array(counters, all)) {
  all->real += 0.5;
  all->byte++;
  atomic_fetch_add_explicit(&all->pair, 2, memory_order_acq_rel);
  atomic_thread_fence(memory_order_seq_cst);
  long seen = atomic_load(&all->largest);
  while (seen < i && !atomic_compare_exchange_weak(&all->largest, &seen, i)) continue;
}

DEFINE_CASE(standard_atomics_work) {
  counters total = {0};
  teff_view(counters, 1) view = teff_wrap(counters, "counters", &total, 1);
  count(teff_range(0, 1000), view);
  teff_release(&view);
  assert_true(total.real == 500 && total.byte == 1000 % 256 && total.pair == 2000 && total.largest == 999);
}

/* Types by alias and by macro, a struct that the host's ABI would split, and over 4 KB of arguments. */
TEFF_ALIAS(real, double);
#define NUMBER double

typedef struct {
  double entry[1000];
  const char *never_followed;
  long double never_used;
} lookup;

TEFF_KERNEL(look_up, (i), value(three_bytes, small), value(lookup, table), each_in(NUMBER, x),
            each_out(real, y)) {
  if (i == 1) return;
  *y = x + small.byte[i] + table.entry[499 * i];
}

DEFINE_CASE(values_of_any_size_arrive) {
  static const lookup table = {.entry = {[0] = 10, [998] = 20}, .never_followed = "on the host"};
  teff_view(real, 1) x = teff_new(double, "x", 3);
  teff_view(double, 1) y = teff_new(NUMBER, "y", 3);
  teff_fill(x, 100);
  look_up(teff_over(x), (three_bytes){{1, 2, 3}}, table, x, y);
  assert_true(teff_get(y, 0) == 111 && teff_get(y, 1) == 0 && teff_get(y, 2) == 123);
  teff_release(&x);
  teff_release(&y);
}
