/* Order between queues. Each test stalls the queue that must go first, so a missing edge gives a wrong sum.
 */
#include "common.h"
#include "user_device.h"

#include <stdatomic.h>

enum { COUNT = 1000, QUEUES = 6, STALL = 3000 };

static teff_queue *queues[QUEUES];

/* Loading a kernel waits for the GPU, which would hide a missing edge. So all are used once first. */
static void make_queues(void) {
  TEFF_SCOPED ints a = teff_new(int, "a", COUNT);
  TEFF_SCOPED ints b = teff_new(int, "b", COUNT);
  for (int k = 0; k < QUEUES; k++) {
    teff_use(queues[k] = teff_queue_new(TEFF_DEVICE));
    stall(1);
    teff_fill(a, 0);
    add_to(a, 1);
    add_view(b, a);
    assert_int_equal(sum_in_kernel(b), (k + 1) * COUNT);
  }
}

static void free_queues(void) {
  for (int k = 0; k < QUEUES; k++) assert_int_equal(teff_queue_free(queues[k]), TEFF_OK);
}

static void use_stalled(teff_queue *queue) {
  teff_use(queue);
  stall(STALL);
}

DEFINE_TEST(a_write_passes_from_queue_to_queue) {
  make_queues();
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", COUNT);
  for (int k = 0; k < QUEUES; k++) {
    use_stalled(queues[k]);
    teff_fill(numbers, k);
    teff_use(queues[(k + 1) % QUEUES]);
    add_to(numbers, 1);
    teff_use(NULL);
    assert_int_equal(sum_in_kernel(numbers), (k + 1) * COUNT);
  }
  free_queues();
}

DEFINE_TEST(a_write_waits_for_readers_on_many_queues) {
  make_queues();
  for (int slow = 0; slow < QUEUES; slow++) {
    TEFF_SCOPED ints source = teff_new(int, "source", COUNT);
    ints copies[QUEUES];
    teff_fill(source, 1);
    for (int k = 0; k < QUEUES; k++) {
      teff_use(queues[k]);
      if (k == slow) stall(STALL);
      add_view(copies[k] = teff_new(int, "copy", COUNT), source);
    }
    teff_use(NULL);
    teff_fill(source, 100);
    for (int k = 0; k < QUEUES; k++) {
      assert_int_equal(sum_on_host(copies[k]), COUNT);
      teff_release(&copies[k]);
    }
  }
  free_queues();
}

DEFINE_TEST(a_released_block_is_reused_only_after_its_last_work) {
  make_queues();
  for (unsigned flags = 0; flags <= TEFF_MANAGED; flags += TEFF_MANAGED) {
    TEFF_SCOPED ints result = teff_new(int, "result", COUNT);
    ints temporary = teff_new_with(flags, int, "temporary", COUNT);
    teff_fill(result, 0);
    teff_fill(temporary, 5);
    use_stalled(queues[0]);
    add_view(result, temporary);
    teff_release(&temporary);
    teff_use(queues[1]);
    TEFF_SCOPED ints next = teff_new_with(flags, int, "next", COUNT);
    if (flags) move_to(next, TEFF_HOST);
    add_to(next, 1);
    assert_int_equal(sum_on_host(next), COUNT);
    assert_int_equal(sum_on_host(result), 5 * COUNT);
  }
  free_queues();
}

/* After a few rounds the host copy is pinned, and its upload is still queued when the host wants it again. */
DEFINE_TEST(the_host_does_not_overwrite_what_is_still_being_uploaded) {
  enum { LARGE = 1 << 17, ROUNDS = 16 };
  TEFF_SCOPED ints total = teff_new(int, "total", LARGE);
  TEFF_SCOPED ints input = teff_new(int, "input", LARGE);
  for (int round = 1; round <= ROUNDS; round++) {
    if (round > ROUNDS / 2) teff_realloc(&input, LARGE);
    int *data = teff_open_overwrite(input, TEFF_HOST).data;
    for (int i = 0; i < LARGE; i++) data[i] = round * round;
    teff_close(input);
    stall(STALL);
    add_view(total, input);
  }
  assert_int_equal(sum_on_host(total), 1496L * LARGE);
}

DEFINE_TEST(a_host_queue_works_beside_the_devices) {
  teff_queue *host = teff_queue_new(TEFF_HOST);
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", COUNT);
  stall(STALL);
  add_to(numbers, 1);
  assert_null(teff_use(host));
  assert_int_equal(teff_queue_side(), TEFF_HOST);
  assert_null(teff_stream());
  add_to(numbers, 2);
  assert_false(teff_is_current(numbers, TEFF_DEVICE));
  assert_ptr_equal(teff_use(NULL), host);
  assert_int_equal(teff_queue_side(), TEFF_DEVICE);
  assert_int_equal(sum_in_kernel(numbers), 3 * COUNT);
  teff_queue_free(host);
}

DEFINE_TEST(the_users_own_stream_is_ordered_through_opens) {
  make_queues();
  void *stream = user_stream_new();
  teff_queue *theirs = teff_queue_wrap(stream);
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", COUNT);
  use_stalled(queues[0]);
  teff_fill(numbers, 1);
  teff_use(theirs);
  assert_ptr_equal(teff_stream(), stream);
  int *data = teff_open_write(numbers, TEFF_DEVICE).data;
  stall(STALL);
  user_fill(stream, data, 3, COUNT / 2);
  teff_use(queues[1]);
  teff_close(numbers);
  assert_int_equal(sum_in_kernel(numbers), 2 * COUNT);
  teff_queue_free(theirs);
  user_stream_free(stream);
  free_queues();
}

