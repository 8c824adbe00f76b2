/* Checks the type of a pointer that a macro is given. C asks only for a warning about a `float *` that stands
 * for a `double *`, and options such as -w turn that off. */
#ifndef TEFF_DETAIL_LIB_POINTERS_H
#define TEFF_DETAIL_LIB_POINTERS_H

#include "arrays.h"

/* Declares `name` as a pointer to T. `pointer` may also be null, or point to void, to an array of T, or to an
 * integer that differs from T only in its sign. After that, TEFF_GIVEN_AS_CONST_ says whether it points to
 * something const. */
#ifdef __cplusplus
#define TEFF_POINTER_TO_(T, name, pointer) T *const name = (pointer)
#define TEFF_GIVEN_AS_CONST_(name, pointer) (sizeof(*teff_constness_(pointer)) > 1)
extern "C++" {
template <typename T_> int *teff_constness_(const T_ *);
template <typename T_> char *teff_constness_(T_ *);
char *teff_constness_(...);
}
#else
#define TEFF_POINTER_TO_(T, name, pointer)                                                           \
  const TEFF_AUTO_ name##given_ = TEFF_AS_POINTER_(pointer);                                         \
  typedef __typeof__(*TEFF_UNLESS_VOID_(name##given_, (T *)0)) name##pointee_;                       \
  TEFF_DECLARE_SCALAR_(name##found_, name##pointee_);                                                \
  TEFF_DECLARE_SCALAR_(name##wanted_, T);                                                            \
  TEFF_ASSERT_(__builtin_types_compatible_p(name##found_, name##wanted_) ||                          \
                   (TEFF_IS_KIND_(name##found_, INTEGER) && TEFF_IS_KIND_(name##wanted_, INTEGER) && \
                    sizeof(name##found_) == sizeof(name##wanted_)),                                  \
               "the pointer points to another type than this call needs");                           \
  TEFF_ASSERT_(TEFF_IS_CONST_(name##wanted_) || !TEFF_IS_CONST_(name##found_),                       \
               "this call writes through the pointer, which points to const");                       \
  T *const name = (T *)name##given_
#define TEFF_GIVEN_AS_CONST_(name, pointer) \
  _Generic(name##given_, const void *: 1, void *: 0, default: TEFF_IS_CONST_(name##found_))
#define TEFF_IS_CONST_(T) __builtin_types_compatible_p(T *, const T *)

/* A constant that is no pointer is 0 or nullptr. Any other number fails to compile where it is followed. */
#define TEFF_AS_POINTER_(pointer)                                                                  \
  __builtin_choose_expr(                                                                           \
      __builtin_classify_type(pointer) != TEFF_CLASS_POINTER_ ? __builtin_constant_p(pointer) : 0, \
      (void *)0, TEFF_UNLESS_NULLPTR_(pointer))
#if __STDC_VERSION__ >= 202311L
#define TEFF_UNLESS_NULLPTR_(pointer) _Generic(pointer, __typeof__(nullptr): (void *)0, default: (pointer))
#else
#define TEFF_UNLESS_NULLPTR_(pointer) (pointer)
#endif

#define TEFF_UNLESS_VOID_(pointer, instead) \
  _Generic(pointer, void *: instead, const void *: instead, default: pointer)
#endif

#endif
