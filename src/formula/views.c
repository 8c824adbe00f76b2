/* teff_eval_into: checks the operands, and reduces them together to the fewest axes. */
#include "core/allocation.h"
#include "formula/kernel.h"
#include <string.h>

/* A row this long is worth batches of its own on the CPU. */
enum { LONG_ROW = 48 };

static const char who[] = "teff_eval_into";

typedef struct {
  const teff_handle_ *handle; /* NULL for a number */
  shape box;
  double number;
} argument;

/* A view with the result's extents. */
typedef struct {
  teff_handle_ handle;
  teff_index stride[TEFF_MAX_RANK];
} stretched;

typedef struct {
  const argument *result;
  stretched
      views[TEFF_FORMULA_MAX_VARIABLES + 1]; /* the result, and then the operands that are other views */
  int view_count;

  /* Each merged axis has the strides of an old one, and takes in those that continue it in every view. The
   * fastest comes first. */
  int rank, old_axis[TEFF_MAX_RANK];
  teff_index extent[TEFF_MAX_RANK];

  formula_values values;
  const formula_kernel *chosen; /* NULL if there are no elements */
} evaluation;

static const char *label_of(const argument *view) {
  return view->handle->allocation ? view->handle->allocation->label : "";
}

static teff_status check_doubles(const argument *view) {
  allocation *record;
  TRY(resolve(view->handle, who, &record));
  if (!record)
    return view->box.rank
               ? TEFF_OK
               : fail(TEFF_ERROR_ARGUMENT, "%s: a rank-0 view is empty: it is {0}, or was released", who);
  if (record->element.kind == TEFF_REAL && record->element.size == sizeof(double)) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT,
              "%s: \"%s\" must hold doubles; for other types, call teff_eval in a kernel", who,
              record->label);
}

/* Repeats the view along the axes where it has one element. */
static teff_status stretch(const argument *view, const argument *result, stretched *made) {
  bool fits = view->box.rank == 0 || view->box.rank == result->box.rank;
  made->handle = *view->handle;
  for (int axis = 0; axis < result->box.rank && fits; axis++) {
    const bool repeats = view->box.rank == 0 || view->box.extent[axis] == 1;
    fits = repeats || view->box.extent[axis] == result->box.extent[axis];
    made->stride[axis] = repeats ? 0 : view->box.stride[axis];
  }
  if (fits) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT,
              "%s: the result \"%s\" has extents %s, but the operand \"%s\" has %s; each must match or be 1",
              who, label_of(result), EXTENTS(result->box), label_of(view), EXTENTS(view->box));
}

static region region_of(const argument *view) { return (region){view->box, view->handle->offset, 1}; }

static teff_status choose_source(const evaluation *work, const argument *view, const stretched *made,
                                 source_kind *source) {
  const argument *result = work->result;
  *source = shape_count(view->box) == 1 ? FROM_SCALAR : FROM_VIEW;
  if (view->handle->allocation != result->handle->allocation ||
      !regions_overlap(region_of(view), region_of(result)))
    return TEFF_OK;
  *source = FROM_RESULT;
  if (view->handle->offset == result->handle->offset &&
      memcmp(made->stride, work->views[0].stride, (size_t)result->box.rank * sizeof *made->stride) == 0)
    return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT,
              "%s: an operand overlaps the result in \"%s\", and is not the same window; copy it first", who,
              label_of(result));
}

static teff_status add_operand(evaluation *work, int variable, const argument *operand, bool is_read) {
  work->values.numbers[variable] = operand->number;
  if (!operand->handle) return TEFF_OK;
  stretched *made = &work->views[work->view_count];
  source_kind source = FROM_NUMBER;
  TRY(check_doubles(operand));
  TRY(stretch(operand, work->result, made));
  if (is_read) TRY(choose_source(work, operand, made, &source));
  work->values.sources |= with_source(variable, source);
  work->view_count += source == FROM_SCALAR || source == FROM_VIEW;
  return TEFF_OK;
}

static bool continues(const evaluation *work, int outer) {
  const int last = work->rank - 1;
  for (const stretched *view = work->views; view < work->views + work->view_count; view++)
    if (view->stride[outer] != view->stride[work->old_axis[last]] * work->extent[last]) return false;
  return true;
}

static void merge_axes(evaluation *work) {
  const argument *result = work->result;
  uint8_t order[TEFF_MAX_RANK];
  order_axes(result->box, order);
  for (int axis = 0; axis < TEFF_MAX_RANK; axis++) work->extent[axis] = 1;
  work->rank = 0;
  for (int place = 0; place < result->box.rank && result->box.extent[order[place]] > 1; place++) {
    if (work->rank == 0 || !continues(work, order[place])) work->old_axis[work->rank++] = order[place];
    work->extent[work->rank - 1] *= result->box.extent[order[place]];
  }
}

