/* Eight host threads mix launches, graphs, copies and releases on shared and private views. Every result is
 * checked, and memory must stay flat. TEFF_SOAK_SECONDS says for how long; the default is one. */
#include "common.h"
#include "intercept.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/algorithm.h>
#include <teff/sort.h>
#include <time.h>
#include <unistd.h>

/* A large view is pinned after a few round trips, and gives single elements by the page. */
enum { THREADS = 8, SHARED = 700, SMALL = 1500, LARGE = 70000, BINS = 16, SHELVES = 4 };
enum { FEWEST_LAPS = 4, LONGEST_LAP_SECONDS = 30, MEBIBYTE = 1 << 20 };

typedef teff_view(unsigned, 1) words;

TEFF_KERNEL(mix, (i), each_inout(unsigned, x), value(unsigned, term)) { *x = 3 * *x + term; }
TEFF_KERNEL(add, (i), each_inout(unsigned, x), value(unsigned, term)) { *x += term; }
TEFF_KERNEL(set_to, (i), each_out(unsigned, x), value(unsigned, first)) { *x = first + (unsigned)i; }
TEFF_KERNEL(look_up, (i), each_inout(unsigned, x), in_array(unsigned, table)) { *x += table[*x % SHARED]; }
TEFF_KERNEL(add_up, (i), each_in(unsigned, x), reduce(sum, unsigned, sum)) { *sum += x * (unsigned)(i + 1); }
TEFF_KERNEL(add_up_into, (i), each_in(unsigned, x), reduce_into(sum, unsigned, sum)) { *sum += x; }
TEFF_KERNEL(accumulate, (i), each_inout(unsigned, x), scan(sum, unsigned, sum)) { *x = *sum += *x; }
TEFF_KERNEL(count_bins, (i), each_in(unsigned, x), scatter(sum, unsigned, 1, bins)) {
  teff_scatter(bins, x % BINS, 1);
}
TEFF_KERNEL(extremes, (i), each_in(unsigned, x), reduce(min, unsigned, least), reduce(max, unsigned, most)) {
  *least = teff_min(*least, x);
  *most = teff_max(*most, x);
}

/* A view that passes from one thread to another. */
typedef struct {
  words view;
  unsigned first;
} parcel;

static struct {
  words table;   /* only read: element i is i + 1 */
  words counter; /* all its elements are equal between calls */
  words scores;  /* an element for each thread */
  teff_graph *count_twice;
  _Atomic(parcel *) shelves[SHELVES];
  atomic_uint counted;
  atomic_long steps, wrong;
  double lap_end;
  uint64_t lap;
} shared;

typedef struct {
  int number;
  uint64_t seed;
  teff_queue *queue;
  words view;
  teff_index count;
  unsigned model[LARGE]; /* what the view must hold */
} player;

#define CHECK(condition) check(condition, #condition, __LINE__)
static void check(bool right, const char *condition, int line) {
  if (!right && shared.wrong++ < 10) fprintf(stderr, "line %d: %s is false\n", line, condition);
}

static teff_index below(player *self, teff_index limit) {
  return (teff_index)random_below(&self->seed, (uint64_t)limit);
}

static bool holds(words view, const unsigned *wanted) {
  const unsigned *data = teff_open_read(view, TEFF_HOST).data;
  const bool equal = data && memcmp(data, wanted, (size_t)view.extent[0] * sizeof *data) == 0;
  teff_close(view);
  return equal;
}

static void launch_kernels(player *self) {
  const unsigned term = (unsigned)below(self, 100);
  mix(teff_over(self->view), self->view, term);
  look_up(teff_over(self->view), self->view, shared.table);
  for (teff_index i = 0; i < self->count; i++) {
    self->model[i] = 3 * self->model[i] + term;
    self->model[i] += self->model[i] % SHARED + 1;
  }
  if (term % 2) teff_wait();
}

static void reduce(player *self) {
  unsigned sum, wanted = 0;
  add_up(teff_over(self->view), self->view, &sum);
  for (teff_index i = 0; i < self->count; i++) wanted += self->model[i] * (unsigned)(i + 1);
  CHECK(sum == wanted);
}

static void scan(player *self) {
  unsigned sum;
  accumulate(teff_over(self->view), self->view, &sum);
  for (teff_index i = 1; i < self->count; i++) self->model[i] += self->model[i - 1];
  CHECK(sum == self->model[self->count - 1]);
}

static void scatter(player *self) {
  TEFF_SCOPED words bins = teff_new(unsigned, "bins", BINS);
  unsigned wanted[BINS] = {0};
  count_bins(teff_over(self->view), self->view, bins);
  for (teff_index i = 0; i < self->count; i++) wanted[self->model[i] % BINS]++;
  CHECK(holds(bins, wanted));
}

static int ascending(const void *a, const void *b) {
  return (*(const unsigned *)a > *(const unsigned *)b) - (*(const unsigned *)a < *(const unsigned *)b);
}

static void sort_some(player *self) {
  const teff_index count = teff_min(self->count, (teff_index)BINS * BINS);
  if (below(self, 8)) return;
  teff_sort(teff_slice(self->view, 0, 0, count));
  qsort(self->model, (size_t)count, sizeof *self->model, ascending);
}

