#include "backend/cpu/job.h"

#include "backend/cpu/cost_model.h"
#include "backend/cpu/pool.h"

#include "backend/cpu/topology.h"
#include "base/spin.h"
#include "base/stream_store.h"
#include "jit/cpu_image.h"
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

/* Each link of a fused chain runs this many iterations before the next link runs the same ones, so that their
 * elements stay in the first-level cache. */
enum { CHAIN_BLOCK = 1024 };

_Static_assert(MAX_CHAIN <= 16, "packed_links has a bit for each link");

static uint8_t vector_instructions;

void cpu_configure(int threads, uint8_t instructions) {
  pool_configure(threads);
  vector_instructions = instructions;
}

int cpu_thread_count(void) { return pool_size(); }

void place_scratch(const teff_kernel_ *kernel, char *arguments, char *scratch) {
  for (const teff_role_ *role = kernel->roles; role->name; role++) {
    if (role->kind != TEFF_SCRATCH_) continue;
    packed_span *span = span_at(arguments, role->offset);
    span->data = scratch + (uintptr_t)span->data;
  }
}

size_t own_bytes(const cpu_job *job) {
  size_t bytes = arguments_size(job->kernel);
  for (int k = 0; k < job->link_count - 1 && job->streams; k++)
    bytes += round_up(arguments_size(job->links[k]->kernel), TEFF_MAX_ALIGNMENT);
  return bytes;
}

void open_worker(cpu_worker *worker, const cpu_job *job, int number, char *own_arguments) {
  const bool scatters = job->kernel->traits & TEFF_SCATTERS_;
  worker->job = job;
  const int last = job->link_count - 1;
  worker->arguments[last] = (char *)job->arguments;
  for (int k = 0; k < last; k++) {
    worker->arguments[k] = job->links[k]->arguments;
    if (!job->streams) continue;
    const size_t bytes = arguments_size(job->links[k]->kernel);
    worker->arguments[k] = memcpy(own_arguments, worker->arguments[k], bytes);
    own_arguments += round_up(bytes, TEFF_MAX_ALIGNMENT);
  }
  worker->fibers = NULL;

  worker->tile.layout_ = job->layouts[last];
  worker->tile.instructions_ = job->instructions;
  worker->tile.strategy_ = job->strategy;
  worker->tile.final_ = job->final;
  worker->tile.fresh_ = false;
  if (job->path.rank == 1) locate(&job->path, 0, 0, &worker->tile);
  if (job->path.merged) prepare_merged(&job->path, &worker->tile);
  if (!job->streams && !job->rooms && !scatters) return;
  worker->arguments[last] = memcpy(own_arguments, job->arguments, arguments_size(job->kernel));
  if (scatters) route_scatter(job->last, job->scatter, number, own_arguments);
  if (job->rooms) {
    place_scratch(job->kernel, own_arguments, job->rooms[number].scratch);
    worker->fibers = job->rooms[number].fibers;
  }
}

void close_worker(const cpu_worker *worker) {
  if (worker->job->streams) finish_streaming();
}

static void run_link(cpu_worker *worker, int link, const teff_kernel_ *kernel, tile_loop *loop,
                     void *partial) {
  const cpu_job *job = worker->job;
  if (!(job->packed_links >> link & 1)) {
    loop(worker->arguments[link], &worker->tile, partial);
    return;
  }
  pack_plan plan = job->packing;
  if (link < job->link_count - 1) plan_packing(job->links[link], &plan);
  run_packed(kernel, loop, &plan, job->packing.transposes ? job->streams : NULL, worker->arguments[link],
             &worker->tile, partial);
}

static void run_tile(cpu_worker *worker, void *partial) {
  const cpu_job *job = worker->job;
  const int last = job->link_count - 1;
  teff_tile_ *tile = &worker->tile;
  for (int k = 0; k < last; k++) {
    tile->layout_ = job->layouts[k];
    run_link(worker, k, job->links[k]->kernel, job->earlier_loops[k], NULL);
    tile->layout_ = job->layouts[last];
  }
  if (worker->fibers) {
    if (tile->fresh_) job->kernel->join(partial, NULL);
    fiber_team_run(worker->fibers, worker->arguments[last], tile, partial);
  } else {
    run_link(worker, last, job->kernel, job->loop, partial);
  }
}

