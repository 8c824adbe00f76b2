/* Recording launches and host calls as the nodes of a graph. */
#include "graph/graph.h"

#include <string.h>

static _Thread_local teff_graph *recording;

static teff_status record_launch(const launch *work, teff_queue *queue);

static teff_status begin(void) {
  TRY(check_may_launch("teff_graph_begin"));
  if (recording)
    return fail(TEFF_ERROR_CONFLICT, "teff_graph_begin: this thread is already recording; graphs do not "
                                     "nest, so call teff_graph_end first");
  if (!(recording = calloc(1, sizeof *recording))) return out_of_memory();
  recording->side = current_queue()->side;
  set_recorder(record_launch);
  runtime.graphs++;
  return TEFF_OK;
}

teff_status teff_graph_begin(void) { return LOCKED(begin()); }

static teff_status check_recording(const char *who) {
  return recording ? TEFF_OK
                   : fail(TEFF_ERROR_CONFLICT,
                          "%s: this thread is not recording; call teff_graph_begin first", who);
}

teff_graph *teff_graph_end(void) {
  if (report(check_recording("teff_graph_end")) != TEFF_OK) return NULL;
  teff_graph *graph = recording;
  recording = NULL;
  set_recorder(NULL);
  if (LOCKED(plan_graph(graph)) == TEFF_OK) return graph;
  teff_graph_free(graph);
  return NULL;
}

long teff_graph_last_node(void) { return recording ? (long)recording->nodes.count - 1 : -1; }

teff_status teff_graph_after(long number) {
  TRY(report(check_recording("teff_graph_after")));
  if (number < 0 || number > teff_graph_last_node())
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "teff_graph_after: there is no node %ld; pass what teff_graph_last_node gave", number);
  return report(list_push(&recording->next_after, (int)number) ? TEFF_OK : out_of_memory());
}

/* Takes over the node's memory, also when it fails. */
static teff_status add_node(node *added, teff_status status) {
  if (status == TEFF_OK && !list_reserve(&recording->nodes, 1)) status = out_of_memory();
  if (status != TEFF_OK) {
    free_node(added);
    return status;
  }
  added->after = recording->next_after;
  added->told_to_wait = added->after.count > 0;
  recording->next_after = (number_list){0};
  for (size_t k = 0; k < added->uses.count; k++) added->uses.items[k].record->graphs++;
  list_put(&recording->nodes, *added);
  return TEFF_OK;
}

static teff_status describe_node(node *added, const launch *work) {
  if (!(added->work = copy_launch(work)) || !list_reserve(&added->uses, (size_t)work->view_count))
    return out_of_memory();
  added->uses.count = list_uses(work, added->uses.items);
  /* A graph's allocations cannot be evicted or resized, so their addresses are final. */
  for (size_t k = 0; k < added->uses.count; k++)
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a launch with no views has no uses */
    TRY(make_copy(added->uses.items[k].record, added->side, added->name));
  bind_views(added->work, added->side);
  return TEFF_OK;
}

static teff_status record_launch(const launch *work, teff_queue *queue) {
  node added = {.name = work->kernel->name, .side = queue->side};
  const teff_status status = describe_node(&added, work);
  if (status != TEFF_OK || work->count > 0 || added.uses.count > 0) return add_node(&added, status);
  free_node(&added);
  return TEFF_OK;
}

static teff_status describe_call(node *added, const char *name, const teff_use_of *uses, int use_count) {
  if (!added->function)
    return fail(TEFF_ERROR_ARGUMENT, "teff_host_call: the function for \"%s\" is NULL", name);
  if (!(added->name = strdup(name)) || !list_reserve(&added->uses, (size_t)use_count)) return out_of_memory();
  for (int k = 0; k < use_count; k++) {
    allocation *record;
    TRY(resolve(&uses[k].view.handle_, "teff_host_call", &record));
    if (record)
      added->uses.count =
          merge_use(added->uses.items, added->uses.count, use_of(record, uses[k].access | TEFF_READ));
  }
  return TEFF_OK;
}

teff_status teff_any_host_call(const char *name, void (*function)(void *context), void *context,
                               const teff_use_of *uses, int use_count) {
  node added = {.side = TEFF_HOST, .function = function, .context = context};
  lock_core();
  const teff_status status = describe_call(&added, name ? name : "", uses, use_count);
  if (recording) return leave(add_node(&added, status));
  free_node(&added);
  TRY(leave(status));
  function(context);
  return TEFF_OK;
}
