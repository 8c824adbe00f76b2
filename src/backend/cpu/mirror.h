/* Stable copies of what workers read. A job on the caller's stack is rewritten by every launch, so every
 * worker would fetch all of it again. Its mirror changes only in the cache lines that differ from the
 * kernel's last launch on the same views. */
#ifndef CPU_MIRROR_H
#define CPU_MIRROR_H

#include "backend/cpu/job.h"
#include "backend/cpu/pool.h"

enum { MIRRORED_JOB_BYTES = 512 };

/* Runs `task`, whose job is `job_bytes` long, starts with a cpu_job and has no undefined padding. */
teff_status run_mirrored(pool_task task, size_t job_bytes);

#endif
