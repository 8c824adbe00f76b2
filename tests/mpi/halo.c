/* Halo exchange, on any number of ranks. Every cell is checked against its place in the whole grid. */
#include "ranks.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { AXES = 4, UNSET = 0xEE };

/* One rank's block. The axes past the grid's have one rank, and no ghosts. */
typedef struct {
  int rank, dimensions, sizes[AXES], periodic[AXES], place[AXES];
  teff_index cells[AXES], first[AXES], width[AXES];
  unsigned flags;
  size_t element_size;
  MPI_Comm grid;
  teff_any_view owner, view;
} block;

#define SHARING "TEFF_MPI_SHARED_MEMORY"

/* MPI's profiling interface lets the tests watch these calls, and break one. */
static int sends;
static bool receives_fail;

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request) {
  sends++;
  return PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request *request) {
  return receives_fail ? MPI_ERR_INTERN : PMPI_Recv_init(buf, count, datatype, source, tag, comm, request);
}

/* Its grid is null on the ranks that are left over. */
static void make_grid(block *own) {
  MPI_Cart_create(MPI_COMM_WORLD, own->dimensions, own->sizes, own->periodic, 0, &own->grid);
  if (own->grid != MPI_COMM_NULL) MPI_Cart_coords(own->grid, own_rank, own->dimensions, own->place);
}

/* Gives the block a view in one of several layouts. The seed may differ between ranks. */
static void make_view(block *own, uint64_t *seed) {
  teff_tuple extents = {.rank = own->rank};
  const int form = (int)random_below(seed, 6), odd_axis = (int)random_below(seed, (uint64_t)own->rank);
  for (int axis = 0; axis < own->rank; axis++) {
    own->first[axis] = own->cells[axis] * own->place[axis] / own->sizes[axis];
    const teff_index end = own->cells[axis] * (own->place[axis] + 1) / own->sizes[axis];
    extents.at[axis] =
        (end - own->first[axis] + 2 * own->width[axis]) * (form >= 4 && axis == odd_axis ? 2 : 1);
  }
  own->owner = teff_any_new(form % 2 ? TEFF_COLUMN_MAJOR : 0, (teff_element){TEFF_OPAQUE, own->element_size},
                            "block", extents);
  own->view = form >= 4 ? teff_any_step(own->owner, odd_axis, form == 4 ? 2 : -2) : own->owner;
}

/* The first byte of a cell's value, and whether the block owns it. UNSET if no exchange reaches it. */
static int value_at(const block *own, const teff_index *indices, int salt, bool *owned) {
  int outside = 0;
  uint64_t hash = (uint64_t)salt;
  for (int axis = 0; axis < own->rank; axis++) {
    const teff_index cells = own->cells[axis], global = own->first[axis] + indices[axis] - own->width[axis];
    outside += indices[axis] < own->width[axis] || indices[axis] >= own->view.extent[axis] - own->width[axis];
    *owned = outside == 0;
    if (!own->periodic[axis] && (global < 0 || global >= cells)) return UNSET;
    hash = hash * 1000003 + (uint64_t)((global + cells) % cells);
  }
  return outside > 1 && (own->flags & TEFF_HALO_FACES_ONLY) ? UNSET : (int)random_below(&hash, UNSET);
}

/* Sets the owned cells and clears the ghosts, or else checks them all. */
static void visit(const block *own, int salt, bool checks) {
  teff_any_span span;
  teff_any_open(own->view, TEFF_HOST, checks ? TEFF_READ : TEFF_OVERWRITE, &span);
  teff_index indices[AXES] = {0};
  for (int axis = 0; axis < own->rank;) {
    unsigned char *cell = span.data;
    for (axis = 0; axis < own->rank; axis++)
      cell += indices[axis] * span.stride[axis] * (teff_index)own->element_size;
    bool owned = false;
    const int value = value_at(own, indices, salt, &owned);
    for (size_t k = 0; k < own->element_size; k++) {
      if (checks)
        assert_int_equal(cell[k], (unsigned char)(value + k));
      else
        cell[k] = (unsigned char)((owned ? value : UNSET) + k);
    }
    for (axis = 0; axis < own->rank && ++indices[axis] == span.extent[axis]; axis++) indices[axis] = 0;
  }
  teff_any_close(own->view);
}

