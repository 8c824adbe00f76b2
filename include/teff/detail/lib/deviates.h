/* From a counter to random bits, and from bits to normal deviates.
 *
 * Nothing here branches or calls libm, so loops over it vectorize. Every product that is added is an explicit
 * fma, so no compiler has a choice of rounding, and all processors give the same bits. */
#ifndef TEFF_DETAIL_LIB_DEVIATES_H
#define TEFF_DETAIL_LIB_DEVIATES_H

#include "../../any.h"

typedef struct {
  uint64_t low, high;
} teff_words_;

/* Each kind of draw has counters of its own, so that a mixture of kinds never uses a block twice. */
#define TEFF_PLAIN_BLOCKS_ UINT64_C(0)
#define TEFF_NORMAL_BLOCKS_ (UINT64_C(1) << 62)
#define TEFF_INTEGER_BLOCKS_ (UINT64_C(2) << 62)

/* Philox4x32-10, by Salmon, Moraes, Dror and Shaw. The key is `seed`, and the counter `number` and then
 * `stream`, each with its low half first. */
TEFF_INLINE_ teff_words_ teff_random_block_(uint64_t seed, uint64_t stream, uint64_t number) {
  uint32_t word[4] = {(uint32_t)number, (uint32_t)(number >> 32), (uint32_t)stream, (uint32_t)(stream >> 32)};
  _Pragma("GCC unroll 10") for (uint32_t turn = 0; turn < 10; turn++) {
    const uint64_t first = (uint64_t)word[0] * 0xD2511F53u, second = (uint64_t)word[2] * 0xCD9E8D57u;
    word[0] = (uint32_t)(second >> 32) ^ word[1] ^ ((uint32_t)seed + turn * 0x9E3779B9u);
    word[1] = (uint32_t)second;
    word[2] = (uint32_t)(first >> 32) ^ word[3] ^ ((uint32_t)(seed >> 32) + turn * 0xBB67AE85u);
    word[3] = (uint32_t)first;
  }
  const teff_words_ block = {(uint64_t)word[1] << 32 | word[0], (uint64_t)word[3] << 32 | word[2]};
  return block;
}

TEFF_INLINE_ double teff_real_of_(uint64_t bits) {
  double real;
  __builtin_memcpy(&real, &bits, sizeof real);
  return real;
}

TEFF_INLINE_ uint64_t teff_bits_of_(double real) {
  uint64_t bits;
  __builtin_memcpy(&bits, &real, sizeof bits);
  return bits;
}

/* -fsingle-precision-constant would round a constant with no suffix to a float. */
#define TEFF_DOUBLE_(constant) ((double)constant##L)
#define TEFF_ONE_OVER_(integer) (1 / (double)(integer))

/* The top 52 bits as a number in [1, 2). */
TEFF_INLINE_ double teff_one_to_two_(uint64_t bits) { return teff_real_of_(bits >> 12 | teff_bits_of_(1)); }

TEFF_INLINE_ double teff_polynomial_(double point, const double *coefficients, int count) {
  double sum = coefficients[count - 1];
  _Pragma("GCC unroll 10") for (int power = count - 2; power >= 0; power--) sum =
      __builtin_fma(sum, point, coefficients[power]);
  return sum;
}

/* For a divisor from 1.7 to 2.42, by Newton's method from a straight line. A GPU's division would branch. */
TEFF_INLINE_ double teff_quotient_(double dividend, double divisor) {
  double reciprocal = __builtin_fma(-TEFF_DOUBLE_(0.239), divisor, TEFF_DOUBLE_(0.985));
  _Pragma("GCC unroll 3") for (int turn = 0; turn < 3; turn++) reciprocal =
      __builtin_fma(__builtin_fma(-divisor, reciprocal, 1), reciprocal, reciprocal);
  const double quotient = dividend * reciprocal;
  return __builtin_fma(__builtin_fma(-divisor, quotient, dividend), reciprocal, quotient);
}

/* -2 log(number), for a number in (0, 1). With number = 2^exponent m, and m within a factor of sqrt(2) of 1,
 * log(m) = 2 atanh((m - 1) / (m + 1)). */
