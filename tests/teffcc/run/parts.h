/* What linking.c finds in an archive, a shared library, a plugin and an object of plain cc. */
#ifndef TEFFCC_TEST_PARTS_H
#define TEFFCC_TEST_PARTS_H

#include <teff.h>

extern const double archive_table[3];
double archive_helper(int index);
double plain_expectation(int index);

/* The archive's state and the program's point to each other. */
typedef struct machine_state {
  int weight;
  const struct machine_state *next;
} machine_state;
extern const machine_state archive_state, program_state;

/* part.c is built into each, with a kernel called `mark` that stores a number of its own. */
void archive_mark(teff_view(double, 1) view);
void library_mark(teff_view(double, 1) view);
void plugin_mark(teff_view(double, 1) view);

#endif
