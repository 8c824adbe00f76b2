/* Streams, events and graphs, and the work that they hold. */
#include "driver.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Teff asks for the first version of this. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd);
#endif

/* A stream that holds this much work runs it. */
enum { DEPTH = 64, BLOCK_ALIGNMENT = 256 };

/* Its first `count` tasks. Streams are reused but never freed, so this stays valid. */
struct CUevent_st {
  CUstream stream;
  uint64_t count;
};

/* With no source, the rows are filled with `pattern`, of `pattern_bytes`. */
typedef struct {
  char *to;
  const char *from;
  size_t bytes, rows, to_pitch, from_pitch, pattern_bytes;
  uint32_t pattern;
} copy;

typedef struct {
  struct CUevent_st after;
  copy move;
  char *staged;
  launch kernel;
} task;

struct CUstream_st {
  task tasks[DEPTH];
  uint64_t issued, finished;
  bool open, blocks;
  CUstream next;
};

static struct CUstream_st legacy;

/* A copy engine writes to pinned pages whatever their protection. */
static void write_as_engine(char *to, const char *from, size_t bytes) {
  if (!is_registered((uintptr_t)to)) {
    memcpy(to, from, bytes);
    return;
  }
  const int file = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
  if (pwrite(file, from, bytes, (off_t)to) != (ssize_t)bytes) give_up("cannot write to pinned memory");
  close(file);
}

static void run_task(const task *work) {
  const copy *move = &work->move;
  for (size_t row = 0; row < move->rows; row++) {
    char *to = move->to + row * move->to_pitch;
    if (move->from) write_as_engine(to, move->from + row * move->from_pitch, move->bytes);
    if (move->pattern_bytes == 1) memset(to, (int)move->pattern, move->bytes);
    for (size_t done = 0; move->pattern_bytes == 4 && done < move->bytes; done += 4)
      memcpy(to + done, &move->pattern, 4);
  }
  if (work->kernel.entry) sticky_fault = run_grid(&work->kernel);
}

static CUresult run_until(CUstream stream, uint64_t count) {
  while (stream->finished < count) {
    task *work = &stream->tasks[stream->finished % DEPTH];
    if (work->after.stream) run_until(work->after.stream, work->after.count);
    if (!sticky_fault) run_task(work);
    free(work->staged);
    free(work->kernel.parameters);
    stream->finished++;
  }
  return sticky_fault;
}

static CUresult finish(CUstream stream) { return run_until(stream, stream->issued); }

CUresult finish_all_streams(void) {
  for (CUstream stream = &legacy; stream; stream = stream->next) finish(stream);
  return sticky_fault;
}

/* The legacy stream follows all those that block. Its own work runs at once, and so precedes theirs. */
static CUstream resolve(CUstream stream) {
  if (stream && stream != CU_STREAM_LEGACY && !stream->open) give_up("a stream was used after its end");
  if (stream && stream != CU_STREAM_LEGACY) return stream;
  for (stream = legacy.next; stream; stream = stream->next)
    if (stream->blocks) finish(stream);
  return &legacy;
}

static CUstream put(CUstream stream, task work) {
  stream = resolve(stream);
  if (stream->issued - stream->finished == DEPTH) finish(stream);
  stream->tasks[stream->issued++ % DEPTH] = work;
  if (stream == &legacy) finish(stream);
  return stream;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
  ENTER;
  CUstream stream = legacy.next;
  while (stream && stream->open) stream = stream->next;
  if (!stream) {
    stream = zeroed(sizeof *stream);
    stream->next = legacy.next;
    legacy.next = stream;
  }
  stream->open = true;
  stream->blocks = Flags != CU_STREAM_NON_BLOCKING;
  *phStream = stream;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream hStream) {
  ENTER;
  finish(resolve(hStream));
  hStream->open = false;
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
  ENTER;
  return finish(resolve(hStream));
}

/* The news of the end, or of a fault, comes one call after what the work wrote. */
CUresult cuStreamQuery(CUstream hStream) {
  ENTER;
  CUstream stream = resolve(hStream);
  if (stream->finished == stream->issued) return CUDA_SUCCESS;
  run_until(stream, stream->finished + 1);
  return CUDA_ERROR_NOT_READY;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
  ENTER;
  *phEvent = zeroed(sizeof **phEvent);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
  free(hEvent);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  ENTER;
  hEvent->stream = resolve(hStream);
  hEvent->count = hEvent->stream->issued;
  return CUDA_SUCCESS;
}

