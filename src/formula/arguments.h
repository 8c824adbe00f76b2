/* What a kernel that evaluates a formula over views is given. Its views all have the extents of its range. */
#ifndef FORMULA_ARGUMENTS_H
#define FORMULA_ARGUMENTS_H

#include "base/shape.h"
#include <teff/formula.h>

/* Where a variable's value comes from. The first two are the same for every element. */
typedef enum { FROM_NUMBER, FROM_SCALAR, FROM_VIEW, FROM_RESULT } source_kind;

/* Two bits for each variable. */
typedef uint32_t source_set;

static inline source_set with_source(int variable, source_kind kind) {
  return (source_set)kind << 2 * variable;
}
static inline source_kind source_of(source_set sources, int variable) { return sources >> 2 * variable & 3; }

/* All that a kernel is made for, besides the formula. */
typedef struct {
  int rank;
  source_set sources;
  unsigned by_row; /* a bit for each view that is the same along the last axis, if that is long */
} operand_pattern;

static inline bool varies(operand_pattern pattern, int variable) {
  return source_of(pattern.sources, variable) >= FROM_VIEW && !(pattern.by_row >> variable & 1);
}

typedef struct {
  uintptr_t batch_plan; /* the CPU's */
  source_set sources;
  int variables, step_count;
  double numbers[TEFF_FORMULA_MAX_VARIABLES];
} formula_values;

/* Spans of the kernel's rank follow: the result's, and then room for each variable's. */
typedef struct {
  formula_values values;
  const teff_step_ *steps;
} formula_arguments;

enum { RESULT_SPAN = -1 };

static inline size_t place_of_span(int rank, int variable) {
  return sizeof(formula_arguments) +
         (size_t)(variable - RESULT_SPAN) * (sizeof(packed_span) + 3 * (size_t)rank * sizeof(teff_index));
}

#endif
