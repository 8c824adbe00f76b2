/* From a formula's graph to the steps of the machine that detail/abi/formula_steps.h defines. */
#ifndef FORMULA_SCHEDULE_H
#define FORMULA_SCHEDULE_H

#include "formula/program.h"

typedef struct {
  teff_step_ *steps; /* the owner frees them */
  int count;
  int slots;     /* with the variables'. If there would be too many, `steps` is NULL */
  uint64_t read; /* a bit for each variable that a step reads */
} schedule;

teff_status make_schedule(const formula_node *nodes, term whole, int variables, schedule *result);

#endif
