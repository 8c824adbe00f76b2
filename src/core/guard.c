#include "core/guard.h"

#include "base/lock.h"
#include "base/pages.h"
#include "core/coherence.h"
#include "core/mirrors.h"
#include "core/symbols.h"
#include "core/touches.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <teff/span.h>

enum { OPEN = PROT_READ | PROT_WRITE, STAGING_BYTES = 4 << 20 };

/* Changes to the set hold both this lock and the core's. */
static light_lock set_lock;
static interval *guards;
static atomic_size_t guard_count;
static _Atomic uint64_t changes;

static void reset_set_lock(void) { set_lock = (light_lock){0}; }
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, reset_set_lock); }

static bool any(const interval *found, const void *context) {
  (void)found, (void)context;
  return true;
}

guard *find_guard(uintptr_t begin, uintptr_t end) {
  return (guard *)find_interval(guards, begin, end, any, NULL);
}

bool is_guarded(uintptr_t address) {
  if (!guard_count || !take_lock(&set_lock)) return false;
  const bool found = find_guard(address, address + 1);
  drop_lock(&set_lock);
  return found;
}

uint64_t protection_changes(void) { return changes; }

static block *host_of(const allocation *record) { return record->copies[TEFF_HOST]; }

/* A debugger would stop at each fault. */
static bool may_protect(void) {
  static int answer = -1;
  if (answer < 0) answer = !is_being_debugged() && can_write_behind_protection();
  return answer;
}

static guard plan_guard(allocation *record) {
  const uintptr_t begin = (uintptr_t)host_of(record)->data, end = begin + record->bytes, page = page_bytes();
  guard wanted = {.record = record, .protection = OPEN, .head = record->bytes};
  address_span around = {0};
  const bool is_heap = watch_heap_block(begin, &around) && end <= around.end;
  const uintptr_t pages = (begin + page - 1) & -page,
                  pages_end = (is_heap && end == around.end ? around.padded_end : end) & -page;
  if (host_of(record)->has_gaps || record->is_on_stack || pages >= pages_end) return wanted;
  const mapping_kind kind = is_heap ? MAPPED_PRIVATELY : kind_of_mapping(begin, end);
  if (kind == MAPPED_READ_ONLY) wanted.head = 0;
  if (kind != MAPPED_PRIVATELY || !may_protect() || has_shared(begin, end)) return wanted;
  wanted.is_tracked = is_heap || find_variable(begin, &around);
  wanted.pages = pages;
  wanted.pages_end = pages_end;
  wanted.head = pages - begin;
  wanted.tail = end > pages_end ? end - pages_end : 0;
  wanted.addresses.begin = begin;
  wanted.addresses.end = teff_max(end, pages_end);
  return wanted;
}

static teff_status install_guard(guard wanted) {
  guard *made = calloc(1, sizeof *made + 2 * (wanted.head + wanted.tail));
  if (!made) return out_of_memory();
  *made = wanted;
  wanted.record->guard = made;
  note_copy();
  if (!has_pages(made)) return TEFF_OK;
  (void)take_lock(&set_lock);
  add_interval(&guards, &made->addresses);
  guard_count++;
  drop_lock(&set_lock);
  return TEFF_OK;
}

teff_status start_guard(allocation *record) {
  return record->guard ? TEFF_OK : install_guard(plan_guard(record));
}

static bool try_protection(guard *own, int protection) {
  if (!has_pages(own) || protection == own->protection) return true;
  /* The driver's own code may yet read the pages. A failure is a fault that the next wait reports again. */
  if (protection == PROT_NONE) (void)order_after(NULL, &host_of(own->record)->past, TEFF_WRITE, false);
  if (protection != OPEN) catch_faults();
  if (mprotect((void *)own->pages, own->pages_end - own->pages, protection) != 0) return false;
  own->protection = protection;
  host_of(own->record)->is_protected = protection != OPEN;
  changes++;
  return true;
}

void protect_pages(guard *own, int protection) {
  if (try_protection(own, protection)) return;
  set_failure("the pages of \"%s\" cannot be protected; it was freed before its release, or the process has "
              "more mappings than vm.max_map_count",
              own->record->label);
  unlock_core();
  report_fatal();
}

