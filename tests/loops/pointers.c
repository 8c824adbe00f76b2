/* Kernels that reach the program's own memory, through variables and pointers. */
#include "common.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALL = 10, LARGE = 3000 };

extern double gain;
double amplified(double x);
void set_offset(double value);

static int lookup[LARGE];
static struct {
  int count;
  double *weights;
} settings;

TEFF_KERNEL(amplify, (i), each_out(double, y)) {
  *y = amplified(lookup[i]) * settings.weights[i % settings.count];
}

DEFINE_TEST(a_kernel_sees_the_values_that_globals_have_at_its_launch) {
  teff_view(double, 1) y = teff_new(double, "y", LARGE);
  settings.weights = calloc(2, sizeof(double));
  for (int round = 1; round <= 4; round++) {
    gain = round;
    set_offset(10 * round);
    settings.count = 2;
    settings.weights[1] = round + 1;
    lookup[1] = lookup[1501] = lookup[LARGE - 1] = 7 * round;
    amplify(teff_over(y), y);
    gain = -1;
    for (int k = 1; k < LARGE; k += k == 1 ? 1500 : 1498)
      assert_exactly(teff_get(y, k), (7 * round * round + 10 * round) * (round + 1));
  }
  free(settings.weights);
  teff_release(&y);
}

typedef struct {
  int count;
  double *x, (*velocity)[3];
  const char *unused;
} particles;

typedef struct {
  particles *inner;
  double dt;
} simulation;

static particles *new_particles(int count) {
  particles *made = malloc(sizeof *made);
  *made = (particles){count, calloc((size_t)count, sizeof(double)), calloc((size_t)count, sizeof(double[3])),
                      (const char *)0xBAD0000};
  for (int i = 0; i < count; i++) made->velocity[i][2] = i;
  return made;
}

static void free_particles(particles *all) {
  free(all->x);
  free(all->velocity);
  free(all);
}

static void drift(const simulation *s, teff_index i) { s->inner->x[i] += s->dt * s->inner->velocity[i][2]; }

TEFF_KERNEL(drift_all, (i), value(simulation, s)) { drift(&s, i); }

DEFINE_TEST(only_the_members_that_a_kernel_follows_must_be_valid) {
  for (int count = SMALL; count <= LARGE; count += LARGE - SMALL) {
    simulation s = {new_particles(count), 0.5};
    drift_all(teff_range(0, count), s);
#pragma teff parallel for
    for (int i = 0; i < s.inner->count; i++) drift(&s, i);
    for (int i = 0; i < count; i++) assert_exactly(s.inner->x[i], i);
    free_particles(s.inner);
  }
}

static void relax(double **to, double **from, int rows, int columns) {
#pragma teff parallel for
  for (int i = 1; i < rows - 1; i++)
    for (int j = 0; j < columns; j++) to[i][j] = from[i - 1][j] + from[i + 1][j];
}

/* One grid has a block for each row, and the other has rows that point into one block. */
DEFINE_TEST(arrays_of_row_pointers_may_be_swapped_and_reordered) {
  enum { ROWS = 6 };
  for (int columns = SMALL; columns < 1000; columns += 600) {
    double *whole = calloc((size_t)ROWS * (size_t)columns, sizeof *whole), *a[ROWS],
           **b = (double **)malloc(sizeof a);
    for (int i = 0; i < ROWS; i++) {
      a[i] = whole + (ptrdiff_t)i * columns;
      b[i] = calloc((size_t)columns, sizeof **b);
    }
    a[0][3] = 1;
    relax(b, a, ROWS, columns);
    relax(a, b, ROWS, columns);
    double *const top = b[1];
    b[1] = b[4];
    b[4] = top;
    relax(a, b, ROWS, columns);
    for (int i = 0; i < ROWS; i++) assert_exactly(a[i][3], i == 0 || i == 3);
    for (int i = 0; i < ROWS; i++) free(b[i]);
    free((void *)b);
    free(whole);
  }
}

typedef struct node {
  int key, visits;
  struct node *below[2];
} node;

static node *new_tree(int low, int high) {
  if (low == high) return NULL;
  node *made = malloc(sizeof *made);
  const int middle = (low + high) / 2;
  *made = (node){middle, 0, {new_tree(low, middle), new_tree(middle + 1, high)}};
  return made;
}

static int keys_below(const node *top) {
  return top ? top->key + keys_below(top->below[0]) + keys_below(top->below[1]) : 0;
}

static int free_tree(node *top) {
  if (!top) return 0;
  const int visits = top->visits + free_tree(top->below[0]) + free_tree(top->below[1]);
  free(top);
  return visits;
}

DEFINE_TEST(linked_structures_are_followed_in_loops_and_by_recursion) {
  node *root = new_tree(0, 63), *found[63];
  int sums[63];
#pragma teff parallel for
  for (int key = 0; key < 63; key++) {
    node *next = root;
    while (next->key != key) next = next->below[key > next->key];
    next->visits += key;
    sums[key] = keys_below(next);
  }
  assert_true(sums[31] == 31 * 63 && sums[1] == 3 && sums[62] == 62);
#pragma teff parallel for
  for (int key = 0; key < 63; key++) sums[key] = root->below[key % 2]->visits;
  assert_true(sums[0] == 15 && sums[1] == 47);
  node **results = (node **)malloc(sizeof found);
#pragma teff parallel for
  for (int key = 0; key < 63; key++) results[key] = root->below[key % 2];
  memcpy((void *)found, (void *)results, sizeof found);
  assert_ptr_equal(found[5], root->below[1]);
  free((void *)results);
  assert_int_equal(free_tree(root), 31 * 63);
}

