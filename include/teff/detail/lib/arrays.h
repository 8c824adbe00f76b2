/* Lets the macros treat an array type, such as `typedef double real3[3]`, like any other element type. C
 * cannot assign an array, and turns one that is passed into a pointer. */
#ifndef TEFF_DETAIL_LIB_ARRAYS_H
#define TEFF_DETAIL_LIB_ARRAYS_H

#include "macros.h"

/* TEFF_HOLD_(name, T, value) declares `name`, which is a copy of the value or points to an array's elements.
 * In both cases TEFF_HELD_(name, T) is the address of a T. */
#define TEFF_HELD_(name, T) TEFF_IF_ARRAY_(T, name, &name)
#ifdef __cplusplus
#define TEFF_HOLD_(name, T, value) const T name = (value)
#define TEFF_IF_ARRAY_(T, array, other) other
#define TEFF_REFUSE_ARRAY_(T, message) TEFF_ASSERT_(true, message)
#else
#define TEFF_HOLD_(name, T, value) const TEFF_DECAYED_(const __typeof__(T)) name = (value)
#define TEFF_IF_ARRAY_(T, array, other) __builtin_choose_expr(TEFF_IS_ARRAY_(T), array, other)
#define TEFF_REFUSE_ARRAY_(T, message) TEFF_ASSERT_(!TEFF_IS_ARRAY_(T), message)

#define TEFF_DECAYED_(T) TEFF_UNQUALIFIED_(*(__typeof__(T) *)0)
#define TEFF_IS_ARRAY_(T) \
  (TEFF_IS_KIND_(TEFF_DECAYED_(T), POINTER) && !__builtin_types_compatible_p(T, TEFF_DECAYED_(T)))

/* `to = from`, for two lvalues of one type. An array is assigned as the only member of a struct, which is
 * another type in each use. */
#define TEFF_ASSIGN_(to, from)                                                                   \
  __extension__({                                                                                \
    typedef struct __attribute__((__may_alias__)) {                                              \
      __typeof__(to) whole_;                                                                     \
    } teff_boxed_;                                                                               \
    typedef __typeof__(*TEFF_IF_ARRAY_(__typeof__(to), (teff_boxed_ *)0, &(to))) teff_assigned_; \
    *(teff_assigned_ *)&(to) = *(const teff_assigned_ *)&(from);                                 \
    (void)0;                                                                                     \
  })

/* Declares S as the type of the scalars in an array of up to three dimensions, or else as T itself. */
#define TEFF_DECLARE_SCALAR_(S, T)                         \
  typedef TEFF_PEELED_(T) TEFF_CAT_(S, 2_);                \
  typedef TEFF_PEELED_(TEFF_CAT_(S, 2_)) TEFF_CAT_(S, 1_); \
  typedef TEFF_PEELED_(TEFF_CAT_(S, 1_)) S
#define TEFF_PEELED_(T) __typeof__(**TEFF_IF_ARRAY_(T, (__typeof__(T) *)0, (__typeof__(T) **)0))

/* Runs the statements for each scalar of a T. In them teff_scalar_ is its type, and TEFF_SCALAR_AT_(pointer)
 * that scalar of the T at an address. For a T that is no array, the compiler sees no loop. */
#define TEFF_FOR_SCALARS_(T, ...)                                                            \
  {                                                                                          \
    TEFF_DECLARE_SCALAR_(teff_scalar_, T);                                                   \
    size_t teff_scalar_number_ = 0;                                                          \
    do {                                                                                     \
      __VA_ARGS__                                                                            \
    } while (TEFF_IS_ARRAY_(T) && ++teff_scalar_number_ * sizeof(teff_scalar_) < sizeof(T)); \
  }
#define TEFF_SCALAR_AT_(pointer) ((teff_scalar_ *)(pointer))[teff_scalar_number_]
#define TEFF_CONST_SCALAR_AT_(pointer) ((const teff_scalar_ *)(pointer))[teff_scalar_number_]
#endif

#endif
