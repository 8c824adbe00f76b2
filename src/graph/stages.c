/* Arranges a graph's recorded nodes into stages of fused steps with edges, by the rules in src/plan. */
#include "graph/graph.h"

#include "plan/fusion.h"

static teff_status find_edges(teff_graph *graph) {
  dependence_pass pass = {0};
  bool found = true;
  for (node *one = graph->nodes.items; one < graph->nodes.items + graph->nodes.count && found; one++)
    found = find_dependences(&pass, one->uses.items, one->uses.count, &one->after);
  end_dependence_pass(&pass);
  return found ? TEFF_OK : out_of_memory();
}

static void fuse(teff_graph *graph) {
  launch_chain chain = {0};
  int step = -1;
  for (node *one = graph->nodes.items; one < graph->nodes.items + graph->nodes.count; one++) {
    if (one->work) {
      one->apart =
          add_to_chain(&chain, one->work, one->side, one->told_to_wait ? "waits by teff_graph_after" : NULL);
    } else {
      one->apart = "is a host call";
      chain.count = 0;
    }
    one->step = step += one->apart != NULL;
  }
}

/* Finds what the stage as a whole does to each allocation. Once one has been overwritten, later reads of it
 * need no old data. */
static bool merge_uses(stage *part, const node *nodes) {
  bool merged = true;
  for (const node *one = nodes; one < nodes + part->node_count && merged; one++) {
    for (const use *added = one->uses.items; added < one->uses.items + one->uses.count && merged; added++) {
      use *known = added->record->mark ? &part->uses.items[added->record->mark - 1] : NULL;
      if (!known && (merged = list_push(&part->uses, *added))) added->record->mark = part->uses.count;
      if (known && known->access == TEFF_READ) known->access |= added->access;
    }
  }
  for (size_t k = 0; k < part->uses.count; k++) part->uses.items[k].record->mark = 0;
  return merged;
}

static bool make_steps(teff_graph *graph, stage *part) {
  const node *nodes = graph->nodes.items, *first = nodes + part->first_node;
  graph_step *steps = graph->steps + first->step;
  const number_list **last_edges = graph->last_edges;
  part->plan = (graph_plan){steps, first[part->node_count - 1].step - first->step + 1, NULL};
  for (const node *one = first; one < first + part->node_count; one++) {
    graph_step *step = &graph->steps[one->step];
    number_list *edges = &graph->edges[one->step];
    graph->launches[one - nodes] = one->work;
    if (step->link_count++ == 0) step->links = &graph->launches[one - nodes];
    /* Stages run in order, so only edges within one are kept. */
    for (size_t k = 0; k < one->after.count; k++) {
      const int earlier = nodes[one->after.items[k]].step;
      if (earlier < first->step || earlier == one->step || last_edges[earlier] == edges) continue;
      last_edges[earlier] = edges;
      if (!list_push(edges, earlier - first->step)) return false;
    }
    step->after = edges->items;
    step->after_count = (int)edges->count;
  }
  return true;
}

/* The time that NVIDIA's driver takes to build a graph grows with the square of its width. */
enum { MAX_STAGE_STEPS = 1024 };

static bool joins_stage(const node *first, const node *next) {
  return first->work && next->work && next->side == first->side && next->step - first->step < MAX_STAGE_STEPS;
}

teff_status plan_graph(teff_graph *graph) {
  const size_t count = graph->nodes.count;
  if (count == 0) return TEFF_OK;
  TRY(find_edges(graph));
  fuse(graph);
  graph->steps = calloc(count, sizeof *graph->steps);
  graph->edges = calloc(count, sizeof *graph->edges);
  graph->launches = (launch **)calloc(count, sizeof(launch *));
  graph->last_edges = (const number_list **)calloc(count, sizeof(number_list *));
  if (!graph->steps || !graph->edges || !graph->launches || !graph->last_edges) return out_of_memory();
  const node *nodes = graph->nodes.items;
  for (size_t first = 0, end; first < count; first = end) {
    for (end = first + 1; end < count && joins_stage(&nodes[first], &nodes[end]);) end++;
    if (!list_push(&graph->stages, (stage){.first_node = (int)first, .node_count = (int)(end - first)}))
      return out_of_memory();
    stage *part = &graph->stages.items[graph->stages.count - 1];
    for (size_t k = first; k < end; k++) part->waits |= nodes[k].told_to_wait && nodes[k].side == TEFF_HOST;
    if (!nodes[first].work) continue;
    if (!merge_uses(part, nodes + first) || !make_steps(graph, part)) return out_of_memory();
    const teff_queue *queue = queue_on(nodes[first].side);
    if (queue->runs->build_graph) TRY(DRAINING(queue->runs->build_graph(queue->stream, &part->plan)));
  }
  return TEFF_OK;
}
