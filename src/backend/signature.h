/* Hashes by which a back end knows launches that it has planned before. */
#ifndef BACKEND_SIGNATURE_H
#define BACKEND_SIGNATURE_H

#include "backend/window.h"

static inline uint64_t add_to_hash(uint64_t hash, uint64_t number) {
  __extension__ const unsigned __int128 product =
      (unsigned __int128)(hash ^ number ^ 0xA0761D6478BD642F) * 0x9E3779B97F4A7C15;
  return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* All that a plan of a deferred launch may depend on, except which arrays it uses. So it leaves out
 * addresses, and any value that is not part of a footprint. */
uint64_t signature_of(const launch *work);

/* Numbers a window's arrays again, in the order in which some of its launches first use them. Start with
 * zeroes.
 */
typedef struct {
  uint16_t ordinal[MAX_DEFERRED_ARRAYS]; /* by the array's own number; its new one plus 1, or 0 */
  int count;
} array_numbering;

static inline int renumber(array_numbering *numbering, const deferred_array *array) {
  if (!numbering->ordinal[array->number]) numbering->ordinal[array->number] = (uint16_t)++numbering->count;
  return numbering->ordinal[array->number] - 1;
}

/* Two sequences of launches have the same hash if they differ only by swapped buffers and by values. */
uint64_t add_launch_to_hash(uint64_t hash, const launch *work, array_numbering *numbering);

#endif
