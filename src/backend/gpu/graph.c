#include "backend/gpu/graph.h"

#include "backend/gpu/chain.h"
#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include "backend/gpu/stream.h"
#include <stdlib.h>

typedef struct {
  workspace room;
  char *block; /* of a fused kernel */
} node_memory;

/* A step is one node, or one for each link if the compiler has not fused them. */
typedef struct {
  void *native;
  backend_stream *home;
  uint64_t mark;
  bool in_turn;
  int count;
  gpu_call *calls;
  node_memory memory[];
} built_graph;

/* What is needed only until the native graph is built. */
typedef struct {
  graph_step *nodes; /* of which only the edges count */
  int *next_edge, *last_node_of_step;
} node_edges;

/* Notes what a fault will need in order to name its kernel. */
static void mark_nodes(backend_stream *stream, const graph_step *nodes, built_graph *built) {
  static unsigned graphs_built;
  built->home = stream;
  built->mark = (uint64_t)1 << graphs_built++ % 64;
  built->in_turn = true;
  for (int k = 0; k < built->count; k++) {
    bool follows_last = k == 0;
    for (int edge = 0; edge < nodes[k].after_count; edge++) follows_last |= nodes[k].after[edge] == k - 1;
    built->in_turn &= follows_last;
    built->calls[k].loaded->graphs |= built->mark;
  }
}

static void add_edges(node_edges *edges, const graph_step *step, int link, int node) {
  edges->nodes[node] = (graph_step){.after = edges->next_edge, .after_count = link ? 1 : step->after_count};
  for (int k = 0; k < edges->nodes[node].after_count; k++)
    *edges->next_edge++ = link ? node - 1 : edges->last_node_of_step[step->after[k]];
}

static teff_status add_nodes(backend_stream *stream, const graph_step *step, bool alone, node_edges *edges,
                             built_graph *built) {
  for (int link = 0; link < step->link_count; link++) {
    const int node = built->count++;
    node_memory *memory = &built->memory[node];
    add_edges(edges, step, link, node);
    if (link == 0 && step->link_count > 1) {
      TRY(prepare_chain(step, alone, &memory->room, stream, &memory->block, &built->calls[node]));
      if (memory->block) break;
    }
    TRY(prepare_launch(step->links[link], alone && step->link_count == 1, &memory->room, stream,
                       &built->calls[node]));
  }
  return TEFF_OK;
}

/* A single kernel starts sooner by itself. */
static teff_status build(backend_stream *stream, const graph_plan *plan, node_edges edges,
                         built_graph *built) {
  for (int k = 0; k < plan->step_count; k++) {
    TRY(add_nodes(stream, &plan->steps[k], plan->step_count == 1, &edges, built));
    edges.last_node_of_step[k] = built->count - 1;
  }
  if (built->count == 1) return TEFF_OK;
  mark_nodes(stream, edges.nodes, built);
  return checked(gpu.vendor->build_graph(built->calls, edges.nodes, built->count, &built->native),
                 "building a graph");
}

teff_status gpu_build_graph(backend_stream *stream, graph_plan *plan) {
  size_t links = 1, numbers = 1;
  for (const graph_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    links += (size_t)step->link_count;
    numbers += (size_t)(step->link_count + step->after_count);
  }
  built_graph *built = plan->built = calloc(1, sizeof *built + links * sizeof *built->memory);
  graph_step *nodes = calloc(links, sizeof *nodes);
  int *pool = calloc(numbers, sizeof *pool);
  const teff_status status =
      built && nodes && pool && (built->calls = calloc(links, sizeof *built->calls))
          ? build(stream, plan, (node_edges){nodes, pool + plan->step_count, pool}, built)
          : out_of_memory();
  free(nodes);
  free(pool);
  if (status != TEFF_OK) gpu_free_graph(plan);
  return status;
}

teff_status gpu_run_graph(backend_stream *stream, const graph_plan *plan) {
  built_graph *built = plan->built;
  for (int k = 0; k < built->count; k++) TRY(count_use(&built->memory[k].room, stream));
  if (!built->native) return launch_on(stream, built->calls, "running a graph");
  trace_graph(stream, built->home, built->mark, built->in_turn);
  return run_graph_on(stream, built->native);
}

void gpu_free_graph(graph_plan *plan) {
  built_graph *built = plan->built;
  if (!built) return;
  if (built->native) gpu.vendor->free_graph(built->native);
  for (int k = 0; k < built->count; k++) {
    free_workspace(&built->memory[k].room);
    free(built->memory[k].block);
  }
  free(built->calls);
  free(built);
  plan->built = NULL;
}
