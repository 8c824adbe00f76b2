/* complex.h, and the helpers that the compiler calls for complex products and quotients. Multiplication and
 * division are those of the C standard's Annex G. The inverse functions are from Kahan's "Branch cuts for
 * complex elementary functions". Single precision goes through double. */
#include <complex.h>
#include <float.h>
#include <math.h>

#define PAIR(x, y) __builtin_complex((double)(x), (double)(y))
#define RE(z) __real__(z)
#define IM(z) __imag__(z)

/* Beyond these, squares and exponentials overflow before the results do. */
static const double huge = 0x1p500, largest_exponent = 709;

double complex __muldc3(double a, double b, double c, double d);
double complex __divdc3(double a, double b, double c, double d);
float complex __mulsc3(float a, float b, float c, float d);
float complex __divsc3(float a, float b, float c, float d);

static double direction(double x) { return copysign(isinf(x) ? 1 : 0, x); }
static double zero_if_nan(double x) { return isnan(x) ? copysign(0, x) : x; }

double complex __muldc3(double a, double b, double c, double d) {
  double x = a * c - b * d, y = a * d + b * c;
  if (!isnan(x) || !isnan(y)) return PAIR(x, y);
  int left = isinf(a) || isinf(b), right = isinf(c) || isinf(d);
  if (!left && !right && !isinf(a * c) && !isinf(b * d) && !isinf(a * d) && !isinf(b * c)) return PAIR(x, y);
  a = left ? direction(a) : zero_if_nan(a), b = left ? direction(b) : zero_if_nan(b);
  c = right ? direction(c) : zero_if_nan(c), d = right ? direction(d) : zero_if_nan(d);
  return PAIR(INFINITY * (a * c - b * d), INFINITY * (a * d + b * c));
}

/* The power of two that brings a number near 1, or 0 for one that is moderate, zero or not finite. */
static int excess_exponent(double x, double y) {
  double larger = fmax(fabs(x), fabs(y));
  return (larger > 0x1p250 && isfinite(larger)) || (larger < 0x1p-250 && larger > 0) ? ilogb(larger) : 0;
}

double complex __divdc3(double a, double b, double c, double d) {
  int above = excess_exponent(a, b), below = excess_exponent(c, d);
  if (above) a = scalbn(a, -above), b = scalbn(b, -above);
  if (below) c = scalbn(c, -below), d = scalbn(d, -below);
  double norm = c * c + d * d, x = (a * c + b * d) / norm, y = (b * c - a * d) / norm;
  if (above != below) x = scalbn(x, above - below), y = scalbn(y, above - below);
  if (!isnan(x) || !isnan(y)) return PAIR(x, y);
  if (norm == 0 && (!isnan(a) || !isnan(b)))
    return PAIR(copysign(INFINITY, c) * a, copysign(INFINITY, c) * b);
  if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d)) {
    a = direction(a), b = direction(b);
    return PAIR(INFINITY * (a * c + b * d), INFINITY * (b * c - a * d));
  }
  if ((isinf(c) || isinf(d)) && isfinite(a) && isfinite(b)) {
    c = direction(c), d = direction(d);
    return PAIR(0 * (a * c + b * d), 0 * (b * c - a * d));
  }
  return PAIR(x, y);
}

float complex __mulsc3(float a, float b, float c, float d) { return (float complex)__muldc3(a, b, c, d); }
float complex __divsc3(float a, float b, float c, float d) { return (float complex)__divdc3(a, b, c, d); }

static double complex times_i(double complex z) { return PAIR(-IM(z), RE(z)); }
static double complex over_i(double complex z) { return PAIR(IM(z), -RE(z)); }
static int is_huge(double complex z) { return fabs(RE(z)) > huge || fabs(IM(z)) > huge; }

