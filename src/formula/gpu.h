/* Formulas over views on a GPU. */
#ifndef FORMULA_GPU_H
#define FORMULA_GPU_H

#include "backend/backend.h"
#include "formula/arguments.h"
#include "formula/schedule.h"

/* These kernels take formula_arguments, and have code only for a GPU. The first has the highest rank. The
 * second has that rank or more, up to the highest, and a gap for the formula. */
const teff_kernel_ *gpu_interpreter(void);
const teff_kernel_ *gpu_loop(int rank);

/* Fills that gap. The caller frees the images, even after a failure. */
teff_status splice_formula(const backend *gpu, const teff_gpu_code_ *loop, const schedule *steps,
                           source_set sources, teff_gpu_code_ *code);

#endif