static operand_pattern pattern_of(const evaluation *work, int variables) {
  operand_pattern pattern = {work->rank, work->values.sources, 0};
  const stretched *view = work->views;
  for (int k = 0; k < variables && work->rank > 1 && work->extent[0] >= LONG_ROW; k++) {
    const source_kind source = source_of(pattern.sources, k);
    view += source == FROM_SCALAR || source == FROM_VIEW;
    if (source == FROM_VIEW && view->stride[work->old_axis[0]] == 0) pattern.by_row |= 1U << k;
  }
  return pattern;
}

static teff_status prepare(evaluation *work, const teff_formula *formula, const argument *operands) {
  allocation *steps;
  TRY(resolve(&formula->steps_.handle_, who, &steps));
  formula_record *record = (formula_record *)formula->record_;
  TRY(check_doubles(work->result));
  TRY(stretch(work->result, work->result, &work->views[0]));
  work->view_count = 1;
  work->values.sources = 0;
  for (int k = 0; k < record->variables; k++)
    TRY(add_operand(work, k, &operands[k], record->plain.read >> k & 1));
  const teff_index count = shape_count(work->result->box);
  if (count == 0) return TEFF_OK;
  merge_axes(work);
  TRY(choose_kernel(record, pattern_of(work, record->variables), count, &work->chosen));
  work->values.batch_plan = (uintptr_t)&work->chosen->batches;
  work->values.variables = record->variables;
  work->values.step_count = record->plain.count;
  return TEFF_OK;
}

typedef struct {
  teff_handle_ handle;
  teff_index axes[3 * TEFF_MAX_INDICES];
} typed_view;

/* A kernel's fastest axis is its last. `part` counts through the merged axes that no kernel has room for. */
static void make_typed(const evaluation *work, const stretched *view, int rank, teff_index part,
                       typed_view *made) {
  made->handle = view->handle;
  for (int place = 0; place < rank; place++) {
    teff_index *axis = &made->axes[rank - 1 - place];
    axis[0] = work->extent[place];
    axis[rank] = place < work->rank ? view->stride[work->old_axis[place]] : 1;
    axis[2L * rank] = 0;
  }
  for (int place = rank; place < work->rank; part /= work->extent[place++])
    made->handle.offset += part % work->extent[place] * view->stride[work->old_axis[place]];
}

static teff_status launch_parts(const evaluation *work, const teff_formula *formula) {
  const teff_kernel_ *kernel = &work->chosen->kernel;
  typed_view views[TEFF_FORMULA_MAX_VARIABLES + 1];
  const void *arguments[FIXED_ROLES + TEFF_FORMULA_MAX_VARIABLES];
  arguments[0] = &work->values;
  arguments[1] = &formula->steps_;
  teff_range range = teff_range(0, 0);
  range.rank = kernel->rank;
  for (int place = 0; place < range.rank; place++) range.end[range.rank - 1 - place] = work->extent[place];
  teff_index parts = 1;
  for (int place = range.rank; place < work->rank; place++) parts *= work->extent[place];
  for (teff_index part = 0; part < parts; part++) {
    for (int k = 0; k < work->view_count; k++) {
      make_typed(work, &work->views[k], range.rank, part, &views[k]);
      arguments[FIXED_ROLES - 1 + k] = &views[k];
    }
    TRY(teff_launch_(kernel, &range, arguments));
  }
  return TEFF_OK;
}

/* `given` holds the result and then the operands. */
static teff_status evaluate(const argument *given, const teff_formula *formula) {
  evaluation work;
  work.result = given;
  work.chosen = NULL;
  TRY(LOCKED(prepare(&work, formula, given + 1)));
  return work.chosen ? launch_parts(&work, formula) : TEFF_OK;
}

teff_status teff_eval_into_(const teff_passed_ *given, teff_formula formula, int count) {
  TRY(report(check_values(who, variables_of(formula), count)));
  argument all[TEFF_FORMULA_MAX_VARIABLES + 1];
  for (int k = 0; k <= count; k++) {
    const teff_handle_ *view = given[k].value;
    all[k] = given[k].rank < 0
                 ? (argument){.number = *(const double *)given[k].value}
                 : (argument){view, packed_shape((const teff_index *)(view + 1), given[k].rank), 0};
  }
  return evaluate(all, &formula);
}

teff_status teff_any_eval_into(teff_any_view result, teff_formula formula, const teff_operand *operands,
                               int count) {
  TRY(report(check_values(who, variables_of(formula), count)));
  argument all[TEFF_FORMULA_MAX_VARIABLES + 1] = {{&result.handle_, shape_of(&result), 0}};
  for (int k = 0; k < count; k++)
    all[k + 1] = operands[k].is_view ? (argument){&operands[k].view.handle_, shape_of(&operands[k].view), 0}
                                     : (argument){.number = operands[k].number};
  return evaluate(all, &formula);
}
