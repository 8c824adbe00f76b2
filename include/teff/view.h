/* Views: handles to arrays that keep their host and device copies right by themselves.
 * Every macro evaluates each argument once. A {0} view is a legal empty view. */
#ifndef TEFF_VIEW_H
#define TEFF_VIEW_H

#include "detail/lib/hide_macros.h"

#include "any.h"
#include "span.h"

TEFF_BEGIN_C_

/* teff_new(T, label, extents...) gives the owner of a zeroed, row-major allocation. Memory is taken on each
 * side at its first use there. The label is copied. */
#define teff_new(T, ...) teff_new_with(0, T, __VA_ARGS__)
#define teff_new_with(flags, T, ...) TEFF_FRESH_(TEFF_NEW_, flags, T, __VA_ARGS__)

/* teff_wrap(T, label, pointer, extents...) gives the owner of the caller's row-major array. Host code may go
 * on using the array, which a guard keeps right. Two wraps may not share elements. The view of a const array
 * can only be read. */
#define teff_wrap(T, label, ...) TEFF_WRAP_(TEFF_HOST, T, label, 0, __VA_ARGS__)
#define teff_wrap_device(T, label, ...) TEFF_WRAP_(TEFF_DEVICE, T, label, 0, __VA_ARGS__)

/* teff_wrap_strided(T, label, side, strides, pointer, extents...), with an array of strides in elements.
 * Teff never touches the gaps. */
#define teff_wrap_strided(T, label, side, strides, ...) TEFF_WRAP_(side, T, label, strides, __VA_ARGS__)

/* Takes a wrap's guard away. The program then touches the array only while the view is open, or after its
 * release. */
#define teff_unguard(view) teff_any_unguard(teff_any(view))

/* teff_retain gives another owner, of the same window. teff_release ends one and empties the variable.
 * Releasing an empty view does nothing. */
#define teff_retain(view) TEFF_FRESH_(TEFF_RETAIN_, view)
#define teff_release(pointer) TEFF_FRESH_(TEFF_RELEASE_, pointer)
#define teff_use_count(view) teff_any_use_count(teff_any(view))
#define teff_label(view) teff_any_label(teff_any(view))

/* `function(context)` runs once, after the last release. Several run in the reverse of their order here. */
#define teff_on_destroy(view, function, context) teff_any_on_destroy(teff_any(view), function, context)

/* Before a declaration, releases the owner at the end of its block. */
#define TEFF_SCOPED __attribute__((__cleanup__(teff_release_scoped_)))

/* teff_resize(&view, extents...) keeps the common index box, teff_realloc nothing; the rest is zero. They
 * need the only owner of a whole view, and make its copies and windows stale. */
#define teff_resize(...) TEFF_FRESH_(TEFF_RESIZE_, 1, __VA_ARGS__)
#define teff_realloc(...) TEFF_FRESH_(TEFF_RESIZE_, 0, __VA_ARGS__)

/* Windows borrow the allocation and copy nothing. A sliced or stepped axis starts at index 0. A negative
 * step starts from the last element. */
#define teff_slice(view, axis, begin, end) TEFF_FRESH_(TEFF_WINDOW_, view, teff_any_slice, axis, begin, end)
#define teff_step(view, axis, step) TEFF_FRESH_(TEFF_WINDOW_, view, teff_any_step, axis, step)
#define teff_transpose(view, axis, other) TEFF_FRESH_(TEFF_WINDOW_, view, teff_any_transpose, axis, other)
#define teff_pick(view, axis, index) TEFF_FRESH_(TEFF_PICK_, view, axis, index)

/* teff_reshape(view, extents...) counts elements in the order that the allocation was made with. With
 * TEFF_NATIVE_LAYOUT that order follows the back end, so it can only add and drop axes of one element. */
#define teff_reshape(...) TEFF_FRESH_(TEFF_RESHAPE_, __VA_ARGS__)

/* teff_origin(view, indices...) numbers the same elements from the given first indices. */
#define teff_origin(...) TEFF_FRESH_(TEFF_ORIGIN_, __VA_ARGS__)

/* teff_get(view, indices...) and teff_set(view, indices..., value): checked, thread-safe, always current. */
#define teff_get(...) TEFF_FRESH_(TEFF_GET_, __VA_ARGS__)
#define teff_set(view, ...) TEFF_FRESH_(TEFF_SET_, view, TEFF_SPLIT_LAST_(__VA_ARGS__))

/* A span on one side, until teff_close. A host open waits for pending work, and a device open is ordered on
 * the current queue. After an overwrite open the caller must write every element of the window. While a view
 * is open, a call that would make a span stale is an error. */
#define teff_open_read(view, side) TEFF_FRESH_(TEFF_OPEN_, view, side, TEFF_READ, span_->const_span_)
#define teff_open_write(view, side) TEFF_FRESH_(TEFF_OPEN_, view, side, TEFF_WRITE, span_)
#define teff_open_overwrite(view, side) TEFF_FRESH_(TEFF_OPEN_, view, side, TEFF_OVERWRITE, span_)
#define teff_close(view) TEFF_FRESH_(TEFF_CLOSE_, view)

