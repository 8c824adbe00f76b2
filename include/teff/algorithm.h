/* Ready algorithms on views. docs/algorithms.md shows their use.
 *
 * They run on the current queue and take any strides. A view has rank 1 unless a call says otherwise, and an
 * index counts from its view's origin. An output may overlap an input. A count is -1 after an error. Because
 * they allocate or give a result to the host, they cannot be recorded in a graph. */
#ifndef TEFF_ALGORITHM_H
#define TEFF_ALGORITHM_H

#include "detail/lib/hide_macros.h"

#include "../teff.h"
#include "detail/lib/padding.h"

TEFF_BEGIN_C_

/* The sum of a view of any rank: an int64_t or uint64_t for integers, which wraps, and otherwise a double or
 * a teff_complex. */
#define teff_sum(view) TEFF_FRESH_(TEFF_SUM_, view)

/* The least and greatest element of a view of any rank, or NaN if it holds one. The _number forms skip NaNs.
 * With no candidate they give the identity of min or max, such as infinity. */
#define teff_minimum(view) TEFF_FRESH_(TEFF_EXTREMUM_, view, 0, TEFF_HIGHEST_)
#define teff_maximum(view) TEFF_FRESH_(TEFF_EXTREMUM_, view, TEFF_GREATEST, TEFF_LOWEST_)
#define teff_minimum_number(view) TEFF_FRESH_(TEFF_EXTREMUM_, view, TEFF_SKIP_NAN, TEFF_HIGHEST_)
#define teff_maximum_number(view) \
  TEFF_FRESH_(TEFF_EXTREMUM_, view, TEFF_GREATEST | TEFF_SKIP_NAN, TEFF_LOWEST_)

/* The lowest index that holds it; INT64_MAX if there is no candidate. */
#define teff_minimum_index(view) teff_any_extremum_index(teff_any(view), 0)
#define teff_maximum_index(view) teff_any_extremum_index(teff_any(view), TEFF_GREATEST)
#define teff_minimum_number_index(view) teff_any_extremum_index(teff_any(view), TEFF_SKIP_NAN)
#define teff_maximum_number_index(view) teff_any_extremum_index(teff_any(view), TEFF_GREATEST | TEFF_SKIP_NAN)

/* Whether two views of any rank have the same extents and equal elements. Numbers compare as with ==, and
 * other types by their members' bytes. clang cannot skip padding, so under it this and teff_unique refuse a
 * type that has some. Their teff_any_ forms compare all bytes. */
#define teff_equal(a, b) TEFF_FRESH_(TEFF_WITH_MASK_, teff_equal_, 0, teff_any(a), b)

/* Each element of `to` gets the sum of `from` up to and with its own place, or up to and without it. Both
 * have one type, except that integers of any two types mix, and wrap. */
#define teff_inclusive_sum(to, from) teff_any_prefix_sum(teff_any(to), teff_any(from), 1)
#define teff_exclusive_sum(to, from) teff_any_prefix_sum(teff_any(to), teff_any(from), 0)

/* These copy some elements of `from`, in order, to the start of `to`, and give their number. `to` must have
 * room for that many. teff_select takes those whose integer in `mask` is not zero. teff_unique takes the
 * first of each run of equal elements, where NaNs are equal. */
#define teff_select(to, from, mask) teff_any_select(teff_any(to), teff_any(from), teff_any(mask))
#define teff_unique(to, from) TEFF_FRESH_(TEFF_WITH_MASK_, teff_unique_, -1, teff_any(to), from)

/* Like teff_select, and puts the other elements after those, in order. */
#define teff_partition(to, from, mask) teff_any_partition(teff_any(to), teff_any(from), teff_any(mask))

/* to[i] = from[indices[i]]. An index outside `from` is an error. */
#define teff_gather(to, from, indices) teff_any_gather(teff_any(to), teff_any(from), teff_any(indices))

/* For each element of `wanted`, the index of the first in `sorted` that is not less, or that is greater, or
 * else one past the last. `sorted` is in the order of teff_sort. */
#define teff_lower_bound(indices, sorted, wanted) \
  teff_any_search(teff_any(indices), teff_any(sorted), teff_any(wanted), 0)
#define teff_upper_bound(indices, sorted, wanted) \
  teff_any_search(teff_any(indices), teff_any(sorted), teff_any(wanted), 1)

