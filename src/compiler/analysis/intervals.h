/* Bounds on an integer in a kernel's iteration, as an affine function of an index and an argument. */
#ifndef COMPILER_ANALYSIS_INTERVALS_H
#define COMPILER_ANALYSIS_INTERVALS_H

#include "compiler/ir/ir.h"
#include <teff/detail/abi/footprint.h>

/* The parameters of a kernel's step. */
enum { STEP_ARGUMENTS, STEP_POINT, STEP_PARTIAL, STEP_CONTEXT };

#define ANY_NUMBER ((teff_interval_){.index = TEFF_UNBOUNDED_, .value_place = TEFF_NO_TERM_})

/* Where in that parameter of `step` the value was loaded from, or TEFF_NO_TERM_. */
int32_t place_of_load(LLVMValueRef step, unsigned parameter, LLVMValueRef value);

teff_interval_ interval_of(LLVMValueRef step, LLVMValueRef number);
teff_interval_ add_intervals(teff_interval_ a, teff_interval_ b);

/* Whether the two differ only in their constant bounds. */
bool have_same_terms(teff_interval_ a, teff_interval_ b);

/* An interval that holds both. */
teff_interval_ join_intervals(teff_interval_ a, teff_interval_ b);

#endif