DEFINE_TEST(opens_on_several_queues_are_all_waited_for) {
  make_queues();
  int *theirs = user_allocate(sizeof(int)), seen = 0;
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", COUNT);
  teff_fill(numbers, 1);
  teff_use(queues[0]);
  const int *data = teff_open_read(numbers, TEFF_DEVICE).data;
  teff_use(queues[1]);
  teff_open_read(numbers, TEFF_DEVICE);
  teff_use(NULL);
  assert_int_equal(sum_in_kernel(numbers), COUNT);
  use_stalled(queues[0]);
  void *stream = teff_stream();
  user_copy_later(stream, theirs, data, sizeof(int));
  teff_use(queues[2]);
  teff_close(numbers);
  teff_close(numbers);
  teff_fill(numbers, 2);
  user_copy(stream, &seen, theirs, sizeof seen);
  assert_int_equal(seen, 1);
  user_free(theirs);
  free_queues();
}

DEFINE_TEST(a_freed_queue_is_waited_for_and_then_refused) {
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", COUNT);
  teff_queue *freed = teff_queue_new(TEFF_DEVICE), *ended = teff_queue_new(TEFF_DEVICE);
  use_stalled(freed);
  add_to(numbers, 1);
  teff_queue_free(freed);
  assert_int_equal(sum_in_kernel(numbers), COUNT);
  teff_queue *later = teff_queue_new(TEFF_DEVICE);
  assert_error(TEFF_ERROR_STALE, teff_use(freed), "freed");
  assert_error(TEFF_ERROR_STALE, teff_queue_free(freed), "already freed");
  assert_int_equal(teff_queue_free(later), TEFF_OK);
  restart_with_threads(0);
  assert_error(TEFF_ERROR_STALE, teff_queue_free(ended), "teff_shutdown");
  assert_int_equal(sum_in_kernel(numbers), COUNT);
}

enum { THREADS = 5, TURNS = 40 };

typedef struct {
  ints total, slots;
  atomic_int torn;
} shared_work;

static void take_turns(int thread, void *context) {
  shared_work *shared = context;
  teff_queue *queue = thread == 0 ? NULL : teff_queue_new(thread == 1 ? TEFF_HOST : TEFF_DEVICE);
  teff_use(queue);
  for (int turn = 0; turn < TURNS; turn++) {
    TEFF_SCOPED ints own = teff_new(int, "own", COUNT);
    stall(20);
    add_to(own, 1);
    add_view(shared->total, own);
    shared->torn += sum_in_kernel(shared->total) % COUNT != 0;
    teff_set(shared->slots, thread, teff_get(shared->slots, thread) + 1);
    add_to(shared->slots, 0);
  }
  teff_queue_free(queue);
}

DEFINE_TEST(host_threads_share_views_with_no_fence) {
  shared_work shared = {teff_new(int, "total", COUNT), teff_new(int, "slots", THREADS), 0};
  on_threads(THREADS, take_turns, &shared);
  assert_int_equal(shared.torn, 0);
  assert_int_equal(sum_on_host(shared.total), THREADS * TURNS * COUNT);
  assert_int_equal(sum_on_host(shared.slots), THREADS * TURNS);
  teff_release(&shared.total);
  teff_release(&shared.slots);
}

/* In both, an element comes from the other end of the view, and so from another block of a GPU. */
TEFF_KERNEL(mirror, (i), in(int, 1, from), each_out(int, to)) {
  *to = teff_at(from, from.extent[0] - 1 - i) + 1;
}
TEFF_KERNEL(mirror_inout, (i), inout(int, 1, from), each_out(int, to)) {
  *to = teff_at(from, from.extent[0] - 1 - i) + 1;
}

/* A GPU starts a kernel early unless it has an `in` role on what the last one wrote. */
DEFINE_TEST(each_launch_sees_the_writes_of_all_before_it) {
  const int rounds = backend_is("cuda") && can_be_large() ? 2000 : 6;
  for (int count = 1000; count <= (can_be_large() ? 1000000 : 1000); count *= 10) {
    TEFF_SCOPED ints a = teff_new(int, "a", count), b = teff_new(int, "b", count), c = teff_new(int, "c", 1);
    count_up(a);
    const int64_t before = sum_in_kernel(a);
    for (int round = 0; round < rounds; round++) {
      if (round % 200 == 0) stall(STALL);
      (round % 3 ? mirror : mirror_inout)(teff_over(a), a, b);
      if (round % 3 == 1) add_to(c, 1);
      (round % 3 ? mirror : mirror_inout)(teff_over(a), b, a);
      if (round % 3 == 1) add_to(c, 1);
    }
    assert_int_equal(sum_in_kernel(a), before + 2L * rounds * count);
  }
}

RUN_TESTS(TEST(each_launch_sees_the_writes_of_all_before_it), TEST(a_write_passes_from_queue_to_queue),
          TEST(a_write_waits_for_readers_on_many_queues),
          TEST(a_released_block_is_reused_only_after_its_last_work),
          TEST(the_host_does_not_overwrite_what_is_still_being_uploaded),
          TEST(a_host_queue_works_beside_the_devices), TEST(the_users_own_stream_is_ordered_through_opens),
          TEST(opens_on_several_queues_are_all_waited_for),
          TEST(a_freed_queue_is_waited_for_and_then_refused), TEST(host_threads_share_views_with_no_fence))
