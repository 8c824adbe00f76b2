/* The kernels of generator/generate.py must give the bits of the same bodies in plain loops. */
#include "random_kernels.h"
#include "support.h"
#include "traps.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  LONGEST_SHORT = 70,
  LONG_ROWS = 7,
  LONG_COLUMNS = 587,
  ROOM = 1 << 17, /* bytes for one array: whole pages of any size */
  MARGIN = 256,   /* bytes beside an array that are checked for stray stores */
};

typedef enum { ENDS_AT_GAP, BEGINS_AT_GAP } placement;

typedef struct {
  uint64_t seed;
  teff_index index, n;
} source;

static int64_t below(source *from, uint64_t limit) { return (int64_t)random_below(&from->seed, limit); }

/* Zeros are common, so that every guard is needed. */
static double some_real(source *from) { return below(from, 6) ? (below(from, 16001) - 8000) / 1001.0 : 0; }
static int64_t some_word(source *from) {
  return below(from, 2) ? below(from, 2001) - 1000 : below(from, 5) - 2;
}
static int64_t some_long(source *from) { return below(from, 2) ? below(from, UINT64_MAX) : some_word(from); }
static int64_t own_index(const source *from) { return from->index; }

static item some_item(source *from) {
  item made;
  made.real = some_real(from);
  made.single = (float)some_real(from);
  made.word = (int32_t)some_word(from);
  for (size_t k = 0; k < sizeof made.bytes; k++) made.bytes[k] = (int8_t)some_long(from);
  return made;
}

static double maybe_huge(source *from) {
  static const double huge[] = {1e300, -1e300, INFINITY, -INFINITY, 1e39, -3e9};
  return below(from, 3) ? some_real(from) : huge[below(from, sizeof huge / sizeof *huge)];
}

static int64_t maybe_index(source *from) {
  const int64_t outside[] = {-1, from->n, INT32_MAX, INT32_MIN};
  return below(from, 3) ? below(from, (uint64_t)from->n) : outside[below(from, 4)];
}

#define AS_NUMBER(T, name, width, draw) at_##name,
enum { ARRAYS(AS_NUMBER) ARRAY_COUNT };

