/* The math functions of CPU kernels. SLEEF gives up on a few arguments near the largest number, which go to
 * the C library. So do the functions that are not here. */
#include "compiler/device/cpu.h"
#include "compiler/device/single_powers.h"

#define OWN(name) __asm__(OWN_MATH_PREFIX #name)

#define DECLARE(T, name, suffix, letter, accuracy, ...)                                    \
  T sleef_##name##suffix(__VA_ARGS__) __asm__(MATH_MARKER #name "." #letter "." #accuracy) \
      __attribute__((const));                                                              \
  T libm_##name##suffix(__VA_ARGS__) __asm__(#name #suffix) __attribute__((const));        \
  T own_##name##suffix(__VA_ARGS__) OWN(name##suffix);

#define OF_ONE(T, suffix, letter, name, accuracy) \
  DECLARE(T, name, suffix, letter, accuracy, T)   \
  T own_##name##suffix(T x) { return sleef_##name##suffix(x); }

#define OF_TWO(T, suffix, letter, name, accuracy)  \
  DECLARE(T, name, suffix, letter, accuracy, T, T) \
  T own_##name##suffix(T x, T y) { return sleef_##name##suffix(x, y); }

#define UP_TO(T, suffix, letter, name, limit)                                                    \
  DECLARE(T, name, suffix, letter, u10, T)                                                       \
  T own_##name##suffix(T x) {                                                                    \
    if (__builtin_expect(__builtin_fabs##suffix(x) > (limit), 0)) return libm_##name##suffix(x); \
    return sleef_##name##suffix(x);                                                              \
  }

#define BELOW(name, limit)                                       \
  DECLARE(double, name, , d, u10, double)                        \
  double own_##name(double x) {                                  \
    const double result = sleef_##name(x);                       \
    if (__builtin_expect(x > (limit), 0)) return libm_##name(x); \
    return result;                                               \
  }

/* Which of two zeros LLVM's own minimum gives depends on the code around it. */
#define EXTREME(T, suffix, name, relation)          \
  T own_##name##suffix(T x, T y) OWN(name##suffix); \
  T own_##name##suffix(T x, T y) { return ((x relation y) | (y != y)) ? x : y; }

/* clang-format off */
#define DEFINE_ALL(T, suffix, letter, largest_exponent) \
  OF_ONE(T, suffix, letter, exp2, u10) OF_ONE(T, suffix, letter, exp10, u10) \
  OF_ONE(T, suffix, letter, log, u10) OF_ONE(T, suffix, letter, log2, u10) \
  OF_ONE(T, suffix, letter, log10, u10) OF_ONE(T, suffix, letter, sin, u10) OF_ONE(T, suffix, letter, cos, u10) \
  OF_ONE(T, suffix, letter, tan, u10) OF_ONE(T, suffix, letter, asin, u10) OF_ONE(T, suffix, letter, acos, u10) \
  OF_ONE(T, suffix, letter, atan, u10) OF_ONE(T, suffix, letter, tanh, u10) OF_ONE(T, suffix, letter, atanh, u10) \
  OF_ONE(T, suffix, letter, cbrt, u10) OF_ONE(T, suffix, letter, erf, u10) OF_ONE(T, suffix, letter, erfc, u15) \
  OF_TWO(T, suffix, letter, atan2, u10) OF_TWO(T, suffix, letter, hypot, u05) \
  UP_TO(T, suffix, letter, sinh, largest_exponent) UP_TO(T, suffix, letter, cosh, largest_exponent) \
  UP_TO(T, suffix, letter, asinh, (T)1e18) UP_TO(T, suffix, letter, acosh, (T)1e18) UP_TO(T, suffix, letter, log1p, (T)1e18) \
  EXTREME(T, suffix, fmin, <) EXTREME(T, suffix, fmax, >) \
  \
  DECLARE(T, pow, suffix, letter, u10, T, T) \
  T own_pow##suffix(T x, T y) { \
    if (__builtin_constant_p(y) && (y == 2 || y == 1 || y == -1)) return y == 2 ? x * x : y == 1 ? x : 1 / x; \
    if (sizeof(T) == sizeof(float)) { \
      int is_usual; \
      const float usual = usual_powf((float)x, (float)y, &is_usual); \
      if (__builtin_expect(is_usual, 1)) return usual; \
    } \
    const T power = sleef_pow##suffix(x, y); \
    if (__builtin_expect(__builtin_isinf(power), 0)) return libm_pow##suffix(x, y); \
    return power; \
  } \
  \
  void own_sincos##suffix(T x, T *sine, T *cosine) OWN(sincos##suffix); \
  void own_sincos##suffix(T x, T *sine, T *cosine) { \
    *sine = sleef_sin##suffix(x); \
    *cosine = sleef_cos##suffix(x); \
  }

DEFINE_ALL(double, , d, 700)
DEFINE_ALL(float, f, f, 80)
BELOW(exp, 709) BELOW(expm1, 709) OF_ONE(float, f, f, expm1, u10)

float own_expf(float x) OWN(expf);
float own_expf(float x) { return inline_expf(x); }
/* clang-format on */
