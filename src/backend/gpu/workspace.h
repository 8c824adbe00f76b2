/* The device memory that a sequence of launches needs for itself. */
#ifndef BACKEND_GPU_WORKSPACE_H
#define BACKEND_GPU_WORKSPACE_H

#include "backend/gpu/vendor.h"

typedef struct {
  void *memory;
  size_t bytes;
} device_buffer;

typedef struct {
  device_buffer partials; /* that blocks publish to each other */
  device_buffer spill;    /* scratch and private copies that do not fit in shared memory */
  device_buffer arrivals; /* counters of blocks, which each launch leaves at 0 */
  uint32_t uses;
} workspace;

/* `stream` is the one that has been using the workspace. */
teff_status reserve(device_buffer *buffer, size_t bytes, backend_stream *stream, const teff_kernel_ *kernel);
teff_status count_use(workspace *room, backend_stream *stream);

void free_workspace(workspace *room);

#endif
