/* A formula becomes a kernel of its own for each way in which its variables are supplied. The kernel has
 * roles only for the views in use, so it launches as cheaply as a compiled one. */
#ifndef FORMULA_KERNEL_H
#define FORMULA_KERNEL_H

#include "formula/batch.h"

typedef enum { ON_CPU, INTERPRETED_ON_GPU, COMPILED_ON_GPU } evaluator;

/* The roles are the formula_values, the steps, the result, and the variables that come from other views. */
enum { FIXED_ROLES = 3 };

typedef struct formula_kernel {
  struct formula_kernel *next;
  evaluator kind;
  operand_pattern key;
  teff_kernel_ kernel;
  teff_memo_ memo;
  teff_gpu_code_ code;
  teff_formula_code_ formula;
  batch_plan batches;
  teff_role_ roles[FIXED_ROLES + TEFF_FORMULA_MAX_VARIABLES + 1];
} formula_kernel;

/* Gives a kernel for this thread's queue that has the rank asked for or more, up to the most that a kernel
 * has, and notes that it will run over `count` elements. Needs the core's lock. */
teff_status choose_kernel(formula_record *record, operand_pattern key, teff_index count,
                          const formula_kernel **chosen);

/* Takes the lock if it needs it. */
void free_kernels(formula_kernel *first);

#endif
