/* From recorded nodes to stages of fused steps with edges. */
#include "graph/graph.h"

#include <string.h>

/* Lists are filled one after another, so `last_list` remembers for each number which one took it last. */
static bool add_once(number_list *list, int number, const number_list **last_list) {
  if (last_list[number] == list) return true;
  last_list[number] = list;
  return list_push(list, number);
}

typedef struct {
  allocation *record;
  int writer;
  number_list readers;
} trail;

typedef LIST_OF(trail) trail_list;

/* A node follows the last writer of what it uses, and a writer also the readers since. */
static bool link_use(node *later, int number, use one, trail_list *trails, const number_list **last_list) {
  if (!trails->items || !one.record->mark) {
    if (!list_push(trails, (trail){.record = one.record, .writer = -1})) return false;
    one.record->mark = trails->count;
  }
  trail *past = &trails->items[one.record->mark - 1];
  if (one.access == TEFF_READ)
    return (past->writer < 0 || add_once(&later->after, past->writer, last_list)) &&
           list_push(&past->readers, number);
  bool linked =
      past->writer < 0 || past->readers.count > 0 || add_once(&later->after, past->writer, last_list);
  for (size_t k = 0; k < past->readers.count && linked; k++)
    linked = add_once(&later->after, past->readers.items[k], last_list);
  past->writer = number;
  past->readers.count = 0;
  return linked;
}

static teff_status find_edges(teff_graph *graph) {
  trail_list trails = {0};
  bool linked = true;
  for (size_t number = 0; number < graph->nodes.count && linked; number++) {
    node *later = &graph->nodes.items[number];
    for (size_t k = 0; k < later->after.count; k++) graph->last_list[later->after.items[k]] = &later->after;
    for (size_t k = 0; k < later->uses.count && linked; k++)
      linked = link_use(later, (int)number, later->uses.items[k], &trails, graph->last_list);
  }
  for (size_t k = 0; k < trails.count; k++) {
    trails.items[k].record->mark = 0;
    free(trails.items[k].readers.items);
  }
  free(trails.items);
  return linked ? TEFF_OK : out_of_memory();
}

static bool same_range(const teff_range *a, const teff_range *b) {
  const size_t bytes = (size_t)a->rank * sizeof(teff_index);
  return a->rank == b->rank && memcmp(a->begin, b->begin, bytes) == 0 && memcmp(a->end, b->end, bytes) == 0 &&
         a->threads == b->threads && a->grain == b->grain &&
         memcmp(a->tile, b->tile, (size_t)a->rank * sizeof *a->tile) == 0;
}

static bool meets_badly(const launch *earlier, const launch *later) {
  for (const launch_view *a = earlier->views; a < earlier->views + earlier->view_count; a++)
    for (const launch_view *b = later->views; b < later->views + later->view_count; b++)
      if ((a->access != TEFF_READ || b->access != TEFF_READ) && !same_elements(a, b, &later->range) &&
          views_overlap(a, b, &later->range))
        return true;
  return false;
}

/* The fused GPU code takes whole views that it only reads to be constant. */
static bool writes_what_it_reads(const launch *work) {
  for (const launch_view *a = work->views; a < work->views + work->view_count; a++)
    for (const launch_view *b = work->views; b < work->views + work->view_count; b++)
      if (a->access == TEFF_READ && b->access != TEFF_READ && a->role->kind != TEFF_EACH_ &&
          views_overlap(a, b, &work->range))
        return true;
  return false;
}

static const char *why_alone(const node *one) {
  if (!one->work) return "is a host call";
  const int traits = one->work->kernel->traits;
  if (traits & TEFF_ON_HOST_) return "is a host kernel";
  if (traits & (TEFF_SCANS_ | TEFF_SCATTERS_ | TEFF_TEAMS_)) return "has a scan, a scatter or teams";
  if (!TEFF_IS_FUSABLE_(traits)) return "has no each_ role";
  return writes_what_it_reads(one->work) ? "has overlapping in and inout roles" : NULL;
}

/* `first` starts the chain that `next` would join. */
static const char *why_apart(const node *first, const node *next) {
  const node *last = next - 1;
  if (why_alone(next)) return why_alone(next);
  if (why_alone(last)) return "follows a node that cannot be fused";
  if (next->side != last->side) return "runs on the other side";
  if (last->work->kernel->join) return "follows a reduction";
  if (!same_range(&last->work->range, &next->work->range) || next->work->count == 0)
    return "has another range";
  if (memcmp(last->work->order, next->work->order, (size_t)next->work->range.rank) != 0)
    return "has another memory layout";
  if (next->told_to_wait) return "waits by teff_graph_after";
  size_t bytes = sizeof(teff_gpu_head_) + next->work->kernel->block_size; /* an upper bound */
  for (const node *link = first; link < next; link++) {
    if (meets_badly(link->work, next->work))
      return "shares written data other than by each_ roles on one window";
    bytes += link->work->kernel->block_size;
  }
  return next - first >= MAX_CHAIN || bytes > MAX_CHAIN_BYTES ? "would make the chain too long" : NULL;
}

static void fuse(teff_graph *graph) {
  node *nodes = graph->nodes.items, *first = nodes;
  nodes[0].apart = "";
  for (node *next = nodes + 1; next < nodes + graph->nodes.count; next++) {
    next->apart = why_apart(first, next);
    next->step = next[-1].step + (next->apart != NULL);
    if (next->apart) first = next;
  }
}

/* What the stage as a whole does to each allocation: once one is overwritten, later reads need no old data.
 */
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
  part->plan = (graph_plan){steps, first[part->node_count - 1].step - first->step + 1, NULL};
  for (const node *one = first; one < first + part->node_count; one++) {
    graph_step *step = &graph->steps[one->step];
    number_list *edges = &graph->edges[one->step];
    graph->launches[one - nodes] = one->work;
    if (step->link_count++ == 0) step->links = &graph->launches[one - nodes];
    /* Stages run in order, so only edges within one are kept. */
    for (size_t k = 0; k < one->after.count; k++) {
      const int earlier = nodes[one->after.items[k]].step;
      if (earlier >= first->step && earlier != one->step &&
          !add_once(edges, earlier - first->step, graph->last_list))
        return false;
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
  if (!(graph->last_list = (const number_list **)calloc(count, sizeof(number_list *))))
    return out_of_memory();
  TRY(find_edges(graph));
  fuse(graph);
  graph->steps = calloc(count, sizeof *graph->steps);
  graph->edges = calloc(count, sizeof *graph->edges);
  graph->launches = (launch **)calloc(count, sizeof(launch *));
  if (!graph->steps || !graph->edges || !graph->launches) return out_of_memory();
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
