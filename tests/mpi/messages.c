/* Sends, receives and allreduce, on at least two ranks. */
#include "ranks.h"

#include <complex.h>
#include <limits.h>
#include <math.h>

#define WORLD MPI_COMM_WORLD

static int next_rank(void) { return (own_rank + 1) % rank_count; }
static int previous_rank(void) { return (own_rank + rank_count - 1) % rank_count; }

TEFF_KERNEL(number, (i, j), value(int, base), each_out(double, x)) {
  *x = base + 1000 * (double)i + (double)j;
}

TEFF_KERNEL(count_wrong, (i, j), value(int, base), each_in(double, x), reduce(sum, int, wrong)) {
  *wrong += x != base + 1000 * (double)i + (double)j;
}

static void assert_numbered(teff_view(double, 2) x, int base) {
  int wrong = -1;
  count_wrong(teff_over(x), base, x, &wrong);
  assert_int_equal(wrong, 0);
}

TEFF_KERNEL(count_set, (i, j), each_in(double, x), reduce(sum, int, set)) { *set += x != 0; }

enum { FORMS = 4 };

/* The owner of a `rows` x `columns` window, laid out in one of several ways. */
static teff_view(double, 2) window(int form, int rows, int columns, teff_view(double, 2) * whole) {
  if (form < 2) return *whole = teff_new_with(form ? TEFF_COLUMN_MAJOR : 0, double, "dense", rows, columns);
  *whole = teff_new(double, "wide", 2L * rows, columns + 2);
  const teff_view(double, 2) inner = teff_slice(*whole, 1, 1, columns + 1);
  return form == 2 ? teff_slice(inner, 0, 1, rows + 1) : teff_step(teff_step(inner, 0, -2), 1, -1);
}

