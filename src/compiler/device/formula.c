/* Each operation of a formula, as a function that compose/formula.c can call. */
#include <teff/detail/abi/formula_steps.h>

#define DEFINE_OPERATION(name, operands, value)                                                            \
  double teff_device_formula_##name(double a TEFF_UNUSED_, double b TEFF_UNUSED_, double c TEFF_UNUSED_) { \
    return value;                                                                                          \
  }
TEFF_OPERATIONS_(DEFINE_OPERATION)
