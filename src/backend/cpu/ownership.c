#include "backend/cpu/ownership.h"

#include "base/cache.h"

/* More would not stay in the first-level cache until they are written. */
enum { MOST_BYTES = 32 << 10 };

enum { REMEMBERED = 8 };

const teff_role_ *find_shared_output(const cpu_job *job) {
  static _Thread_local const void *read_widely[REMEMBERED];
  static _Thread_local unsigned reads;
  if (!job->simple) return NULL;
  const teff_role_ *found = NULL;
  for (const launch_view *view = job->last->views; view < job->last->views + job->last->view_count; view++) {
    if (view->box.rank != 1 || view->box.stride[0] != 1) continue;
    const bool is_each = view->role->kind == TEFF_EACH_, writes = view->access != TEFF_READ;
    if (!is_each && !writes) read_widely[reads++ % REMEMBERED] = view->data;
    for (int k = 0; k < REMEMBERED && is_each && writes; k++) {
      if (read_widely[k] != view->data) continue;
      read_widely[k] = NULL;
      found = view->role;
    }
  }
  return found;
}

static void request(const char *line) {
#ifdef __x86_64__
  /* The builtin gives this instruction only if the whole file is built for a processor that has it. */
  __asm__ volatile("prefetchw %0" ::"m"(*line));
#else
  __builtin_prefetch(line, 1);
#endif
}

void request_lines(const cpu_job *job, const teff_role_ *role, teff_index first, teff_index last) {
  const packed_span *span = (const packed_span *)(job->arguments + role->offset);
  const teff_index bytes = (last - first) * role->size;
  if (bytes > MOST_BYTES) return;
  const char *start =
      (const char *)span->data + (span->shift + job->path.position[0].begin + first) * role->size;
  for (teff_index offset = 0; offset < bytes; offset += CACHE_LINE) request(start + offset);
}

void request_results(const launch *work) {
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->role->kind == TEFF_RESULT_VIEW_) request(view->data);
}
