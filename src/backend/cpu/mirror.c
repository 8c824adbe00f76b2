#include "backend/cpu/mirror.h"

#include <stdatomic.h>
#include <string.h>
#include <teff/span.h>

enum { MIRRORS = 31, JOB_BYTES = 512, ARGUMENT_BYTES = 1024 };

typedef struct {
  _Alignas(TEFF_MAX_ALIGNMENT) char job[JOB_BYTES];
  char arguments[ARGUMENT_BYTES];
  atomic_bool taken;
} mirror;

static mirror mirrors[MIRRORS];

static void update(char *copy, const char *original, size_t bytes) {
  if (memcmp(copy, original, bytes) == 0) return;
  for (size_t done = 0; done < bytes; done += CACHE_LINE) {
    const size_t length = teff_min(bytes - done, (size_t)CACHE_LINE);
    if (memcmp(copy + done, original + done, length) != 0) memcpy(copy + done, original + done, length);
  }
}

teff_status run_mirrored(pool_task task, size_t job_bytes) {
  cpu_job *job = task.job;
  const char *arguments = job->arguments;
  const size_t argument_bytes = arguments_size(job->kernel);
  /* The passes of a scan take turns, so each has a mirror. */
  mirror *own = &mirrors[((uintptr_t)job->kernel->memo / 8 + job->final) % MIRRORS];
  const bool mirrored = job_bytes <= JOB_BYTES && argument_bytes <= ARGUMENT_BYTES &&
                        !atomic_exchange_explicit(&own->taken, true, memory_order_acquire);
  if (mirrored) {
    job->arguments = own->arguments;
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
  const teff_status status = pool_run(&task, true);
  if (mirrored) atomic_store_explicit(&own->taken, false, memory_order_release);
  return status;
}
