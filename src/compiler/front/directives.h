/* Without -fopenmp a compiler ignores `omp atomic` and `omp critical`, and without -fopenacc `acc atomic`.
 * But a kernel runs the functions that hold them on many threads. So such a file is compiled again, with
 * OpenMP, from preprocessed text that keeps those constructs and loses the others. */
#ifndef COMPILER_FRONT_DIRECTIVES_H
#define COMPILER_FRONT_DIRECTIVES_H

#include "compiler/common/support.h"

/* A quick look at text that has not been preprocessed. It errs only by giving true, as it does for NULL. */
bool may_hold_directives(const char *text, bool has_openmp);

typedef struct {
  bool openmp, openacc, openmp_simd; /* what the user's options have turned on */
  /* NULL, or for each atomic construct whether the compiler refuses it. Those then become critical sections.
   * The others take the lock too, since they may update the same variables. */
  const bool *refused;
  bool tells_debug; /* that an iteration uses an atomic, whose accesses would otherwise look like races */
} directive_rules;

typedef struct {
  size_t atomics, criticals;
} directive_counts;

/* Writes `text` to `path` in the form to compile with OpenMP, and counts the constructs that were ignored. */
directive_counts enable_directives(const char *text, const char *path, directive_rules rules);

/* The functions that the host's form of the text calls, as text to append to it. The arguments say whether
 * they must also stand in for OpenMP's runtime and for libatomic. */
const char *directive_support(bool replaces_openmp, bool replaces_libatomic);

#endif
