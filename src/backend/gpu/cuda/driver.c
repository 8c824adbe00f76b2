/* The vendor's table for NVIDIA: its device, memory, streams and code. */
#include "backend/gpu/cuda/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cuda_driver driver;
static CUdevice device;
static CUevent ordering_event;
static _Thread_local char compiler_log[400];

/* Marks an error that a wait gave. */
enum { WHILE_WAITING = 1 << 20 };

static const char *describe(int error) {
  const char *text = NULL;
  error &= ~WHILE_WAITING;
  if (error == CUDA_ERROR_INVALID_PTX && compiler_log[0]) return compiler_log;
  /* By then the driver no longer describes its errors. */
  if (error == CUDA_ERROR_DEINITIALIZED)
    return "the program is ending, and the GPU's driver has shut down before this destructor or exit "
           "handler; use "
           "the GPU before main returns, or from a handler that is given to atexit after Teff's first call";
  driver.cuGetErrorString((CUresult)error, &text);
  return text ? text : "an unknown CUDA error";
}

static teff_status classify(int error) {
  switch (error & ~WHILE_WAITING) {
  /* The call was refused, as at exit, or the user has reset the device or is capturing the stream. */
  case CUDA_ERROR_DEINITIALIZED:
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
  case CUDA_ERROR_INVALID_CONTEXT:
  case CUDA_ERROR_INVALID_HANDLE:
  case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
  case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT: return TEFF_ERROR_BACKEND;
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_ECC_UNCORRECTABLE: return TEFF_ERROR_KERNEL;
  /* Drivers keep adding ways for queued work to fail. */
  default:
    return error & WHILE_WAITING               ? TEFF_ERROR_KERNEL
           : error == CUDA_ERROR_OUT_OF_MEMORY ? TEFF_ERROR_MEMORY
                                               : TEFF_ERROR_BACKEND;
  }
}

/* The first driver that has all the functions above, in the versions that cuda.h names. */
enum { OLDEST_DRIVER = 12000 };
#define NEWER_DRIVER "Teff needs one for CUDA 12.0 or later"

/* The library stays loaded: the driver does not survive dlclose. */
static teff_status load_driver(bool *found) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) return fail(TEFF_ERROR_BACKEND, "no NVIDIA driver is installed (%s)", dlerror());
  *found = true;
#define LOOK_UP(name)                                                                              \
  if (!(*(void **)&driver.name = dlsym(library, TEFF_STRING_(name))))                              \
    return fail(TEFF_ERROR_BACKEND, "the NVIDIA driver is too old, as it lacks %s; " NEWER_DRIVER, \
                TEFF_STRING_(name));
  DRIVER_FUNCTIONS(LOOK_UP)

  int version;
  if (driver.cuDriverGetVersion(&version) != CUDA_SUCCESS || version >= OLDEST_DRIVER) return TEFF_OK;
  return fail(TEFF_ERROR_BACKEND, "the NVIDIA driver is too old, as it is for CUDA %d.%d; " NEWER_DRIVER,
              version / 1000, version % 1000 / 10);
}

/* Leaves an earlier error in `*result`. */
static int attribute(CUdevice_attribute which, CUresult *result) {
  int value = 0;
  if (!*result) *result = driver.cuDeviceGetAttribute(&value, which, device);
  return value;
}

static CUresult read_properties(gpu_properties *properties) {
  CUresult result = driver.cuDeviceTotalMem(&properties->memory, device);
  properties->processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result);
  properties->warp_width = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE, &result);
  properties->shared_memory = (size_t)attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &result);
  properties->most_shared_memory =
      (size_t)attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &result);
  properties->cache_bytes = (size_t)attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &result);
  properties->shares_managed_memory = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &result);
  properties->reads_pageable_memory =
      attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, &result);
  properties->has_dependent_launch = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result) >= 9;
  properties->info.processors = properties->processors;
  properties->info.memory = properties->memory;
  return result ? result
                : driver.cuDeviceGetName(properties->info.name, sizeof properties->info.name, device);
}

