#include "core/reach.h"

#include "base/pages.h"
#include "core/deferral.h"
#include "core/guard.h"
#include "core/pack.h"
#include <string.h>
#include <sys/mman.h>

/* Enough for buffers that rotate, and for a few callers of one function. */
enum { PLANS_FOR_KERNEL = 8 };

typedef struct {
  reach_plan plan;
  pack small_blocks;
  LIST_OF(use) uses; /* the large blocks', with room for the views' after them */
  bool is_aliased;
  uint64_t last_use; /* 0 if it is empty */
} kept_plan;

/* This outlives a library that is unloaded. */
typedef struct kernel_plans {
  struct kernel_plans *next;
  kept_plan plans[PLANS_FOR_KERNEL];
} kernel_plans;

static kernel_plans *all_kernels;
static uint64_t launch_count;

/* A launch drops the core's lock while it uses a plan, so such launches take turns. */
static bool is_busy;

static void empty_plan(kept_plan *kept) {
  free_reach_plan(&kept->plan);
  free_pack(&kept->small_blocks);
  free(kept->uses.items);
  *kept = (kept_plan){0};
}

static void empty_all_plans(void) {
  for (kernel_plans *own = all_kernels; own; own = own->next)
    for (int k = 0; k < PLANS_FOR_KERNEL; k++) empty_plan(&own->plans[k]);
}

void forget_reach_plans(void) {
  while (is_busy) await_change();
  empty_all_plans();
}

/* Blocks are sorted by address, so those that share a wrap are neighbours. */
static teff_status fill_plan(kept_plan *kept, const launch *work, const reach_request *request) {
  TRY(make_reach_plan(&kept->plan, request));
  TRY(lay_out_pack(&kept->small_blocks, &kept->plan, work->kernel->name));
  kept->is_aliased = kept->small_blocks.has_overlap;
  use *last = NULL;
  for (size_t k = 0; k < kept->plan.blocks.count; k++) {
    const reached_block *one = kept->plan.blocks.items[k];
    const teff_access access = one->flags & TEFF_WRITES_ ? TEFF_WRITE : TEFF_READ;
    kept->is_aliased |= access == TEFF_WRITE && one->has_reader;
    if (!is_accessed(one) || one->is_packed) continue;
    if (last && last->record == one->record) {
      kept->is_aliased |= (last->access |= access) != TEFF_READ;
      continue;
    }
    if (!list_push(&kept->uses, use_of(one->record, access))) return out_of_memory();
    last = &kept->uses.items[kept->uses.count - 1];
  }
  return list_reserve(&kept->uses, MAX_LAUNCH_VIEWS) ? TEFF_OK : out_of_memory();
}

static teff_status find_plan(const launch *work, const reach_request *request, kept_plan **found) {
  teff_memo_ *memo = work->kernel->memo;
  if (!memo->plans) {
    kernel_plans *added = memo->plans = calloc(1, sizeof *added);
    if (!added) return out_of_memory();
    added->next = all_kernels;
    all_kernels = added;
  }
  kept_plan *plans = ((kernel_plans *)memo->plans)->plans, *oldest = plans;
  for (kept_plan *kept = plans; kept < plans + PLANS_FOR_KERNEL; kept++) {
    if (kept->last_use && (kept->plan.is_transient || kept->plan.epoch != memory_epoch())) empty_plan(kept);
    if (kept->last_use && plan_still_holds(&kept->plan, request)) {
      (*found = kept)->last_use = ++launch_count;
      return TEFF_OK;
    }
    if (kept->last_use < oldest->last_use) oldest = kept;
  }
  empty_plan(*found = oldest);
  const teff_status status = fill_plan(oldest, work, request);
  if (status == TEFF_OK)
    oldest->last_use = ++launch_count;
  else
    empty_plan(oldest);
  return status;
}

/* The two would be separate copies where the wrap is small. */
static teff_status add_views(kept_plan *kept, const use *views, int view_count, int *count) {
  *count = (int)kept->uses.count;
  for (const use *view = views; view < views + view_count; view++) {
    const block *array = view->record->wrapped ? view->record->copies[TEFF_HOST] : NULL;
    for (size_t k = 0; array && k < kept->plan.blocks.count; k++) {
      const reached_block *one = kept->plan.blocks.items[k];
      if (is_accessed(one) && (view->access != TEFF_READ || one->flags & TEFF_WRITES_) &&
          one->memory.begin < array->addresses.end && array->addresses.begin < one->memory.end &&
          (one->record || !view->record->is_on_stack))
        return fail(TEFF_ERROR_CONFLICT,
                    "it reaches \"%s\" both as a view and as %s, and writes it; use one of them",
                    view->record->label, one->name);
    }
    int place = array ? 0 : *count;
    while (place < *count && kept->uses.items[place].record != view->record) place++;
    if (place == *count) kept->uses.items[(*count)++] = *view;
  }
  return TEFF_OK;
}

