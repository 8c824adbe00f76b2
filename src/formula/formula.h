#ifndef FORMULA_FORMULA_H
#define FORMULA_FORMULA_H

#include "formula/schedule.h"
#include <math.h>

/* What the host keeps of a formula. It ends with the view of the steps. */
typedef struct {
  formula_node *nodes;
  term whole;
  int variables;
  schedule plain;
  bool compiles_quickly;
  struct formula_kernel *kernels; /* those made from it so far */
  teff_index wear;                /* how much a GPU has interpreted it */
} formula_record;

/* Fails unless the formula exists and has `count` variables. `variables` is negative for a {0} formula. */
teff_status check_values(const char *who, int variables, int count);

static inline int variables_of(teff_formula formula) {
  return formula.steps_.extent[0] ? formula.variables : -1;
}

#ifndef TEFF_DEVICE_PASS
/* lgamma writes a global variable, which threads would race for. */
static inline double teff_log_gamma_(double number) {
  int sign;
  return lgamma_r(number, &sign);
}
#endif

#endif
