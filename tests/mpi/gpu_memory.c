/* What a GPU-aware MPI is handed. Through MPI's profiling interface, this program stands between Teff and the
 * MPI, to which it passes only host memory. So it runs on a real GPU with any MPI. Needs
 * TEFF_MPI_GPU_AWARE=1, and two ranks or more. */
#include "intercept.h"
#include "ranks.h"

#include <dlfcn.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

enum { LENGTH = 100 };

/* From the driver's header. */
enum { MEMORY_TYPE_ATTRIBUTE = 2, DEVICE_MEMORY_TYPE = 2 };

static void *driver_function(const char *name) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  assert_non_null(library);
  void *function = dlsym(library, name);
  assert_non_null(function);
  dlclose(library);
  return function;
}

static bool is_device_memory(const void *memory) {
  int (*get)(unsigned count, int *attributes, void **values, const void *memory);
  *(void **)&get = driver_function("cuPointerGetAttributes");
  unsigned type = 0;
  assert_int_equal(get(1, &(int){MEMORY_TYPE_ATTRIBUTE}, (void *[]){&type}, memory), 0);
  return type == DEVICE_MEMORY_TYPE;
}

static void copy_bytes(void *to, const void *from, size_t bytes) {
  int (*copy)(void *to, const void *from, size_t bytes, void *stream), (*wait)(void *stream);
  *(void **)&copy = driver_function("cuMemcpyAsync");
  *(void **)&wait = driver_function("cuStreamSynchronize");
  assert_int_equal(copy(to, from, bytes, NULL), 0);
  assert_int_equal(wait(NULL), 0);
}

static int device_buffers, early_buffers;
static const void *last_reduced, *halo_buffer;
static double on_host[2 * LENGTH];

static void note_buffer(const void *memory) {
  if (!is_device_memory(memory)) return;
  device_buffers++;
  early_buffers += driver_has_unawaited_kernels();
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  (void)dest;
  note_buffer(buf);
  return PMPI_Send(on_host, count, datatype, MPI_PROC_NULL, tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  (void)dest;
  note_buffer(buf);
  return PMPI_Isend(on_host, count, datatype, MPI_PROC_NULL, tag, comm, request);
}

int MPI_Mrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
  note_buffer(buf);
  return PMPI_Mrecv(on_host, count, type, message, status);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
  note_buffer(buf);
  return PMPI_Irecv(on_host, count, datatype, source, tag, comm, request);
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request) {
  halo_buffer = buf;
  return PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
}

/* A wait for requests that were never started returns at once. */
/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
int MPI_Startall(int count, MPI_Request array_of_requests[]) {
  (void)count, (void)array_of_requests;
  note_buffer(halo_buffer);
  return MPI_SUCCESS;
}

/* Where a collective library could hang, this fails. All of Teff's calls are in place. */
int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
  const bool on_device = is_device_memory(recvbuf);
  int devices = on_device, size;
  PMPI_Allreduce(MPI_IN_PLACE, &devices, 1, MPI_INT, MPI_SUM, comm);
  assert_int_equal(devices, on_device ? rank_count : 0);
  note_buffer(last_reduced = recvbuf);
  if (!on_device) return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
  MPI_Type_size(datatype, &size);
  copy_bytes(on_host, recvbuf, (size_t)count * (size_t)size);
  const int result = PMPI_Allreduce(sendbuf, on_host, count, datatype, op, comm);
  copy_bytes(recvbuf, on_host, (size_t)count * (size_t)size);
  return result;
}

TEFF_KERNEL(number, (i), value(int, base), each_out(double, x)) { *x = base + (double)i; }

static void assert_summed(teff_view(double, 1) x) {
  const int bases = rank_count * (rank_count - 1) / 2;
  for (int k = 0; k < LENGTH; k++) assert_exactly(teff_get(x, k), bases + rank_count * k);
}

typedef enum { SEND, ISEND, RECV, IRECV, ALLREDUCE, HALO, CALLS } call;

static void make_call(call which, teff_view(double, 1) x, teff_halo *halo) {
  static const double message[LENGTH];
  teff_mpi_request *request = NULL;
  MPI_Request sending = MPI_REQUEST_NULL;
  if (which == RECV || which == IRECV) PMPI_Isend(message, LENGTH, MPI_DOUBLE, own_rank, 0, WORLD, &sending);
  if (which == SEND) teff_mpi_send(x, own_rank, 0, WORLD);
  if (which == ISEND) teff_mpi_isend(x, own_rank, 0, WORLD, &request);
  if (which == RECV) teff_mpi_recv(x, own_rank, 0, WORLD, MPI_STATUS_IGNORE);
  if (which == IRECV) teff_mpi_irecv(x, own_rank, 0, WORLD, &request);
  if (which == ALLREDUCE) teff_mpi_allreduce(x, MPI_SUM, WORLD);
  if (which == HALO) teff_halo_exchange(halo, x);
  teff_mpi_wait(&request, MPI_STATUS_IGNORE);
  PMPI_Wait(&sending, MPI_STATUS_IGNORE);
}

typedef enum { SAME_QUEUE, OTHER_QUEUE, FREED_QUEUE, HOST_QUEUE, ROUTES } route;

