/* A graph is the list of its recorded nodes. teff_graph_end fuses neighbouring nodes into steps, and groups
 * the steps into stages. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "base/list.h"
#include "core/launch.h"
#include "plan/dependences.h"
#include <teff/graph.h>

typedef LIST_OF(use) use_list;

typedef struct {
  const char *name;
  teff_side side;
  use_list uses;
  number_list after; /* earlier nodes */
  bool told_to_wait; /* by teff_graph_after */
  int step;
  const char *apart; /* why it is not fused with the node before it; NULL if it is */

  launch *work; /* NULL for a host call. One piece of memory with its views and its block */
  void (*function)(void *context);
  void *context;
} node;

/* Steps that one back end runs with one call, or a single host call. */
typedef struct {
  int first_node, node_count;
  bool waits; /* for all earlier stages, because of teff_graph_after */
  use_list uses;
  graph_plan plan;
} stage;

struct teff_graph {
  teff_side side;
  LIST_OF(node) nodes;
  number_list next_after;

  LIST_OF(stage) stages;
  graph_step *steps;
  number_list *edges; /* by step */
  launch **launches;
  const number_list *
      *last_edges; /* by step: the list that it was last added to, so that none gets it twice */
  history past;    /* its own runs, which share its work space */
};

/* Finds the edges, fuses, and builds the stages. */
teff_status plan_graph(teff_graph *graph);

void free_node(node *one);

#endif