static void exchange_and_check(block *own, uint64_t *own_seed) {
  make_grid(own);
  if (own->grid == MPI_COMM_NULL) return;
  make_view(own, own_seed);
  teff_tuple widths = {.rank = own->dimensions};
  memcpy(widths.at, own->width, sizeof own->width);
  teff_halo *halo = teff_any_halo_new(own->flags, own->grid, own->view, widths);
  MPI_Comm_free(&own->grid);
  visit(own, 1, false);
  teff_any_halo_exchange(halo, own->view);
  visit(own, 1, true);

  teff_any_release(&own->owner);
  make_view(own, own_seed);
  visit(own, 2, false);
  teff_any_halo_begin(halo, own->view);
  teff_halo_end(halo);
  visit(own, 2, true);
  teff_any_release(&own->owner);
  teff_halo_free(halo);
}

DEFINE_TEST(random_grids_get_their_ghosts) {
  static const size_t element_sizes[] = {8, 8, 8, 4, 2, 3, 24};
  uint64_t seed = 1, own_seed = (uint64_t)own_rank;
  for (int round = 0; round < (backend_is("cuda") || backend_is("debug") ? 25 : 80); round++) {
    block own = {.dimensions = 1 + (int)random_below(&seed, 3),
                 .flags = random_below(&seed, 3) ? 0 : TEFF_HALO_FACES_ONLY,
                 .element_size = element_sizes[random_below(&seed, 7)]};
    own.rank = own.dimensions + (int)random_below(&seed, 2);
    for (int axis = 0, left = rank_count; axis < own.rank; axis++) {
      const bool split = axis < own.dimensions;
      own.sizes[axis] = split ? 1 + (int)random_below(&seed, (uint64_t)teff_min(left, 3)) : 1;
      left /= own.sizes[axis];
      own.periodic[axis] = split && random_below(&seed, 2);
      own.width[axis] = split ? (teff_index)random_below(&seed, 3) + (round % 2) : 0;
      own.cells[axis] = own.sizes[axis] * teff_max(own.width[axis], 1) + (teff_index)random_below(&seed, 5);
    }
    /* A rank that shares no memory is as one on another node. */
    setenv(SHARING, random_below(&own_seed, 3) ? "1" : "0", 1);
    exchange_and_check(&own, &own_seed);
  }
  unsetenv(SHARING);
}

DEFINE_TEST(long_borders_are_cut_into_patches) {
  uint64_t own_seed = (uint64_t)own_rank;
  const int split = teff_min(rank_count, 2);
  block flat = {2, 2, {split, 1}, {1, 1}, .cells = {6, 2500}, .width = {2, 1}, .element_size = 8};
  block solid = {3, 3, {1, 1, split}, {1, 0, 1}, .cells = {37, 41, 8}, .width = {1, 1, 2}, .element_size = 8};
  block two_parcels = {2, 2, {split, 1}, {1, 0}, .cells = {4, 300}, .width = {1, 0}, .element_size = 8};
  /* Large enough for CPU threads to pack. */
  block tall = {2, 2, {1, split}, {0, 1}, .cells = {12000, 4}, .width = {1, 1}, .element_size = 8};
  for (int shares = 0; shares < 2; shares++) {
    setenv(SHARING, shares ? "1" : "0", 1);
    exchange_and_check(&two_parcels, &own_seed);
    exchange_and_check(&flat, &own_seed);
    exchange_and_check(&solid, &own_seed);
    if (can_be_large()) exchange_and_check(&tall, &own_seed);
  }
  unsetenv(SHARING);
}

static MPI_Comm torus(void) {
  block own = {.dimensions = 2, .periodic = {1, 1}};
  MPI_Dims_create(rank_count, 2, own.sizes);
  make_grid(&own);
  return own.grid;
}

TEFF_KERNEL(blur, (i, j), in(int, 2, u), each_inout(int, sum)) {
  for (int k = 0; k < 9; k++) *sum += teff_at(u, i + 2L * (k / 3 - 1), j + k % 3 - 1);
}

DEFINE_TEST(the_core_needs_no_ghosts_and_the_rims_complete_it) {
  MPI_Comm grid = torus();
  for (int rows = 2; rows <= 9; rows += rows < 4 ? 1 : 5) {
    TEFF_SCOPED teff_view(int, 2) cells = teff_new(int, "u", rows + 4, 7),
                                  sums = teff_new(int, "sums", rows, 5);
    const teff_view(int, 2) u = teff_origin(cells, -2, -1);
    teff_halo *halo = teff_halo_new(grid, u, 2, 1);
    const teff_range owned = teff_halo_owned(halo);
    assert_true(owned.begin[0] == 0 && owned.end[0] == rows && owned.begin[1] == 0 && owned.end[1] == 5);
    teff_fill(teff_slice(teff_slice(u, 0, 0, rows), 1, 0, 5), 1);
    const size_t received = teff_memory(TEFF_HOST).received;
    teff_halo_begin(halo, u);
    blur(teff_halo_core(halo), u, sums);
    teff_halo_end(halo);
    for (int k = 0; k < teff_halo_rim_count(halo); k++) blur(teff_halo_rim(halo, k), u, sums);
    assert_int_equal(teff_memory(TEFF_HOST).received, received);
    for (int k = 0; k < rows * 5; k++) assert_int_equal(teff_get(sums, k / 5, k % 5), 9);
    teff_halo_free(halo);
  }
  MPI_Comm_free(&grid);
}