/* Not inlined, so that other launches do not set up its large frame. */
__attribute__((noinline)) static void run_streamed(cpu_worker *worker, void *partial) {
  stage_buffers buffers;
  stage_tile(worker->job->streams, worker->arguments, &worker->tile, &buffers);
  run_tile(worker, partial);
  stream_tile(worker->job->streams, &worker->tile, &buffers);
}

void run_tiles(cpu_worker *worker, teff_index first, teff_index last, void *partial) {
  const cpu_job *job = worker->job;
  teff_index longest = worker->fibers ? 1 : job->link_count > 1 ? CHAIN_BLOCK : INT64_MAX;
  if (job->path.granule > 1) {
    first -= first % job->path.granule;
    last -= last % job->path.granule;
    longest = longest / 4 * job->path.granule;
    if (first == last && worker->tile.fresh_) job->kernel->join(partial, NULL);
  }
  teff_tile_ *tile = &worker->tile;
  for (; first < last; first += tile->count_) {
    tile->count_ = teff_min(longest, last - first);
    if (job->path.rank == 1)
      tile->start_.at_[0] = tile->begin_.at_[0] + first;
    else
      locate(&job->path, first, first + tile->count_, tile);
    if (job->streams && job->final && !job->packing.transposes)
      run_streamed(worker, partial);
    else
      run_tile(worker, partial);
    tile->fresh_ = false;
  }
}

static void free_rooms(cpu_job *job) {
  for (int k = 0; k < job->workers && job->rooms; k++) {
    free(job->rooms[k].scratch);
    fiber_team_free(job->rooms[k].fibers);
  }
  free(job->rooms);
}

static teff_status make_rooms(cpu_job *job) {
  const launch *work = job->last;
  const int size = work->range.team_size;
  if (!(job->kernel->traits & TEFF_HAS_SCRATCH_) && size <= 1) return TEFF_OK;
  if (!(job->rooms = calloc((size_t)job->workers, sizeof *job->rooms))) return out_of_memory();
  for (team_room *room = job->rooms; room < job->rooms + job->workers; room++) {
    room->scratch = aligned_alloc(TEFF_MAX_ALIGNMENT, round_up(work->scratch_bytes + 1, TEFF_MAX_ALIGNMENT));
    if (size > 1) room->fibers = fiber_team_new(job->kernel, size, 1);
    if (!room->scratch || (size > 1 && !room->fibers)) return out_of_memory();
  }
  return TEFF_OK;
}

void deliver_results(const launch *work, const void *total) {
  if (work->total) memcpy(work->total, total, work->kernel->partial_size);
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->role->kind == TEFF_RESULT_VIEW_)
      memcpy(view->data, (const char *)total + view->role->source, view->role->size);
}

static teff_status run_job(const cpu_job *job, float expected, void *total) {
  const bool alone = job->workers == 1;
  if (alone && (job->kernel->traits & TEFF_REDUCES_ARRAYS_))
    reset_result_arrays(job->last, job->last->arguments);
  if (job->path.count == 0) {
    if (job->kernel->join) job->kernel->join(total, NULL);
    return TEFF_OK;
  }
  const uint64_t start = alone ? ticks() : 0;
  const bool was_inside = set_inside_kernel(alone);
  const teff_status status =
      job->kernel->traits & TEFF_SCANS_ ? run_scan(job, total) : run_pieces(job, expected, total);
  set_inside_kernel(was_inside);
  if (alone) record_alone(job->kernel->memo, job->path.count * job->link_count, ticks() - start);
  return status;
}

/* A reduction over very short rows gets the general loop, since its vectors would be nearly empty. */
static void suit_short_rows(cpu_job *job) {
  enum { ROW_FOR_LANES = 6 };
  const teff_index row = teff_min(job->path.position[0].extent, job->path.position[0].tile);
  if (job->kernel->join && row < ROW_FOR_LANES && TEFF_IS_PLAIN_(job->kernel->traits) && !job->packed_links)
    job->layouts[job->link_count - 1] = TEFF_STRIDED_;
}

/* The choice never depends on the threads, since it decides a reduction's order. */
static void choose_layouts(cpu_job *job) {
  const int last = job->link_count - 1;
  bool may_join_rows = false;
  for (int k = 0; k <= last; k++) {
    const launch *work = job->links[k];
    job->layouts[k] = work->layout;
    may_join_rows |= work->kernel->traits & TEFF_HAS_COLUMNS_;
    if (work->layout != TEFF_STRIDED_ || !has_vector_unit(job->instructions)) continue;
    job->layouts[k] = plan_packing(work, &job->packing);
    if (job->layouts[k] != TEFF_STRIDED_) job->packed_links |= 1U << k;
  }
  plan_traversal(&job->path, job->last, job->layouts[last] != job->last->layout);
  if (may_join_rows) join_short_rows(&job->path, job->links, job->link_count, job->layouts);
  if (job->path.rank > 1 && !job->path.merged) suit_short_rows(job);
}

