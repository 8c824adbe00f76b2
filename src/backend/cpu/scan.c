/* A scan in two passes over chunks that the range fixes: their totals, and then the final pass from each
 * chunk's prefix. A long range goes window by window, so that the second pass finds its input in the cache.
 */
#include "backend/cpu/cost_model.h"
#include "backend/cpu/job_cache.h"

#include "base/spin.h"
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

enum {
  FEWEST_CHUNKS = 16,
  SHORT_CHUNK = 2048,
  MEDIUM_CHUNKS = 64,
  LONGEST_CHUNK = 16384,
  WINDOW_CHUNKS_PER_WORKER = 4
};

typedef struct {
  cpu_job job;
  partition chunks;
  teff_index window, window_chunks;
  char *partials;
  size_t worker_stride;
} scanning;

static teff_index chunk_count(teff_index count) {
  if (count >= (teff_index)MEDIUM_CHUNKS * LONGEST_CHUNK) return divide_up(count, LONGEST_CHUNK);
  return count >= (teff_index)MEDIUM_CHUNKS * SHORT_CHUNK ? MEDIUM_CHUNKS : teff_min(count, FEWEST_CHUNKS);
}

static teff_index first_chunk(const scanning *all, int worker) {
  return all->window_chunks * worker / all->job.workers;
}

static void share(void *state, int number, void *note) {
  (void)note;
  const scanning *all = state;
  const cpu_job *job = &all->job;
  if (number >= job->workers) return;
  const uint64_t start = ticks();
  const size_t size = job->kernel->partial_size;
  cpu_worker worker;
  open_worker(&worker, job, number, STACK_BYTES(own_bytes(job)));
  char *partial = all->partials + (size_t)number * all->worker_stride, *running = STACK_BYTES(size);
  teff_index done = 0;
  for (teff_index chunk = first_chunk(all, number); chunk < first_chunk(all, number + 1);
       chunk++, partial += size) {
    const teff_index first = part_start(&all->chunks, all->window + chunk);
    const teff_index last = part_start(&all->chunks, all->window + chunk + 1);
    if (job->final)
      memcpy(running, partial, size);
    else
      job->kernel->join(running, NULL);
    run_interval(&worker, first, last, running);
    if (!job->final) memcpy(partial, running, size);
    done += last - first;
  }
  close_worker(&worker);
  if (number == 0 && job->final && job->workers > 1) record_shared(job->kernel->memo, done, ticks() - start);
}

static teff_status run_pass(scanning *all, tile_loop *loop, bool final) {
  all->job.loop = loop;
  all->job.final = final;
  if (all->job.workers > 1) return run_cached_job((pool_task){.share = share, .job = all}, sizeof *all);
  share(all, 0, NULL);
  return TEFF_OK;
}

/* Replaces each chunk's total by its prefix. */
static void spread_prefixes(const scanning *all, void *total) {
  const size_t size = all->job.kernel->partial_size;
  char *own = STACK_BYTES(size);
  for (int worker = 0; worker < all->job.workers; worker++)
    __builtin_prefetch(all->partials + (size_t)worker * all->worker_stride, 1);
  for (int worker = 0; worker < all->job.workers; worker++) {
    char *partial = all->partials + (size_t)worker * all->worker_stride;
    for (teff_index left = first_chunk(all, worker + 1) - first_chunk(all, worker); left > 0;
         left--, partial += size) {
      memcpy(own, partial, size);
      memcpy(partial, total, size);
      all->job.kernel->join(total, own);
    }
  }
}

teff_status run_scan(const cpu_job *job, void *total) {
  scanning all = {.job = *job, .chunks = partition_of(job->path.count, chunk_count(job->path.count))};
  all.worker_stride = round_up(WINDOW_CHUNKS_PER_WORKER * job->kernel->partial_size, LINE_PAIR);
  if (!(all.partials = aligned_alloc(LINE_PAIR, (size_t)job->workers * all.worker_stride)))
    return out_of_memory();
  job->kernel->join(total, NULL);
  teff_status status = TEFF_OK;
  for (; all.window < all.chunks.parts && status == TEFF_OK; all.window += all.window_chunks) {
    all.window_chunks =
        teff_min(all.chunks.parts - all.window, (teff_index)job->workers * WINDOW_CHUNKS_PER_WORKER);
    if ((status = run_pass(&all, job->first_pass, false)) != TEFF_OK) break;
    spread_prefixes(&all, total);
    status = run_pass(&all, job->loop, true);
  }
  free(all.partials);
  return status;
}