/* Compressed rows. `offsets` has an integer more than there are rows, and row r runs from offsets[r] up to
 * offsets[r + 1]. teff_rows_from_counts gives the total. teff_rows_from_bins takes the row of each item, from
 * 0, and lists each row's items in `members`, in ascending order. */
#define teff_rows_from_counts(offsets, counts) teff_any_rows_from_counts(teff_any(offsets), teff_any(counts))
#define teff_rows_from_bins(offsets, members, bins) \
  teff_any_rows_from_bins(teff_any(offsets), teff_any(members), teff_any(bins))

enum { TEFF_GREATEST = 1, TEFF_SKIP_NAN = 2 };

/* `sum` and `value` point at the types that the macros give. With no candidate, they are left alone. */
TEFF_API_ teff_status teff_any_sum(teff_any_view view, void *sum);
TEFF_API_ teff_status teff_any_extremum(teff_any_view view, int flags, void *value);
TEFF_API_ teff_index teff_any_extremum_index(teff_any_view view, int flags);
TEFF_API_ int teff_any_equal(teff_any_view a, teff_any_view b);
TEFF_API_ teff_status teff_any_prefix_sum(teff_any_view to, teff_any_view from, int inclusive);
TEFF_API_ teff_index teff_any_select(teff_any_view to, teff_any_view from, teff_any_view mask);
TEFF_API_ teff_index teff_any_unique(teff_any_view to, teff_any_view from);
TEFF_API_ teff_index teff_any_partition(teff_any_view to, teff_any_view from, teff_any_view mask);
TEFF_API_ teff_status teff_any_gather(teff_any_view to, teff_any_view from, teff_any_view indices);
TEFF_API_ teff_status teff_any_search(teff_any_view indices, teff_any_view sorted, teff_any_view wanted,
                                      int upper);
TEFF_API_ teff_index teff_any_rows_from_counts(teff_any_view offsets, teff_any_view counts);
TEFF_API_ teff_status teff_any_rows_from_bins(teff_any_view offsets, teff_any_view members,
                                              teff_any_view bins);

/* `members` is an element whose padding alone is zero, or NULL if there is none. */
TEFF_API_ int teff_equal_(teff_any_view a, teff_any_view b, void *members);
TEFF_API_ teff_index teff_unique_(teff_any_view to, teff_any_view from, void *members);
TEFF_API_ void teff_refuse_padding_(teff_any_view view);

#define TEFF_WITH_MASK_(v, function, failure, first, view)                                                  \
  __extension__({                                                                                           \
    const TEFF_AUTO_ v = (view);                                                                            \
    TEFF_DECLARE_MASK_(v##mask_, __typeof__(*v.element_));                                                  \
    TEFF_HAS_KIND_(v, TEFF_OPAQUE) && TEFF_MASK_MISSES_(v##probes_, __typeof__(*v.element_))                \
        ? (teff_refuse_padding_(TEFF_UNPACK_(v)), failure)                                                  \
        : function(first, TEFF_UNPACK_(v), teff_masks_any_(&v##mask_, sizeof v##mask_) ? &v##mask_ : NULL); \
  })

#define TEFF_HAS_KIND_(v, wanted) (sizeof(v).family_->kind_ == (wanted))
#define TEFF_SUM_(v, view)                                                                                  \
  __extension__({                                                                                           \
    const TEFF_AUTO_ v = (view);                                                                            \
    TEFF_AUTO_ v##sum_ =                                                                                    \
        __builtin_choose_expr(TEFF_HAS_KIND_(v, TEFF_COMPLEX), (teff_complex)0,                             \
                              __builtin_choose_expr(TEFF_HAS_KIND_(v, TEFF_REAL), (double)0,                \
                                                    __builtin_choose_expr(TEFF_HAS_KIND_(v, TEFF_UNSIGNED), \
                                                                          (uint64_t)0, (int64_t)0)));       \
    teff_any_sum(TEFF_UNPACK_(v), &v##sum_);                                                                \
    v##sum_;                                                                                                \
  })

#define TEFF_EXTREMUM_(v, view, flags, identity)                           \
  __extension__({                                                          \
    const TEFF_AUTO_ v = (view);                                           \
    __typeof__(*v.element_) v##value_ = identity(__typeof__(*v.element_)); \
    teff_any_extremum(TEFF_UNPACK_(v), flags, &v##value_);                 \
    v##value_;                                                             \
  })

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
