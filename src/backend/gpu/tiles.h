/* Choosing the shape of a GPU's blocks. */
#ifndef BACKEND_GPU_TILES_H
#define BACKEND_GPU_TILES_H

#include "backend/gpu/vendor.h"

bool is_huge(const launch *work);

/* Whether a launch's threads are taken to need few registers. With no `function`, only its roles can say no.
 */
bool is_light(const launch *work, const gpu_function *function);

/* Which of TEFF_GPU_MERGED_ and TEFF_GPU_GROUPS_ suit a launch, as far as can be told without its code. */
unsigned tiling_mode(const launch *work);

/* Whether threads should run groups of iterations, if `function` is the code for that. */
bool should_repeat(const launch *work, unsigned mode, const gpu_function *function);

/* Whether TEFF_GPU_SPREAD_ suits a launch, and the threads that a kernel with no teams then has. */
bool should_spread(const launch *work);
unsigned threads_in_block(const launch *work, unsigned mode);

/* These follow the head's mode. The first lays tiles over the range of a kernel with no teams. */
void plan_tiles(const launch *work, teff_gpu_head_ *head);
void plan_league(const launch *work, teff_gpu_head_ *head);

#endif
