/* math.h over NVIDIA's libdevice. Like all that users call, it is built for the host's ABI. */
#include <limits.h>
#include <math.h>

/* Defines both precisions of a function. `result` and `parameters` are macros that take the floating type. */
#define BOTH(define, name, ...) define(double, name, __VA_ARGS__) define(float, name##f, __VA_ARGS__)
#define FROM_LIBDEVICE(T, name, result, parameters, ...) \
  result(T) __nv_##name parameters(T);                   \
  result(T) name parameters(T) { return __nv_##name(__VA_ARGS__); }
#define FROM_LLVM(T, name, parameters, ...) \
  T name parameters(T) { return __builtin_##name(__VA_ARGS__); }

#define REAL(T) T
#define INT(T) int
#define LONG_LONG(T) long long
#define VOID(T) void
#define X(T) (T x)
#define X_Y(T) (T x, T y)
#define X_Y_Z(T) (T x, T y, T z)
#define X_N(T) (T x, int n)
#define X_INT_OUT(T) (T x, int *out)
#define X_REAL_OUT(T) (T x, T * out)
#define X_Y_INT_OUT(T) (T x, T y, int *out)
#define X_SINE_COSINE(T) (T x, T * sine, T * cosine)

#define UNARY(name) BOTH(FROM_LIBDEVICE, name, REAL, X, x)
#define BINARY(name) BOTH(FROM_LIBDEVICE, name, REAL, X_Y, x, y)
#define NATIVE(name) BOTH(FROM_LLVM, name, X, x)

/* clang-format off */
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb)
UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma) UNARY(j0) UNARY(j1) UNARY(y0) UNARY(y1)
BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(fdim) BINARY(nextafter)
BOTH(FROM_LIBDEVICE, ldexp, REAL, X_N, x, n)
BOTH(FROM_LIBDEVICE, scalbn, REAL, X_N, x, n)
BOTH(FROM_LIBDEVICE, frexp, REAL, X_INT_OUT, x, out)
BOTH(FROM_LIBDEVICE, modf, REAL, X_REAL_OUT, x, out)
BOTH(FROM_LIBDEVICE, remquo, REAL, X_Y_INT_OUT, x, y, out)
BOTH(FROM_LIBDEVICE, sincos, VOID, X_SINE_COSINE, x, sine, cosine)
BOTH(FROM_LIBDEVICE, ilogb, INT, X, x)
BOTH(FROM_LIBDEVICE, llrint, LONG_LONG, X, x)
BOTH(FROM_LIBDEVICE, llround, LONG_LONG, X, x)

/* LLVM has exact code for these, where libdevice's sqrtf is an approximation. */
NATIVE(sqrt) NATIVE(fabs) NATIVE(floor) NATIVE(ceil) NATIVE(trunc) NATIVE(round) NATIVE(roundeven)
NATIVE(rint) NATIVE(nearbyint)
BOTH(FROM_LLVM, fmin, X_Y, x, y)
BOTH(FROM_LLVM, fmax, X_Y, x, y)
BOTH(FROM_LLVM, copysign, X_Y, x, y)
BOTH(FROM_LLVM, fma, X_Y_Z, x, y, z)

/* libdevice has no negative orders, and is wrong at zero. */
#define BESSEL(T, f) \
  T __nv_jn##f(int n, T x), __nv_yn##f(int n, T x); \
  T jn##f(int n, T x) { \
    const T sign = n < 0 && n % 2 ? -1 : 1; \
    return sign * (x == 0 && n != 0 ? (n % 2 ? x : 0) : __nv_jn##f(n < 0 ? -n : n, x)); \
  } \
  T yn##f(int n, T x) { return (n < 0 && n % 2 ? -1 : 1) * (x == 0 ? -INFINITY : __nv_yn##f(n < 0 ? -n : n, x)); }
BESSEL(double, )
BESSEL(float, f)

/* What libdevice lacks. The general pow is some 350 instructions, so the exponents for which one correctly
 * rounded operation will do are folded. */
#define DERIVED(T, f)                                                                                   \
  T __nv_pow##f(T x, T y);                                                                              \
  __attribute__((always_inline)) T pow##f(T x, T y) {                                                   \
    if (__builtin_constant_p(y) && y == 2) return x * x;                                                \
    if (__builtin_constant_p(y) && y == 1) return x;                                                    \
    if (__builtin_constant_p(y) && y == -1) return 1 / x;                                               \
    if (__builtin_constant_p(y) && y == 0.5) return x == -INFINITY ? INFINITY : fabs##f(sqrt##f(x));    \
    return __nv_pow##f(x, y);                                                                           \
  }                                                                                                     \
  long lrint##f(T x) { return llrint##f(x); }                                                           \
  long lround##f(T x) { return llround##f(x); }                                                         \
  T scalbln##f(T x, long n) { return scalbn##f(x, n > INT_MAX ? INT_MAX : n < INT_MIN ? INT_MIN : (int)n); } \
  T nan##f(const char *payload) { return (void)payload, NAN; }
DERIVED(double, )
DERIVED(float, f)
