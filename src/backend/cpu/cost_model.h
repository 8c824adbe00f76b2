/* The cost model learns what an iteration of each kernel costs, so that short launches stay on the calling
 * thread. It decides only which thread computes what, so no result depends on it. */
#ifndef CPU_COST_MODEL_H
#define CPU_COST_MODEL_H

#include "backend/backend.h"

/* In clock ticks on one thread. Infinite for a kernel that has never run. */
float expected_ticks(const teff_memo_ *memo, teff_index count);

bool worth_sharing(float expected);

/* `elapsed` is the time that one thread took over `count` iterations: all of a launch, or its share of one.
 */
void record_alone(teff_memo_ *memo, teff_index count, uint64_t elapsed);
void record_shared(teff_memo_ *memo, teff_index count, uint64_t elapsed);

#endif
