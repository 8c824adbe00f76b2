/* The device, its context and its modules. */
#include "driver.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CUresult sticky_fault;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int context_users;
static _Atomic bool has_shut_down;
static _Thread_local CUcontext current;

void give_up(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("the emulated GPU: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  abort();
}

void *zeroed(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) give_up("out of memory");
  return memory;
}

/* The capacity is the power of two that holds the count, and at least four. */
void *grown(void *items, size_t count, size_t size) {
  if (items && (count < 4 || (count & (count - 1)))) return items;
  void *larger = realloc(items, (count ? 2 * count : 4) * size);
  if (!larger) give_up("out of memory");
  return larger;
}

CUresult enter_driver(void) {
  pthread_mutex_lock(&lock);
  return has_shut_down    ? CUDA_ERROR_DEINITIALIZED
         : !current       ? CUDA_ERROR_INVALID_CONTEXT
         : !context_users ? CUDA_ERROR_CONTEXT_IS_DESTROYED
                          : sticky_fault;
}

void leave_driver(const CUresult *entered) { pthread_mutex_unlock(&lock); }

#define GIVE(place, value) return *(place) = (value), CUDA_SUCCESS

static int setting(const char *name, int otherwise) {
  const char *given = getenv(name);
  return given ? (int)strtol(given, NULL, 10) : otherwise;
}

static void shut_down(void) { has_shut_down = true; }

CUresult cuInit(unsigned Flags) {
  static bool hooked;
  if (!hooked) hooked = atexit(shut_down) == 0;
  return (CUresult)setting("TEFF_EMULATE_INIT_ERROR", CUDA_SUCCESS);
}

CUresult cuDriverGetVersion(int *driverVersion) {
  GIVE(driverVersion, setting("TEFF_EMULATE_VERSION", CUDA_VERSION));
}
CUresult cuDeviceGetCount(int *count) { GIVE(count, 1); }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { GIVE(device, ordinal); }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) { GIVE(bytes, DEVICE_BYTES); }
CUresult cuCtxGetCurrent(CUcontext *pctx) { GIVE(pctx, current); }
CUresult cuCtxSetCurrent(CUcontext ctx) { GIVE(&current, ctx); }
CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit) { GIVE(pvalue, 1024); }
CUresult cuCtxSetLimit(CUlimit limit, size_t value) { return CUDA_SUCCESS; }

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
  snprintf(name, (size_t)len, "Teff's emulated GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
  switch (attrib) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: GIVE(pi, setting("TEFF_EMULATE_CAPABILITY", 9));
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: GIVE(pi, setting("TEFF_EMULATE_PROCESSORS", 2));
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE: GIVE(pi, 32);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: GIVE(pi, SHARED_BYTES);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: GIVE(pi, MOST_SHARED_BYTES);
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: GIVE(pi, setting("TEFF_EMULATE_CACHE", 0));
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: GIVE(pi, !getenv("TEFF_EMULATE_INTEGRATED"));
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES:
    GIVE(pi, !!getenv("TEFF_EMULATE_INTEGRATED"));
  default: GIVE(pi, 0);
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  context_users++;
  GIVE(pctx, (CUcontext)&context_users);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  if (context_users-- == 0) give_up("the context was released too often");
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  GIVE(pStr, error == CUDA_ERROR_OUT_OF_MEMORY           ? "out of memory"
             : error == CUDA_ERROR_ASSERT                ? "device-side assert triggered"
             : error == CUDA_ERROR_ILLEGAL_ADDRESS       ? "an illegal memory access was encountered"
             : error == CUDA_ERROR_MISALIGNED_ADDRESS    ? "misaligned address"
             : error == CUDA_ERROR_INVALID_ADDRESS_SPACE ? "operation not supported on this address space"
             : error == CUDA_ERROR_INVALID_VALUE         ? "invalid argument"
                                                         : "unknown error");
}

CUresult cuModuleLoadDataEx(CUmodule *loaded, const void *image, unsigned numOptions, CUjit_option *options,
                            void **optionValues) {
  ENTER;
  GIVE(loaded, (CUmodule)parse_module(image));
}

CUresult cuModuleUnload(CUmodule hmod) {
  ENTER;
  const CUresult result = finish_all_streams();
  free_module((module *)hmod);
  return result;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
  for (function *one = ((module *)hmod)->functions; one; one = one->next)
    if (strcmp(one->name, name) == 0) GIVE(hfunc, (CUfunction)one);
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
  for (const variable *one = ((module *)hmod)->variables; one; one = one->next) {
    if (strcmp(one->name, name) != 0) continue;
    if (bytes) *bytes = one->bytes;
    GIVE(dptr, (CUdeviceptr)one->data);
  }
  return CUDA_ERROR_NOT_FOUND;
}

static int registers(void) { return setting("TEFF_EMULATE_REGISTERS", 32); }

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
  GIVE(pi, attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? MOST_THREADS
           : attrib == CU_FUNC_ATTRIBUTE_NUM_REGS            ? registers()
                                                             : 0);
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > MOST_SHARED_BYTES)
    return CUDA_ERROR_INVALID_VALUE;
  GIVE(&((function *)hfunc)->allowed_shared_bytes, (unsigned)value);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize) {
  GIVE(numBlocks, registers() > 32 ? 1 : 2);
}
