/* Sharing out a launch that has no scan. The range is cut into pieces, and a thread runs one piece at a time.
 * The pieces that a worker starts with are its share.
 *
 * A reduction's range is cut into a power of two of chunks that depends on the range alone, and their partial
 * results join as a perfect binary tree. Each piece is then a whole subtree. So the bits are the same for any
 * number of threads and pieces. */
#include "backend/cpu/cost_model.h"
#include "backend/cpu/job_cache.h"

#include "base/spin.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

enum {
  FEWEST_CHUNKS = 16,
  CHUNK_ITERATIONS = 1024,
  MANY_CHUNKS = 256, /* after this many, chunks first grow to LONG_CHUNK */
  LONG_CHUNK = 4096,
  MOST_CHUNKS = 4096,
  TREE_DEPTH = 13
};

/* A share this long can afford atomic operations, so its launch is balanced by work stealing: threads that
 * finish early take pieces from the others. */
enum { BALANCING_TICKS = 150 * TICKS_PER_MICROSECOND, PIECES_PER_WORKER = 16 };

/* Shorter pieces of a kernel that the compiler has taken would leave many of its lanes empty. */
enum { PIECE_OF_LANES = 64 };

/* A shorter launch is balanced too if the kernel's launches are often uneven, which means that one share
 * takes 1.5 times the mean. One such launch may be chance. A stolen piece's data must move to another core's
 * cache, which can make the next launch look uneven too. So the gain must also exceed the time to move a
 * share's data. */
enum { OFTEN_UNEVEN = 2, MOST_UNEVENNESS = 4 };
enum {
  FEWEST_MOVING_TICKS = 3 * TICKS_PER_MICROSECOND,
  MOST_MOVING_TICKS = 25 * TICKS_PER_MICROSECOND,
  MOVED_BYTES_PER_TICK = 4
};

typedef struct {
  float busy, unaided; /* ticks: how long the worker ran, and how long its own pieces would have taken it */
  _Alignas(16) char result[NOTE_BYTES - 16];
} worker_note;

typedef struct {
  _Alignas(LINE_PAIR) _Atomic teff_index next;
  teff_index begin, end;
} backlog;

typedef struct {
  cpu_job job;
  partition chunks;
  teff_index pieces, chunks_per_piece;
  float moving_ticks;
  bool backwards;    /* through each backlog */
  backlog *backlogs; /* NULL if each worker runs just its own pieces */
  char *results;     /* NULL if each worker's one result goes into its note */
  size_t result_stride;
  void *total;
} sharing;

_Static_assert(sizeof(sharing) <= CACHED_JOB_BYTES, "a larger job would not be cached");

static teff_index power_below(teff_index number) {
  return (teff_index)1 << (63 - __builtin_clzll((uint64_t)number | 1));
}
static teff_index power_above(teff_index number) { return power_below(2 * number - 1); }

static teff_index chunk_count(const launch *work) {
  const teff_index wanted =
      work->range.grain
          ? work->count / work->range.grain
          : teff_max(teff_min(work->count / CHUNK_ITERATIONS, MANY_CHUNKS), work->count / LONG_CHUNK);
  /* In a team kernel one index stands for a whole loop, so even a single index is worth a chunk. */
  const teff_index fewest = work->kernel->traits & TEFF_TEAMS_ ? MOST_CHUNKS : FEWEST_CHUNKS;
  return power_below(teff_min(teff_max(wanted, teff_min(work->count, fewest)), MOST_CHUNKS));
}

/* The results of finished subtrees wait on a stack, one for each set bit in the count of leaves so far. This
 * joins leaf `number`, which is at `top`, with the subtrees that it completes, and gives the place for the
 * next leaf. */
static char *push_leaf(const teff_kernel_ *kernel, char *top, teff_index number) {
  for (teff_index carries = number; carries & 1; carries /= 2, top -= kernel->partial_size)
    kernel->join(top - kernel->partial_size, top);
  return top + kernel->partial_size;
}

/* Runs `count` chunks from `first` as a subtree. */
static void fold_chunks(cpu_worker *worker, const partition *chunks, teff_index first, teff_index count,
                        void *result) {
  const cpu_job *job = worker->job;
  const size_t size = job->kernel->partial_size;
  char *stack = STACK_BYTES(TREE_DEPTH * size), *top = stack;
  teff_index start = part_start(chunks, first);
  for (teff_index done = 0; done < count; done++) {
    const teff_index end = part_start(chunks, first + done + 1);
    worker->tile.fresh_ = true;
    run_interval(worker, start, end, top);
    top = push_leaf(job->kernel, top, done);
    start = end;
  }
  memcpy(result, stack, size);
}