DEFINE_TEST(any_layout_reaches_any_other) {
  for (int round = 0; round < 2 * FORMS * FORMS; round++) {
    const int rows = round % 3 || !can_be_large() ? 5 : 300, columns = rows + 2;
    TEFF_SCOPED teff_view(double, 2) source = {0}, target = { 0 };
    const teff_view(double, 2) from = window(round % FORMS, rows, columns, &source);
    const teff_view(double, 2) to = window(round / FORMS % FORMS, rows, columns, &target);
    number(teff_over(from), own_rank + 1, from);
    if (round % 5 == 0) teff_evict(source, TEFF_DEVICE);
    MPI_Status status = {0};
    if (round < FORMS * FORMS) {
      if (own_rank > 0) teff_mpi_recv(to, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
      teff_mpi_send(from, next_rank(), round, WORLD);
      if (own_rank == 0) teff_mpi_recv(to, previous_rank(), round, WORLD, &status);
    } else {
      teff_mpi_request *sending, *receiving;
      teff_mpi_irecv(to, previous_rank(), round, WORLD, &receiving);
      teff_mpi_isend(from, next_rank(), round, WORLD, &sending);
      teff_fill(from, -1);
      while (receiving) teff_mpi_test(&receiving, &status);
      teff_mpi_wait(&sending, MPI_STATUS_IGNORE);
      assert_null(sending);
    }
    assert_int_equal(status.MPI_SOURCE, previous_rank());
    assert_int_equal(status.MPI_TAG, round);
    assert_numbered(to, previous_rank() + 1);
    int set;
    count_set(teff_over(target), target, &set);
    assert_int_equal(set, rows * columns);
  }
}

DEFINE_TEST(the_other_end_may_be_plain_mpi) {
  TEFF_SCOPED teff_view(double, 2) x = teff_new_with(TEFF_COLUMN_MAJOR, double, "x", 2, 3);
  double plain[6];
  if (own_rank == 0) {
    number(teff_over(x), 1, x);
    teff_mpi_send(x, 1, 0, WORLD);
    teff_mpi_recv(x, 1, 0, WORLD, MPI_STATUS_IGNORE);
    assert_numbered(x, 8);
  } else if (own_rank == 1) {
    MPI_Recv(plain, 6, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    assert_memory_equal(plain, ((double[]){1, 2, 3, 1001, 1002, 1003}), sizeof plain);
    for (int k = 0; k < 6; k++) plain[k] += 7;
    MPI_Send(plain, 6, MPI_DOUBLE, 0, 0, WORLD);
  }
}

static void pass_on(teff_any_view to, teff_any_view from) {
  teff_mpi_request *sending;
  teff_any_mpi_isend(from, next_rank(), 0, WORLD, &sending);
  teff_any_mpi_recv(to, previous_rank(), 0, WORLD, MPI_STATUS_IGNORE);
  teff_mpi_wait(&sending, MPI_STATUS_IGNORE);
}

DEFINE_TEST(only_the_window_leaves_the_device) {
  TEFF_SCOPED teff_view(double, 2) x = teff_new(double, "x", 100, 100);
  number(teff_over(x), own_rank, x);
  const size_t before = teff_memory(TEFF_HOST).received + teff_memory(TEFF_DEVICE).received;
  pass_on(teff_any(teff_pick(x, 1, 0)), teff_any(teff_pick(x, 1, 99)));
  pass_on(teff_any(teff_pick(x, 0, 1)), teff_any(teff_pick(x, 0, 2)));
  assert_int_equal(teff_memory(TEFF_HOST).received + teff_memory(TEFF_DEVICE).received, before);
  assert_exactly(teff_get(x, 7, 0), previous_rank() + 7099);
  assert_exactly(teff_get(x, 1, 5), previous_rank() + 2005);
}

typedef struct {
  char letters[3];
} code;
TEFF_ELEMENT(code);

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
static void add_last_letters(void *in, void *inout, int *count, MPI_Datatype *type) {
  (void)type;
  for (int k = 0; k < *count; k++)
    ((code *)inout)[k].letters[2] = (char)(((code *)inout)[k].letters[2] + ((code *)in)[k].letters[2]);
}

DEFINE_TEST(a_users_type_goes_as_bytes) {
  TEFF_SCOPED teff_view(code, 1) x = teff_new(code, "codes", 4);
  teff_set(x, 1, ((code){{'a', 'b', (char)own_rank}}));
  pass_on(teff_any(teff_step(teff_step(x, 0, 2), 0, -1)), teff_any(teff_slice(x, 0, 0, 2)));
  assert_memory_equal(teff_get(x, 0).letters, ((char[]){'a', 'b', (char)previous_rank()}), 3);
  MPI_Op add;
  MPI_Op_create(add_last_letters, 1, &add);
  teff_mpi_allreduce(x, add, WORLD);
  MPI_Op_free(&add);
  assert_int_equal(teff_get(x, 1).letters[2], rank_count * (rank_count - 1) / 2);
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_allreduce(x, MPI_SUM, WORLD), "codes", "MPI_Op_create");
}

DEFINE_TEST(empty_views_and_null_ranks_move_nothing) {
  TEFF_SCOPED teff_view(double, 2) x = teff_new(double, "x", 4, 3);
  const teff_view(double, 2) none = {0};
  number(teff_over(x), 5, x);
  pass_on(teff_any(teff_slice(x, 0, 4, 4)), teff_any(none));
  pass_on(teff_any(none), teff_any(teff_slice(x, 1, 0, 0)));
  teff_mpi_allreduce(none, MPI_SUM, WORLD);
  teff_mpi_request *request;
  teff_mpi_send(x, MPI_PROC_NULL, 0, WORLD);
  teff_mpi_recv(x, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  teff_mpi_irecv(x, MPI_PROC_NULL, 0, WORLD, &request);
  teff_mpi_wait(&request, MPI_STATUS_IGNORE);
  assert_int_equal(teff_mpi_wait(&request, MPI_STATUS_IGNORE), TEFF_OK);
  MPI_Status empty = {0};
  teff_mpi_wait(&request, &empty);
  assert_true(empty.MPI_SOURCE == MPI_ANY_SOURCE && empty.MPI_TAG == MPI_ANY_TAG);
  assert_numbered(x, 5);
}

DEFINE_TEST(allreduce_combines_by_index) {
  for (int round = 0; round < FORMS; round++) {
    TEFF_SCOPED teff_view(double, 2) whole = { 0 };
    const teff_view(double, 2) x = window((round + own_rank) % FORMS, 6, 7, &whole);
    number(teff_over(x), own_rank, x);
    teff_mpi_allreduce(x, MPI_MAX, WORLD);
    assert_numbered(x, rank_count - 1);
  }
  TEFF_SCOPED teff_view(teff_complex, 0) z = teff_new(teff_complex, "z");
  teff_fill(z, 1 + 2 * I);
  teff_mpi_allreduce(z, MPI_SUM, WORLD);
  assert_true(teff_get(z) == rank_count * (1 + 2 * I));
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_allreduce(z, MPI_MAX, WORLD), "\"z\"", "does not define");
  TEFF_SCOPED teff_view(uint8_t, 1) bits = teff_new(uint8_t, "bits", 3);
  teff_fill(bits, (uint8_t)(1 << own_rank));
  teff_mpi_allreduce(bits, MPI_BOR, WORLD);
  assert_int_equal(teff_get(bits, 2), (1 << rank_count) - 1);
}

DEFINE_TEST(a_nan_on_any_rank_reaches_every_minimum_and_maximum) {
  TEFF_SCOPED teff_view(double, 0) change = teff_new(double, "change");
  TEFF_SCOPED teff_view(float, 1) lowest = teff_new(float, "lowest", 40);
  for (int spoilt = 0; spoilt < rank_count; spoilt++) {
    teff_fill(change, own_rank == spoilt ? NAN : own_rank);
    teff_fill(lowest, own_rank + 5);
    if (own_rank == spoilt) teff_set(lowest, 3, NAN);
    teff_mpi_allreduce(change, MPI_MAX, WORLD);
    teff_mpi_allreduce(lowest, MPI_MIN, WORLD);
    assert_true(isnan(teff_get(change)) && isnan(teff_get(lowest, 3)) && teff_get(lowest, 4) == 5);
  }
}

DEFINE_TEST(allreduce_refuses_views_that_differ) {
  TEFF_SCOPED teff_view(double, 2) x = teff_new(double, "x", 2, own_rank == 1 ? 4 : 3);
  number(teff_over(x), own_rank, x);
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_allreduce(x, MPI_SUM, WORLD), "axis 1 of \"x\"", "3 elements",
               "4 on");
  assert_numbered(x, own_rank);
  teff_any_view y =
      teff_any_new(0, own_rank ? teff_element_of(int) : teff_element_of(float), "y", teff_extents(2));
  assert_error(TEFF_ERROR_ARGUMENT, teff_any_mpi_allreduce(y, MPI_SUM, WORLD), "element types");
  teff_any_release(&y);
  const teff_any_view flat = teff_any(teff_pick(x, 1, 0)), hollow = teff_any(teff_slice(x, 1, 0, 0));
  assert_error(TEFF_ERROR_ARGUMENT, teff_any_mpi_allreduce(own_rank ? flat : hollow, MPI_SUM, WORLD),
               "numbers of axes");
}

