#include "compiler/vectorize/flow.h"

block *block_of(flow *graph, LLVMBasicBlockRef code) {
  block *found = record_of(&graph->records, LLVMBasicBlockAsValue(code), sizeof *found);
  found->code = code;
  return found;
}

bool is_inside(const block *one, const block *loop) {
  const block *own = one->loop;
  while (own && own != loop) own = own->outer;
  return own == loop;
}

static bool add_in_postorder(flow *graph, block *one) {
  one->is_visited = true;
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(one->code);
  if (!LLVMIsABranchInst(branch) && LLVMGetNumSuccessors(branch)) return false;
  one->edge_count = LLVMGetNumSuccessors(branch);
  for (unsigned k = (unsigned)one->edge_count; k-- > 0;) {
    block *next = block_of(graph, LLVMGetSuccessor(branch, k));
    one->edges[k] = (edge){one, next, NULL};
    *APPEND(next->arrivals, next->arrival_count) = &one->edges[k];
    if (!next->is_visited && !add_in_postorder(graph, next)) return false;
  }
  *APPEND(graph->blocks, graph->count) = one;
  return true;
}

static block *common_dominator(block *a, block *b) {
  while (a != b) {
    if (a->number > b->number)
      a = a->dominator;
    else
      b = b->dominator;
  }
  return a;
}

static bool dominates(const block *above, const block *one) {
  while (one->number > above->number) one = one->dominator;
  return one == above;
}

/* Inner loops have been found already, and are passed by their headers. */
static void add_to_loop(block *one, block *header) {
  while (one->loop && one->loop != header && (one->loop != one || one->outer))
    one = one->loop == one ? one->outer : one->loop;
  if (one->loop == header) return;
  *(one->loop ? &one->outer : &one->loop) = header;
  for (size_t k = 0; k < one->arrival_count; k++)
    if (!is_back_edge(one->arrivals[k])) add_to_loop(one->arrivals[k]->from, header);
}

static bool find_loop(block *header) {
  for (size_t k = 0; k < header->arrival_count; k++) {
    const edge *way = header->arrivals[k];
    if (!is_back_edge(way)) continue;
    if (header->loop || !dominates(header, way->from)) return false;
    header->loop = header;
    add_to_loop(way->from, header);
  }
  return true;
}

bool read_flow(LLVMValueRef function, flow *graph) {
  *graph = (flow){0};
  if (!add_in_postorder(graph, block_of(graph, LLVMGetEntryBasicBlock(function)))) return false;
  block **blocks = graph->blocks;
  for (size_t low = 0, high = graph->count - 1; low < high; low++, high--) {
    block *swapped = blocks[low];
    blocks[low] = blocks[high];
    blocks[high] = swapped;
  }
  for (size_t number = 0; number < graph->count; number++) blocks[number]->number = number;
  for (block **next = blocks + 1; next < blocks + graph->count; next++)
    for (size_t k = 0; k < (*next)->arrival_count; k++) {
      const edge *way = (*next)->arrivals[k];
      if (!is_back_edge(way))
        (*next)->dominator = (*next)->dominator ? common_dominator((*next)->dominator, way->from) : way->from;
    }
  for (size_t number = graph->count; number-- > 0;)
    if (!find_loop(blocks[number])) return false;
  for (block **next = blocks + 1; next < blocks + graph->count; next++) {
    (*next)->parent = (*next)->dominator;
    for (block *loop = (*next)->dominator->loop; loop && !is_inside(*next, loop); loop = loop->outer)
      (*next)->parent = loop;
  }
  return true;
}

#define EACH_EDGE(way, graph)                                                                             \
  for (block **way##_from = (graph)->blocks; way##_from < (graph)->blocks + (graph)->count; way##_from++) \
    for (edge *way = (*way##_from)->edges; way < (*way##_from)->edges + (*way##_from)->edge_count; way++)

static bool leaves(const edge *way, const block *loop) {
  return is_inside(way->from, loop) && !is_inside(way->to, loop);
}

/* Passes labels on through one turn of the loop. Where two meet, the lanes go on under a new one. */
static void spread_labels(const flow *graph, const block *loop) {
  for (block **next = graph->blocks; next < graph->blocks + graph->count; next++) {
    block *one = *next;
    const void *label = NULL;
    for (size_t k = 0; k < one->arrival_count && is_inside(one, loop); k++) {
      const edge *way = one->arrivals[k];
      if (is_back_edge(way) || !way->label) continue;
      one->joins |= label && label != way->label;
      label = label && label != way->label ? one : way->label;
    }
    for (size_t k = 0; k < one->edge_count && label; k++) one->edges[k].label = label;
  }
}

static bool has_separate_exits(const flow *graph, const block *loop) {
  const void *first = NULL;
  EACH_EDGE(way, graph) {
    if (!way->label || !(leaves(way, loop) || (way->to == loop && is_back_edge(way)))) continue;
    if (first && first != way->label) return true;
    first = way->label;
  }
  return false;
}

void note_split(const flow *graph, block *one) {
  one->splits = true;
  EACH_EDGE(way, graph) { way->label = way->from == one ? way : NULL; }
  for (block *loop = one->loop;; loop = loop->outer) {
    spread_labels(graph, loop);
    if (!loop || loop->diverges || !has_separate_exits(graph, loop)) return;
    /* To the loop around it, such a loop is like one branch that splits. */
    loop->diverges = true;
    EACH_EDGE(way, graph) {
      way->label = leaves(way, loop) ? way : NULL;
      way->to->joins |= leaves(way, loop);
    }
  }
}

bool follows_parent(const flow *graph, const block *one) {
  for (size_t number = 0; number < graph->count; number++) graph->blocks[number]->is_visited = false;
  one->parent->is_visited = true;
  for (size_t number = one->parent->number; number < graph->count; number++) {
    const block *reached = graph->blocks[number];
    if (!reached->is_visited || reached == one) continue;
    if (!reached->edge_count) return false;
    for (const edge *way = reached->edges; way < reached->edges + reached->edge_count; way++) {
      if (is_back_edge(way) && (is_inside(one, way->to) || way->to->number < one->parent->number))
        return false;
      way->to->is_visited = true;
    }
  }
  return true;
}

bool is_rare(const block *one) {
  if (one->arrival_count != 1 || one->dominator->edge_count != 2) return false;
  LLVMValueRef weights =
      LLVMGetMetadata(LLVMGetBasicBlockTerminator(one->dominator->code), metadata_kind("prof"));
  if (!weights) return false;
  const unsigned first = LLVMGetMDNodeNumOperands(weights) - 2, side = one->dominator->edges[1].to == one;
  return LLVMConstIntGetZExtValue(LLVMGetOperand(weights, first + side)) * 100 <
         LLVMConstIntGetZExtValue(LLVMGetOperand(weights, first + !side));
}
