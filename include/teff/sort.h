/* Sorting rank-1 views of any stride into ascending order. docs/algorithms.md shows their use. */
#ifndef TEFF_SORT_H
#define TEFF_SORT_H

#include "detail/lib/hide_macros.h"

#include "../teff.h"

TEFF_BEGIN_C_

/* Keys are integers or reals. NaNs come last, and every key keeps its bits. */
#define teff_sort(keys) teff_any_sort(teff_any(keys))

/* These are stable: equal keys keep their order, where the two zeroes are equal and so are all NaNs.
 * teff_sort_by_key moves values of any type with their keys. teff_sort_order leaves the keys, and writes
 * their indices to a view of integers, for teff_gather. */
#define teff_sort_by_key(keys, values) teff_any_sort_by_key(teff_any(keys), teff_any(values))
#define teff_sort_order(order, keys) teff_any_sort_order(teff_any(order), teff_any(keys))

/* Defines the file-local function `teff_status name(teff_view(T, 1) items)`, a stable sort. The body says
 * whether `const T *a` goes strictly before `const T *b`, and runs in a kernel. If it contradicts itself, the
 * call either gives some order or is an error, and loses no item.
 *
 *   TEFF_SORTER(sort_by_mass, particle, (a, b)) { return a->mass < b->mass; } */
#define TEFF_SORTER(name, T, names)                                                                \
  static inline int teff_precedes_##name(const T *TEFF_FIRST_ names, const T *TEFF_SECOND_ names); \
  TEFF_DEFINE_MERGE_(teff_merge_##name, teff_precedes_##name, T)                                   \
  static TEFF_UNUSED_ teff_status name(teff_view(T, 1) teff_items_) {                              \
    return teff_merge_sort_(#name, teff_any(teff_items_), teff_merge_##name##_pass_);              \
  }                                                                                                \
  static inline int teff_precedes_##name(const T *TEFF_FIRST_ names, const T *TEFF_SECOND_ names)

TEFF_API_ teff_status teff_any_sort(teff_any_view keys);
TEFF_API_ teff_status teff_any_sort_by_key(teff_any_view keys, teff_any_view values);
TEFF_API_ teff_status teff_any_sort_order(teff_any_view order, teff_any_view keys);

/* A pass merges each pair of sorted runs of `width` items, and each iteration writes `grain` items. Both are
 * powers of two. */
typedef struct {
  teff_index count_, width_, grain_;
} teff_merging_;

typedef teff_status teff_merge_pass_(teff_range range, teff_any_view to, teff_any_view from,
                                     teff_merging_ pass, teff_view(int, 1) contradicted);

TEFF_API_ teff_status teff_merge_sort_(const char *name, teff_any_view items, teff_merge_pass_ *run_pass);

/* clang-format off */
#define TEFF_DEFINE_MERGE_(merge, precedes, T) \
  /* How many of the first `taken` items of the merge of a and b come from a. */ \
  static inline teff_index merge##_split_(const T *teff_a, teff_index teff_a_count, teff_index teff_b_count, \
                                          teff_index teff_taken) { \
    const T *teff_b = teff_a + teff_a_count; \
    teff_index teff_low = teff_taken > teff_b_count ? teff_taken - teff_b_count : 0; \
    for (teff_index teff_high = teff_min(teff_taken, teff_a_count); teff_low < teff_high;) { \
      const teff_index teff_middle = (teff_low + teff_high) / 2; \
      if (precedes(teff_b + (teff_taken - 1 - teff_middle), teff_a + teff_middle)) teff_high = teff_middle; \
      else teff_low = teff_middle + 1; \
    } \
    return teff_low; \
  } \
  \
  /* Writes the items from `first` up to `last`, which lie in one pair of runs. Gives whether it could. */ \
  static inline int merge##_part_(T *teff_to, const T *teff_from, teff_merging_ teff_pass, teff_index teff_first, \
                                  teff_index teff_last) { \
    const teff_index teff_pair = teff_first & -(2 * teff_pass.width_); \
    const teff_index teff_a_count = teff_min(teff_pass.width_, teff_pass.count_ - teff_pair); \
    const teff_index teff_b_count = teff_min(teff_pass.width_, teff_pass.count_ - teff_pair - teff_a_count); \
    const T *teff_runs = teff_from + teff_pair; \
    const teff_index teff_begin = merge##_split_(teff_runs, teff_a_count, teff_b_count, teff_first - teff_pair); \
    const teff_index teff_end = merge##_split_(teff_runs, teff_a_count, teff_b_count, teff_last - teff_pair); \
    const T *teff_a = teff_runs + teff_begin, *teff_b = teff_from + (teff_first + teff_a_count - teff_begin); \
    const T *teff_a_end = teff_runs + teff_end, *teff_b_end = teff_from + (teff_last + teff_a_count - teff_end); \
    if (teff_a > teff_a_end || teff_b > teff_b_end) return 0; \
    for (; teff_first < teff_last; teff_first++) { \
      const int teff_from_b = teff_a == teff_a_end || (teff_b < teff_b_end && precedes(teff_b, teff_a)); \
      TEFF_ASSIGN_(teff_to[teff_first], *(teff_from_b ? teff_b : teff_a)); \
      teff_a += !teff_from_b; \
      teff_b += teff_from_b; \
    } \
    return 1; \
  } \
  \
  TEFF_KERNEL(merge, (teff_i), inout_array_(T, teff_to), in_array_(T, teff_from), value_(teff_merging_, teff_pass), \
              inout_array_(int, teff_contradicted)) { \
    const teff_index teff_end = teff_min((teff_i + 1) * teff_pass.grain_, teff_pass.count_); \
    for (teff_index teff_first = teff_i * teff_pass.grain_; teff_first < teff_end; teff_first += 2 * teff_pass.width_) \
      if (!merge##_part_(teff_to, teff_from, teff_pass, teff_first, teff_min(teff_first + 2 * teff_pass.width_, teff_end))) \
        teff_atomic_store(teff_contradicted, 1); \
  } \
  \
  static teff_status merge##_pass_(teff_range teff_parts, teff_any_view teff_to, teff_any_view teff_from, \
                                   teff_merging_ teff_pass, teff_view(int, 1) teff_contradicted) { \
    return merge(teff_parts, teff_as(T, 1, teff_to), teff_as(T, 1, teff_from), teff_pass, teff_contradicted); \
  }
/* clang-format on */

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