static unsigned mode_of(const cpu_job *job) {
  return job->instructions | (enables_traps(job->exceptions) ? CPU_TRAPS : 0) |
         (unsigned)job->strategy << CPU_STRATEGY_SHIFT;
}

void hide_exceptions(const cpu_job *job) {
  if (job->loop != job->kernel->run || job->earlier_loops) forget_new_exceptions(job->exceptions);
}

void plan_job(cpu_job *job, launch *const *links, int link_count) {
  const launch *last = links[link_count - 1];
  *job = (cpu_job){0};
  job->kernel = last->kernel;
  job->arguments = last->arguments;
  job->last = last;
  job->links = links;
  job->link_count = link_count;
  job->instructions = vector_instructions;
  job->final = true;
  job->exceptions = current_exceptions();
  choose_layouts(job);
  /* A scatter's loop follows its strategy, which follows the number of workers. */
  if (!(last->kernel->traits & TEFF_SCATTERS_))
    job->loop = choose_loop(last, job->layouts[link_count - 1], job->path.order, mode_of(job));
}

/* Threads must gain more than the time for their copies of result arrays, which is about a tick for each
 * byte. */
static float ticks_for_copies(const launch *work) {
  return work->kernel->traits & TEFF_REDUCES_ARRAYS_ ? (float)result_array_bytes(work) : 0;
}

teff_status cpu_run(launch *const *links, int link_count) {
  const launch *last = links[link_count - 1];
  const teff_kernel_ *kernel = last->kernel;
  cpu_job job;
  plan_job(&job, links, link_count);
  tile_loop *earlier_loops[MAX_CHAIN];
  for (int k = 0; k < link_count - 1; k++) {
    earlier_loops[k] = choose_loop(links[k], job.layouts[k], job.path.order, mode_of(&job));
    job.earlier_loops = earlier_loops;
  }
  if (kernel->traits & TEFF_SCANS_)
    job.first_pass = choose_loop(last, job.layouts[0], job.path.order, mode_of(&job) | CPU_FIRST_PASS);
  stream_plan streams;
  /* Streaming cuts a tile into short runs, which would break up the blocks that packing transposes. So
   * run_packed streams within each of its blocks instead. It cannot do that for a chain, which then does not
   * stream. */
  job.streams =
      !(job.packing.transposes && link_count > 1) && plan_streams(links, link_count, &job.path, &streams)
          ? &streams
          : NULL;
  job.simple = last->range.rank == 1 && link_count == 1 && !job.streams && !job.packed_links &&
               last->range.team_size <= 1;

  /* A chain is timed as a whole, and its links are taken to cost the same. */
  const float expected = expected_ticks(kernel->memo, last->count) * (float)link_count;
  const int allowed = last->range.threads ? last->range.threads : MAX_THREADS;
  job.workers = 1;
  if (last->count > 1 && worth_sharing(expected - ticks_for_copies(last))) {
    /* A scan runs as many short passes, so it counts as a short launch however long it is. */
    const int shares = pool_shares(kernel->traits & TEFF_SCANS_ ? 0 : expected);
    job.workers = (int)teff_min(teff_min(shares, allowed), last->count);
  }

  char *total = STACK_BYTES(kernel->partial_size);
  teff_status status = TEFF_OK;
  if (kernel->traits & TEFF_TEAMS_) status = make_rooms(&job);
  if (status == TEFF_OK) status = plan_scatter(last, job.workers, &job.scatter);
  if (kernel->traits & TEFF_SCATTERS_) {
    job.strategy = (uint8_t)scatter_strategy(last, job.scatter);
    if (job.strategy == TEFF_SCATTER_AUTO && !TEFF_FOLDS_AND_SCATTERS_(kernel->traits))
      job.layouts[0] = TEFF_STRIDED_;
    job.loop = choose_loop(last, job.layouts[0], job.path.order, mode_of(&job));
  }
  if (status == TEFF_OK) status = run_job(&job, expected, total);
  hide_exceptions(&job);
  finish_scatter(job.scatter);
  free_rooms(&job);
  if (status == TEFF_OK && kernel->join) deliver_results(last, total);
  return status;
}