static void replay_own_graph(player *self) {
  TEFF_SCOPED teff_view(unsigned, 0) sum = teff_new(unsigned, "sum");
  words side_show = teff_new(unsigned, "side show", SHARED);
  teff_graph_begin();
  mix(teff_over(self->view), self->view, 1);
  add(teff_over(self->view), self->view, 2);
  add_up_into(teff_over(self->view), self->view, sum);
  teff_copy(side_show, shared.table);
  teff_graph *graph = teff_graph_end();
  teff_release(&side_show);
  unsigned wanted = 0;
  for (teff_index runs = 1 + below(self, 3); runs > 0; runs--) {
    teff_graph_run(graph);
    wanted = 0;
    for (teff_index i = 0; i < self->count; i++) wanted += self->model[i] = 3 * self->model[i] + 3;
  }
  teff_graph_free(graph);
  CHECK(teff_get(sum) == wanted);
}

static void copy_within(player *self) {
  const teff_index count = 1 + below(self, self->count);
  const teff_index to = below(self, self->count - count + 1), from = below(self, self->count - count + 1);
  teff_copy(teff_slice(self->view, 0, to, to + count), teff_slice(self->view, 0, from, from + count));
  memmove(self->model + to, self->model + from, (size_t)count * sizeof *self->model);
}

static void copy_from_table(player *self) {
  const teff_index count = teff_min(self->count, (teff_index)SHARED), step = below(self, 2) ? 1 : -1;
  teff_copy(teff_step(teff_slice(self->view, 0, 0, count), 0, step), teff_slice(shared.table, 0, 0, count));
  for (teff_index i = 0; i < count; i++) self->model[i] = (unsigned)(step > 0 ? i + 1 : count - i);
}

static void work_on_the_host(player *self) {
  CHECK(holds(self->view, self->model));
  unsigned *data = teff_open_write(self->view, TEFF_HOST).data;
  for (teff_index i = 0; i < self->count; i += 7) data[i] = ++self->model[i];
  teff_close(self->view);
}

static void get_and_set(player *self) {
  const teff_index i = below(self, self->count);
  CHECK(teff_get(self->view, i) == self->model[i]);
  teff_set(self->view, i, self->model[i] = (unsigned)below(self, UINT32_MAX));
  const unsigned score = teff_get(shared.scores, self->number);
  teff_set(shared.scores, self->number, score + 1);
  add(teff_over(shared.scores), shared.scores, 0);
  CHECK(teff_get(shared.scores, self->number) == score + 1);
}

static void wrap_the_model(player *self) {
  TEFF_SCOPED words wrapped = teff_wrap(unsigned, "model", self->model, self->count);
  add(teff_over(wrapped), wrapped, 5);
  add(teff_over(self->view), self->view, 5);
}

static void resize(player *self) {
  const teff_index count = below(self, 64) ? 1 + below(self, SMALL) : LARGE;
  CHECK(holds(self->view, self->model));
  teff_resize(&self->view, count);
  while (self->count < count) self->model[self->count++] = 0;
  self->count = count;
}

static void give_memory_back(player *self) {
  teff_evict(self->view, below(self, 2) ? TEFF_HOST : TEFF_DEVICE);
  if (below(self, 64) == 0) teff_pool_trim();
}

static void count_together(player *self) {
  TEFF_SCOPED words counter = teff_retain(shared.counter);
  TEFF_SCOPED words snapshot = teff_new(unsigned, "snapshot", SHARED);
  const unsigned before = shared.counted;
  if (teff_queue_side() == TEFF_DEVICE && below(self, 2))
    teff_graph_run(shared.count_twice);
  else
    add(teff_over(counter), counter, 2);
  shared.counted += 2;
  unsigned least, most;
  teff_copy(snapshot, counter);
  extremes(teff_over(counter), below(self, 2) ? counter : snapshot, &least, &most);
  CHECK(least == most && least % 2 == 0 && least >= before + 2);
}

static void unpack(parcel *found) {
  if (!found) return;
  unsigned least, most;
  extremes(teff_over(found->view), found->view, &least, &most);
  CHECK(least == found->first && most - least == found->view.extent[0] - 1);
  /* Its next owner must wait for this. */
  mix(teff_over(found->view), found->view, 1);
  teff_release(&found->view);
  free(found);
}

static void pass_a_parcel(player *self) {
  static const unsigned kinds[] = {0, TEFF_UNINITIALIZED, TEFF_PINNED};
  parcel *made = malloc(sizeof *made);
  if (!made) abort();
  made->view = teff_new_with(kinds[below(self, 3)], unsigned, "parcel", 1 + below(self, SMALL));
  made->first = (unsigned)below(self, 1000);
  set_to(teff_over(made->view), made->view, made->first);
  unpack(atomic_exchange(&shared.shelves[below(self, SHELVES)], made));
}