typedef struct {
  const double *table;
  double padding[8];
} large_argument;

__attribute__((noinline)) static double look_up(large_argument copy, int i) {
  copy.padding[i % 8] += 1;
  return copy.table[i] + copy.padding[i % 8];
}

DEFINE_TEST(a_helper_may_take_a_struct_of_pointers_by_value) {
  double table[16], out[16];
  large_argument *all = calloc(2, sizeof *all);
  for (int i = 0; i < 16; i++) table[i] = i;
  all[0] = all[1] = (large_argument){table, {[3] = 100}};
#pragma teff parallel for
  for (int i = 0; i < 16; i++) out[i] = look_up(all[i % 2], i);
  for (int i = 0; i < 16; i++) assert_exactly(out[i], i + 1 + (i % 8 == 3) * 100);
  assert_exactly(all[0].padding[0], 0);
  free(all);
}

static void add_twice(double *to, const double *from, int count) {
#pragma teff parallel for
  for (int i = 0; i < count; i++) {
    to[i] += from[i];
    to[i] += from[i];
  }
}

DEFINE_TEST(two_pointers_may_lead_into_one_block) {
  for (int count = SMALL; count <= LARGE; count += LARGE - SMALL) {
    double *x = malloc(2 * (size_t)count * sizeof *x);
    for (int i = 0; i < 2 * count; i++) x[i] = 1;
    add_twice(x, x, count);
    add_twice(x + count, x, count);
    assert_true(x[count - 1] == 4 && x[count] == 9);
    free(x);
  }
}

DEFINE_TEST(blocks_come_from_every_allocator_and_from_views) {
  void *aligned = NULL;
  assert_int_equal(posix_memalign(&aligned, 256, LARGE * sizeof(double)), 0);
  double *blocks[] = {aligned, aligned_alloc(64, LARGE * sizeof(double)),
                      realloc(malloc(8), LARGE * sizeof(double))};
  teff_view(double, 1) view = teff_new(double, "view", LARGE);
  teff_fill(view, 1.5);
  const double *opened = teff_open_read(view, TEFF_HOST).data;
  for (int k = 0; k < 3; k++) {
    memset(blocks[k], 0, LARGE * sizeof(double));
    add_twice(blocks[k], opened, LARGE);
    blocks[k] = realloc(blocks[k], 100 * sizeof(double[LARGE]));
    add_twice(blocks[k], opened, LARGE);
    assert_true(blocks[k][0] == 6 && blocks[k][LARGE - 1] == 6);
    free(blocks[k]);
  }
  teff_close(view);
  teff_release(&view);
}

DEFINE_TEST(a_pointer_to_unknown_or_freed_memory_is_named) {
  skip_without_device_memory();
  simulation s = {new_particles(LARGE), 1};
  double *known = s.inner->x, *mapped = mmap(NULL, sizeof(double[LARGE]), PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  s.inner->x = mapped;
  assert_error(TEFF_ERROR_ARGUMENT, drift_all(teff_range(0, LARGE), s), "drift_all", "s->inner->x points to",
               "teff_wrap");
  teff_view(double, 1) wrapped = teff_wrap(double, "mapped", mapped, LARGE);
  drift_all(teff_range(0, LARGE), s);
  assert_exactly(mapped[LARGE - 1], LARGE - 1);
  teff_release(&wrapped);
  munmap(mapped, sizeof(double[LARGE]));
  s.inner->x = known;
  drift_all(teff_range(0, LARGE), s);
  free(known);
  assert_error(TEFF_ERROR_ARGUMENT, drift_all(teff_range(0, LARGE), s),
               "s->inner->x points to memory that was freed");
  s.inner->x = NULL;
  free_particles(s.inner);
}

DEFINE_TEST(a_pointer_before_a_block_is_never_taken_for_the_end_of_another) {
  skip_without_device_memory();
  double *blocks[SMALL];
  for (int k = 0; k < SMALL; k++) blocks[k] = calloc(3, sizeof(double));
  for (int k = 0; k < SMALL; k++) {
    double *from_one = (double *)((uintptr_t)blocks[k] - sizeof(double));
    assert_error(TEFF_ERROR_ARGUMENT, add_twice(from_one, blocks[k], 1), "to points to memory");
  }
  for (int k = 0; k < SMALL; k++) free(blocks[k]);
}

RUN_TESTS(TEST(a_pointer_before_a_block_is_never_taken_for_the_end_of_another),
          TEST(a_kernel_sees_the_values_that_globals_have_at_its_launch),
          TEST(only_the_members_that_a_kernel_follows_must_be_valid),
          TEST(arrays_of_row_pointers_may_be_swapped_and_reordered),
          TEST(linked_structures_are_followed_in_loops_and_by_recursion),
          TEST(a_helper_may_take_a_struct_of_pointers_by_value), TEST(two_pointers_may_lead_into_one_block),
          TEST(blocks_come_from_every_allocator_and_from_views),
          TEST(a_pointer_to_unknown_or_freed_memory_is_named))
