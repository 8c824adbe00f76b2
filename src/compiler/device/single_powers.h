/* expf and powf with no call, which would spill every vector register. They use no fused multiply-add, so
 * that they give the same bits on any processor. Both err by under 1 unit in the last place. */
#ifndef TEFF_COMPILER_DEVICE_SINGLE_POWERS_H
#define TEFF_COMPILER_DEVICE_SINGLE_POWERS_H

#include <stdint.h>

enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127 };

static inline uint32_t bits_of(float number) {
  uint32_t bits;
  __builtin_memcpy(&bits, &number, sizeof bits);
  return bits;
}

static inline float float_of(uint32_t bits) {
  float number;
  __builtin_memcpy(&number, &bits, sizeof number);
  return number;
}

static inline float power_of_two(int32_t exponent) {
  return float_of((uint32_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

/* An argument outside the range of the results takes no part in the arithmetic, where it would trap or send
 * the processor down the slow path for subnormal numbers. */
static inline float inline_expf(float given) {
  const int vanishes = given < -104, is_finite = given < 89, is_usual = is_finite & !vanishes;
  const float x = is_usual ? given : 0, whole = __builtin_roundevenf(x * 1.44269504F);
  /* The first part of log(2) has so few bits that `high` is exact. */
  const float high = x - whole * 0.693359375F, low = whole * 2.12194440e-4F, r = high + low, squared = r * r;
  const float rest =
      0.49999994F + r * 0.16666521F + squared * (0.04166839F + r * 0.00836871F + squared * 0.0013814613F);
  const int32_t exponent = (int32_t)whole, half = exponent >> 1;
  const float power =
      (1 + (high + (low + squared * rest))) * power_of_two(half) * power_of_two(exponent - half);
  const float beyond = (is_finite ? 0 : given) * __FLT_MAX__;
  return is_usual ? power : beyond;
}

/* Of a positive normal number. With m between the roots of 1/2 and 2, log(m) is 2 atanh((m - 1) / (m + 1)).
 */
static inline double binary_logarithm(float x) {
  const int32_t exponent = (int32_t)(bits_of(x) - bits_of(0.70710678F)) >> FRACTION_BITS;
  const float m = float_of(bits_of(x) - ((uint32_t)exponent << FRACTION_BITS)), reciprocal = 1 / (m + 1);
  const float rough = (m - 1) * reciprocal, rough_squared = rough * rough;
  const float rest = 0.57707823F + rough_squared * (0.41206559F + rough_squared * 0.33252853F);
  const double s = ((double)m - 1) * reciprocal * (2 - ((double)m + 1) * reciprocal), squared = s * s;
  return exponent + s * (2.8853900817779268 + squared * (0.9617966939259756 + squared * rest));
}

/* The result is right only if x is positive, and it and the result are normal. `is_usual` says so. */
static inline float usual_powf(float x, float y, int *is_usual) {
  const int has_logarithm = (x >= __FLT_MIN__) & (x <= __FLT_MAX__) & (__builtin_fabsf(y) <= __FLT_MAX__);
  const double product = (has_logarithm ? y : 0) * binary_logarithm(has_logarithm ? x : 1);
  const int is_in_range = __builtin_fabs(product) < 125;
  const double exponent = is_in_range ? product : 0, whole = __builtin_roundeven(exponent),
               r = exponent - whole;
  const float small = (float)r;
  const float rest = 0.05550357F + small * (0.009618057F + small * (0.0013390867F + small * 0.00015461447F));
  *is_usual = has_logarithm & is_in_range;
  return (float)(1 + r * (0.6931471880293429 + r * (0.24022650922342734 + r * rest))) *
         power_of_two((int32_t)whole);
}

#endif
