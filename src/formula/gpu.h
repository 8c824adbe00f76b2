/* Formulas over views on a GPU. */
#ifndef FORMULA_GPU_H
#define FORMULA_GPU_H

#include <teff/detail/abi/kernel.h>

/* Gives a kernel that takes formula_arguments, and has code only for a GPU. It has that rank or more, up to
 * the highest. Its ready code interprets the steps. If its code is given a formula, the compiler puts that in
 * their place.
 */
const teff_kernel_ *formula_kernel_model(int rank);

#endif
