#include "backend/debug/watch.h"

#include "backend/debug/iteration.h"
#include "backend/footprints.h"
#include "base/lock.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

/* Records never move or go away, so checks read them with no lock. An ended record is not reused for a while,
 * so that the message about a late use still finds its label. */
enum { PAGE_RECORDS = 1024, PAGES = 4096, RESTING = 4096, SPARE_BYTES = 1 << 16 };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
HOLD_ACROSS_FORK(table_lock)
static watched *pages[PAGES], *oldest_free, *newest_free;
static uint32_t made, resting;

watched *find_watched(uint64_t ticket) {
  return &pages[(uint32_t)ticket / PAGE_RECORDS][(uint32_t)ticket % PAGE_RECORDS];
}

static watched *take_record(void) {
  if (resting > RESTING) {
    watched *record = oldest_free;
    oldest_free = record->next_free;
    resting--;
    return record;
  }
  if (made == PAGE_RECORDS * PAGES) return NULL;
  watched **page = &pages[made / PAGE_RECORDS];
  if (!*page && !(*page = calloc(PAGE_RECORDS, sizeof **page))) return NULL;
  watched *record = find_watched(made);
  record->number = made++;
  return record;
}

teff_status watch_span(packed_span *span, int rank, size_t element_size, const char *label, bool reachable,
                       uint64_t *ticket) {
  pthread_mutex_lock(&table_lock);
  watched *record = take_record();
  pthread_mutex_unlock(&table_lock);
  if (!record) return out_of_memory();
  const shape box = packed_shape(span->axes, rank);
  record->data = span->data;
  record->element_size = element_size;
  record->axes.rank = rank;
  memcpy(record->axes.extent, box.extent, (size_t)rank * sizeof(teff_index));
  memcpy(record->axes.stride, box.stride, (size_t)rank * sizeof(teff_index));
  memcpy(record->axes.origin, box.origin, (size_t)rank * sizeof(teff_index));
  snprintf(record->label, sizeof record->label, "%s", label);
  record->reachable = reachable;
  record->races = NULL;
  record->view = NULL;
  record->earlier = *ticket;
  span->check = *ticket = (uint64_t)++record->generation << 32 | record->number;
  return TEFF_OK;
}

void unwatch_spans(uint64_t ticket) {
  pthread_mutex_lock(&table_lock);
  while (ticket) {
    watched *record = find_watched(ticket);
    ticket = record->earlier;
    record->generation++;
    *(resting++ ? &newest_free->next_free : &oldest_free) = record;
    newest_free = record;
  }
  pthread_mutex_unlock(&table_lock);
}

/* If the handler returns, the access goes to spare memory, so that it changes nothing. */
static teff_index refuse(const watched *record, teff_status code) {
  static char spare[SPARE_BYTES];
  const teff_index size = (teff_index)record->element_size;
  if (2 * size > SPARE_BYTES) report_fatal();
  report_violation(code);
  memset(spare, 0, 2 * record->element_size);
  const teff_index distance = (teff_index)((uintptr_t)spare - (uintptr_t)record->data);
  return distance / size + (distance % size > 0);
}

teff_index teff_checked_offset_(uint64_t check, ...) {
  const watched *record = find_watched(check);
  const uint32_t age = record->generation - (uint32_t)(check >> 32);
  if (age > 1) {
    set_failure("a span was used long after its view was closed or its kernel ended; open the view again");
    report_fatal();
  }
  if (age == 1) {
    set_failure("a span of \"%s\" was used after teff_close, or outside its kernel; open the view again",
                record->label);
    return refuse(record, TEFF_ERROR_STALE);
  }
  if (!record->reachable) {
    set_failure("a device span of \"%s\" was indexed on the host, which would crash with a GPU; open the "
                "view on TEFF_HOST",
                record->label);
    return refuse(record, TEFF_ERROR_ARGUMENT);
  }
  const shape box = shape_of(&record->axes);
  teff_index indices[TEFF_MAX_RANK], offset = 0;
  bool inside = record->data != NULL;
  va_list given;
  va_start(given, check);
  for (int axis = 0; axis < box.rank; axis++) {
    indices[axis] = va_arg(given, teff_index);
    const uint64_t distance = (uint64_t)indices[axis] - (uint64_t)box.origin[axis];
    inside &= distance < (uint64_t)box.extent[axis];
    if (inside) offset += (teff_index)distance * box.stride[axis];
  }
  va_end(given);
  if (!inside) {
    set_failure("index (%s) is outside \"%s\", which has extents %s from (%s)",
                describe_numbers(indices, box.rank, ", ").text, record->label, EXTENTS(box),
                describe_numbers(box.origin, box.rank, ", ").text);
    return refuse(record, TEFF_ERROR_ARGUMENT);
  }
  const debug_run *run = running_launch();
  if (record->view && run && !is_in_footprints(run->work, record->view, run->point.at_, indices)) {
    set_failure("index (%s) of \"%s\" is outside the footprint that teffcc found. If the body has other code "
                "for clang than "
                "for the host's compiler, choose between them with TEFF_DEVICE_PASS; otherwise, this is a "
                "bug in Teff",
                describe_numbers(indices, box.rank, ", ").text, record->label);
    return refuse(record, TEFF_ERROR_ARGUMENT);
  }
  if (record->races) note_touch(record, record->data + offset * (teff_index)record->element_size, indices);
  return offset;
}
