/* The GPU in use. */
#ifndef BACKEND_GPU_DEVICE_H
#define BACKEND_GPU_DEVICE_H

#include "backend/gpu/vendor.h"

typedef struct {
  const gpu_vendor *vendor;
  gpu_properties properties;
  bool needs_driver_wait; /* once a kernel prints, or the host or MPI can reach what it writes */
  _Atomic(backend_stream *) streams;
  loaded_function *signaller; /* signals the end of the kernel before it; NULL until it is needed */
  uint64_t session;           /* tells a kernel's memo whether what it loaded is still there */
} gpu_state;

extern gpu_state gpu;

#endif
