/* teffcc compiles each operation as a piece of its own. At run time the back end splices a formula's pieces
 * into a loop, and the driver's compiler makes of that what it would of a kernel written by hand. */
#include "formula/gpu.h"

#include <teff/kernel.h>

/* The cells in which the loop and the pieces meet. A piece takes its inputs from the first ones, and replaces
 * A. */
enum { SLOT_CELLS = INPUT_C + 1 };

#ifdef TEFF_DEVICE_PASS
#define ON_GPU(...) __VA_ARGS__

TEFF_INLINE_ double take_cell(int cell) {
  double value;
  TEFF_FOR_WORDS_(word, sizeof value)
  teff_set_word_(&value, sizeof value, word, teff_gpu_chain_take_(2 * cell + (int)word));
  return value;
}

TEFF_INLINE_ void give_cell(int cell, double value) {
  TEFF_FOR_WORDS_(word, sizeof value)
  teff_gpu_chain_give_(2 * cell + (int)word, teff_word_of_(&value, sizeof value, word));
}

#else
#define ON_GPU(...)
#endif

/* Calls put(variable, value). The two calls keep the read-only load from merging with the other. */
#define FETCH(put, variable, sources, ...)                                                                  \
  {                                                                                                         \
    const source_kind source = source_of(sources, variable);                                                \
    if (source == FROM_VIEW || source == FROM_SCALAR)                                                       \
      put(variable, *(const double *)teff_gpu_read_only_(                                                   \
                        source == FROM_SCALAR ? views.operands[variable].data                               \
                                              : &teff_at(views.operands[variable], __VA_ARGS__)));          \
    else                                                                                                    \
      put(variable, source == FROM_RESULT ? teff_at(views.result, __VA_ARGS__) : values.numbers[variable]); \
  }
#define PUT_IN_CELL(variable, value) give_cell(SLOT_CELLS + variable, value)
#define PUT_IN_ARRAY(variable, value) given[variable] = value

#define FORMULA_KERNEL(name, rank, ...)                                                        \
  TEFF_KERNEL(name, (__VA_ARGS__), value(formula_values, values), in_array(teff_step_, steps), \
              inout_bundle(views_##rank, views))

/* The driver's compiler knows the sources, and keeps only the loads that they need. */
#define DEFINE_LOOP(rank, ...)                                                                            \
  TEFF_BUNDLE(views_##rank, view(double, rank, result),                                                   \
              views(double, rank, operands, TEFF_FORMULA_MAX_VARIABLES));                                 \
  FORMULA_KERNEL(teff_formula_##rank, rank, __VA_ARGS__) {                                                \
    ON_GPU(const source_set sources = teff_gpu_chain_flags_(0);                                           \
           TEFF_UNROLL_ for (int variable = 0; variable < TEFF_FORMULA_MAX_VARIABLES; variable++)         \
               FETCH(PUT_IN_CELL, variable, sources, __VA_ARGS__) teff_gpu_chain_run_();                  \
           teff_at(views.result, __VA_ARGS__) = take_cell(INPUT_A);)                                      \
  }                                                                                                       \
  _Static_assert(offsetof(TEFF_OWN_(arguments, teff_formula_##rank), views) == sizeof(formula_arguments), \
                 "the layout");                                                                           \
  _Static_assert(!(TEFF_OWN_(traits, teff_formula_##rank) & (TEFF_HAS_BOX_ | TEFF_HAS_EACH_)),            \
                 "a formula's kernel has no traits, so it must be tiled as this one is");

DEFINE_LOOP(1, i)
DEFINE_LOOP(2, i, j)
DEFINE_LOOP(3, i, j, k)
DEFINE_LOOP(6, i, j, k, l, m, n)

FORMULA_KERNEL(teff_interpret, 6, i, j, k, l, m, n) {
#ifdef TEFF_DEVICE_PASS
  double given[TEFF_FORMULA_MAX_VARIABLES];
  TEFF_ROLLED_ for (int variable = 0; variable < values.variables; variable++)
      FETCH(PUT_IN_ARRAY, variable, values.sources, i, j, k, l, m, n)
          teff_at(views.result, i, j, k, l, m, n) =
              teff_run_steps_(steps, values.step_count, given, values.variables);
#endif
}

#define DEFINE_PIECE(name, operands, value)                                              \
  ON_GPU(static void piece_##name(const void *block) {                                   \
    const double a = take_cell(INPUT_A), b = take_cell(INPUT_B), c = take_cell(INPUT_C); \
    give_cell(INPUT_A, value);                                                           \
  })                                                                                     \
  TEFF_EXPORT_GPU_(teff_piece_##name, double, (piece_##name), )
TEFF_OPERATIONS_(DEFINE_PIECE)

const teff_kernel_ *gpu_interpreter(void) { return &TEFF_OWN_(kernel, teff_interpret); }

const teff_kernel_ *gpu_loop(int rank) {
  static const teff_kernel_ *const loops[] = {
      &TEFF_OWN_(kernel, teff_formula_1), &TEFF_OWN_(kernel, teff_formula_2),
      &TEFF_OWN_(kernel, teff_formula_3), &TEFF_OWN_(kernel, teff_formula_6)};
  return loops[rank < 1 ? 0 : teff_min(rank - 1, 3)];
}

static int cell_of(int slot) { return slot == TEFF_NO_SLOT_ ? NO_CELL : SLOT_CELLS + slot; }

static splice_step fill_cell(int cell, int slot, double otherwise) {
  return (splice_step){.to = cell, .from = cell_of(slot), .constant = otherwise};
}

enum { MOST_PER_STEP = 5 };

static splice_step *put_step(splice_step *next, teff_step_ step) {
#define PIECE(name, operands, value) TEFF_GPU_CODE_(teff_piece_##name),
  static const teff_gpu_code_ *const pieces[] = {TEFF_OPERATIONS_(PIECE)};
  if (step.store != TEFF_NO_SLOT_) *next++ = (splice_step){.to = cell_of(step.store), .from = INPUT_A};
  if (step.load != TEFF_NO_SLOT_) *next++ = fill_cell(INPUT_A, step.load, 0);
  *next++ = fill_cell(INPUT_B, step.slot, step.constant);
  *next++ = fill_cell(INPUT_C, step.last_slot, 0);
  *next++ = (splice_step){.piece = pieces[step.operation], .from = cell_of(step.guard)};
  return next;
}

teff_status splice_formula(const backend *gpu, const teff_gpu_code_ *loop, const schedule *steps,
                           source_set sources, teff_gpu_code_ *code) {
  splice_step *const first = malloc((size_t)steps->count * MOST_PER_STEP * sizeof *first), *end = first;
  if (!first) return out_of_memory();
  for (int k = 0; k < steps->count; k++) end = put_step(end, steps->steps[k]);
  const splice_plan plan = {first, (int)(end - first), SLOT_CELLS + TEFF_FORMULA_SLOTS_, sources};
  *code = (teff_gpu_code_){loop->format, loop->entry, {0}};
  code->image[TEFF_GPU_ROW_] = gpu->splice(loop->image[TEFF_GPU_ROW_], &plan);
  code->image[TEFF_GPU_STRIDED_] = gpu->splice(loop->image[TEFF_GPU_STRIDED_], &plan);
  free(first);
  return code->image[TEFF_GPU_ROW_] && code->image[TEFF_GPU_STRIDED_] ? TEFF_OK : out_of_memory();
}