/* Two threads share the default queue, and one works on the host. */
static void change_queue(player *self) {
  if (self->number < 2 || (self->queue && below(self, 16))) return;
  teff_queue *old = self->queue;
  teff_use(self->queue = teff_queue_new(self->number == 2 ? TEFF_HOST : TEFF_DEVICE));
  teff_queue_free(old);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void play_lap(int thread, void *players) {
  static void (*const moves[])(player *) = {launch_kernels, reduce,           scan,          scatter,
                                            sort_some,      replay_own_graph, copy_within,   copy_from_table,
                                            wrap_the_model, work_on_the_host, get_and_set,   resize,
                                            count_together, give_memory_back, pass_a_parcel, change_queue};
  enum { MOVES = sizeof moves / sizeof *moves };
  player *self = (player *)players + thread;
  *self = (player){.number = thread, .seed = (shared.lap * THREADS + (uint64_t)thread) << 32, .count = SMALL};
  self->view = teff_new(unsigned, "own", self->count);
  change_queue(self);
  /* However slow the machine, a lap has every move. */
  for (long step = 0; step < MOVES || (seconds() < shared.lap_end && !shared.wrong); step++, shared.steps++)
    moves[step < MOVES ? (step + thread) % MOVES : below(self, MOVES)](self);
  CHECK(holds(self->view, self->model));
  teff_release(&self->view);
  teff_queue_free(self->queue);
}

typedef struct {
  holdings held;
  long resident;
} footprint;

static footprint measure(void) {
  teff_pool_trim();
  malloc_trim(0);
  char line[128], *second_number;
  FILE *file = fopen("/proc/self/statm", "r");
  if (!file || !fgets(line, sizeof line, file)) abort();
  fclose(file);
  strtol(line, &second_number, 10);
  return (footprint){libteff_holds(), strtol(second_number, NULL, 10) * getpagesize()};
}

static footprint run_lap(double length) {
  static player players[THREADS];
  shared.lap_end = seconds() + length;
  on_threads(THREADS, play_lap, players);
  for (int k = 0; k < SHELVES; k++) unpack(atomic_exchange(&shared.shelves[k], NULL));
  assert_int_equal(shared.wrong, 0);
  assert_int_equal(teff_sum(shared.counter), (uint64_t)shared.counted * SHARED);
  return measure();
}

/* The slack is for the records of ended views and queues, and for kernels that load late. */
static void assert_flat(footprint first, footprint now) {
  assert_true(now.held.host_blocks <= first.held.host_blocks + 250);
  assert_true(now.held.driver_objects <= first.held.driver_objects + 25);
  assert_true(now.held.device_bytes <= first.held.device_bytes + 4L * MEBIBYTE);
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ /* whose own records keep growing */
  assert_true(now.resident <= first.resident + first.resident / 4 + 64L * MEBIBYTE);
#endif
}

DEFINE_TEST(eight_threads_get_right_results_in_flat_memory) {
  const char *given = getenv("TEFF_SOAK_SECONDS");
  const double duration = given ? strtod(given, NULL) : 1, start = seconds();
  assert_true(duration > 0);
  shared.table = teff_new(unsigned, "table", SHARED);
  shared.counter = teff_new(unsigned, "counter", SHARED);
  shared.scores = teff_new(unsigned, "scores", THREADS);
  set_to(teff_over(shared.table), shared.table, 1);
  teff_graph_begin();
  for (int k = 0; k < 2; k++) add(teff_over(shared.counter), shared.counter, 1);
  add(teff_over(shared.scores), shared.scores, 0);
  shared.count_twice = teff_graph_end();

  const uint64_t laps = teff_max((uint64_t)(duration / LONGEST_LAP_SECONDS), (uint64_t)FEWEST_LAPS);
  footprint first = {0};
  for (shared.lap = 0; shared.lap < laps; shared.lap++) {
    const footprint now = run_lap(start + duration * (double)(shared.lap + 1) / (double)laps - seconds());
    printf(
        "%6.1f s: %9ld steps right; %6.1f MiB resident, %ld host blocks; %ld KiB on the device, %ld driver "
        "objects\n",
        seconds() - start, (long)shared.steps, (double)now.resident / MEBIBYTE, now.held.host_blocks,
        now.held.device_bytes / 1024, now.held.driver_objects);
    fflush(stdout);
    if (shared.lap == 0) first = now;
    assert_flat(first, now);
  }
  teff_graph_free(shared.count_twice);
  teff_release(&shared.table);
  teff_release(&shared.counter);
  teff_release(&shared.scores);
}

DEFINE_TEST(a_freed_formula_gives_back_its_code) {
  TEFF_SCOPED teff_view(double, 0) x = teff_new(double, "x");
  long objects = 0;
  for (int round = 0; round < 4; round++) {
    teff_formula f = teff_formula_new("x + 1", "x");
    for (int use = 0; use < 20; use++) teff_eval_into(x, f, x);
    teff_formula_free(&f);
    assert_exactly(teff_get(x), 20 * (round + 1));
    if (round == 0) objects = libteff_holds().driver_objects;
    assert_int_equal(libteff_holds().driver_objects, objects);
  }
}

RUN_TESTS(TEST(eight_threads_get_right_results_in_flat_memory), TEST(a_freed_formula_gives_back_its_code))
