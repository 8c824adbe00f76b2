#include "backend/cpu/job_cache.h"

#include <stdatomic.h>
#include <string.h>
#include <teff/span.h>

enum { ENTRIES = 32, ARGUMENT_BYTES = 1024 };

typedef struct {
  _Alignas(TEFF_MAX_ALIGNMENT) char job[CACHED_JOB_BYTES];
  char arguments[ARGUMENT_BYTES];
  atomic_bool taken;
} cache_entry;

static cache_entry entries[ENTRIES];

/* The keys are only hints, so they need no ordering: whoever takes an entry brings all of it up to date. */
static _Atomic uintptr_t keys[ENTRIES];

/* The two passes of a scan alternate, and so do a kernel's launches on arrays that swap places. The key
 * includes the pass and the arrays, so that each of them keeps an entry of its own. */
static cache_entry *find_entry(const cpu_job *job) {
  static atomic_uint oldest;
  uintptr_t key = (uintptr_t)job->kernel + job->final;
  for (int k = 0; k < job->last->view_count; k++) key = key * 31 + (uintptr_t)job->last->views[k].data;
  for (int k = 0; k < ENTRIES; k++)
    if (atomic_load_explicit(&keys[k], memory_order_relaxed) == key) return &entries[k];
  const unsigned replaced = atomic_fetch_add_explicit(&oldest, 1, memory_order_relaxed) % ENTRIES;
  atomic_store_explicit(&keys[replaced], key, memory_order_relaxed);
  return &entries[replaced];
}

static void update(char *copy, const char *original, size_t bytes) {
  if (memcmp(copy, original, bytes) == 0) return;
  for (size_t done = 0; done < bytes; done += CACHE_LINE) {
    const size_t length = teff_min(bytes - done, (size_t)CACHE_LINE);
    if (memcmp(copy + done, original + done, length) != 0) memcpy(copy + done, original + done, length);
  }
}

teff_status run_cached_job(pool_task task, size_t job_bytes) {
  cpu_job *job = task.job;
  const char *arguments = job->arguments;
  const launch *last = job->last;
  launch *const *links = job->links;
  const size_t argument_bytes = arguments_size(job->kernel);
  cache_entry *own = find_entry(job);
  const bool cached = job_bytes <= CACHED_JOB_BYTES && argument_bytes <= ARGUMENT_BYTES &&
                      !atomic_exchange_explicit(&own->taken, true, memory_order_acquire);
  if (cached) {
    job->arguments = own->arguments;
    /* The workers of a simple job never look at the launch. Leaving its address out keeps the entry unchanged
     * between a graph's steps, each of which has a launch of its own. */
    if (job->simple && !(job->kernel->traits & TEFF_SCATTERS_)) job->last = NULL, job->links = NULL;
    update(own->job, task.job, job_bytes);
    update(own->arguments, arguments, argument_bytes);
    task.job = own->job;
  }
  task.shares = job->workers;
  task.hot[0] = task.job;
  task.hot[1] = job->arguments;
  task.hot_bytes[0] = job_bytes;
  task.hot_bytes[1] = argument_bytes;
  job->arguments = arguments;
  job->last = last;
  job->links = links;
  const teff_status status = pool_run(&task, true);
  if (cached) atomic_store_explicit(&own->taken, false, memory_order_release);
  return status;
}
