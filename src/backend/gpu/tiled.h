/* Kernels that run a group of launches in overlapped tiles. Each is timed against those launches, on the
 * program's own work, and is used only if it wins. */
#ifndef BACKEND_GPU_TILED_H
#define BACKEND_GPU_TILED_H

#include "backend/gpu/call.h"
#include "backend/gpu/contest.h"
#include "backend/overlap/partition.h"

typedef struct tiled_kernel tiled_kernel;

gpu_capacity capacity_of_gpu(void);

/* Gives NULL if there is no code. `*should_ask_again` is then set if the compiler may still make it.
 * Unless the call `waits`, new code is made in the background. */
tiled_kernel *find_tiled_kernel(const tile_group *group, tile_choice choice, bool waits,
                                bool *should_ask_again);

/* Fills in a call for launches like those that the kernel was made for, with MAX_CHAIN_BYTES at
 * `call->block`, and moves the arrays that need it. `dead` has a box for each array. Gives false if memory is
 * short. */
bool prepare_tiled(const tiled_kernel *kernel, const deferred_launches *window, int first,
                   const tile_box *dead, const backend_stream *stream, gpu_call *call);

contest *contest_of(tiled_kernel *kernel);

void forget_tiled_kernels(void);

#endif
