/* The machine that runs a formula. It has an accumulator, and slots that hold the variables and then the
 * intermediate results. A step replaces the accumulator `a` by a function of it and of operands `b` and `c`.
 */
#ifndef TEFF_DETAIL_ABI_FORMULA_STEPS_H
#define TEFF_DETAIL_ABI_FORMULA_STEPS_H

#include "../../element.h"

TEFF_BEGIN_C_

enum { TEFF_NO_SLOT_ = -1, TEFF_FORMULA_SLOTS_ = 64 };

typedef struct __attribute__((__aligned__(16))) {
  uint8_t operation;
  int8_t store, load;     /* first the accumulator goes to one slot, and is then read from another */
  int8_t slot, last_slot; /* of b and of c */
  int8_t guard;           /* a function's result is not needed if this slot holds zero */
  double constant;        /* b, if it has no slot */
} teff_step_;
TEFF_ELEMENT(teff_step_);

/* What the compiler needs to make GPU code for one formula. `sources` is handed to its kernel as a constant.
 */
typedef struct teff_formula_code_ {
  const teff_step_ *steps;
  uint32_t step_count, sources;
} teff_formula_code_;

/* X(name, operands, value). These lists are all that defines an operation. Those in the last three are the
 * functions that a formula can call. The first two serve vectors too, which need their own IF and ABS. The
 * last is kept out of line. */
/* clang-format off */
#define TEFF_OPERATORS_(X, IF) \
  X(load, 2, b) X(add, 2, a + b) X(multiply, 2, a * b) X(negate, 1, -a) X(square, 1, a * a) \
  X(subtract, 2, a - b) X(subtract_from, 2, b - a) X(divide, 2, a / b) X(divide_into, 2, b / a) \
  X(less, 2, IF(a < b, 1, 0)) X(greater, 2, IF(a > b, 1, 0)) \
  X(at_most, 2, IF(a <= b, 1, 0)) X(at_least, 2, IF(a >= b, 1, 0)) \
  X(equal, 2, IF(a == b, 1, 0)) X(unequal, 2, IF(a != b, 1, 0)) \
  X(both, 2, IF((a != 0) & (b != 0), 1, 0)) X(either, 2, IF((a != 0) | (b != 0), 1, 0)) \
  X(choose, 3, IF(a != 0, b, c))

#define TEFF_SIMPLE_FUNCTIONS_(X, IF, ABS) \
  X(min, 2, IF((a < b) | (a != a), a, b)) X(max, 2, IF((a > b) | (a != a), a, b)) \
  X(not, 1, IF(a == 0, 1, 0)) \
  X(sgn, 1, IF(a > 0, 1, IF(a < 0, -1, 0))) X(fabs, 1, ABS(a))

#define TEFF_IF_(test, yes, no) ((test) ? (yes) : (no))
#define TEFF_SIMPLE_OPERATIONS_(X) TEFF_OPERATORS_(X, TEFF_IF_) TEFF_SIMPLE_FUNCTIONS_(X, TEFF_IF_, __builtin_fabs)

#define TEFF_COMMON_FUNCTIONS_(X) \
  TEFF_OF_ONE_(X, sqrt) TEFF_OF_ONE_(X, exp) TEFF_OF_ONE_(X, log) TEFF_OF_ONE_(X, sin) TEFF_OF_ONE_(X, cos)