/* Whether using the view on `side` needs no transfer. */
#define teff_is_current(view, side) teff_any_is_current(teff_any(view), side)

/* Frees the copy on `side`, after moving its data if the other side lacks it. */
#define teff_evict(view, side) teff_any_evict(teff_any(view), side)

/* Any layouts and strides. teff_copy needs equal extents, copies as if through a temporary, and moves only
 * its windows between the sides. */
#define teff_fill(view, ...) TEFF_FRESH_(TEFF_FILL_, view, __VA_ARGS__)
#define teff_copy(to, from) TEFF_FRESH_(TEFF_COPY_, to, from)

/* Prints the label, shape and elements to stdout, leaving out the middle of long axes. */
#define teff_print(view) teff_any_print(teff_any(view))

/* The commonest calls work on the typed view in place, which halves their cost. */
TEFF_API_ void teff_new_(teff_handle_ *view, unsigned flags, teff_element element, const char *label,
                         const teff_tuple *extents);
TEFF_API_ void teff_open_(const teff_handle_ *view, int rank, teff_side side, teff_access access, void *span);
TEFF_API_ teff_status teff_close_(const teff_handle_ *view);
TEFF_API_ teff_status teff_release_(const teff_handle_ *view);
TEFF_API_ void teff_release_scoped_(void *view);