static teff_index run_piece(const sharing *all, cpu_worker *worker, teff_index piece, worker_note *note) {
  const teff_index each = all->chunks_per_piece;
  const teff_index first = part_start(&all->chunks, piece * each),
                   last = part_start(&all->chunks, (piece + 1) * each);
  if (all->job.kernel->join)
    fold_chunks(worker, &all->chunks, piece * each, each,
                all->results ? all->results + (size_t)piece * all->result_stride : note->result);
  else
    run_interval(worker, first, last, NULL);
  return last - first;
}

static int32_t unevenness_of(const teff_memo_ *memo) {
  return __atomic_load_n(&memo->unevenness, __ATOMIC_RELAXED);
}

static teff_index first_piece(const sharing *all, int worker) {
  return all->pieces == all->job.workers ? worker : all->pieces * worker / all->job.workers;
}

/* All short shares report the same time, and an unchanged time is not stored again. The caller then finds the
 * workers' notes still in its own cache. */
static void note_ticks(float *noted, float elapsed) {
  enum { SHORT_SHARE = 3 * TICKS_PER_MICROSECOND };
  elapsed = teff_max(elapsed, (float)SHORT_SHARE);
  if (*noted != elapsed) *noted = elapsed;
}

static void share(void *state, int number, void *note) {
  const sharing *all = state;
  const cpu_job *job = &all->job;
  if (number >= job->workers) return;
  cpu_worker worker;
  open_worker(&worker, job, number, STACK_BYTES(own_bytes(job)));
  /* Resetting private copies must not count as the cost of the iterations. */
  const uint64_t start = ticks();
  float unaided = 0;
  teff_index done = 0;
  if (!all->backlogs) {
    const teff_index end = first_piece(all, number + 1);
    for (teff_index piece = first_piece(all, number); piece < end; piece++)
      done += run_piece(all, &worker, piece, note);
  }
  for (int step = 0; all->backlogs && step < job->workers; step++) {
    backlog *from = &all->backlogs[(number + step) % job->workers];
    teff_index taken = 0;
    while (atomic_load_explicit(&from->next, memory_order_relaxed) < from->end) {
      const teff_index piece = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed);
      if (piece >= from->end) break;
      done += run_piece(all, &worker, all->backwards ? from->end - 1 - (piece - from->begin) : piece, note);
      taken++;
    }
    if (step == 0 && taken)
      unaided = (float)(ticks() - start) * (float)(from->end - from->begin) / (float)taken;
  }
  close_worker(&worker);
  const uint64_t busy = ticks() - start;
  note_ticks(&((worker_note *)note)->busy, (float)busy);
  note_ticks(&((worker_note *)note)->unaided, all->backlogs ? unaided : (float)busy);
  if (number == 0) record_shared(job->kernel->memo, done * job->link_count, busy);
}

static float moving_ticks(const cpu_job *job) {
  float bytes = 0;
  for (launch *const *link = job->links; link < job->links + job->link_count; link++)
    for (const launch_view *view = (*link)->views; view < (*link)->views + (*link)->view_count; view++)
      bytes += (float)(shape_count(view->box) * view->role->size);
  return teff_min(FEWEST_MOVING_TICKS + bytes / (float)(job->workers * MOVED_BYTES_PER_TICK),
                  (float)MOST_MOVING_TICKS);
}

static void judge_balance(const sharing *all, const char *notes, size_t note_stride) {
  const cpu_job *job = &all->job;
  float total = 0, longest = 0;
  for (int k = 0; k < job->workers; k++) {
    const worker_note *note = (const worker_note *)(notes + (size_t)k * note_stride);
    total += note->busy;
    longest = teff_max(longest, note->unaided);
  }
  teff_memo_ *memo = job->kernel->memo;
  const bool uneven = longest > 1.5F * total / (float)job->workers + all->moving_ticks;
  const int32_t unevenness = unevenness_of(memo) + (uneven ? 1 : -1);
  if (unevenness >= 0 && unevenness <= MOST_UNEVENNESS)
    __atomic_store_n(&memo->unevenness, unevenness, __ATOMIC_RELAXED);
  /* The caller's share then says little about the cost of the whole. */
  if (uneven) record_shared(memo, job->path.count * job->link_count, (uint64_t)total);
}

