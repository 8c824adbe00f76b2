/* Replaying and freeing a graph. */
#include "graph/graph.h"

static teff_status check_runnable(const teff_graph *graph) {
  TRY(check_may_launch("teff_graph_run"));
  TRY(check_not_recording("teff_graph_run"));
  if (!graph) return fail(TEFF_ERROR_ARGUMENT, "teff_graph_run: the graph is NULL");
  if (current_queue()->side != graph->side)
    return fail(TEFF_ERROR_ARGUMENT,
                "teff_graph_run: the graph was recorded on the %s, but the current queue is on the %s; call "
                "teff_use first",
                side_name(graph->side), side_name(other_side(graph->side)));
  /* Conflicts are found before any stage runs, so that a refused run changes nothing. */
  for (size_t k = 0; k < graph->stages.count && graph->stages.count > 1; k++) {
    const use_list *uses = &graph->stages.items[k].uses;
    TRY(hold_uses(uses->items, (int)uses->count, NOT_AN_OPEN, "teff_graph_run"));
    finish_uses(uses->items, (int)uses->count, NULL);
  }
  return TEFF_OK;
}

/* `*previous` is the last asynchronous queue that a stage ran on. */
static teff_status run_stage(teff_graph *graph, const stage *part, teff_queue **previous) {
  const node *first = &graph->nodes.items[part->first_node];
  teff_queue *queue = queue_on(first->side);
  if (*previous && part->waits) TRY(finish_queue(*previous, true));
  if (!first->work) {
    unlock_core();
    first->function(first->context);
    lock_core();
    return TEFF_OK;
  }
  if (queue->stream) TRY(order_after(*previous = queue, &graph->past, TEFF_WRITE, false));
  TRY(run_on(queue, part->uses.items, (int)part->uses.count, NULL, &part->plan, "teff_graph_run"));
  add_to_history(&graph->past, queue, TEFF_WRITE);
  return TEFF_OK;
}

static teff_status run_stages(teff_graph *graph) {
  TRY(check_runnable(graph));
  teff_queue *previous = NULL;
  for (size_t k = 0; k < graph->stages.count; k++) {
    const teff_status status = run_stage(graph, &graph->stages.items[k], &previous);
    if (status != TEFF_OK) return k > 0 ? fail_partway(status) : status;
  }
  return TEFF_OK;
}

teff_status teff_graph_run(teff_graph *graph) { return LOCKED(run_stages(graph)); }

void free_node(node *one) {
  if (one->function) free((void *)one->name);
  free(one->work);
  free(one->uses.items);
  free(one->after.items);
}

static void free_plans(teff_graph *graph) {
  for (size_t k = 0; k < graph->stages.count; k++) {
    stage *part = &graph->stages.items[k];
    if (part->plan.built && !runtime.forked) runtime.on[TEFF_DEVICE]->free_graph(&part->plan);
    free(part->uses.items);
  }
  for (size_t k = 0; k < graph->nodes.count && graph->edges; k++) free(graph->edges[k].items);
  free(graph->stages.items);
  free(graph->steps);
  free(graph->edges);
  free((void *)graph->launches);
  free((void *)graph->last_edges);
}

teff_status teff_graph_free(teff_graph *graph) {
  if (!graph || interrupts_call()) return TEFF_OK;
  callback *callbacks = NULL, **end = &callbacks;
  lock_core();
  const teff_status status = runtime.forked ? TEFF_OK : order_after(NULL, &graph->past, TEFF_WRITE, true);
  if (status != TEFF_OK) return leave(status);
  free_plans(graph);
  for (size_t number = 0; number < graph->nodes.count; number++) {
    node *one = &graph->nodes.items[number];
    for (size_t k = 0; k < one->uses.count; k++) {
      allocation *record = one->uses.items[k].record;
      if (--record->graphs > 0 || record->owners.count > 0) continue;
      for (*end = destroy_allocation(record); *end;) end = &(*end)->next;
    }
    free_node(one);
  }
  free(graph->nodes.items);
  free(graph->next_after.items);
  free(graph);
  runtime.graphs--;
  unlock_core();
  run_callbacks(callbacks);
  return TEFF_OK;
}