DEFINE_TEST(blocks_that_do_not_fit_are_refused_on_every_rank) {
  MPI_Comm grid = torus();
  const bool last = own_rank == rank_count - 1;
  TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 6, 6);
  const teff_view(int, 2) none = {0};
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(MPI_COMM_WORLD, u, 1, 1), "MPI_Cart_create");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(grid, u, 1), "1 widths", "2 dimensions");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(grid, teff_pick(u, 0, 0), 1, 1), "has rank 1");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(grid, u, 1, -1), "axis 1", "width -1");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(grid, u, last ? 3 : 1, 1), "axis 0 of \"u\" has 6",
               "width 3");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(grid, last ? none : u, 1, 1), "{0}");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new_with(6, grid, u, 1, 1), "unknown flags");
  if (rank_count > 1) {
    assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(grid, u, last ? 2 : 1, 1), "widths or flags");
    assert_error(TEFF_ERROR_ARGUMENT, teff_halo_new(grid, teff_slice(u, 1, 0, last ? 5 : 6), 1, 1),
                 "axis 1 of \"u\"", "neighbour along axis 0");
  }
  MPI_Comm_free(&grid);
}

DEFINE_TEST(misuse_is_refused_and_loses_nothing) {
  MPI_Comm grid = torus();
  TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 3, 3), wide = teff_new(int, "wide", 3, 4);
  TEFF_SCOPED teff_view(float, 2) real = teff_new(float, "real", 3, 3);
  teff_halo *halo = teff_halo_new(grid, u, 1, 1);
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_exchange(halo, wide), "axis 1 of \"wide\" has 4", "made for 3");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_exchange(halo, real), "\"real\" has another element type");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_exchange(NULL, u), "NULL");
  assert_error(TEFF_ERROR_ARGUMENT, teff_halo_rim(halo, 4), "no rim 4");
  assert_error(TEFF_ERROR_CONFLICT, teff_halo_end(halo), "teff_halo_begin first");
  teff_set(u, 1, 1, 7);
  teff_halo_begin(halo, u);
  assert_error(TEFF_ERROR_CONFLICT, teff_halo_begin(halo, u), "\"u\" is still under way");
  assert_error(TEFF_ERROR_CONFLICT, teff_halo_free(halo), "teff_halo_end first");
  teff_set(u, 1, 1, 8);
  if (rank_count > 1) {
    teff_open_read(u, TEFF_HOST);
    assert_error(TEFF_ERROR_CONFLICT, teff_halo_end(halo), "\"u\" is open");
    teff_close(u);
  }
  teff_halo_end(halo);
  for (int k = 0; k < 9; k++) assert_int_equal(teff_get(u, k / 3, k % 3), k == 4 ? 8 : 7);
  teff_halo_free(halo);
  MPI_Comm_free(&grid);
}

/* Each rank fills a block of one cell with the step's number, and must find that in all its ghosts. */
static void take_steps(teff_halo *halo, teff_view(int, 2) u, int steps) {
  for (int step = 1; step <= steps; step++) {
    teff_set(u, 1, 1, step);
    teff_halo_begin(halo, u);
    /* Its neighbours get as far ahead as they can. */
    if (step % rank_count == own_rank) nanosleep(&(struct timespec){.tv_nsec = 300000}, NULL);
    teff_halo_end(halo);
    for (int k = 0; k < 9; k++) assert_int_equal(teff_get(u, k / 3, k % 3), step);
  }
}

DEFINE_TEST(cpu_ranks_of_a_node_need_no_messages_unless_sharing_fails) {
  MPI_Comm grid = torus();
  TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 3, 3);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  /* One rank in the middle can neither make a file nor open another's. */
  for (int fails = 0; fails < 2; fails++) {
    const bool lacks_files = fails && own_rank == rank_count / 2;
    const bool on_cpu = !backend_is("cuda") && !backend_is("debug");
    if (lacks_files && on_cpu) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
    teff_halo *halo = teff_halo_new(grid, u, 1, 1);
    setrlimit(RLIMIT_NOFILE, &files);
    sends = 0;
    take_steps(halo, u, 30);
    if (!fails || lacks_files) assert_int_equal(sends > 0, rank_count > 1 && (fails || !on_cpu));
    teff_halo_free(halo);
  }
  MPI_Comm_free(&grid);
}