double creal(double complex z) { return RE(z); }
double cimag(double complex z) { return IM(z); }
double cabs(double complex z) { return hypot(RE(z), IM(z)); }
double carg(double complex z) { return atan2(IM(z), RE(z)); }
double complex conj(double complex z) { return PAIR(RE(z), -IM(z)); }

double complex cproj(double complex z) {
  return isinf(RE(z)) || isinf(IM(z)) ? PAIR(INFINITY, copysign(0, IM(z))) : z;
}

/* scale * e^x, which may be finite where e^x is not. An exact zero stays one. */
static double times_exp(double scale, double x) {
  if (scale == 0) return scale;
  return x > largest_exponent ? scale * exp(x / 2) * exp(x / 2) : scale * exp(x);
}

double complex cexp(double complex z) {
  double x = RE(z), y = IM(z);
  if (isinf(x) && !isfinite(y)) return x < 0 ? PAIR(0, copysign(0, y)) : PAIR(x, NAN);
  return PAIR(times_exp(cos(y), x), times_exp(sin(y), x));
}

double complex clog(double complex z) {
  double large = fmax(fabs(RE(z)), fabs(IM(z))), small = fmin(fabs(RE(z)), fabs(IM(z)));
  if (isnan(RE(z)) || isnan(IM(z))) return PAIR(cabs(z), NAN);
  if (large > 0.5 && large < 2) {
    /* |z|^2 - 1 cancels near the unit circle, so the squares' rounding errors are added back. */
    double square = large * large, other = small * small;
    double errors = fma(large, large, -square) + fma(small, small, -other);
    return PAIR(log1p(square - 1 + other + errors) / 2, carg(z));
  }
  int excess = excess_exponent(large, small);
  return PAIR(log(hypot(scalbn(large, -excess), scalbn(small, -excess))) + excess * M_LN2, carg(z));
}

double complex cpow(double complex base, double complex exponent) { return cexp(exponent * clog(base)); }

double complex csqrt(double complex z) {
  double x = RE(z), y = IM(z);
  if (isinf(y)) return PAIR(INFINITY, y);
  if (x == 0 && y == 0) return PAIR(0, y);
  int half = excess_exponent(x, y) / 2;
  double scaled = fabs(scalbn(x, -2 * half));
  double root = scalbn(sqrt((scaled + hypot(scaled, scalbn(y, -2 * half))) / 2), half);
  double other = fabs(y) / (2 * root);
  return x >= 0 ? PAIR(root, copysign(other, y)) : PAIR(other, copysign(root, y));
}

static double times_cosh(double scale, double x) {
  return fabs(x) > largest_exponent || scale == 0 ? times_exp(scale / 2, fabs(x)) : scale * cosh(x);
}

static double times_sinh(double scale, double x) {
  if (x == 0 && isnan(scale)) return x;
  return fabs(x) > largest_exponent || scale == 0 ? copysign(1, x) * times_exp(scale / 2, fabs(x))
                                                  : scale * sinh(x);
}

double complex csinh(double complex z) {
  if (isinf(RE(z)) && !isfinite(IM(z))) return PAIR(INFINITY, NAN);
  return PAIR(times_sinh(cos(IM(z)), RE(z)), times_cosh(sin(IM(z)), RE(z)));
}

double complex ccosh(double complex z) {
  if (isinf(RE(z)) && !isfinite(IM(z))) return PAIR(INFINITY, NAN);
  return PAIR(times_cosh(cos(IM(z)), RE(z)), times_sinh(sin(IM(z)), RE(z)));
}

double complex ctanh(double complex z) {
  double x = RE(z), y = IM(z);
  if (isinf(x) && !isfinite(y)) return PAIR(copysign(1, x), copysign(0, y));
  if (y == 0) return PAIR(tanh(x), y);
  if (x == 0) return PAIR(x, tan(y));
  double sine = sin(y), cosine = cos(y);
  /* From here on tanh is 1 to the last bit. */
  if (fabs(x) > 22 && isfinite(y)) return PAIR(copysign(1, x), 4 * sine * cosine * exp(-2 * fabs(x)));
  double norm = sinh(x) * sinh(x) + cosine * cosine;
  return PAIR(sinh(x) * cosh(x) / norm, sine * cosine / norm);
}