/* Each piece of work takes a millisecond, so fewer kernels always win. */
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
  ENTER;
  if (hEnd->stream->finished < hEnd->count) return CUDA_ERROR_NOT_READY;
  const float count = (float)(hEnd->count - hStart->count);
  *pMilliseconds = getenv("TEFF_EMULATE_SLOW_TILES") ? 1 / count : count;
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
  ENTER;
  put(hStream, (task){.after = *hEvent});
  return CUDA_SUCCESS;
}

/* Pageable memory is read at once or waited for, unless the GPU shares the host's page tables. */
static CUresult put_copy(CUstream stream, copy move) {
  ENTER;
  const size_t to_bytes = (move.rows - 1) * move.to_pitch + move.bytes,
               from_bytes = (move.rows - 1) * move.from_pitch + move.bytes;
  if (move.bytes == 0) return CUDA_SUCCESS;
  const bool to_locked = is_reachable((uintptr_t)move.to, to_bytes),
             from_locked = move.from && is_reachable((uintptr_t)move.from, from_bytes);
  if ((!to_locked && (!from_locked || touches_reachable((uintptr_t)move.to, to_bytes))) ||
      (!from_locked && move.from && touches_reachable((uintptr_t)move.from, from_bytes)))
    return CUDA_ERROR_INVALID_VALUE;
  const bool stages = !getenv("TEFF_EMULATE_INTEGRATED");
  task work = {.move = move};
  if (move.from && !from_locked && stages) {
    work.move.from = work.staged = zeroed(move.rows * move.bytes);
    work.move.from_pitch = move.bytes;
    run_task(
        &(task){.move = {work.staged, move.from, move.bytes, move.rows, move.bytes, move.from_pitch, 0, 0}});
  }
  stream = put(stream, work);
  return !to_locked && stages ? finish(stream) : CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
  return put_copy(hStream,
                  (copy){.to = (char *)dst, .from = (const char *)src, .bytes = ByteCount, .rows = 1});
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount, CUstream hStream) {
  return cuMemcpyAsync(dstDevice, (CUdeviceptr)srcHost, ByteCount, hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream) {
  return cuMemcpyAsync((CUdeviceptr)dstHost, srcDevice, ByteCount, hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream) {
  if (pCopy->WidthInBytes > pCopy->srcPitch || pCopy->WidthInBytes > pCopy->dstPitch)
    return CUDA_ERROR_INVALID_VALUE;
  return put_copy(
      hStream, (copy){pCopy->dstMemoryType == CU_MEMORYTYPE_HOST ? pCopy->dstHost : (void *)pCopy->dstDevice,
                      pCopy->srcMemoryType == CU_MEMORYTYPE_HOST ? pCopy->srcHost : (void *)pCopy->srcDevice,
                      pCopy->WidthInBytes, pCopy->Height, pCopy->dstPitch, pCopy->srcPitch, 0, 0});
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
  return put_copy(hStream,
                  (copy){.to = (char *)dstDevice, .bytes = N, .rows = 1, .pattern_bytes = 1, .pattern = uc});
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream) {
  return put_copy(
      hStream, (copy){.to = (char *)dstDevice, .bytes = 4 * N, .rows = 1, .pattern_bytes = 4, .pattern = ui});
}

static launch with_own_parameters(launch work) {
  const size_t bytes = work.entry->parameters->bytes;
  char *own = aligned_alloc(BLOCK_ALIGNMENT, (bytes / BLOCK_ALIGNMENT + 1) * BLOCK_ALIGNMENT);
  if (!own) give_up("out of memory");
  work.parameters = memcpy(own, work.parameters, bytes);
  return work;
}

static bool is_valid(const launch *work) {
  return work->grid[0] - 1 < INT32_MAX && work->grid[1] - 1 < UINT16_MAX &&
         work->threads - 1 < MOST_THREADS &&
         (work->shared_bytes <= SHARED_BYTES || work->shared_bytes <= work->entry->allowed_shared_bytes);
}

/* Before its wait, a kernel may only work out addresses and read its parameters. */
static bool waits_first(const function *entry) {
  const instruction *step = entry->steps;
  while (step->code == OP_mov || step->code == OP_cvta || step->code == OP_add ||
         (step->code == OP_ld && step->operands[step->count - 1].base == PARAMETERS))
    step++;
  return step->code == OP_griddepcontrol;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams, void **extra) {
  ENTER;
  static uint64_t launches;
  launch work = {(const function *)f,
                 {config->gridDimX, config->gridDimY},
                 config->blockDimX,
                 config->sharedMemBytes,
                 *kernelParams,
                 ++launches,
                 0};
  if (!is_valid(&work) || config->gridDimZ * config->blockDimY * config->blockDimZ != 1)
    return CUDA_ERROR_INVALID_VALUE;
  CUstream stream = resolve(config->hStream);
  /* The one attribute that Teff sets lets the kernel start early. */
  if (config->numAttrs && !waits_first(work.entry))
    give_up("%s starts early, but does not wait", work.entry->name);
  if (config->numAttrs && stream->finished < stream->issued)
    work.overlapped = stream->tasks[(stream->issued - 1) % DEPTH].kernel.number;
  put(config->hStream, (task){.kernel = with_own_parameters(work)});
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void **kernelParams, void **extra) {
  const CUlaunchConfig config = {gridDimX,  gridDimY,       gridDimZ, blockDimX, blockDimY,
                                 blockDimZ, sharedMemBytes, hStream,  NULL,      0};
  return cuLaunchKernelEx(&config, f, kernelParams, extra);
}

struct CUgraphNode_st {
  launch kernel;
  CUgraphNode *after, earlier;
  size_t after_count;
  bool placed;
  size_t place; /* in the executable that was made last */
};

struct CUgraph_st {
  CUgraphNode latest;
};

struct CUgraphExec_st {
  launch *kernels;
  size_t count;
};

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags) {
  *phGraph = zeroed(sizeof **phGraph);
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
                              size_t numDependencies, const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  const launch work = {(const function *)nodeParams->func,
                       {nodeParams->gridDimX, nodeParams->gridDimY},
                       nodeParams->blockDimX,
                       nodeParams->sharedMemBytes,
                       *nodeParams->kernelParams,
                       0,
                       0};
  if (!is_valid(&work)) return CUDA_ERROR_INVALID_VALUE;
  CUgraphNode node = zeroed(sizeof *node);
  *node = (struct CUgraphNode_st){with_own_parameters(work),
                                  (CUgraphNode *)zeroed((numDependencies + 1) * sizeof(CUgraphNode)),
                                  hGraph->latest,
                                  numDependencies,
                                  false,
                                  0};
  for (size_t k = 0; k < numDependencies; k++) node->after[k] = dependencies[k];
  *phGraphNode = hGraph->latest = node;
  return CUDA_SUCCESS;
}

static void place_node(CUgraphExec order, CUgraphNode node) {
  if (node->placed) return;
  node->placed = true;
  for (size_t k = 0; k < node->after_count; k++) place_node(order, node->after[k]);
  node->place = order->count;
  *APPEND(order->kernels, order->count) = with_own_parameters(node->kernel);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long flags) {
  *phGraphExec = zeroed(sizeof **phGraphExec);
  for (CUgraphNode node = hGraph->latest; node; node = node->earlier) node->placed = false;
  for (CUgraphNode node = hGraph->latest; node; node = node->earlier) place_node(*phGraphExec, node);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  ENTER;
  launch *kernel = &hGraphExec->kernels[hNode->place];
  if (kernel->entry != (const function *)nodeParams->func || kernel->grid[0] != nodeParams->gridDimX)
    give_up("an update changed more than a kernel's parameters");
  memcpy(kernel->parameters, *nodeParams->kernelParams, kernel->entry->parameters->bytes);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
  for (CUgraphNode node; (node = hGraph->latest); free(node)) {
    hGraph->latest = node->earlier;
    free(node->kernel.parameters);
    free((void *)node->after);
  }
  free(hGraph);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  ENTER;
  for (size_t k = 0; k < hGraphExec->count; k++)
    put(hStream, (task){.kernel = with_own_parameters(hGraphExec->kernels[k])});
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  for (size_t k = 0; k < hGraphExec->count; k++) free(hGraphExec->kernels[k].parameters);
  free(hGraphExec->kernels);
  free(hGraphExec);
  return CUDA_SUCCESS;
}
