/* A function's control flow: its blocks in order, their dominators and loops, and where lanes part and meet.
 */
#ifndef COMPILER_VECTORIZE_FLOW_H
#define COMPILER_VECTORIZE_FLOW_H

#include "compiler/ir/value_table.h"

typedef struct block block;

typedef struct {
  block *from, *to;
  const void *label; /* lanes on edges with different labels may be there at the same time */
} edge;

/* A loop is known by its header. */
struct block {
  LLVMBasicBlockRef code;
  size_t number; /* in reverse postorder, in which only a loop's back edge leads to an earlier block */
  edge edges[2], **arrivals;
  size_t edge_count, arrival_count;
  block *dominator;
  block *loop;  /* the innermost that holds the block, or NULL */
  block *outer; /* of a header: the loop around its own */

  /* The dominator, or if that lies in loops that end before this block, the outermost of them. */
  block *parent;

  bool is_visited;
  bool splits;   /* its branch may send lanes different ways */
  bool joins;    /* lanes may come to it by different edges, or in different turns of a loop */
  bool diverges; /* of a header: lanes may leave the loop separately */
};

typedef struct {
  block **blocks; /* by number */
  size_t count;
  value_table records;
} flow;

/* Gives false if there is a jump into a loop, a loop with several back edges, or a branch of an unusual kind.
 */
bool read_flow(LLVMValueRef function, flow *graph);

block *block_of(flow *graph, LLVMBasicBlockRef code);
static inline bool is_header(const block *one) { return one->loop == one; }
static inline bool is_back_edge(const edge *way) { return way->to->number <= way->from->number; }

/* A NULL loop is the whole function. */
bool is_inside(const block *one, const block *loop);

/* Sets `splits`, and all of `joins` and `diverges` that follow from it. */
void note_split(const flow *graph, block *one);

/* Whether __builtin_expect says that the block seldom runs. */
bool is_rare(const block *one);

/* Whether every lane that runs the block's parent goes on to run the block. */
bool follows_parent(const flow *graph, const block *one);

#endif