TEFF_INLINE_ double teff_minus_two_log_(double number) {
  const double atanh_series[] = {1,
                                 TEFF_ONE_OVER_(3),
                                 TEFF_ONE_OVER_(5),
                                 TEFF_ONE_OVER_(7),
                                 TEFF_ONE_OVER_(9),
                                 TEFF_ONE_OVER_(11),
                                 TEFF_ONE_OVER_(13),
                                 TEFF_ONE_OVER_(15),
                                 TEFF_ONE_OVER_(17),
                                 TEFF_ONE_OVER_(19)};
  const double two_to_52 = (double)(UINT64_C(1) << 52);
  const uint64_t biased =
      (teff_bits_of_(number) + (teff_bits_of_(1) - teff_bits_of_(TEFF_DOUBLE_(0.7071067811865476)))) >> 52;
  const double exponent = teff_real_of_(biased | teff_bits_of_(two_to_52)) - (two_to_52 + 1023);
  const double mantissa = teff_real_of_(teff_bits_of_(number) - ((biased - 1023) << 52));
  const double ratio = teff_quotient_(mantissa - 1, mantissa + 1);
  return __builtin_fma(exponent, -2 * TEFF_DOUBLE_(0.6931471805599453),
                       -4 * ratio * teff_polynomial_(ratio * ratio, atanh_series, 10));
}

/* Newton's method from a guess of the reciprocal root, as sqrt would test its argument to set errno. */
TEFF_INLINE_ double teff_positive_root_(double number) {
  double reciprocal = teff_real_of_(UINT64_C(0x5FE6EB50C7B537A9) - (teff_bits_of_(number) >> 1));
  _Pragma("GCC unroll 3") for (int turn = 0; turn < 3; turn++) reciprocal *=
      __builtin_fma(-0.5 * number * reciprocal, reciprocal, 1.5);
  const double root = number * reciprocal;
  return __builtin_fma(__builtin_fma(-root, root, number), 0.5 * reciprocal, root);
}

TEFF_INLINE_ double teff_squared_radius_(uint64_t bits) {
  return teff_minus_two_log_(teff_one_to_two_(bits) - (1 - __DBL_EPSILON__ / 2));
}

/* The bits of a random point on a circle. The angle lies within an eighth of a turn, where short series
 * suffice, and two spare bits mirror it into the rest of the circle. */
TEFF_INLINE_ teff_words_ teff_on_circle_(double radius, uint64_t bits) {
  const double sine_series[] = {1,
                                TEFF_ONE_OVER_(-6),
                                TEFF_ONE_OVER_(120),
                                TEFF_ONE_OVER_(-5040),
                                TEFF_ONE_OVER_(362880),
                                TEFF_ONE_OVER_(-39916800),
                                TEFF_ONE_OVER_(6227020800),
                                TEFF_ONE_OVER_(-1307674368000)};
  const double cosine_series[] = {1,
                                  TEFF_ONE_OVER_(-2),
                                  TEFF_ONE_OVER_(24),
                                  TEFF_ONE_OVER_(-720),
                                  TEFF_ONE_OVER_(40320),
                                  TEFF_ONE_OVER_(-3628800),
                                  TEFF_ONE_OVER_(479001600),
                                  TEFF_ONE_OVER_(-87178291200),
                                  TEFF_ONE_OVER_(20922789888000)};
  const double angle = (teff_one_to_two_(bits) - 1.5) * TEFF_DOUBLE_(1.5707963267948966);
  const uint64_t sine = teff_bits_of_(radius * angle * teff_polynomial_(angle * angle, sine_series, 8));
  const uint64_t cosine = teff_bits_of_(radius * teff_polynomial_(angle * angle, cosine_series, 9));
  const uint64_t mirror = (bits & 2 ? sine ^ cosine : 0) ^ bits << 63;
  const teff_words_ pair = {cosine ^ mirror, sine ^ mirror};
  return pair;
}

/* Box and Muller's two deviates, as their bits. */
TEFF_INLINE_ teff_words_ teff_normal_pair_(teff_words_ block) {
  return teff_on_circle_(teff_positive_root_(teff_squared_radius_(block.low)), block.high);
}

#endif
