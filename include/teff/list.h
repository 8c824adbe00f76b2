/* Vectors that kernels append to. docs/containers.md shows their use. */
#ifndef TEFF_LIST_H
#define TEFF_LIST_H

#include "detail/lib/hide_macros.h"

#include "../teff.h"

TEFF_BEGIN_C_

/* Declares the bundle `List`, at file scope. T is an element type. */
#define TEFF_LIST(List, T) TEFF_BUNDLE(List, view_(T, 1, items_), view_(teff_index, 1, count_))

/* In kernels, on inout_bundle(List, list). Gives the item's index, or -1 if the list is full. Iterations
 * append in any order. */
#define teff_list_append(list, ...) TEFF_FRESH_(TEFF_LIST_APPEND_, list, (__VA_ARGS__))

/* On the host. teff_list_new(List, label, capacity) is empty.
 *
 * If a kernel found the list full, the next call must be teff_list_refusals or teff_list_grow. Any other
 * reports the error once, and does nothing, except that teff_list_free still frees. Calls that take &list may
 * move it, which makes copies of the struct and its windows stale. */
#define teff_list_new(List, label, capacity) TEFF_FRESH_(TEFF_LIST_NEW_, List, label, capacity)
#define teff_list_free(list) teff_list_free_(TEFF_ANY_LIST_(list))
#define teff_list_capacity(list) ((list).items_.extent_[0])

/* -1 after an error. */
#define teff_list_size(list) TEFF_FRESH_(TEFF_ON_LIST_, list, teff_list_size_, )

/* A window on the items so far. */
#define teff_list_items(list) \
  TEFF_TYPED_(TEFF_UNQUALIFIED_((list).items_), TEFF_FRESH_(TEFF_ON_LIST_, list, teff_list_items_, ))

/* Keeps only the first `size` items. */
#define teff_list_truncate(list, size) TEFF_FRESH_(TEFF_ON_LIST_, list, teff_list_truncate_, , size)
#define teff_list_clear(list) teff_list_truncate(list, 0)

/* The number of appends that found the list full since this was last asked. */
#define teff_list_refusals(list) TEFF_FRESH_(TEFF_ON_LIST_, list, teff_list_refusals_, )

/* If there were refusals, makes room for that many more items and gives 1. The stored items stay, so truncate
 * the list before a kernel runs again. */
#define teff_list_grow(list) teff_list_grow_(TEFF_ANY_LIST_(list))

/* Makes the capacity at least this. */
#define teff_list_reserve(list, capacity) teff_list_reserve_(TEFF_ANY_LIST_(list), capacity)

/* Appends one item, and grows the list as needed. */
#define teff_list_push(list, ...) TEFF_FRESH_(TEFF_LIST_PUSH_, list, (__VA_ARGS__))

/* `list` points at any type of list. */
TEFF_API_ void teff_list_new_(void *list, teff_element element, const char *label, teff_index capacity);
TEFF_API_ teff_status teff_list_free_(void *list);
TEFF_API_ teff_index teff_list_size_(void *list);
TEFF_API_ teff_any_view teff_list_items_(void *list);
TEFF_API_ teff_status teff_list_truncate_(void *list, teff_index size);
TEFF_API_ teff_index teff_list_refusals_(void *list);
TEFF_API_ int teff_list_grow_(void *list);
TEFF_API_ teff_status teff_list_reserve_(void *list, teff_index capacity);
TEFF_API_ teff_status teff_list_push_(void *list, const void *item);

/* The count goes on past the capacity, which is how the host learns of refusals. */
TEFF_INLINE_ teff_index teff_claim_item_(teff_span(teff_index, 1) count, teff_index capacity) {
  const teff_index index = teff_atomic_fetch_add(&teff_at(count, 0), 1);
  return index < capacity ? index : -1;
}

#define TEFF_LIST_APPEND_(l, list, item)                                                           \
  __extension__({                                                                                  \
    const TEFF_AUTO_ l = (list);                                                                   \
    TEFF_HOLD_(l##item_, __typeof__(*l.items_.data_), item);                                       \
    const teff_index l##index_ = teff_claim_item_(l.count_, l.items_.extent_[0]);                  \
    if (l##index_ >= 0)                                                                            \
      TEFF_ASSIGN_(l.items_.data_[l##index_], *TEFF_HELD_(l##item_, __typeof__(*l.items_.data_))); \
    l##index_;                                                                                     \
  })

#define TEFF_LIST_PUSH_(l, list, item)                                         \
  __extension__({                                                              \
    const TEFF_AUTO_ l = TEFF_ANY_LIST_(list);                                 \
    TEFF_HOLD_(l##item_, __typeof__(*l->items_.element_), item);               \
    teff_list_push_(l, TEFF_HELD_(l##item_, __typeof__(*l->items_.element_))); \
  })

#define TEFF_ANY_LIST_(pointer) ((void)sizeof(pointer)->count_, (pointer))

#define TEFF_ON_LIST_(l, list, function, ...)   \
  __extension__({                               \
    const TEFF_AUTO_ l##given_ = (list);        \
    TEFF_UNQUALIFIED_(l##given_) l = l##given_; \
    function(TEFF_ANY_LIST_(&l) __VA_ARGS__);   \
  })

#define TEFF_LIST_NEW_(l, List, label, capacity)                                                             \
  __extension__({                                                                                            \
    List l;                                                                                                  \
    teff_list_new_(&l, teff_describe_((teff_kind)sizeof l.items_.family_->kind_, sizeof *l.items_.element_), \
                   label, capacity);                                                                         \
    l;                                                                                                       \
  })

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
