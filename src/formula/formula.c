/* Making and freeing formulas, and single values on the host. */
#include "formula/formula.h"

#include "formula/kernel.h"
#include "formula/parse.h"
#include <math.h>
#include <string.h>
#include <teff/view.h>

static void free_record(void *context) {
  formula_record *record = context;
  free_kernels(record->kernels);
  free(record->nodes);
  free(record->plain.steps);
  free(record);
}

static teff_status translate(const char *text, const scope *names, bool as_tree, formula_record *record) {
  program code = {.is_tree = as_tree};
  const teff_status status = parse_formula(text, names, &code, &record->whole);
  free(record->nodes);
  record->nodes = code.nodes.items;
  TRY(status);
  return make_schedule(record->nodes, record->whole, record->variables, &record->plain);
}

/* A GPU's driver takes a second or two at this limit. Its time grows with the square of the number of
 * operations that branch, and reaches minutes. */
static bool compiles_quickly(const schedule *plain) {
  enum { MOST_EFFORT = 1000, OF_DIVISION = 10, OF_FUNCTION = 20 };
  int effort = 0;
  for (const teff_step_ *step = plain->steps; step < plain->steps + plain->count; step++) {
    const bool divides = step->operation == teff_do_divide_ || step->operation == teff_do_divide_into_ ||
                         step->operation == teff_do_sqrt_;
    effort += is_costly(step->operation) ? OF_FUNCTION : divides ? OF_DIVISION : 1;
  }
  return effort <= MOST_EFFORT;
}

static teff_status fill_record(const char *text, const char *variables, scope names, formula_record *record) {
  TRY(declare_names(&names, variables));
  record->variables = names.variable_count;
  TRY(translate(text, &names, false, record));
  if (!record->plain.steps) TRY(translate(text, &names, true, record));
  if (!record->plain.steps)
    return fail_at(text, text, "the formula needs too many intermediate results at once; split it");
  record->compiles_quickly = compiles_quickly(&record->plain);
  return TEFF_OK;
}

/* Takes over the record, also when it fails. */
static teff_formula publish(formula_record *record) {
  teff_formula formula = {teff_new_with(TEFF_UNINITIALIZED, teff_step_, "formula", record->plain.count),
                          record->variables, (uintptr_t)record};
  teff_step_ *steps = teff_open_overwrite(formula.steps_, TEFF_HOST).data;
  if (steps) {
    memcpy(steps, record->plain.steps, (size_t)record->plain.count * sizeof *steps);
    teff_close(formula.steps_);
    if (teff_on_destroy(formula.steps_, free_record, record) == TEFF_OK) return formula;
  }
  teff_formula_free(&formula);
  free_record(record);
  return formula;
}

teff_formula teff_formula_new_with(const char *text, const char *variables, const teff_constant *constants,
                                   int constant_count) {
  formula_record *record = calloc(1, sizeof *record);
  const scope names = {.constants = constants, .constant_count = constant_count};
  const teff_status status = record ? fill_record(text, variables, names, record) : out_of_memory();
  if (status == TEFF_OK) return publish(record);
  if (record) free_record(record);
  report(status);
  return (teff_formula){0};
}

teff_formula teff_formula_new(const char *text, const char *variables) {
  return teff_formula_new_with(text, variables, NULL, 0);
}

teff_status teff_formula_free(teff_formula *formula) {
  TRY(teff_release(&formula->steps_));
  *formula = (teff_formula){0};
  return TEFF_OK;
}

teff_status check_values(const char *who, int variables, int count) {
  if (variables < 0)
    return fail(TEFF_ERROR_ARGUMENT, "%s: the formula is {0}, or was freed; make one with teff_formula_new",
                who);
  if (count == variables) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT, "%s: the formula has %d variables, but got %d values; pass one for each",
              who, variables, count);
}

void teff_refuse_values_(int variables, int count) {
  check_values("teff_eval in a kernel", variables, count);
  report_fatal();
}

double teff_eval_array(teff_formula formula, const double *values, int count) {
  if (report(check_values("teff_eval", variables_of(formula), count)) != TEFF_OK) return NAN;
  const teff_const_span(teff_step_, 1) steps = teff_open_read(formula.steps_, TEFF_HOST);
  if (!steps.data) return NAN;
  const double result = teff_run_steps_(steps.data, steps.extent[0], values, count);
  teff_close(formula.steps_);
  return result;
}

#ifndef TEFF_DEVICE_PASS
TEFF_DEFINE_APPLY_OTHER_
#endif