void end_guard(allocation *record) {
  guard *own = record->guard;
  if (!own) return;
  (void)try_protection(own, OPEN);
  if (has_pages(own)) {
    (void)take_lock(&set_lock);
    remove_interval(&guards, &own->addresses);
    guard_count--;
    drop_lock(&set_lock);
  }
  free(own);
  record->guard = NULL;
}

void refresh_guard(allocation *record) {
  protect_pages(record->guard, !is_current(record, TEFF_HOST)    ? PROT_NONE
                               : is_current(record, TEFF_DEVICE) ? PROT_READ
                                                                 : OPEN);
}

/* Waits until the bytes have arrived. `host` is the block that holds them there. */
static teff_status move_part(allocation *record, teff_side towards, block *host, char *bytes, size_t first,
                             size_t count) {
  char *on_device = record->copies[TEFF_DEVICE]->data + first;
  const bool up = towards == TEFF_DEVICE;
  if (!count) return TEFF_OK;
  return move_between(host, record->copies[TEFF_DEVICE], NULL,
                      &(transfer){towards, up ? on_device : bytes, up ? bytes : on_device, count, 1, 0});
}

static teff_status move_ends(allocation *record, teff_side towards, char *ends) {
  const guard *own = record->guard;
  block own_memory = {.kind = MEMORY_HOST};
  TRY(move_part(record, towards, &own_memory, ends, 0, own->head));
  return move_part(record, towards, &own_memory, ends + own->head, record->bytes - own->tail, own->tail);
}

static teff_status note_run(allocation *record, const transfer *run, void *differed) {
  const char *array = host_of(record)->data;
  for (size_t row = 0, first = (size_t)((const char *)run->from - array); row < run->rows;
       row++, first += run->pitch)
    *(bool *)differed |= update_copy(record->guard->ends + first, array + first, run->bytes);
  return TEFF_OK;
}

/* Says whether the host has changed the ends since the last call. */
static bool note_ends(allocation *record) {
  guard *own = record->guard;
  const char *array = host_of(record)->data;
  bool differed = false;
  if (host_of(record)->has_gaps) {
    (void)visit_runs(record, TEFF_DEVICE, note_run, &differed);
    return differed;
  }
  differed = update_copy(own->ends, array, own->head);
  return update_copy(own->ends + own->head, array + record->bytes - own->tail, own->tail) || differed;
}

static teff_status try_fetching_ends(allocation *record) {
  guard *own = record->guard;
  char *array = host_of(record)->data, *fresh = own->ends + own->head + own->tail;
  if (host_of(record)->has_gaps) {
    TRY(move_all(record, TEFF_HOST, NULL));
    (void)note_ends(record);
  } else {
    TRY(move_ends(record, TEFF_HOST, fresh));
    merge_changes(array, own->ends, fresh, own->head);
    merge_changes(array + record->bytes - own->tail, own->ends + own->head, fresh + own->head, own->tail);
  }
  if (!has_pages(own)) record->current |= side_bit(TEFF_HOST);
  return TEFF_OK;
}

/* Host code would go on with old values, so a failure cannot wait to be reported. */
void fetch_ends(allocation *record) {
  if (!has_ends(record->guard)) return;
  teff_status status = try_fetching_ends(record);
  if (status != TEFF_OK && status != TEFF_ERROR_KERNEL) status = try_fetching_ends(record);
  if (status == TEFF_OK) return;
  unlock_core();
  report_fatal();
}

static teff_status fetch_by_staging(allocation *record, size_t first, size_t end) {
  block *host = host_of(record), staging = {.kind = MEMORY_HOST, .observed = host->observed};
  static char bytes[STAGING_BYTES];
  TRY(order_after(NULL, &host->past, TEFF_WRITE, false));
  host->moved += end - first;
  for (size_t count; first < end; first += count) {
    count = teff_min(end - first, sizeof bytes);
    TRY(move_part(record, TEFF_HOST, &staging, bytes, first, count));
    if (!write_behind_protection(host->data + first, bytes, count))
      return fail(TEFF_ERROR_BACKEND, "the pages of \"%s\" cannot be written through /proc/self/mem",
                  record->label);
  }
  return TEFF_OK;
}