DEFINE_TEST(other_messages_advance_during_an_exchange) {
  if (rank_count < 2) skip();
  MPI_Comm grid = torus();
  TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 3, 3);
  teff_halo *halo = teff_halo_new(grid, u, 1, 1);
  int word = own_rank;
  if (own_rank == 0) {
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    take_steps(halo, u, 1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert_int_equal(word, 1);
  } else {
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    if (own_rank == 1) MPI_Ssend(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    take_steps(halo, u, 1);
  }
  teff_halo_free(halo);
  MPI_Comm_free(&grid);
}

DEFINE_TEST(a_failure_on_one_rank_leaves_none_waiting) {
  MPI_Comm grid = torus();
  TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 3, 3);
  if (own_rank == 0) setenv(SHARING, "perhaps", 1);
  assert_error(own_rank ? TEFF_ERROR_BACKEND : TEFF_ERROR_ARGUMENT, assert_null(teff_halo_new(grid, u, 1, 1)),
               own_rank ? "failed on rank 0" : SHARING);
  unsetenv(SHARING);
  MPI_Comm_free(&grid);
}

DEFINE_TEST(a_halo_that_mpi_failed_can_only_be_freed) {
  /* A send from a GPU's memory waits for its receive, so the halo would have to leave its buffers to MPI. */
  if (rank_count < 2 || (backend_is("cuda") && teff_mpi_is_gpu_aware())) skip();
  MPI_Comm grid = torus();
  TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 3, 3);
  setenv(SHARING, "0", 1);
  teff_halo *halo = teff_halo_new(grid, u, 1, 1);
  unsetenv(SHARING);
  receives_fail = true;
  assert_error(TEFF_ERROR_BACKEND, teff_halo_exchange(halo, u), "MPI failed");
  receives_fail = false;
  assert_error(TEFF_ERROR_BACKEND, teff_halo_exchange(halo, u), "earlier exchange");
  MPI_Barrier(grid);
  assert_int_equal(teff_halo_free(halo), TEFF_OK);
  MPI_Comm_free(&grid);
}

DEFINE_TEST(a_halo_outlives_a_change_of_back_end) {
  if (!backend_is("threads")) skip();
  MPI_Comm grid = torus();
  for (teff_index length = 3; length < 1000000; length *= 300) {
    TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 3, length);
    teff_halo *halo = teff_halo_new(grid, u, 1, 1);
    teff_shutdown();
    teff_start(&(teff_settings){.backend = "debug"});
    teff_fill(teff_pick(u, 0, 1), 7);
    teff_halo_exchange(halo, u);
    assert_int_equal(teff_get(u, 0, 1), 7);
    assert_int_equal(teff_get(u, 2, length - 2), 7);
    teff_halo_free(halo);
    teff_shutdown();
  }
  MPI_Comm_free(&grid);
}

DEFINE_TEST(a_halo_outlives_its_grid_and_view) {
  for (int early = 0; early < 2; early++) {
    MPI_Comm grid = torus();
    teff_view(int, 2) model = teff_new(int, "model", 3, 3);
    setenv(SHARING, early ? "0" : "1", 1);
    teff_halo *halo = teff_halo_new(grid, model, 1, 1);
    unsetenv(SHARING);
    teff_release(&model);
    if (early) MPI_Comm_free(&grid);
    TEFF_SCOPED teff_view(int, 2) u = teff_new(int, "u", 3, 3);
    teff_set(u, 1, 1, 7);
    teff_halo_begin(halo, u);
    if (!early) MPI_Comm_free(&grid);
    teff_halo_end(halo);
    assert_int_equal(teff_get(u, 0, 2), 7);
    teff_halo_free(halo);
  }
}

RUN_TESTS_ON_RANKS(TEST(random_grids_get_their_ghosts), TEST(long_borders_are_cut_into_patches),
                   TEST(the_core_needs_no_ghosts_and_the_rims_complete_it),
                   TEST(blocks_that_do_not_fit_are_refused_on_every_rank),
                   TEST(misuse_is_refused_and_loses_nothing),
                   TEST(cpu_ranks_of_a_node_need_no_messages_unless_sharing_fails),
                   TEST(other_messages_advance_during_an_exchange),
                   TEST(a_failure_on_one_rank_leaves_none_waiting),
                   TEST(a_halo_that_mpi_failed_can_only_be_freed), TEST(a_halo_outlives_a_change_of_back_end),
                   TEST(a_halo_outlives_its_grid_and_view))