/* Each array of each side has its own room, between two gaps that fault. */
static char *room_of(int side, int array) {
  static char *rooms;
  if (!rooms) {
    rooms = mmap(NULL, (size_t)ROOM * (4 * ARRAY_COUNT + 1), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(rooms, MAP_FAILED);
    for (size_t k = 0; k < (size_t)2 * ARRAY_COUNT; k++)
      assert_int_equal(mprotect(rooms + (2 * k + 1) * ROOM, ROOM, PROT_READ | PROT_WRITE), 0);
  }
  return rooms + (size_t)ROOM * (2 * (side * ARRAY_COUNT + array) + 1);
}

static void *place_array(int side, int array, size_t bytes, placement where) {
  assert_true(bytes + MARGIN <= ROOM);
  char *start = room_of(side, array) + (where == ENDS_AT_GAP ? ROOM - bytes : 0);
  memset(where == ENDS_AT_GAP ? start - MARGIN : start + bytes, 0x55, MARGIN);
  return start;
}

static arrays make_arrays(int side, const shape *s, placement where) {
  arrays a;
  source from = {.seed = (uint64_t)(s->rows * 1000 + s->columns), .n = s->n};
#define MAKE(T, name, width, draw)                                                  \
  a.name = place_array(side, at_##name, sizeof(T) * (width) * (size_t)s->n, where); \
  for (from.index = 0; from.index < (width) * s->n; from.index++) a.name[from.index] = draw(&from);
  ARRAYS(MAKE)
  for (teff_index i = 1; i < s->n; i++) {
    const int64_t other = below(&from, (uint64_t)i + 1);
    a.links[i] = a.links[other];
    a.links[other] = (int32_t)i;
  }
  return a;
}

static char current_case[128];

static void name_the_case(int signal_number) {
  static const char words[] = ": fault or trap\n";
  if (write(STDERR_FILENO, current_case, strlen(current_case)) < 0 ||
      write(STDERR_FILENO, words, sizeof words - 1) < 0)
    _exit(1);
  signal(signal_number, SIG_DFL);
}

static bool arrays_agree(const char *name, const char *got, const char *wanted, teff_index size,
                         teff_index count, placement where) {
  const teff_index first = where == ENDS_AT_GAP ? -MARGIN : 0;
  for (teff_index k = first; k < first + size * count + MARGIN; k++)
    if (got[k] != wanted[k]) {
      print_error("%s: %s[%ld] differs in byte %ld\n", current_case, name, (long)(k / size),
                  (long)(k % size));
      return false;
    }
  return true;
}

static bool totals_agree(const totals *got, const totals *wanted) {
  if (got->sum == wanted->sum && got->peak == wanted->peak && got->most == wanted->most &&
      got->bits == wanted->bits)
    return true;
  print_error("%s: a reduction differs\n", current_case);
  return false;
}

static shape shape_of(teff_index rows, teff_index columns) {
  shape s = {.rows = rows, .columns = columns, .n = rows * columns};
  s.first = (rows + columns) % 5 == 4 ? teff_min(columns, 1 + s.n % 3) : 0;
  while (2 * s.mask + 2 <= s.n) s.mask = 2 * s.mask + 1;
  s.steps = (int32_t)((rows + columns) % 6);
  s.scale = (double)(s.n % 11) * 0.7 - 2.1;
  return s;
}

static bool agrees(const random_kernel *kernel, teff_index rows, teff_index columns, placement where,
                   bool traps) {
  const shape s = shape_of(rows, columns);
  snprintf(current_case, sizeof current_case, "%s on %ld x %ld from column %ld", kernel->name, (long)rows,
           (long)columns, (long)s.first);
  const arrays wanted = make_arrays(0, &s, where), got = make_arrays(1, &s, where);
  totals wanted_totals = {.peak = -INFINITY, .most = INT32_MIN}, got_totals = wanted_totals;

  feclearexcept(FE_ALL_EXCEPT);
  kernel->loop(&s, &wanted, &wanted_totals);
  if (fetestexcept(TRAPPED)) fail_msg("%s: the plain loop would trap", current_case);

  views v;
#define WRAP(T, name, width, draw) v.name = teff_wrap(T, #name, got.name, (width) * s.n);
  ARRAYS(WRAP)
  if (traps) enable_traps();
  kernel->launch(&s, &v, &got_totals);
  disable_traps();
#define RELEASE(T, name, width, draw) teff_release(&v.name);
  ARRAYS(RELEASE)

  bool same = totals_agree(&got_totals, &wanted_totals);
#define COMPARE(T, name, width, draw) \
  same &= arrays_agree(#name, (char *)got.name, (char *)wanted.name, sizeof(T), (width) * s.n, where);
  ARRAYS(COMPARE)
  return same;
}

static bool agrees_on_all_shapes(const random_kernel *kernel, placement where, bool traps) {
  for (teff_index length = 0; length <= LONGEST_SHORT; length++) {
    const teff_index other = kernel->rank == 1 ? 1 : 1 + length % 7;
    if (!agrees(kernel, other, length, where, traps)) return false;
    if (kernel->rank == 2 && !agrees(kernel, length, other, where, traps)) return false;
  }
  if (kernel->rank == 1) return agrees(kernel, 1, (teff_index)LONG_ROWS * LONG_COLUMNS, where, traps);
  return agrees(kernel, LONG_ROWS, LONG_COLUMNS, where, traps) &&
         agrees(kernel, LONG_COLUMNS, LONG_ROWS, where, traps);
}

static void check_all_kernels(placement where, bool traps) {
  /* cmocka's handlers would jump out of the launch, and go on with Teff in an unknown state. */
  const struct sigaction action = {.sa_handler = name_the_case};
  sigaction(SIGFPE, &action, NULL);
  sigaction(SIGSEGV, &action, NULL);
  int wrong_kernels = 0;
  for (const random_kernel *kernel = random_kernels; kernel->name; kernel++)
    wrong_kernels += !agrees_on_all_shapes(kernel, where, traps);
  assert_int_equal(wrong_kernels, 0);
}

DEFINE_TEST(arrays_end_at_a_gap) { check_all_kernels(ENDS_AT_GAP, false); }
DEFINE_TEST(arrays_begin_at_a_gap) { check_all_kernels(BEGINS_AT_GAP, false); }

DEFINE_TEST(traps_are_enabled) {
  skip_without_traps();
  check_all_kernels(ENDS_AT_GAP, true);
}

/* Otherwise a compiler that fails would leave the tests above to pass on the ready code. */
DEFINE_TEST(forced_lanes_are_compiled) {
  if (!getenv("TEFF_FORCE_LANES") || runs_plain_loops()) skip();
  assert_true(agrees(random_kernels, 1, LONGEST_SHORT, ENDS_AT_GAP, false));
  const teff_compiler_info compiler = teff_compiler();
  if (compiler.problem) fail_msg("%s", compiler.problem);
  assert_true(compiler.compiled + compiler.cached > 0);
}

RUN_TESTS(TEST(arrays_end_at_a_gap), TEST(arrays_begin_at_a_gap), TEST(traps_are_enabled),
          TEST(forced_lanes_are_compiled))