static teff_status start(const backend_settings *settings, gpu_properties *properties, bool *found) {
  int devices = 0;
  *found = false;
  TRY(load_driver(found));
  CUresult result = driver.cuInit(0);
  if (!result) result = driver.cuDeviceGetCount(&devices);
  if (!result && devices == 0) result = CUDA_ERROR_NO_DEVICE;
  *found = result != CUDA_ERROR_NO_DEVICE && result != CUDA_ERROR_STUB_LIBRARY;
  if (result) return fail(TEFF_ERROR_BACKEND, "the NVIDIA driver offers no GPU (%s)", describe((int)result));
  const int number = settings->device >= 0 ? settings->device : settings->place.rank % devices;
  if (number >= devices)
    return fail(TEFF_ERROR_ARGUMENT, "TEFF_DEVICE_ID is %d, but the GPUs are numbered 0 to %d", number,
                devices - 1);
  result = driver.cuDeviceGet(&device, number);
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result) < 7 && !result)
    return fail(TEFF_ERROR_BACKEND, "GPU %d is too old: Teff needs compute capability 7.0 or later", number);
  properties->info = (teff_device_info){.id = number, .count = devices};
  if (!result) result = read_properties(properties);
  if (!result) result = driver.cuDevicePrimaryCtxRetain(&driver.context, device);
  if (!result && (result = (CUresult)CALL(cuEventCreate, &ordering_event, CU_EVENT_DISABLE_TIMING)))
    driver.cuDevicePrimaryCtxRelease(device);
  if (result) return fail(TEFF_ERROR_BACKEND, "GPU %d could not be used (%s)", number, describe((int)result));
  return TEFF_OK;
}

static void stop(void) {
  CALL(cuEventDestroy, ordering_event);
  driver.cuDevicePrimaryCtxRelease(device);
}

static void *as_pointer(CUdeviceptr address) { return (void *)address; }

static int allocate(bool managed, size_t bytes, void **memory) {
  CUdeviceptr address = 0;
  const int error = managed ? CALL(cuMemAllocManaged, &address, bytes, CU_MEM_ATTACH_GLOBAL)
                            : CALL(cuMemAlloc, &address, bytes);
  *memory = as_pointer(address);
  return error;
}

