/* A cache of the job descriptions that workers read. A job on the caller's stack is rewritten by every
 * launch, so every worker would have to fetch all of it from the caller's core again. Its cached copy changes
 * only in the cache lines that differ from the kernel's last launch on the same views. */
#ifndef CPU_JOB_CACHE_H
#define CPU_JOB_CACHE_H

#include "backend/cpu/job.h"
#include "backend/cpu/pool.h"

enum { CACHED_JOB_BYTES = 512 };

/* Runs `task`, whose job is `job_bytes` long, starts with a cpu_job and has no undefined padding. */
teff_status run_cached_job(pool_task task, size_t job_bytes);

#endif