/* The debug back end runs the host's code, which follows the host's pointers. So the data is lent to the
 * host's pages for the launch, with no transfer being counted. */
static void lend_to_host(const kept_plan *kept, bool lends) {
  for (const use *one = kept->uses.items; one < kept->uses.items + kept->uses.count; one++) {
    allocation *record = one->record;
    char *host = record->copies[TEFF_HOST]->data, *device = record->copies[TEFF_DEVICE]->data;
    const bool is_stale = !is_current(record, TEFF_HOST);
    if (lends && record->guard && (is_stale || one->access != TEFF_READ))
      protect_pages(record->guard, PROT_READ | PROT_WRITE);
    if (lends && is_stale) memcpy(host, device, record->bytes);
    if (!lends && one->access != TEFF_READ) memcpy(device, host, record->bytes);
    seal_unguarded(record, 0, record->bytes);
  }
  const pack *small = &kept->small_blocks;
  for (const pack_piece *piece = small->pieces.items; piece < small->pieces.items + small->pieces.count;
       piece++)
    if (!lends && piece->is_written)
      (void)update_copy(small->device->data + piece->offset, (const char *)piece->begin,
                        piece->end - piece->begin);
}

static teff_status run_prepared(teff_queue *queue, launch *work, kept_plan *kept, const teff_reach_ *reach) {
  TRY(send_pack(&kept->small_blocks, &kept->plan, queue,
                (teff_translation_ *)(work->block + reach->translation_offset)));
  /* Only that layout does without the promise that nothing writes what the kernel only reads. */
  if (kept->is_aliased) work->layout = TEFF_STRIDED_;
  if (queue->runs->checks) lend_to_host(kept, true);
  const teff_status status = run_on(queue, NULL, 0, work, NULL, work->kernel->name);
  if (queue->runs->checks) lend_to_host(kept, false);
  return status;
}

static void note_pointers_unchanged(const reach_plan *plan) {
  for (size_t k = 0; k < plan->blocks.count; k++) {
    const reached_block *one = plan->blocks.items[k];
    if (one->record && one->record->is_mirror &&
        (one->flags & (TEFF_WRITES_ | TEFF_WRITES_POINTERS_)) == TEFF_WRITES_)
      one->record->rewrites--;
  }
}

static teff_status try_running(teff_queue *queue, launch *work, const use *views, int view_count,
                               const reach_request *request) {
  kept_plan *kept;
  int count;
  teff_status planned = find_plan(work, request, &kept);
  if (planned == TEFF_OK) planned = add_views(kept, views, view_count, &count);
  if (planned != TEFF_OK) return fail(planned, "kernel %s: %s", work->kernel->name, failure_message());
  TRY(begin_uses(kept->uses.items, count, queue, NOT_AN_OPEN, work->kernel->name));
  const teff_status status = run_prepared(queue, work, kept, request->reach);
  finish_uses(kept->uses.items, count, status == TEFF_OK ? queue : NULL);
  TRY(status);
  note_pointers_unchanged(&kept->plan);
  const teff_status received = receive_pack(&kept->small_blocks, queue);
  if (received == TEFF_OK) return TEFF_OK;
  return fail(TEFF_ERROR_KERNEL, "what the launch wrote could not be brought back: %s", failure_message());
}

teff_status run_reaching(teff_queue *queue, launch *work, const use *uses, int use_count,
                         const reach_request *request) {
  queue->waiters++;
  while (is_busy) await_change();
  is_busy = true;
  begin_running();
  teff_status status = try_running(queue, work, uses, use_count, request);
  /* Mirrors that other kernels left are the first thing to give up. */
  if (status == TEFF_ERROR_MEMORY && end_mirrors(0, UINTPTR_MAX) == TEFF_OK) {
    empty_all_plans();
    status = try_running(queue, work, uses, use_count, request);
  }
  end_running();
  is_busy = false;
  queue->waiters--;
  announce_change();
  return status;
}
