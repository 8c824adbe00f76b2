#ifndef TESTS_JIT_WORKLOAD_H
#define TESTS_JIT_WORKLOAD_H

#include <stdint.h>

/* Each gives a digest of the bits of all its results, which are sensitive to how they were rounded. The first
 * runs two kernels, and the second every kind of GPU code that the compiler makes. */
uint64_t run_little(void);
uint64_t run_everything(void);

#endif
