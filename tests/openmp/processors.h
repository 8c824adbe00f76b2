/* A library that uses Teff, so that a program can load Teff before or after an OpenMP runtime. */
#ifndef TESTS_OPENMP_PROCESSORS_H
#define TESTS_OPENMP_PROCESSORS_H

/* Starts Teff and prints its thread count, and then the first processor of each core that one of its threads
 * may run on. */
void print_processors(void);

/* Starts Teff's threads and shuts Teff down again. */
void start_and_stop(void);

#endif