DEFINE_TEST(allreduce_that_one_rank_refuses_leaves_none_waiting) {
  TEFF_SCOPED teff_view(double, 2) x = teff_new(double, "x", 2, 3);
  number(teff_over(x), own_rank, x);
  if (own_rank == 1) teff_open_read(x, TEFF_HOST);
  assert_error(own_rank == 1 ? TEFF_ERROR_CONFLICT : TEFF_ERROR_BACKEND,
               teff_mpi_allreduce(x, MPI_SUM, WORLD), own_rank == 1 ? "\"x\" is open" : "failed on rank 1");
  if (own_rank == 1) teff_close(x);
  assert_numbered(x, own_rank);
}

DEFINE_TEST(two_groups_can_send_but_not_reduce_in_place) {
  MPI_Comm group, between;
  MPI_Comm_split(WORLD, own_rank == 0, 0, &group);
  MPI_Intercomm_create(group, 0, WORLD, own_rank == 0, 0, &between);
  TEFF_SCOPED teff_view(double, 2) x = teff_new(double, "x", 2, 3);
  number(teff_over(x), own_rank, x);
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_allreduce(x, MPI_SUM, between), "MPI_Intercomm_merge");
  if (own_rank == 0) teff_mpi_send(x, 0, 0, between);
  if (own_rank == 1) teff_mpi_recv(x, 0, 0, between, MPI_STATUS_IGNORE);
  assert_numbered(x, own_rank == 1 ? 0 : own_rank);
  MPI_Comm_free(&between);
  MPI_Comm_free(&group);
}