static int free_memory(void *memory) { return CALL(cuMemFree, (CUdeviceptr)memory); }
static int allocate_mapped(size_t bytes, void **memory) {
  return CALL(cuMemHostAlloc, memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
}
static int free_mapped(void *memory) { return CALL(cuMemFreeHost, memory); }
static int pin(void *memory, size_t bytes) { return CALL(cuMemHostRegister, memory, bytes, 0); }
static int unpin(void *memory) { return CALL(cuMemHostUnregister, memory); }

/* A call that fails leaves the answers at zero. */
static bool host_may_reach(void *memory) {
  unsigned type = 0, managed = 0;
  CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void *answers[] = {&type, &managed};
  CALL(cuPointerGetAttributes, 2, questions, answers, (CUdeviceptr)memory);
  return type != CU_MEMORYTYPE_DEVICE || managed;
}

static int zero(void *stream, void *memory, size_t bytes) {
  return CALL(cuMemsetD8Async, (CUdeviceptr)memory, 0, bytes, stream);
}

static int move_bytes(void *stream, const transfer *move) {
  const bool up = move->towards == TEFF_DEVICE;
  if (move->rows > 1 && move->pitch <= INT32_MAX) {
    const CUDA_MEMCPY2D copy = {.srcMemoryType = up ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                .dstMemoryType = up ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
                                .srcHost = move->from,
                                .srcDevice = (CUdeviceptr)move->from,
                                .srcPitch = move->pitch,
                                .dstHost = move->to,
                                .dstDevice = (CUdeviceptr)move->to,
                                .dstPitch = move->pitch,
                                .WidthInBytes = move->bytes,
                                .Height = move->rows};
    return CALL(cuMemcpy2DAsync, &copy, stream);
  }
  int error = 0;
  for (size_t row = 0; row < move->rows && !error; row++) {
    char *to = (char *)move->to + row * move->pitch;
    const char *from = (const char *)move->from + row * move->pitch;
    error = up ? CALL(cuMemcpyHtoDAsync, (CUdeviceptr)to, from, move->bytes, stream)
               : CALL(cuMemcpyDtoHAsync, to, (CUdeviceptr)from, move->bytes, stream);
  }
  return error;
}

/* A default stream is ordered with the legacy stream, which libraries use unless they are told otherwise. */
static int create_stream(void **stream) {
  CUstream made = NULL;
  const int error = CALL(cuStreamCreate, &made, CU_STREAM_DEFAULT);
  *stream = made;
  return error;
}

static int destroy_stream(void *stream) { return CALL(cuStreamDestroy, stream); }
static bool is_per_thread(void *stream) { return stream == CU_STREAM_PER_THREAD; }

static int waited(int error) { return error ? error | WHILE_WAITING : 0; }
static int wait_for(void *stream) { return waited(CALL(cuStreamSynchronize, stream)); }

static int poll_stream(void *stream, bool *idle) {
  const int error = CALL(cuStreamQuery, stream);
  *idle = error == CUDA_SUCCESS;
  return error == CUDA_ERROR_NOT_READY ? 0 : waited(error);
}

/* A wait takes the event's state at the time of the call, so one event serves every pair. */
static int order(void *later, void *earlier) {
  const int error = CALL(cuEventRecord, ordering_event, earlier);
  return error ? error : CALL(cuStreamWaitEvent, later, ordering_event, 0);
}

/* With recursion the driver gives a kernel and all that it calls only the context's limit, 1 KB by default.
 * A larger one takes memory for every thread that the GPU can hold, so it waits until it is needed. */
static int allow_recursion(void) {
  enum { STACK_BYTES = 8192 };
  size_t limit = 0;
  const int error = CALL(cuCtxGetLimit, &limit, CU_LIMIT_STACK_SIZE);
  return error || limit >= STACK_BYTES ? error : CALL(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, STACK_BYTES);
}

/* `registers` is 0 to leave their number to the compiler. */
static int load_with(const teff_gpu_image_ *image, int registers, gpu_function *function, void **locks) {
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                            CU_JIT_GENERATE_LINE_INFO, CU_JIT_MAX_REGISTERS};
  void *values[] = {compiler_log, as_pointer(sizeof compiler_log),
                    as_pointer((image->flags & TEFF_IMAGE_HAS_LINES_) != 0),
                    as_pointer((CUdeviceptr)registers)};
  CUmodule module;
  CUfunction kernel = NULL;
  CUdeviceptr pointer = 0;
  int error = CALL(cuModuleLoadDataEx, &module, image->code, sizeof options / sizeof *options - !registers,
                   options, values);
  if (error) return error;
  error = CALL(cuModuleGetFunction, &kernel, module, image->entry);
  if (!error)
    error =
        CALL(cuFuncGetAttribute, &function->most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
  if (!error) error = CALL(cuFuncGetAttribute, &function->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel);
  if (!error)
    error = CALL(cuFuncGetAttribute, &function->local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel);
  if (!error && (image->flags & TEFF_IMAGE_LOCKS_))
    error = CALL(cuModuleGetGlobal, &pointer, NULL, module, TEFF_GPU_LOCK_TABLE_);
  if (!error && (image->flags & TEFF_IMAGE_RECURSES_)) error = allow_recursion();
  if (error) CALL(cuModuleUnload, module);
  function->module = module;
  function->function = kernel;
  *locks = as_pointer(pointer);
  return error;
}

enum { ROOMY_REGISTERS = 48, FEWEST_REGISTERS = 32, MOST_REGISTERS = 255, PROCESSOR_REGISTERS = 1 << 16 };

static int reload_with(const teff_gpu_image_ *image, int registers, gpu_function *function, void **locks) {
  CALL(cuModuleUnload, function->module);
  return load_with(image, registers, function, locks);
}

/* A thread gets its registers in eights. */
static int load_for_threads(const teff_gpu_image_ *image, launch_hints hints, gpu_function *function,
                            void **locks) {
  const int share = PROCESSOR_REGISTERS / hints.threads / 8 * 8;
  int error = load_with(image, share < MOST_REGISTERS ? share : MOST_REGISTERS, function, locks);
  if (error || !hints.shared_bytes) return error;
  error = CALL(cuFuncSetAttribute, function->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               (int)hints.shared_bytes);
  if (error) CALL(cuModuleUnload, function->module);
  return error;
}

/* The driver's compiler sometimes does better when it is told how many registers to use. */
static int load(const teff_gpu_image_ *image, launch_hints hints, gpu_function *function, void **locks) {
  if (hints.threads) return load_for_threads(image, hints, function, locks);
  const int error = load_with(image, 0, function, locks);
  if (error) return error;
  /* Left alone, it saves registers by issuing a lane's loads one after another. Lanes narrower than a warp
   * are for short gathers, which run faster with room to issue them together. */
  const gpu_function first = *function;
  if (hints.lanes > 1 && hints.lanes < MAX_LANES)
    return first.registers < ROOMY_REGISTERS ? reload_with(image, ROOMY_REGISTERS, function, locks) : 0;

  /* A few registers past a power of two cost a processor a quarter or a half of its threads. They are given
   * up unless that takes more memory. */
  int step = FEWEST_REGISTERS;
  while (2 * step < first.registers) step *= 2;
  if (first.registers <= step || first.registers > step + step / 8) return 0;
  const int tighter_error = reload_with(image, step, function, locks);
  return tighter_error || function->local_bytes <= first.local_bytes ? tighter_error
                                                                     : reload_with(image, 0, function, locks);
}

static int unload(gpu_function *function) { return CALL(cuModuleUnload, function->module); }

static int resident_blocks(const gpu_function *function, unsigned threads, unsigned shared_bytes,
                           int *per_processor) {
  return CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, per_processor, function->function, (int)threads,
              shared_bytes);
}