#define TEFF_OF_ONE_(X, name) X(name, 1, __builtin_##name(a))
#define TEFF_OF_TWO_(X, name) X(name, 2, __builtin_##name(a, b))
#define TEFF_OTHER_FUNCTIONS_(X) \
  TEFF_OF_ONE_(X, tan) TEFF_OF_ONE_(X, asin) TEFF_OF_ONE_(X, acos) TEFF_OF_ONE_(X, atan) \
  TEFF_OF_ONE_(X, sinh) TEFF_OF_ONE_(X, cosh) TEFF_OF_ONE_(X, tanh) \
  TEFF_OF_ONE_(X, asinh) TEFF_OF_ONE_(X, acosh) TEFF_OF_ONE_(X, atanh) \
  TEFF_OF_ONE_(X, exp2) TEFF_OF_ONE_(X, expm1) TEFF_OF_ONE_(X, log2) TEFF_OF_ONE_(X, log10) \
  TEFF_OF_ONE_(X, log1p) TEFF_OF_ONE_(X, logb) TEFF_OF_ONE_(X, cbrt) TEFF_OF_ONE_(X, erf) TEFF_OF_ONE_(X, erfc) \
  TEFF_OF_ONE_(X, tgamma) X(lgamma, 1, teff_log_gamma_(a)) \
  TEFF_OF_ONE_(X, floor) TEFF_OF_ONE_(X, ceil) TEFF_OF_ONE_(X, trunc) TEFF_OF_ONE_(X, round) TEFF_OF_ONE_(X, rint) \
  TEFF_OF_TWO_(X, pow) TEFF_OF_TWO_(X, atan2) TEFF_OF_TWO_(X, hypot) TEFF_OF_TWO_(X, fmod) \
  TEFF_OF_TWO_(X, remainder) TEFF_OF_TWO_(X, fmin) TEFF_OF_TWO_(X, fmax) TEFF_OF_TWO_(X, fdim) \
  TEFF_OF_TWO_(X, copysign) TEFF_OF_TWO_(X, nextafter) X(fma, 3, __builtin_fma(a, b, c))

#define TEFF_OPERATIONS_(X) TEFF_SIMPLE_OPERATIONS_(X) TEFF_COMMON_FUNCTIONS_(X) TEFF_OTHER_FUNCTIONS_(X)
#define TEFF_OPERATION_NAME_(name, operands, value) teff_do_##name##_,
enum { TEFF_OPERATIONS_(TEFF_OPERATION_NAME_) TEFF_OPERATION_COUNT_ };
/* clang-format on */

#define TEFF_OPERATION_CASE_(name, operands, value) \
  case teff_do_##name##_: return value;

#define TEFF_DEFINE_APPLY_OTHER_                                          \
  double teff_apply_other_(int operation, double a, double b, double c) { \
    switch (operation) {                                                  \
      TEFF_OTHER_FUNCTIONS_(TEFF_OPERATION_CASE_)                         \
    default: return a;                                                    \
    }                                                                     \
  }

/* GPU code cannot call into a shared library, so each program has its own copy. */
#ifdef TEFF_DEVICE_PASS
#define teff_log_gamma_ __builtin_lgamma
static __attribute__((__noinline__)) TEFF_DEFINE_APPLY_OTHER_;
void teff_assert_fail_(const char *text, const char *file, unsigned line,
                       const char *function) __asm__("__assert_fail");
#else
TEFF_API_ double teff_apply_other_(int operation, double a, double b, double c);
#endif

TEFF_INLINE_ double teff_apply_(int operation, double a, double b, double c) {
  switch (operation) {
    TEFF_SIMPLE_OPERATIONS_(TEFF_OPERATION_CASE_)
    TEFF_COMMON_FUNCTIONS_(TEFF_OPERATION_CASE_)
  default: return teff_apply_other_(operation, a, b, c);
  }
}

TEFF_INLINE_ double teff_run_steps_(const teff_step_ *steps, teff_index step_count, const double *values,
                                    int count) {
  double slots[TEFF_FORMULA_SLOTS_], result = 0;
  for (int slot = 0; slot < count; slot++) slots[slot] = values[slot];
  for (const teff_step_ *step = steps; step < steps + step_count; step++) {
    if (step->store != TEFF_NO_SLOT_) slots[step->store] = result;
    if (step->load != TEFF_NO_SLOT_) result = slots[step->load];
    if (step->guard != TEFF_NO_SLOT_ && slots[step->guard] == 0) continue;
    result =
        teff_apply_(step->operation, result, step->slot == TEFF_NO_SLOT_ ? step->constant : slots[step->slot],
                    step->last_slot == TEFF_NO_SLOT_ ? 0 : slots[step->last_slot]);
  }
  return result;
}

TEFF_END_C_
#endif