/* Through MPI's profiling interface, this plays another thread that takes the message which a probe saw. */
static bool takes_next_probed;

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status) {
  const int result = PMPI_Probe(source, tag, comm, status);
  double taken[6];
  if (takes_next_probed)
    MPI_Recv(taken, 6, MPI_DOUBLE, status->MPI_SOURCE, status->MPI_TAG, comm, MPI_STATUS_IGNORE);
  takes_next_probed = false;
  return result;
}

DEFINE_TEST(a_receive_outlasts_a_thread_that_takes_its_message) {
  TEFF_SCOPED teff_view(double, 2) x = teff_new(double, "x", 2, 3), longer = teff_new(double, "longer", 2, 4);
  number(teff_over(x), own_rank, x);
  teff_mpi_request *sending[4] = {0};
  for (int k = 0; k < 4 && own_rank == 0; k++)
    teff_mpi_isend(k < 3 ? x : longer, 1, teff_min(k + 1, 3), WORLD, &sending[k]);
  MPI_Barrier(WORLD);
  for (int k = 0; k < 4; k++) teff_mpi_wait(&sending[k], MPI_STATUS_IGNORE);
  if (own_rank != 1) return;
  MPI_Status status;
  takes_next_probed = true;
  teff_mpi_recv(x, 0, MPI_ANY_TAG, WORLD, &status);
  assert_int_equal(status.MPI_TAG, 2);
  takes_next_probed = true;
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_recv(x, 0, 3, WORLD, &status), "has 64 bytes");
  assert_numbered(x, 0);
}

DEFINE_TEST(a_message_of_another_size_is_refused) {
  /* MPI carries short and long messages in different ways. */
  for (int rows = 4; rows <= 4000; rows *= 1000) {
    TEFF_SCOPED teff_view(double, 2) sent = teff_new(double, "sent", rows, 5);
    number(teff_over(sent), own_rank, sent);
    for (int room = 0; room <= 2 * rows; room = room ? 4 * room : rows / 2) {
      TEFF_SCOPED teff_view(double, 2) wrong = teff_new(double, "wrong", room, 5),
                                       right = teff_new(double, "right", rows, 5);
      number(teff_over(wrong), 77, wrong);
      char size[32];
      snprintf(size, sizeof size, "\"wrong\" takes %d", 40 * room);
      teff_mpi_request *first, *second, *receiving;
      teff_mpi_isend(sent, next_rank(), 3, WORLD, &first);
      teff_mpi_isend(sent, next_rank(), 3, WORLD, &second);
      assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_recv(wrong, previous_rank(), 3, WORLD, MPI_STATUS_IGNORE),
                   "tag 3", size);
      teff_mpi_recv(right, previous_rank(), 3, WORLD, MPI_STATUS_IGNORE);
      assert_numbered(right, previous_rank());
      teff_mpi_irecv(wrong, previous_rank(), 3, WORLD, &receiving);
      assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_wait(&receiving, MPI_STATUS_IGNORE), "teff_mpi_irecv", size);
      assert_null(receiving);
      assert_numbered(wrong, 77);
      teff_mpi_wait(&first, MPI_STATUS_IGNORE);
      teff_mpi_wait(&second, MPI_STATUS_IGNORE);
    }
  }
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(WORLD, &handler);
  assert_true(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);
}

