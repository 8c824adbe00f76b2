/* Formulas that are read at run time, and evaluated on the host, in kernels or over whole views.
 * docs/formulas.md has the grammar. */
#ifndef TEFF_FORMULA_H
#define TEFF_FORMULA_H

#include "detail/lib/hide_macros.h"

#include "bundle.h"
#include "detail/abi/formula_steps.h"

TEFF_BEGIN_C_

enum {
  TEFF_FORMULA_MAX_LENGTH = 65536, /* characters */
  TEFF_FORMULA_MAX_NESTING = 200,
  TEFF_FORMULA_MAX_VARIABLES = 16,
  TEFF_FORMULA_MAX_CONSTANTS = 1024,
  TEFF_FORMULA_MAX_NAME = 63 /* characters */
};

/* A kernel takes one as in_bundle(teff_formula, name). `variables` is their number, and may be read. */
TEFF_BUNDLE(teff_formula, view(teff_step_, 1, steps_), value(int, variables), value(uintptr_t, record_));

typedef struct {
  const char *name;
  double value;
} teff_constant;

/* `variables` lists names with commas between them, such as "x,y"; it may be NULL. Nothing that is passed is
 * kept. A malformed formula is an error that points at the place, and gives a {0} formula. */
TEFF_API_ teff_formula teff_formula_new(const char *text, const char *variables);
TEFF_API_ teff_formula teff_formula_new_with(const char *text, const char *variables,
                                             const teff_constant *constants, int constant_count);

/* Empties the variable, and waits for all queues if a GPU has compiled the formula. Freeing a {0} formula
 * does nothing. */
TEFF_API_ teff_status teff_formula_free(teff_formula *formula);

/* teff_eval(formula, values...) takes one value for each variable, on the host or in a kernel, from any
 * number of threads. A wrong number of values is an error, which in a kernel is fatal. */
#define teff_eval(...)                                                                           \
  _Generic(TEFF_FIRST_(__VA_ARGS__),                                                             \
      teff_formula: teff_eval_array,                                                             \
      teff_const_spans(teff_formula): teff_eval_in_kernel_,                                      \
      teff_spans(teff_formula): teff_eval_in_written_)(                                          \
      TEFF_FIRST_(__VA_ARGS__), (const double[]){TEFF_MAP_(TEFF_EVAL_VALUE_, ~, __VA_ARGS__) 0}, \
      TEFF_COUNT_(__VA_ARGS__) - 1)

/* The same on the host, from an array. Gives NaN after an error. */
TEFF_API_ double teff_eval_array(teff_formula formula, const double *values, int count);

/* teff_eval_into(result, formula, operands...) evaluates the formula for each element of a view of doubles,
 * on the current queue, and is much faster than teff_eval in a kernel. Each variable takes a number, a rank-0
 * view, or a view of the result's rank whose extents are the result's or 1. An operand may be the result
 * itself, but may not overlap it otherwise. */
#define teff_eval_into(result, ...)                                                               \
  teff_eval_into_(                                                                                \
      (const teff_passed_[]){{(const __typeof__(result)[1]){result},                              \
                              TEFF_RANK_(result)} TEFF_MAP_(TEFF_EVAL_OPERAND_, ~, __VA_ARGS__)}, \
      TEFF_FIRST_(__VA_ARGS__), TEFF_COUNT_(__VA_ARGS__) - 1)

typedef struct {
  int is_view;
  double number;
  teff_any_view view;
} teff_operand;

TEFF_API_ teff_status teff_any_eval_into(teff_any_view result, teff_formula formula,
                                         const teff_operand *operands, int count);

#define TEFF_EVAL_VALUE_(unused, value) (double)(value),
#define TEFF_RANK_CHOICE_(rank, unused) teff_view(double, rank) : rank,
#define TEFF_VIEW_CHOICE_(rank, unused) teff_view(double, rank) : *(teff_view(double, rank) *)0,
#define TEFF_EVAL_OPERAND_(unused, operand)                                                             \
  , {                                                                                                   \
    (const __typeof__(_Generic(operand, TEFF_EACH_RANK_(TEFF_VIEW_CHOICE_, ~) default: (double)0))[1]){ \
        operand},                                                                                       \
        _Generic(operand, TEFF_EACH_RANK_(TEFF_RANK_CHOICE_, ~) default: -1)                            \
  }

/* A typed view, or with a negative rank a double. Copying views in their largest form would double the cost
 * of a small call. */
typedef struct {
  const void *value;
  int rank;
} teff_passed_;

/* `given` holds the result and then `count` operands. */
TEFF_API_ teff_status teff_eval_into_(const teff_passed_ *given, teff_formula formula, int count);

TEFF_API_ void teff_refuse_values_(int variables, int count) __attribute__((__cold__, __noreturn__));

TEFF_INLINE_ double teff_eval_in_kernel_(teff_const_spans(teff_formula) formula, const double *values,
                                         int count) {
  if (TEFF_RARELY_(count != formula.variables || !formula.steps_.data)) {
#ifdef TEFF_DEVICE_PASS
    teff_assert_fail_("teff_eval has a formula, and one value for each of its variables", __FILE__, __LINE__,
                      "teff_eval");
    __builtin_trap();
#else
    teff_refuse_values_(formula.steps_.data ? formula.variables : -1, count);
#endif
  }
  return teff_run_steps_(formula.steps_.data, formula.steps_.extent[0], values, count);
}

/* For a formula inside a bundle that a kernel writes. */
TEFF_INLINE_ double teff_eval_in_written_(teff_spans(teff_formula) formula, const double *values, int count) {
  teff_const_spans(teff_formula) constant;
  __builtin_memcpy(&constant, &formula, sizeof constant);
  return teff_eval_in_kernel_(constant, values, count);
}

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
