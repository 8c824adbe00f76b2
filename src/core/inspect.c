/* Questions about allocations. */
#include "base/list.h"
#include "core/coherence.h"
#include <stdio.h>
#include <string.h>
#include <teff/detail/abi/layers.h>

/* Gives NULL for a {0} view, and after an error. Holds the lock only if it gives a record. */
static const allocation *look_at(const teff_any_view *view, const char *who) {
  allocation *record;
  lock_core();
  const teff_status status = resolve(&view->handle_, who, &record);
  if (status == TEFF_OK && record) return record;
  leave(status);
  return NULL;
}

#define ANSWER(view, who, expression, otherwise)         \
  const allocation *record = look_at(&(view), who);      \
  if (!record) return otherwise;                         \
  __extension__ const __auto_type answer = (expression); \
  unlock_core();                                         \
  return answer

long teff_any_use_count(teff_any_view view) { ANSWER(view, "teff_use_count", record->owners.count, 0); }
const char *teff_any_label(teff_any_view view) { ANSWER(view, "teff_label", record->label, ""); }
teff_element teff_any_element(teff_any_view view) {
  ANSWER(view, "teff_any_element", record->element, (teff_element){0});
}

int teff_any_is_current(teff_any_view view, teff_side side) {
  if (report(check_side(side, "teff_is_current")) != TEFF_OK) return 0;
  ANSWER(view, "teff_is_current", is_current(record, side), !view.handle_.allocation);
}

int teff_has_plain_memory_(teff_any_view view) {
  ANSWER(view, "teff_has_plain_memory_", !record->wrapped && !(record->flags & (TEFF_MANAGED | TEFF_PINNED)),
         0);
}

teff_any_view teff_any_expect(teff_any_view view, int rank, size_t element_size) {
  const teff_any_view empty = {.rank = rank};
  const allocation *record = look_at(&view, "teff_as");
  if (!record) return empty;
  if (view.rank == rank && record->element.size == element_size) {
    unlock_core();
    return view;
  }
  leave(fail(TEFF_ERROR_ARGUMENT,
             "teff_as: \"%s\" has rank %d and elements of %zu bytes, not rank %d and %zu bytes",
             record->label, view.rank, record->element.size, rank, element_size));
  return empty;
}

teff_any_view teff_find(const void *pointer) {
  const region byte = {.start = (teff_index)pointer, .element_size = 1};
  lock_core();
  const allocation *record = find_allocation(byte, false);
  if (!record) record = find_allocation(byte, true);
  const teff_any_view found = record && !record->is_mirror ? record->whole : (teff_any_view){0};
  unlock_core();
  return found;
}

/* Visits a snapshot, so that `visit` may call Teff. */
size_t teff_each_allocation(void (*visit)(const teff_allocation_info *info, void *context), void *context) {
  LIST_OF(teff_allocation_info) found = {0};
  size_t count = 0;
  bool complete = true;
  lock_core();
  for (allocation *record = first_allocation(); record; record = next_allocation(record)) {
    if (record->is_mirror) continue;
    count++;
    char *label = visit && complete && list_reserve(&found, 1) ? strdup(record->label) : NULL;
    if (label)
      list_put(&found, (teff_allocation_info){record->whole, label, record->bytes, record->owners.count});
    complete = !visit || label;
  }
  leave(complete ? TEFF_OK : out_of_memory());
  for (size_t k = 0; k < found.count; k++) {
    if (complete) visit(&found.items[k], context);
    free((void *)found.items[k].label);
  }
  free(found.items);
  return count;
}

static void print_leak(const teff_allocation_info *info, void *context) {
  (void)context;
  set_failure("\"%s\" is not released: extents %s, %zu bytes, %ld owners", info->label,
              EXTENTS(shape_of(&info->view)), info->bytes, info->use_count);
  fprintf(stderr, "teff: %s\n", failure_message());
}

size_t teff_report_leaks(void) { return teff_each_allocation(print_leak, NULL); }
