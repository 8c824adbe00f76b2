#include "formula/gpu.h"

#include "formula/arguments.h"
#include <teff/kernel.h>

/* The two assignments keep the read-only load from merging with the other. */
#define FETCH(variable, sources, ...)                                                            \
  {                                                                                              \
    const source_kind source = source_of(sources, variable);                                     \
    if (source == FROM_VIEW || source == FROM_SCALAR)                                            \
      given[variable] = *(const double *)teff_gpu_read_only_(                                    \
          source == FROM_SCALAR ? views.operands[variable].data                                  \
                                : &teff_at(views.operands[variable], __VA_ARGS__));              \
    else                                                                                         \
      given[variable] =                                                                          \
          source == FROM_RESULT ? teff_at(views.result, __VA_ARGS__) : values.numbers[variable]; \
  }

/* With a formula the compiler knows the sources, and keeps only the loads that they need. */
#ifdef TEFF_DEVICE_PASS
#define EVALUATE(...)                                                                                        \
  if (teff_gpu_has_formula_()) {                                                                             \
    double given[TEFF_FORMULA_MAX_VARIABLES];                                                                \
    const source_set sources = teff_gpu_formula_sources_();                                                  \
    TEFF_UNROLL_ for (int variable = 0; variable < TEFF_FORMULA_MAX_VARIABLES; variable++)                   \
        FETCH(variable, sources, __VA_ARGS__);                                                               \
    teff_at(views.result, __VA_ARGS__) = teff_gpu_formula_(given);                                           \
  } else {                                                                                                   \
    double given[TEFF_FORMULA_MAX_VARIABLES];                                                                \
    TEFF_ROLLED_ for (int variable = 0; variable < values.variables; variable++)                             \
        FETCH(variable, values.sources, __VA_ARGS__);                                                        \
    teff_at(views.result, __VA_ARGS__) = teff_run_steps_(steps, values.step_count, given, values.variables); \
  }
#else
#define EVALUATE(...)
#endif

#define DEFINE_MODEL(rank, ...)                                                                           \
  TEFF_BUNDLE(views_##rank, view(double, rank, result),                                                   \
              views(double, rank, operands, TEFF_FORMULA_MAX_VARIABLES));                                 \
  TEFF_KERNEL(teff_formula_##rank, (__VA_ARGS__), value(formula_values, values),                          \
              in_array(teff_step_, steps), inout_bundle(views_##rank, views)) {                           \
    EVALUATE(__VA_ARGS__)                                                                                 \
  }                                                                                                       \
  _Static_assert(offsetof(TEFF_OWN_(arguments, teff_formula_##rank), views) == sizeof(formula_arguments), \
                 "the layout");

DEFINE_MODEL(1, i)
DEFINE_MODEL(2, i, j)
DEFINE_MODEL(3, i, j, k)
DEFINE_MODEL(6, i, j, k, l, m, n)

const teff_kernel_ *formula_kernel_model(int rank) {
  static const teff_kernel_ *const models[] = {
      &TEFF_OWN_(kernel, teff_formula_1), &TEFF_OWN_(kernel, teff_formula_2),
      &TEFF_OWN_(kernel, teff_formula_3), &TEFF_OWN_(kernel, teff_formula_6)};
  return models[rank < 1 ? 0 : teff_min(rank - 1, 3)];
}
