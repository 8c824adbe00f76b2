#include "backend/gpu/cuda/driver.h"

#include <stdlib.h>

/* An update names its kernel by a node of the graph that the executable was made from. */
typedef struct {
  CUgraph graph;
  CUgraphExec executable;
  CUgraphNode nodes[]; /* and as many again, as room for a node's edges */
} cuda_graph;

/* The driver's time to build a graph grows with the branches of all graphs so far. So past this many, a step
 * that would start another continues an old one. */
enum { MOST_BRANCHES = 32 };

static bool starts_late_branch(const graph_step *step, int number) {
  bool starts = number >= MOST_BRANCHES;
  for (int edge = 0; edge < step->after_count; edge++) starts &= step->after[edge] < number - MOST_BRANCHES;
  return starts;
}

static CUDA_KERNEL_NODE_PARAMS node_for(const gpu_call *call) {
  return (CUDA_KERNEL_NODE_PARAMS){.func = call->function->function,
                                   .gridDimX = call->grid[0],
                                   .gridDimY = call->grid[1],
                                   .gridDimZ = 1,
                                   .blockDimX = call->threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .sharedMemBytes = call->shared_bytes,
                                   .kernelParams = (void **)&call->block};
}

static int add_nodes(cuda_graph *made, const gpu_call *calls, const graph_step *steps, int count) {
  CUgraphNode *nodes = made->nodes, *earlier = nodes + count;
  int error = 0;
  for (int k = 0; k < count && !error; k++) {
    const CUDA_KERNEL_NODE_PARAMS node = node_for(&calls[k]);
    int edges = 0;
    if (starts_late_branch(&steps[k], k)) earlier[edges++] = nodes[k - MOST_BRANCHES];
    for (int edge = 0; edge < steps[k].after_count; edge++) earlier[edges++] = nodes[steps[k].after[edge]];
    error = CALL(cuGraphAddKernelNode, &nodes[k], made->graph, earlier, (size_t)edges, &node);
  }
  return error;
}

int cuda_build_graph(const gpu_call *calls, const graph_step *steps, int count, void **result) {
  cuda_graph *made = calloc(1, sizeof *made + 2 * (size_t)count * sizeof(CUgraphNode));
  *result = NULL;
  if (!made) return CUDA_ERROR_OUT_OF_MEMORY;
  int error = CALL(cuGraphCreate, &made->graph, 0);
  if (!error) error = add_nodes(made, calls, steps, count);
  if (!error) error = CALL(cuGraphInstantiateWithFlags, &made->executable, made->graph, 0);
  if (error)
    cuda_free_graph(made);
  else
    *result = made;
  return error;
}

int cuda_update_graph(void *graph, int number, const gpu_call *call) {
  const cuda_graph *made = graph;
  const CUDA_KERNEL_NODE_PARAMS node = node_for(call);
  return CALL(cuGraphExecKernelNodeSetParams, made->executable, made->nodes[number], &node);
}

int cuda_run_graph(void *stream, void *graph) {
  return CALL(cuGraphLaunch, ((cuda_graph *)graph)->executable, stream);
}

int cuda_free_graph(void *graph) {
  cuda_graph *made = graph;
  const int error = made->executable ? CALL(cuGraphExecDestroy, made->executable) : 0;
  if (made->graph) CALL(cuGraphDestroy, made->graph);
  free(made);
  return error;
}
