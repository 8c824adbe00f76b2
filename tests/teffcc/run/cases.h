/* The tests that run teffcc's output. They make one program, since they travel to GPU machines prebuilt. */
#ifndef TEFFCC_TEST_CASES_H
#define TEFFCC_TEST_CASES_H

#include <support.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* clang-format off */
#define EACH_CASE(f)                          \
  f(double_functions_match_the_host)          \
  f(float_functions_match_the_host)           \
  f(double_complex_functions_match_the_host)  \
  f(float_complex_functions_match_the_host)   \
  f(language_features_match_the_host)         \
  f(standard_atomics_work)                    \
  f(atomic_directives_hold)                   \
  f(tables_may_be_circular)                   \
  f(values_of_any_size_arrive)                \
  f(kernels_call_into_archives)               \
  f(kernels_may_share_a_name)                 \
  f(shared_libraries_hold_kernels)            \
  f(plugins_load_twice)                       \
  f(printf_prints)                            \
  f(printf_takes_any_format)                  \
  f(failed_assertion_is_fatal)                \
  f(compute_sanitizer_names_the_line)         \
  f(molecular_dynamics_conserves_energy)
/* clang-format on */

#define DEFINE_CASE(name) void name(void **state __attribute__((unused)))
#define DECLARE_CASE(name) DEFINE_CASE(name);
EACH_CASE(DECLARE_CASE)

/* The side is "host" or "kernel". */
void print_formats_from(const char *side);

#endif
