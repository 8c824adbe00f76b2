/* The private copies of reduce_array roles: how many threads get one, and where they lie. */
#ifndef BACKEND_GPU_COPIES_H
#define BACKEND_GPU_COPIES_H

#include "backend/gpu/workspace.h"

typedef struct {
  unsigned blocks;
  unsigned owners; /* the threads of a block that have copies, and so run iterations */
  bool is_in_shared_memory;
} copy_plan;

/* The plan fixes the order of the joins, so it follows only from the launch's sizes and the GPU's model. */
copy_plan plan_copies(const launch *work);

/* Describes the copies in the launch's arguments, and adds to the call's shared memory and mode. */
void lay_out_copies(launch *work, gpu_call *call);

/* Then finds them room in device memory. `stream` is the one that has been using `room`. */
teff_status place_copies(launch *work, unsigned blocks, workspace *room, backend_stream *stream);

#endif