static void join_pieces(const sharing *all, const char *notes, size_t note_stride) {
  const teff_kernel_ *kernel = all->job.kernel;
  const size_t size = kernel->partial_size, stride = all->results ? all->result_stride : note_stride;
  const char *results = all->results ? all->results : notes + offsetof(worker_note, result);
  /* The joins write to the caller's stack, since writing to a worker's result would evict it from that
   * worker's cache. */
  char *stack = STACK_BYTES(TREE_DEPTH * size), *top = stack;
  for (teff_index done = 0; done < all->pieces; done++) {
    memcpy(top, results + (size_t)done * stride, size);
    top = push_leaf(kernel, top, done);
  }
  memcpy(all->total, stack, size);
}

static void finish(void *state, char *notes, size_t note_stride) {
  const sharing *all = state;
  if (all->job.kernel->join) join_pieces(all, notes, note_stride);
  judge_balance(all, notes, note_stride);
}

static teff_status run_shared(sharing *all, teff_index chunks, float expected) {
  const cpu_job *job = &all->job;
  const teff_kernel_ *kernel = job->kernel;
  const teff_index workers = job->workers, grain = job->last->range.grain, count = job->path.count;
  const bool balanced =
      grain || expected > (float)workers * BALANCING_TICKS || unevenness_of(kernel->memo) >= OFTEN_UNEVEN;
  const teff_index most = job->loop == kernel->run ? count : teff_max(count / PIECE_OF_LANES, workers);
  all->pieces = grain ? teff_min(divide_up(count, grain), (teff_index)1 << 40)
                      : teff_min(balanced ? workers * PIECES_PER_WORKER : workers, most);
  if (kernel->join)
    all->pieces = teff_min(power_above(all->pieces) * (workers & (workers - 1) ? 4 : 1), chunks);
  all->chunks = partition_of(count, kernel->join ? chunks : all->pieces);
  all->chunks_per_piece = all->chunks.parts / all->pieces;

  const bool in_notes = !kernel->join || (!balanced && all->pieces == workers &&
                                          kernel->partial_size <= sizeof(worker_note){0}.result);
  all->result_stride = round_up(kernel->partial_size, CACHE_LINE);
  const size_t backlog_bytes = balanced ? (size_t)workers * sizeof(backlog) : 0;
  const size_t bytes = backlog_bytes + (in_notes ? 0 : (size_t)all->pieces * all->result_stride);
  char *memory = bytes ? aligned_alloc(_Alignof(backlog), round_up(bytes, _Alignof(backlog))) : NULL;
  if (bytes && !memory) return out_of_memory();
  /* Programs pass over the same arrays again and again. So balanced launches alternate in direction, and each
   * starts with the data that the last one left in the cache. */
  static _Thread_local bool backwards;
  all->backwards = balanced && !grain && (backwards = !backwards);
  all->backlogs = balanced ? (backlog *)memory : NULL;
  all->results = in_notes ? NULL : memory + backlog_bytes;
  for (int k = 0; k < workers && all->backlogs; k++) {
    atomic_init(&all->backlogs[k].next, all->backlogs[k].begin = first_piece(all, k));
    all->backlogs[k].end = first_piece(all, k + 1);
  }
  const teff_status status =
      run_cached_job((pool_task){.share = share, .finish = finish, .job = all}, sizeof *all);
  free(memory);
  return status;
}

teff_status run_pieces(const cpu_job *job, float expected, void *total) {
  const teff_index chunks = job->kernel->join ? chunk_count(job->last) : 1;
  if (job->workers > 1) {
    sharing all = {.job = *job, .moving_ticks = moving_ticks(job), .total = total};
    return run_shared(&all, chunks, expected);
  }
  const partition cut = partition_of(job->path.count, chunks);
  cpu_worker worker;
  open_worker(&worker, job, 0, STACK_BYTES(own_bytes(job)));
  if (job->kernel->join)
    fold_chunks(&worker, &cut, 0, chunks, total);
  else
    run_interval(&worker, 0, job->path.count, NULL);
  close_worker(&worker);
  return TEFF_OK;
}