static int launch_kernel(void *stream, const gpu_call *call, bool overlaps_previous) {
  if (!overlaps_previous)
    return CALL(cuLaunchKernel, call->function->function, call->grid[0], call->grid[1], 1, call->threads, 1,
                1, call->shared_bytes, stream, (void **)&call->block, NULL);
  CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
  const CUlaunchConfig config = {call->grid[0], call->grid[1], 1, call->threads, 1, 1, call->shared_bytes,
                                 stream,        &overlap,      1};
  return CALL(cuLaunchKernelEx, &config, call->function->function, (void **)&call->block, NULL);
}

const gpu_vendor cuda_vendor = {
    .target = TEFF_TARGET_NVPTX_,
    .start = start,
    .stop = stop,
    .describe = describe,
    .classify = classify,
    .allocate = allocate,
    .free = free_memory,
    .allocate_mapped = allocate_mapped,
    .free_mapped = free_mapped,
    .pin = pin,
    .unpin = unpin,
    .host_may_reach = host_may_reach,
    .zero = zero,
    .transfer = move_bytes,
    .create_stream = create_stream,
    .is_per_thread = is_per_thread,
    .destroy_stream = destroy_stream,
    .wait = wait_for,
    .poll = poll_stream,
    .order = order,
    .load = load,
    .unload = unload,
    .resident_blocks = resident_blocks,
    .launch = launch_kernel,
    .build_graph = cuda_build_graph,
    .update_graph = cuda_update_graph,
    .run_graph = cuda_run_graph,
    .free_graph = cuda_free_graph,
    .start_timer = cuda_start_timer,
    .stop_timer = cuda_stop_timer,
    .read_timer = cuda_read_timer,
    .free_timer = cuda_free_timer,
};
