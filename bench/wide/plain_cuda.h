/* The loops of plain.c in CUDA: one thread for each point, and CUB for reductions. */
#include "arithmetic.h"
#include "processors.h"
#include "wide.h"

#include <cstdio>
#include <cstdlib>
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>

enum { BLOCK = 256, BLOCK_WIDTH = 32, BLOCK_HEIGHT = BLOCK / BLOCK_WIDTH, REDUCTION_ROOM = 1 << 20 };

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  exit(1);
}

static cudaStream_t own_stream(void) {
  static cudaStream_t stream;
  if (!stream) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

static unsigned blocks_for(int64_t count, int width) { return (unsigned)((count + width - 1) / width); }

template <class Body> __global__ void each_point(int64_t n, Body body) {
  const int64_t i = (int64_t)blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) body(i);
}

template <class Body> __global__ void each_of_square(int64_t begin, int64_t end, Body body) {
  const int64_t i = begin + blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
  const int64_t j = begin + blockIdx.x * BLOCK_WIDTH + threadIdx.x;
  if (i < end && j < end) body(i, j);
}

#define FOR_EACH(i, n, ...) \
  each_point<<<blocks_for(n, BLOCK), BLOCK, 0, own_stream()>>>(n, [=] __device__(int64_t i) { __VA_ARGS__; })

#define FOR_UNEVEN FOR_EACH

/* Divisions are of 32 bits, which are several times faster. */
#define FOR_SHORT_ROWS(i, rows, j, length, ...)                                              \
  FOR_EACH(point, (rows) * (length), const int64_t i = (unsigned)point / (unsigned)(length), \
           j = point - i * (length);                                                         \
           __VA_ARGS__)

#define FOR_SQUARE(i, j, begin, end, ...)                               \
  each_of_square<<<dim3(blocks_for((end) - (begin), BLOCK_WIDTH),       \
                        blocks_for((end) - (begin), BLOCK_HEIGHT)),     \
                   dim3(BLOCK_WIDTH, BLOCK_HEIGHT), 0, own_stream()>>>( \
      begin, end, [=] __device__(int64_t i, int64_t j) { __VA_ARGS__; })

__device__ static int64_t offset_inside_4d(unsigned point, unsigned side) {
  unsigned offset = 0;
  for (unsigned axis = 0, stride = 1; axis < 4; axis++, stride *= side, point /= side - 2)
    offset += (1 + (axis < 3 ? point % (side - 2) : point)) * stride;
  return offset;
}

#define FOR_INSIDE_4D(at, s, ...)                                             \
  FOR_EACH(point, (s - 2) * (s - 2) * (s - 2) * (s - 2),                      \
           const int64_t at = offset_inside_4d((unsigned)point, (unsigned)s); \
           __VA_ARGS__)

static void *reduction_room(void) {
  static void *room = plain_allocate(REDUCTION_ROOM);
  return room;
}

template <class T, class Term, class Join>
static void reduce(T *result, int64_t n, T identity, Term term, Join join) {
  size_t bytes = REDUCTION_ROOM;
  check(cub::DeviceReduce::TransformReduce(reduction_room(), bytes, thrust::counting_iterator<int64_t>(0),
                                           result, n, join, term, identity, own_stream()));
}

#define SUM(T, result, i, n, ...)                                                       \
  reduce(                                                                               \
      result, n, (T)0, [=] __host__ __device__(int64_t i) -> T { return __VA_ARGS__; }, \
      cuda::std::plus<T>())

struct summary {
  double total, squares, least, most;
};

static void find_sums_and_extremes(const double *x, int64_t n, double *results) {
  reduce((summary *)results, n, summary{0, 0, INFINITY, -INFINITY},
         [=] __host__ __device__(int64_t i) { return summary{x[i], x[i] * x[i], x[i], x[i]}; },
         [] __host__ __device__(summary a, summary b) {
           return summary{a.total + b.total, a.squares + b.squares, fmin(a.least, b.least),
                          fmax(a.most, b.most)};
         });
}

static void find_least(const double *x, int64_t n, located *result) {
  reduce(
      result, n, located{INFINITY, INT64_MAX},
      [=] __host__ __device__(int64_t i) { return located{x[i], i}; },
      [] __host__ __device__(located a, located b) { return lesser(a, b); });
}

static int64_t *shared_number(void) {
  static int64_t *number;
  if (!number) check(cudaMallocHost(&number, sizeof *number));
  return number;
}

const bool plain_is_cuda = true;

void *plain_allocate(size_t bytes) {
  void *memory;
  return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
}

void plain_wait(void) { check(cudaStreamSynchronize(own_stream())); }
void plain_take_processors(int) {}
void plain_leave_processors(void) {}