double complex csin(double complex z) { return over_i(csinh(times_i(z))); }
double complex ccos(double complex z) { return ccosh(times_i(z)); }
double complex ctan(double complex z) { return over_i(ctanh(times_i(z))); }

/* log(2z), to which the inverse sines and cosines tend. */
static double complex log_of_twice(double x, double y) { return clog(PAIR(x, y)) + M_LN2; }

double complex casin(double complex z) {
  double x = RE(z), y = IM(z);
  if (is_huge(z)) {
    double complex limit = log_of_twice(fabs(y), fabs(x));
    return PAIR(copysign(IM(limit), x), copysign(RE(limit), y));
  }
  if (x == 0) return PAIR(x, asinh(y));
  double complex below = csqrt(PAIR(1 - x, -y)), above = csqrt(PAIR(1 + x, y));
  return PAIR(atan2(x, RE(below) * RE(above) - IM(below) * IM(above)),
              asinh(RE(below) * IM(above) - IM(below) * RE(above)));
}

double complex cacos(double complex z) {
  double x = RE(z), y = IM(z);
  if (is_huge(z)) {
    double complex limit = log_of_twice(x, fabs(y));
    return PAIR(IM(limit), copysign(RE(limit), -y));
  }
  if (x == 0) return PAIR(M_PI_2, -asinh(y));
  double complex below = csqrt(PAIR(1 - x, -y)), above = csqrt(PAIR(1 + x, y));
  return PAIR(2 * atan2(RE(below), RE(above)), asinh(RE(above) * IM(below) - IM(above) * RE(below)));
}

double complex cacosh(double complex z) {
  double complex angle = cacos(z);
  return PAIR(fabs(IM(angle)), copysign(RE(angle), IM(z)));
}

double complex catanh(double complex z) {
  double x = fabs(RE(z)), y = IM(z);
  if (is_huge(z)) {
    double size = hypot(x / 2, y / 2), real = isinf(size) ? 0 : x / size / size / 4;
    return PAIR(copysign(real, RE(z)), isnan(y) ? y : copysign(M_PI_2, y));
  }
  if (x == 0) return PAIR(RE(z), atan(y));
  /* Next to the pole the square of the distance would underflow. */
  double real = x == 1 && fabs(y) < DBL_EPSILON ? (M_LN2 - log(fabs(y))) / 2
                                                : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  return PAIR(copysign(real, RE(z)), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

double complex casinh(double complex z) { return over_i(casin(times_i(z))); }
double complex catan(double complex z) { return over_i(catanh(times_i(z))); }

#define SINGLE(Result, name) \
  Result name##f(float complex z) { return (Result)name(z); }
#define SINGLE_COMPLEX(name) SINGLE(float complex, name)

float complex cpowf(float complex base, float complex exponent) {
  return (float complex)cpow(base, exponent);
}

/* clang-format off */
SINGLE(float, creal) SINGLE(float, cimag) SINGLE(float, cabs) SINGLE(float, carg)
SINGLE_COMPLEX(conj) SINGLE_COMPLEX(cproj) SINGLE_COMPLEX(cexp) SINGLE_COMPLEX(clog) SINGLE_COMPLEX(csqrt)
SINGLE_COMPLEX(csin) SINGLE_COMPLEX(ccos) SINGLE_COMPLEX(ctan)
SINGLE_COMPLEX(csinh) SINGLE_COMPLEX(ccosh) SINGLE_COMPLEX(ctanh)
SINGLE_COMPLEX(casin) SINGLE_COMPLEX(cacos) SINGLE_COMPLEX(catan)
SINGLE_COMPLEX(casinh) SINGLE_COMPLEX(cacosh) SINGLE_COMPLEX(catanh)
