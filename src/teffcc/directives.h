/* Without -fopenmp a compiler ignores `omp atomic` and `omp critical`, and without -fopenacc `acc atomic`.
 * But a kernel runs the functions that hold them on many threads. So such a file is compiled again, with
 * OpenMP, from preprocessed text that keeps those constructs and loses the others. */
#ifndef TEFFCC_DIRECTIVES_H
#define TEFFCC_DIRECTIVES_H

#include "command.h"

/* A quick look at text that has not been preprocessed. It errs only by giving true. */
bool may_hold_directives(const command *user, word_list files);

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

/* Compiles `source` again if it has such constructs. `compiler` has the user's options, and `ending` those
 * for the stage and for `output`. Gives the command that it ran, which compiles HOST_TEXT, or an empty one.
 */
word_list recompile_for_directives(const command *user, word_list compiler, word_list ending,
                                   const argument *source, const char *output);
#define HOST_TEXT "host.i"

#endif
