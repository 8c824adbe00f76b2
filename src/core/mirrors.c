#include "core/mirrors.h"

#include "core/coherence.h"
#include "core/guard.h"
#include "core/touches.h"
#include <stdatomic.h>

static uint64_t epoch;
static atomic_bool has_copied;

uint64_t memory_epoch(void) { return epoch; }
void advance_memory_epoch(void) { epoch++; }
void note_copy(void) { has_copied = true; }
bool has_ever_copied(void) { return has_copied; }

allocation *wrap_within(uintptr_t begin, uintptr_t end) {
  const teff_index bytes = (teff_index)(end - begin), one = 1, zero = 0;
  return find_allocation((region){{1, &bytes, &one, &zero}, (teff_index)begin, 1}, true);
}

teff_status make_mirror(address_span memory, const char *label, allocation **made) {
  const teff_index bytes = (teff_index)(memory.end - memory.begin), one = 1, zero = 0;
  teff_handle_ owner;
  TRY(adopt_array(&owner, TEFF_HOST, (shape){1, &bytes, &one, &zero}, (teff_element){TEFF_OPAQUE, 1}, label,
                  (char *)memory.begin));
  *made = owner.allocation;
  (*made)->is_mirror = true;
  return TEFF_OK;
}

static bool holds_mirror(const interval *addresses, const void *context) {
  (void)context;
  const allocation *record = block_with(addresses)->holder;
  return record && record->is_mirror;
}

/* Waits for the other threads' calls, and for the window. */
static teff_status let_go(allocation *record, bool keeps_contents) {
  if (runtime.forked || !runtime.on[TEFF_DEVICE]) return TEFF_OK;
  if (keeps_contents && record->guard) return touch_on_host(record, TEFF_WRITE);
  if (keeps_contents) return settle_on(record, TEFF_HOST, "realloc");
  const use whole = use_of(record, TEFF_WRITE);
  TRY(hold_uses(&whole, 1, ONLY_MOVING, "free"));
  finish_uses(&whole, 1, NULL);
  return TEFF_OK;
}

teff_status end_mirrors(uintptr_t begin, uintptr_t end) {
  for (const interval *found;
       (found = find_interval(block_addresses(true), begin, end, holds_mirror, NULL));) {
    allocation *record = block_with(found)->holder;
    const uint64_t generation = record->generation;
    const teff_status status = let_go(record, true);
    if (record->generation != generation) continue;
    TRY(status);
    destroy_allocation(record);
    epoch++;
  }
  return TEFF_OK;
}

/* The view lives on, so that its release finds it, but any other use is an error. */
static void detach(allocation *record) {
  end_guard(record);
  discard_block(record->copies[TEFF_HOST]);
  record->copies[TEFF_HOST] = NULL;
  record->is_freed = true;
}

void forget_memory(uintptr_t begin, uintptr_t end, bool keeps_contents) {
  if (core_is_locked_here()) return;
  lock_core();
  epoch++;
  for (allocation *record; (record = wrap_within(begin, end)) && record->home == TEFF_HOST;) {
    const uint64_t generation = record->generation;
    const teff_status status = let_go(record, keeps_contents);
    if (record->generation != generation || record->is_freed) continue;
    if (keeps_contents && status != TEFF_OK && !is_current(record, TEFF_HOST)) {
      unlock_core();
      report_fatal();
    }
    if (record->is_mirror)
      destroy_allocation(record);
    else
      detach(record);
  }
  unlock_core();
}
