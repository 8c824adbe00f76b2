/* NVIDIA's driver, loaded at run time. Teff works in the primary context, which the CUDA runtime shares. */
#ifndef GPU_CUDA_DRIVER_H
#define GPU_CUDA_DRIVER_H

#include "backend/gpu/vendor.h"

#include <cuda.h>

/* Newer headers name a version of this that drivers before CUDA 12.8 lack. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd);
#endif

/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) \
  X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
  X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) \
  X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxGetLimit) X(cuCtxSetLimit) \
  X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
  X(cuMemHostRegister) X(cuMemHostUnregister) X(cuPointerGetAttributes) \
  X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpy2DAsync) \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamQuery) X(cuStreamWaitEvent) \
  X(cuEventCreate) X(cuEventRecord) X(cuEventElapsedTime) X(cuEventDestroy) \
  X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
  X(cuFuncGetAttribute) X(cuFuncSetAttribute) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuLaunchKernel) X(cuLaunchKernelEx) \
  X(cuGraphCreate) X(cuGraphAddKernelNode) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) \
  X(cuGraphExecKernelNodeSetParams) X(cuGraphDestroy) X(cuGraphExecDestroy)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *name;
typedef struct {
  DRIVER_FUNCTIONS(DECLARE)

  CUcontext context;
} cuda_driver;

extern cuda_driver driver;

/* Gives the context to put back. A thread that had none keeps Teff's, which makes its later calls cheaper. */
static inline CUcontext enter_context(void) {
  CUcontext current = NULL;
  driver.cuCtxGetCurrent(&current);
  if (current == driver.context) return NULL;
  driver.cuCtxSetCurrent(driver.context);
  return current;
}

static inline int leave_context(CUcontext previous, CUresult result) {
  if (previous) driver.cuCtxSetCurrent(previous);
  return (int)result;
}

#define CALL(name, ...)                                \
  __extension__({                                      \
    CUcontext previous = enter_context();              \
    leave_context(previous, driver.name(__VA_ARGS__)); \
  })

/* The slots of `gpu_vendor` that graphs.c and timers.c fill. */
int cuda_build_graph(const gpu_call *calls, const graph_step *steps, int count, void **result);
int cuda_update_graph(void *graph, int number, const gpu_call *call);
int cuda_run_graph(void *stream, void *graph);
int cuda_free_graph(void *graph);
int cuda_start_timer(void *stream, void **timer);
int cuda_stop_timer(void *stream, void *timer);
int cuda_read_timer(void *timer, float *milliseconds);
void cuda_free_timer(void *timer);

#endif
