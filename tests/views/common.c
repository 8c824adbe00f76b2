#include "common.h"

#include <pthread.h>
#include <string.h>

enum { MAX_THREADS = 100, ROUNDS_PER_MICROSECOND = 50 };

TEFF_KERNEL(number, (i), each_out(int, x)) { *x = (int)i; }
TEFF_KERNEL(increase, (i), each_inout(int, x), value(int, amount)) { *x += amount; }
TEFF_KERNEL(accumulate, (i), each_inout(int, to), each_in(int, from)) { *to += from; }
TEFF_KERNEL(total, (i), each_in(int, x), reduce(sum, int64_t, result)) { *result += x; }

/* The generator never reaches zero, but no compiler knows that. */
TEFF_KERNEL(spin, (i), value(int, rounds), inout(uint64_t, 1, never)) {
  uint64_t bits = (uint64_t)i + 1;
  for (int round = 0; round < rounds; round++) {
    bits ^= bits << 13;
    bits ^= bits >> 7;
    bits ^= bits << 17;
  }
  if (bits == 0) teff_at(never, 0) = 1;
}

void count_up(ints numbers) { number(teff_over(numbers), numbers); }
void add_to(ints numbers, int amount) { increase(teff_over(numbers), numbers, amount); }
void add_view(ints to, ints from) { accumulate(teff_over(to), to, from); }

int64_t sum_in_kernel(ints numbers) {
  int64_t result = -1;
  total(teff_over(numbers), numbers, &result);
  return result;
}

int64_t sum_on_host(ints numbers) {
  const teff_const_span(int, 1) span = teff_open_read(numbers, TEFF_HOST);
  int64_t result = 0;
  for (teff_index i = 0; i < span.extent[0]; i++) result += teff_at(span, span.origin[0] + i);
  teff_close(numbers);
  return result;
}

void move_any_to(teff_any_view view, teff_side side) {
  teff_any_span span;
  assert_int_equal(teff_any_open(view, side, TEFF_WRITE, &span), TEFF_OK);
  teff_any_close(view);
}

void stall(int microseconds) {
  if (teff_stream())
    spin(teff_range(0, 1), microseconds * ROUNDS_PER_MICROSECOND, (teff_view(uint64_t, 1)){0});
}

size_t bytes_moved(void) { return teff_memory(TEFF_HOST).received + teff_memory(TEFF_DEVICE).received; }
size_t transfers_made(void) { return teff_memory(TEFF_HOST).transfers + teff_memory(TEFF_DEVICE).transfers; }

void skip_without_device_memory(void) {
  if (!teff_has_device_memory()) skip();
}

typedef struct {
  pthread_t id;
  int number;
  void (*work)(int thread, void *context);
  void *context;
} worker;

static void *run_worker(void *given) {
  const worker *self = given;
  self->work(self->number, self->context);
  return NULL;
}

void on_threads(int count, void (*work)(int thread, void *context), void *context) {
  worker workers[MAX_THREADS];
  assert_in_range(count, 1, MAX_THREADS);
  for (int k = 0; k < count; k++) {
    workers[k] = (worker){.number = k, .work = work, .context = context};
    assert_int_equal(pthread_create(&workers[k].id, NULL, run_worker, &workers[k]), 0);
  }
  for (int k = 0; k < count; k++) pthread_join(workers[k].id, NULL);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
  if (strstr(text, part)) return;
  print_error("\"%s\" is not in:\n%s\n", part, text);
  _fail(file, line);
}
