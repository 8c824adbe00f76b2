/* What offload.c needs of OpenMP target or of OpenACC. Each has its own file. */
#ifndef TESTS_OPENMP_REGIONS_H
#define TESTS_OPENMP_REGIONS_H

#include <stdbool.h>
#include <teff.h>

teff_status share_device(void);
bool regions_run_on_gpu(void);

/* Doubles `count` numbers in device memory, in a region. */
void double_on_device(double *numbers, int count);

/* Maps a host array, adds 1 to it in a region, calls `use` with its device address, and maps it back. The 1
 * is a square root, since teff.h defines some math functions inline. */
void with_mapped(double *numbers, int count, void (*use)(double *on_device, int count));

#endif
