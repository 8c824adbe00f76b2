/* A guard keeps one of the program's own arrays right for host code that makes no call. Its whole pages are
 * protected for as long as the device has a copy, and the fault fetches them. The ends, which share their
 * pages, are compared before the device uses the array and brought back after it writes. An array that cannot
 * be protected is all ends. */
#ifndef CORE_GUARD_H
#define CORE_GUARD_H

#include "core/allocation.h"

typedef struct guard {
  interval addresses;
  allocation *record;
  uintptr_t pages, pages_end;
  int protection;
  bool is_tracked; /* so its memory cannot be freed unseen */

  /* The bytes before and after the pages, as the device has them. Room for as many follows. */
  size_t head, tail;
  char ends[];
} guard;

/* Stands for `bring` in coherence.c, and readies the pages for that access. */
teff_status prepare_guarded(allocation *record, teff_queue *queue, teff_access access, const char *who);

static inline bool wants_guard(const allocation *record, teff_side side) {
  return record->guard || (side == TEFF_DEVICE && record->wrapped && record->home == TEFF_HOST &&
                           !record->is_unguarded && record->count && !has_one_copy(record));
}

/* Gives an array its guard, if it has none yet. */
teff_status start_guard(allocation *record);
void end_guard(allocation *record);

static inline bool has_ends(const guard *own) { return own->head || own->tail; }
static inline bool has_pages(const guard *own) { return own->pages < own->pages_end; }

/* Protects the pages as the current sides ask. */
void refresh_guard(allocation *record);
void protect_pages(guard *own, int protection);

/* After the device has written the array. It waits for that. */
void fetch_ends(allocation *record);

/* With `in_secret`, no thread can touch the pages until they are all there. */
teff_status fetch_pages(allocation *record, bool in_secret);

/* The first guard whose array meets the range, or NULL. */
guard *find_guard(uintptr_t begin, uintptr_t end);

/* These need no lock. The second rises with each change of a protection. */
bool is_guarded(uintptr_t address);
uint64_t protection_changes(void);

/* Under debug, an array with no guard is compared with a copy, to catch writes that Teff was not told of. */
void seal_unguarded(allocation *record, size_t first, size_t bytes);
teff_status check_unguarded(allocation *record, const char *who);

#endif