DEFINE_TEST(a_message_for_an_open_view_is_kept) {
  TEFF_SCOPED teff_view(double, 2) x = teff_new(double, "x", 3, 3), y = teff_new(double, "y", 3, 3);
  number(teff_over(x), own_rank, x);
  teff_mpi_request *request;
  teff_mpi_irecv(y, previous_rank(), 0, WORLD, &request);
  teff_mpi_send(x, next_rank(), 0, WORLD);
  teff_open_read(y, TEFF_HOST);
  assert_error(TEFF_ERROR_CONFLICT, teff_mpi_recv(y, 0, 1, WORLD, MPI_STATUS_IGNORE), "\"y\" is open");
  assert_error(TEFF_ERROR_CONFLICT, teff_mpi_wait(&request, MPI_STATUS_IGNORE), "\"y\" is open");
  teff_close(y);
  teff_mpi_wait(&request, MPI_STATUS_IGNORE);
  assert_numbered(y, previous_rank());
}

/* MPI lets pending requests end after their communicator is freed, and may give its handle to the next. */
DEFINE_TEST(requests_outlive_their_communicator) {
  TEFF_SCOPED teff_view(double, 2) sent = teff_new(double, "sent", 40, 50),
                                   first = teff_new(double, "first", 40, 50),
                                   second = teff_new(double, "second", 40, 50);
  number(teff_over(sent), own_rank, sent);
  MPI_Comm comm, copy;
  MPI_Comm_dup(WORLD, &comm);
  teff_mpi_request *requests[4];
  teff_mpi_irecv(first, previous_rank(), 0, comm, &requests[0]);
  teff_mpi_irecv(second, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[1]);
  MPI_Comm_dup(comm, &copy);
  MPI_Comm_free(&copy);
  for (int k = 2; k < 4; k++) teff_mpi_isend(sent, next_rank(), 0, comm, &requests[k]);
  MPI_Comm_free(&comm);
  MPI_Comm_dup(WORLD, &comm);
  MPI_Status status;
  teff_mpi_wait(&requests[0], &status);
  assert_int_equal(status.MPI_SOURCE, previous_rank());
  while (requests[1]) teff_mpi_test(&requests[1], MPI_STATUS_IGNORE);
  for (int k = 2; k < 4; k++) teff_mpi_wait(&requests[k], MPI_STATUS_IGNORE);
  assert_numbered(first, previous_rank());
  assert_numbered(second, previous_rank());
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(comm, &handler);
  assert_true(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);
  MPI_Comm_free(&comm);
}

DEFINE_TEST(a_wrong_size_is_refused_after_the_communicator_is_freed) {
  for (int rows = 4; rows <= 4000; rows *= 1000) {
    TEFF_SCOPED teff_view(double, 2) sent = teff_new(double, "sent", rows, 5);
    for (int room = 0; room <= 2 * rows; room = room ? 4 * room : rows / 2) {
      TEFF_SCOPED teff_view(double, 2) wrong = teff_new(double, "wrong", room, 5);
      MPI_Comm comm;
      MPI_Comm_dup(WORLD, &comm);
      teff_mpi_request *sending, *receiving;
      teff_mpi_irecv(wrong, previous_rank(), 0, comm, &receiving);
      teff_mpi_isend(sent, next_rank(), 0, comm, &sending);
      MPI_Comm_free(&comm);
      assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_wait(&receiving, MPI_STATUS_IGNORE), "\"wrong\" takes");
      teff_mpi_wait(&sending, MPI_STATUS_IGNORE);
    }
  }
}

