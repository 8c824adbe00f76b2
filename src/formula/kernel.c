#include "formula/kernel.h"

#include "core/queue.h"
#include "formula/gpu.h"

/* Compiling a formula takes as long as thousands of small launches do, so a GPU interprets it
 * until it has had a million elements or sixteen launches. */
enum { WEAR_OF_LAUNCH = 1 << 16, WEAR_TO_COMPILE = 1 << 20 };

static evaluator choose_evaluator(formula_record *record, teff_index count) {
  if (!current_queue()->runs->device) return ON_CPU;
  if (record->wear < WEAR_TO_COMPILE && record->compiles_quickly)
    record->wear += is_recording() ? WEAR_TO_COMPILE : WEAR_OF_LAUNCH + count;
  return record->wear < WEAR_TO_COMPILE ? INTERPRETED_ON_GPU : COMPILED_ON_GPU;
}

static teff_role_ role_of(const char *name, int kind, teff_access access, int rank, size_t size,
                          size_t place) {
  return (teff_role_){
      name, (uint8_t)kind, (uint8_t)access, (uint8_t)rank, (uint32_t)size, (uint32_t)place, 0, 1, NULL, {0}};
}

static void list_roles(operand_pattern key, int variables, teff_role_ *roles) {
  teff_access on_result = TEFF_OVERWRITE;
  teff_role_ *next = roles + FIXED_ROLES;
  for (int k = 0; k < variables; k++) {
    const source_kind source = source_of(key.sources, k);
    if (source == FROM_RESULT) on_result = TEFF_WRITE;
    if (source == FROM_VIEW || source == FROM_SCALAR)
      *next++ = role_of("operand", varies(key, k) ? TEFF_EACH_ : TEFF_SPAN_, TEFF_READ,
                        source == FROM_VIEW ? key.rank : 0, sizeof(double), place_of_span(key.rank, k));
  }
  roles[0] = role_of("values", TEFF_VALUE_, TEFF_READ, 0, sizeof(formula_values), 0);
  roles[1] =
      role_of("formula", TEFF_ARRAY_, TEFF_READ, 1, sizeof(teff_step_), offsetof(formula_arguments, steps));
  roles[2] = role_of("result", TEFF_EACH_, on_result, key.rank, sizeof(double),
                     place_of_span(key.rank, RESULT_SPAN));
}

/* Without bitcode, only the ready code runs, which all formulas share. */
static void give_gpu_code(const formula_record *record, const teff_kernel_ *model, formula_kernel *made) {
  made->code = *model->gpu;
  made->code.cpu = (teff_cpu_code_){0};
  made->code.footprint_count = 0; /* the roles are not the model's */
  made->kernel.gpu = &made->code;
  if (made->kind == INTERPRETED_ON_GPU) {
    made->code.bitcode = NULL;
    return;
  }
  made->formula = (teff_formula_code_){record->plain.steps, (uint32_t)record->plain.count, made->key.sources};
  made->code.formula = &made->formula;
  made->code.is_straight = true;
}

static teff_status fill_kernel(const formula_record *record, const teff_kernel_ *model,
                               formula_kernel *made) {
  const operand_pattern key = made->key;
  list_roles(key, record->variables, made->roles);
  made->kernel = *model;
  made->kernel.name = "teff_eval_into";
  made->kernel.traits = 0; /* it cannot be fused, and its last axis is always the fastest */
  made->kernel.roles = made->roles;
  if (made->kind != INTERPRETED_ON_GPU) made->kernel.memo = &made->memo;
  if (made->kind != ON_CPU) {
    give_gpu_code(record, model, made);
    return TEFF_OK;
  }
  made->kernel.gpu = NULL;
  made->kernel.run = run_batches;
  return plan_batches(record, key, &made->batches);
}

static void free_kernel(formula_kernel *one) {
  free_batch_plan(&one->batches);
  free(one);
}

teff_status choose_kernel(formula_record *record, operand_pattern key, teff_index count,
                          const formula_kernel **chosen) {
  const evaluator kind = choose_evaluator(record, count);
  const teff_kernel_ *model = formula_kernel_model(key.rank);
  key.rank = model->rank;
  if (kind != ON_CPU) key.by_row = 0;
  for (const formula_kernel *known = record->kernels; (*chosen = known); known = known->next)
    if (known->kind == kind && known->key.rank == key.rank && known->key.sources == key.sources &&
        known->key.by_row == key.by_row)
      return TEFF_OK;
  formula_kernel *made = calloc(1, sizeof *made);
  if (!made) return out_of_memory();
  made->kind = kind;
  made->key = key;
  made->next = record->kernels;
  const teff_status status = fill_kernel(record, model, made);
  if (status == TEFF_OK)
    *chosen = record->kernels = made;
  else
    free_kernel(made);
  return status;
}

static void unload(teff_memo_ *memo) {
  lock_core();
  const backend *device = runtime.on[TEFF_DEVICE];
  teff_status status = TEFF_OK;
  if (device && device->unload && !runtime.forked && (status = finish_all_queues()) == TEFF_OK)
    device->unload(memo);
  leave(status);
}

void free_kernels(formula_kernel *first) {
  for (formula_kernel *next; first; first = next) {
    next = first->next;
    if (first->memo.loaded) unload(&first->memo);
    free_kernel(first);
  }
}