#define TEFF_NEW_(v, flags, T, ...)                                                           \
  __extension__({                                                                             \
    TEFF_VIEW_FOR_(T, __VA_ARGS__) v;                                                         \
    const teff_tuple v##extents_ = TEFF_TUPLE_(__VA_ARGS__);                                  \
    teff_new_(&v.handle_, flags, teff_element_of(T), TEFF_FIRST_(__VA_ARGS__), &v##extents_); \
    v;                                                                                        \
  })

#define TEFF_RELEASE_(v, pointer)                                 \
  __extension__({                                                 \
    TEFF_AUTO_ v = (pointer);                                     \
    const teff_status v##status_ = teff_release_(&v->handle_);    \
    if (v##status_ == TEFF_OK) __builtin_memset(v, 0, sizeof *v); \
    teff_pass_(v##status_);                                       \
  })

#define TEFF_CLOSE_(v, view)     \
  __extension__({                \
    const TEFF_AUTO_ v = (view); \
    teff_close_(&v.handle_);     \
  })

#define TEFF_VIEW_FOR_(T, ...) teff_view(T, TEFF_COUNT_REST_(__VA_ARGS__))

#define TEFF_WRAP_(side, T, label, strides, ...) \
  TEFF_FRESH_(TEFF_WRAP_AS_, side, T, label, strides, __VA_ARGS__)
#define TEFF_WRAP_AS_(p, side, T, label, strides, ...)                                                     \
  __extension__({                                                                                          \
    TEFF_POINTER_TO_(const T, p, TEFF_FIRST_(__VA_ARGS__));                                                \
    TEFF_TYPED_AS_(p##view_, TEFF_VIEW_FOR_(T, __VA_ARGS__),                                               \
                   teff_wrap_(TEFF_GIVEN_AS_CONST_(p, TEFF_FIRST_(__VA_ARGS__)), side, teff_element_of(T), \
                              label, p, TEFF_TUPLE_(__VA_ARGS__), strides));                               \
  })

TEFF_INLINE_ teff_any_view teff_wrap_(int is_const, teff_side side, teff_element element, const char *label,
                                      const void *data, teff_tuple extents, const teff_index *strides) {
  return is_const ? teff_any_wrap_const(side, element, label, data, extents, strides)
                  : teff_any_wrap(side, element, label, (void *)(uintptr_t)data, extents, strides);
}

/* Evaluates `view` into `v`, then gives `any` as a `View`. Both may name `v`. */
#define TEFF_DERIVE_(v, view, View, any)   \
  __extension__({                          \
    TEFF_AUTO_ v = (view);                 \
    TEFF_TYPED_AS_(v##result_, View, any); \
  })
#define TEFF_RETAIN_(v, view) TEFF_DERIVE_(v, view, TEFF_UNQUALIFIED_(v), teff_any_retain(TEFF_UNPACK_(v)))
#define TEFF_WINDOW_(v, view, function, ...) \
  TEFF_DERIVE_(v, view, TEFF_UNQUALIFIED_(v), function(TEFF_UNPACK_(v), __VA_ARGS__))
#define TEFF_PICK_(v, view, axis, index) \
  TEFF_DERIVE_(v, view, __typeof__(*v.lower_), teff_any_pick(TEFF_UNPACK_(v), axis, index))
#define TEFF_RESHAPE_(v, ...)                                                                \
  TEFF_DERIVE_(v, TEFF_FIRST_(__VA_ARGS__),                                                  \
               __typeof__(*v.family_->TEFF_CAT_(teff_rank_, TEFF_COUNT_REST_(__VA_ARGS__))), \
               teff_any_reshape(TEFF_UNPACK_(v), TEFF_TUPLE_(__VA_ARGS__)))
#define TEFF_ORIGIN_(v, ...)                                                      \
  TEFF_DERIVE_(v, TEFF_FIRST_(__VA_ARGS__), TEFF_UNQUALIFIED_(v), __extension__({ \
                 TEFF_CHECK_INDICES_(v, TEFF_COUNT_REST_(__VA_ARGS__));           \
                 teff_any_origin(TEFF_UNPACK_(v), TEFF_TUPLE_(__VA_ARGS__));      \
               }))

#define TEFF_RESIZE_(v, keep, ...)                                                            \
  __extension__({                                                                             \
    TEFF_AUTO_ v = (TEFF_FIRST_(__VA_ARGS__));                                                \
    TEFF_CHECK_INDICES_(*v, TEFF_COUNT_REST_(__VA_ARGS__));                                   \
    teff_any_view v##any_ = TEFF_UNPACK_(*v);                                                 \
    const teff_status v##status_ = teff_any_resize(&v##any_, TEFF_TUPLE_(__VA_ARGS__), keep); \
    teff_pack_view_(&v->handle_, TEFF_RANK_(*v), v##any_);                                    \
    teff_pass_(v##status_);                                                                   \
  })

/* Lets a macro's status go unused without a warning. */
TEFF_INLINE_ teff_status teff_pass_(teff_status status) { return status; }

/* An array would decay to the address of a variable that has ended, so a struct carries it out. Any other
 * element is the value of a statement expression, which may go unused with no warning. clang warns all the
 * same if that is the argument of a macro, so TEFF_IF_ARRAY_ does not serve. */
#ifdef __cplusplus
#define TEFF_GET_(v, ...) __extension__({ TEFF_GET_BOXED_(v, __VA_ARGS__).element_; })
#else
#define TEFF_GET_(v, ...)                                                                 \
  __builtin_choose_expr(TEFF_IS_ARRAY_(__typeof__(*(TEFF_FIRST_(__VA_ARGS__)).element_)), \
                        TEFF_GET_BOXED_(v, __VA_ARGS__).element_,                         \
                        __extension__({ TEFF_GET_BOXED_(v, __VA_ARGS__).element_; }))
#endif
#define TEFF_GET_BOXED_(v, ...)                                        \
  (__extension__({                                                     \
    const TEFF_AUTO_ v = (TEFF_FIRST_(__VA_ARGS__));                   \
    TEFF_CHECK_INDICES_(v, TEFF_COUNT_REST_(__VA_ARGS__));             \
    struct {                                                           \
      __typeof__(*v.element_) element_;                                \
    } v##got_;                                                         \
    __builtin_memset(&v##got_, 0, sizeof v##got_);                     \
    teff_any_get(TEFF_UNPACK_(v), TEFF_TUPLE_(__VA_ARGS__), &v##got_); \
    v##got_;                                                           \
  }))

#define TEFF_SET_(v, view, value, ...)                                                                    \
  __extension__({                                                                                         \
    const TEFF_AUTO_ v = (view);                                                                          \
    TEFF_CHECK_INDICES_(v, TEFF_COUNT_REST_(__VA_ARGS__));                                                \
    TEFF_HOLD_(v##value_, __typeof__(*v.element_), value);                                                \
    teff_any_set(TEFF_UNPACK_(v), TEFF_PAD_TUPLE_(TEFF_RANK_(v), ~, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0), \
                 TEFF_HELD_(v##value_, __typeof__(*v.element_)));                                         \
  })

#define TEFF_OPEN_(v, view, side, access, member)                     \
  __extension__({                                                     \
    const TEFF_AUTO_ v = (view);                                      \
    __typeof__(*v.member) v##opened_;                                 \
    teff_open_(&v.handle_, TEFF_RANK_(v), side, access, &v##opened_); \
    v##opened_;                                                       \
  })

#define TEFF_FILL_(v, view, ...)                                                    \
  __extension__({                                                                   \
    const TEFF_AUTO_ v = (view);                                                    \
    TEFF_HOLD_(v##value_, __typeof__(*v.element_), (__VA_ARGS__));                  \
    teff_any_fill(TEFF_UNPACK_(v), TEFF_HELD_(v##value_, __typeof__(*v.element_))); \
  })

#define TEFF_COPY_(v, to, from)                             \
  __extension__({                                           \
    TEFF_AUTO_ v = (to);                                    \
    const __typeof__(v) v##from_ = (from);                  \
    teff_any_copy(TEFF_UNPACK_(v), TEFF_UNPACK_(v##from_)); \
  })

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