teff_status fetch_pages(allocation *record, bool in_secret) {
  guard *own = record->guard;
  block *host = host_of(record);
  /* The long wait is done without the lock. Another reader may fetch the data meanwhile. */
  TRY(order_after(NULL, &record->copies[TEFF_DEVICE]->past, TEFF_READ, true));
  if (is_current(record, TEFF_HOST)) return TEFF_OK;
  const size_t end = record->bytes - own->tail;
  if (!in_secret) protect_pages(own, OPEN);
  /* A transfer to pinned memory does not go through the page tables. */
  const teff_status status =
      in_secret && !host->pinned
          ? fetch_by_staging(record, own->head, end)
          : move_part(record, TEFF_HOST, host, host->data + own->head, own->head, end - own->head);
  if (status == TEFF_OK) record->current |= side_bit(TEFF_HOST);
  refresh_guard(record);
  return status;
}

/* The pages are protected first, so that another thread's write cannot fall between. */
static teff_status prepare_on_device(allocation *record, teff_queue *queue, teff_access access) {
  TRY(start_guard(record));
  if (!is_current(record, TEFF_DEVICE)) {
    pin_when_repaid(host_of(record), 0);
    /* When the process has too many mappings, the array does without. */
    if (!try_protection(record->guard, PROT_READ)) {
      end_guard(record);
      TRY(install_guard((guard){.record = record, .protection = OPEN, .head = record->bytes}));
    }
  }
  guard *own = record->guard;
  const bool has_changed = has_ends(own) && note_ends(record);
  record->rewrites += has_changed;
  if (has_changed && !has_pages(own)) record->current = side_bit(TEFF_HOST);
  if (has_changed && is_current(record, TEFF_DEVICE)) {
    const teff_status status = move_ends(record, TEFF_DEVICE, own->ends);
    /* The next look must find a change again. */
    for (size_t k = 0; status != TEFF_OK && k < own->head + own->tail; k++) own->ends[k] ^= 1;
    return status;
  }
  if (is_current(record, TEFF_DEVICE) || !(access & TEFF_READ)) return TEFF_OK;
  /* The host may write the ends as soon as the call returns. */
  TRY(move_all(record, TEFF_DEVICE, has_ends(own) ? NULL : queue));
  record->current |= side_bit(TEFF_DEVICE);
  return TEFF_OK;
}

teff_status prepare_guarded(allocation *record, teff_queue *queue, teff_access access, const char *who) {
  TRY(make_copy(record, queue->side, who));
  if (queue->side == TEFF_DEVICE) return prepare_on_device(record, queue, access);
  if (access & TEFF_READ && !is_current(record, TEFF_HOST)) TRY(fetch_pages(record, false));
  if (access != TEFF_READ) protect_pages(record->guard, OPEN);
  return TEFF_OK;
}

static bool is_watched_by_debug(const allocation *record) {
  return record->is_unguarded && record->home == TEFF_HOST && runtime.on[TEFF_DEVICE]->checks &&
         record->count;
}

void seal_unguarded(allocation *record, size_t first, size_t bytes) {
  if (!is_watched_by_debug(record)) return;
  const char *array = host_of(record)->data;
  if (record->expected) memcpy(record->expected + first, array + first, bytes);
  /* Without the memory the array just goes unwatched. */
  else if ((record->expected = malloc(record->bytes)))
    memcpy(record->expected, array, record->bytes);
}

teff_status check_unguarded(allocation *record, const char *who) {
  if (!record->expected || (record->opens && record->open_for_writing)) return TEFF_OK;
  const char *array = host_of(record)->data;
  if (memcmp(array, record->expected, record->bytes) == 0) return TEFF_OK;
  /* The difference may be in the gaps, which are the user's. */
  const teff_any_view *whole = &record->whole;
  const size_t size = record->element.size, first = (size_t)whole->handle_.offset * size;
  teff_index indices[TEFF_MAX_RANK];
  if (!find_difference(shape_of(whole), size, array + first, record->expected + first, indices))
    return TEFF_OK;
  seal_unguarded(record, 0, record->bytes);
  return fail(TEFF_ERROR_CONFLICT,
              "%s: element (%s) of the array that \"%s\" wraps was written behind Teff's back, which a GPU "
              "would never see; write it between teff_open_write and teff_close",
              who, describe_numbers(indices, whole->rank, ", ").text, record->label);
}
