/* Lets gcc vectorize a kernel that calls exp, sin and their like, with no compiler option.
 *
 * Each function gets an inline definition that leaves it as it is, except where it has been inlined into a
 * kernel's vector loop. There it becomes a function of libteff that sets no errno and has vector forms. All
 * of those, and the scalar one that ends a loop, give the same bits, so an element's result does not depend
 * on where a thread's share begins. Functions such as pow and log2, of which programs expect exact results
 * for some arguments, are left alone. */
#ifndef TEFF_DETAIL_CPU_VECTOR_MATH_H
#define TEFF_DETAIL_CPU_VECTOR_MATH_H

#include "../lib/macros.h"

#define TEFF_VECTOR_FUNCTIONS_(X) \
  X(exp) X(expm1) X(log) X(log1p) X(sin) X(cos) X(tan) X(atan) X(tanh) X(erf) X(erfc)

/* Always 1. A vector loop tells the compiler so, and no other code knows. A variable would end up in the
 * tables of OpenMP's offloaded code. */
TEFF_API_ int teff_vector_math_(void) __attribute__((__const__, __nothrow__, __leaf__));

#if defined __x86_64__ && defined __OPTIMIZE__ && __GNUC__ >= 9 && !defined __clang__ && \
    !defined TEFF_SCALAR_MATH
#define TEFF_USE_VECTOR_MATH_() (teff_vector_math_() == 1 ? (void)0 : __builtin_unreachable())

#define TEFF_REDIRECT_(T, name, target)                                                \
  T(name)(T);                                                                          \
  extern __inline __attribute__((__gnu_inline__, __artificial__)) T(name)(T teff_x_) { \
    return __builtin_constant_p(teff_vector_math_()) && !__builtin_constant_p(teff_x_) \
               ? target(teff_x_)                                                       \
               : __builtin_##name(teff_x_);                                            \
  }
#define TEFF_TO_LIBRARY_(T, name)                                                                           \
  TEFF_API_ T teff_##name##_(T) __attribute__((__const__, __nothrow__, __leaf__, __simd__("notinbranch"))); \
  TEFF_REDIRECT_(T, name, teff_##name##_)
#define TEFF_BOTH_TO_LIBRARY_(name) TEFF_TO_LIBRARY_(double, name) TEFF_TO_LIBRARY_(float, name##f)

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdouble-promotion"
#pragma GCC diagnostic ignored "-Wredundant-decls"
TEFF_VECTOR_FUNCTIONS_(TEFF_BOTH_TO_LIBRARY_)

/* A square root is one instruction once it need not set errno. Programs do not use these names for it. */
__extension__ _Float64 __builtin_sqrtf64(_Float64) __attribute__((__const__));
__extension__ _Float32 __builtin_sqrtf32(_Float32) __attribute__((__const__));
TEFF_REDIRECT_(double, sqrt, __builtin_sqrtf64)
TEFF_REDIRECT_(float, sqrtf, __builtin_sqrtf32)
#pragma GCC diagnostic pop
#else
#define TEFF_USE_VECTOR_MATH_() (void)0
#endif

#endif
