#ifndef BACKEND_GPU_CHAIN_H
#define BACKEND_GPU_CHAIN_H

#include "backend/gpu/call.h"

/* As prepare_launch, for one kernel that runs all of a step's links. `*block` gets its block, which the
 * caller frees, or NULL if the compiler has not made the code. */
teff_status prepare_chain(const graph_step *step, bool alone, workspace *room, backend_stream *stream,
                          char **block, gpu_call *call);

#endif