/* Until its message is delivered, a request needs nothing of the program's. */
DEFINE_TEST(a_kept_message_outlives_its_communicator_and_queue) {
  TEFF_SCOPED teff_view(code, 1) sent = teff_new(code, "sent", 4), got = teff_new(code, "got", 4);
  teff_set(sent, 3, ((code){{'a', 'b', (char)own_rank}}));
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm);
  teff_queue *queue = teff_queue_new(TEFF_DEVICE);
  teff_use(queue);
  teff_mpi_request *sending, *receiving;
  teff_mpi_irecv(got, previous_rank(), 0, comm, &receiving);
  teff_mpi_isend(sent, next_rank(), 0, comm, &sending);
  teff_release(&sent);
  teff_queue_free(queue);
  teff_open_read(got, TEFF_HOST);
  assert_error(TEFF_ERROR_CONFLICT, teff_mpi_wait(&receiving, MPI_STATUS_IGNORE), "\"got\" is open");
  teff_close(got);
  MPI_Comm_free(&comm);
  teff_mpi_wait(&receiving, MPI_STATUS_IGNORE);
  teff_mpi_wait(&sending, MPI_STATUS_IGNORE);
  assert_int_equal(teff_get(got, 3).letters[2], previous_rank());
}

DEFINE_TEST(bad_arguments_are_refused) {
  teff_view(char, 1) x = teff_new(char, "x", 3), huge = teff_new(char, "huge", (teff_index)1 << 31);
  const teff_view(char, 1) stale = x;
  teff_mpi_request *request;
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_send(x, rank_count, 0, WORLD), "there is no rank");
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_send(x, MPI_ANY_SOURCE, 0, WORLD), "there is no rank");
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_isend(x, 0, -7, WORLD, &request), "the tag is -7");
  const int *greatest;
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, (void *)&greatest, &(int){0});
  if (*greatest < INT_MAX)
    assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_send(x, 0, *greatest + 1, WORLD), "use one from 0 to");
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_irecv(x, 0, 0, WORLD, NULL), "`request` is NULL");
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_allreduce(x, MPI_SUM, MPI_COMM_NULL), "MPI_COMM_NULL");
  assert_error(TEFF_ERROR_ARGUMENT, teff_mpi_send(huge, 0, 0, WORLD), "\"huge\" has 2147483648", "slices");
  teff_graph_begin();
  assert_error(TEFF_ERROR_CONFLICT, teff_mpi_send(x, 0, 0, WORLD), "teff_mpi_send", "recorded");
  teff_graph_free(teff_graph_end());
  teff_release(&x);
  teff_release(&huge);
  assert_error(TEFF_ERROR_STALE, teff_mpi_isend(stale, 0, 0, WORLD, &request), "released");
  assert_null(request);
}

RUN_TESTS_ON_RANKS(TEST(any_layout_reaches_any_other), TEST(the_other_end_may_be_plain_mpi),
                   TEST(only_the_window_leaves_the_device), TEST(a_users_type_goes_as_bytes),
                   TEST(empty_views_and_null_ranks_move_nothing), TEST(allreduce_combines_by_index),
                   TEST(a_nan_on_any_rank_reaches_every_minimum_and_maximum),
                   TEST(allreduce_refuses_views_that_differ), TEST(a_message_of_another_size_is_refused),
                   TEST(a_message_for_an_open_view_is_kept), TEST(bad_arguments_are_refused),
                   TEST(allreduce_that_one_rank_refuses_leaves_none_waiting),
                   TEST(two_groups_can_send_but_not_reduce_in_place),
                   TEST(a_receive_outlasts_a_thread_that_takes_its_message),
                   TEST(requests_outlive_their_communicator),
                   TEST(a_wrong_size_is_refused_after_the_communicator_is_freed),
                   TEST(a_kept_message_outlives_its_communicator_and_queue))