/* A kernel that the host waited for last time signals its own end, and the wait then skips the driver. */
static void write_with_signal(teff_view(double, 1) x, route way) {
  teff_queue *queue = way == OTHER_QUEUE || way == FREED_QUEUE ? teff_queue_new(TEFF_DEVICE) : NULL;
  teff_use(queue);
  for (int k = 0; k < 3; k++) {
    number(teff_over(x), own_rank, x);
    teff_wait();
  }
  /* Ready code never signals. */
  if (!teff_compiler().problem) assert_true(driver_has_unawaited_kernels());
  if (way == FREED_QUEUE) teff_queue_free(queue);
  teff_use(NULL);
}

DEFINE_TEST(device_memory_goes_to_mpi_only_after_the_drivers_wait) {
  MPI_Comm ring;
  MPI_Cart_create(WORLD, 1, &rank_count, &(int){1}, 0, &ring);
  for (int round = 0; round < CALLS * ROUTES; round++) {
    const call which = (call)(round / ROUTES);
    const route way = (route)(round % ROUTES);
    /* Only a halo keeps device buffers that it can use from a host queue. */
    if (way == HOST_QUEUE && which != HALO) continue;
    restart_with_threads(1);
    TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", LENGTH);
    teff_halo *halo = which == HALO ? teff_halo_new(ring, x, 1) : NULL;
    write_with_signal(x, way);
    device_buffers = early_buffers = 0;
    for (int k = 0; k < 3; k++) {
      teff_queue *host = way == HOST_QUEUE ? teff_queue_new(TEFF_HOST) : NULL;
      teff_use(host);
      make_call(which, x, halo);
      teff_queue_free(host);
      number(teff_over(x), own_rank, x);
      if (k == 0) teff_wait();
    }
    assert_true(device_buffers >= 3);
    assert_int_equal(early_buffers, 0);
    teff_halo_free(halo);
  }
  MPI_Comm_free(&ring);
}

typedef enum {
  ALIKE,
  EDITED_ON_HOST,
  EVICTED,
  ON_HOST_QUEUE,
  PINNED,
  MANAGED,
  WRAPPED,
  STRIDED,
  ODDITIES
} oddity;

DEFINE_TEST(all_ranks_pass_one_kind_of_memory_to_an_allreduce) {
  for (int round = 0; round < 2 * ODDITIES; round++) {
    /* First one rank is the odd one, and then all the others are. */
    const oddity own = (own_rank == 1) == (round < ODDITIES) ? (oddity)(round % ODDITIES) : ALIKE;
    double array[LENGTH] = {0};
    const unsigned flags = own == PINNED ? TEFF_PINNED : own == MANAGED ? TEFF_MANAGED : 0;
    TEFF_SCOPED teff_view(double, 1) whole =
        own == WRAPPED ? teff_wrap(double, "x", array, LENGTH) : teff_new_with(flags, double, "x", LENGTH);
    const teff_view(double, 1) x = own == STRIDED ? teff_step(whole, 0, -1) : whole;
    number(teff_over(x), own_rank, x);
    const void *own_memory = teff_open_read(whole, TEFF_DEVICE).data;
    teff_close(whole);
    if (own == EDITED_ON_HOST) {
      teff_open_write(x, TEFF_HOST).data[0] = own_rank;
      teff_close(x);
    }
    if (own == EVICTED) teff_evict(x, TEFF_DEVICE);
    teff_queue *queue = own == ON_HOST_QUEUE ? teff_queue_new(TEFF_HOST) : NULL;
    teff_use(queue);
    teff_mpi_allreduce(x, MPI_SUM, WORLD);
    teff_queue_free(queue);
    if (round % ODDITIES == ALIKE) assert_ptr_equal(last_reduced, own_memory);
    if (own == MANAGED) assert_ptr_not_equal(last_reduced, own_memory);
    assert_summed(x);
  }
}

DEFINE_TEST(a_view_of_rank_0_is_reduced_on_the_host) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", 1);
  number(teff_over(x), 1, x);
  if (own_rank == 1) teff_evict(x, TEFF_DEVICE);
  teff_mpi_allreduce(teff_pick(x, 0, 0), MPI_SUM, WORLD);
  assert_exactly(teff_get(x, 0), rank_count);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
  (void)type;
  for (int k = 0; k < *count; k++) ((double *)inout)[k] += ((double *)in)[k];
}

DEFINE_TEST(a_users_operation_gets_host_memory) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", LENGTH);
  number(teff_over(x), own_rank, x);
  MPI_Op op;
  MPI_Op_create(add, 1, &op);
  device_buffers = 0;
  teff_mpi_allreduce(x, op, WORLD);
  MPI_Op_free(&op);
  assert_int_equal(device_buffers, 0);
  assert_summed(x);
}

RUN_TESTS_ON_RANKS(TEST(device_memory_goes_to_mpi_only_after_the_drivers_wait),
                   TEST(all_ranks_pass_one_kind_of_memory_to_an_allreduce),
                   TEST(a_view_of_rank_0_is_reduced_on_the_host), TEST(a_users_operation_gets_host_memory))
