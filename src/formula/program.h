/* A formula as a graph of operations, built from the bottom up. */
#ifndef FORMULA_PROGRAM_H
#define FORMULA_PROGRAM_H

#include "base/error.h"
#include "base/list.h"
#include <teff/formula.h>

typedef enum { NO_TERM, CONSTANT, VARIABLE, NODE } term_kind;

typedef struct {
  term_kind kind;
  int place; /* among the variables or the nodes */
  double constant;
} term;

/* A node's inputs are the operands of its step, and its guard. Only B can be a constant. */
enum { INPUT_A, INPUT_B, INPUT_C, INPUT_GUARD, INPUTS };

typedef struct {
  int operation;
  term inputs[INPUTS];
  int depth;     /* the intermediate results that it would need at once as a tree */
  int next_like; /* in its bucket, plus one */
} formula_node;

enum { NODE_BUCKETS = 256 };

/* Each node comes after its inputs. */
typedef struct {
  LIST_OF(formula_node) nodes;
  bool is_tree; /* nothing is shared or guarded, so few results are held at once */
  term guard;   /* what is being built is needed only where this is not zero */
  int buckets[NODE_BUCKETS];
} program;

static inline term constant_term(double value) { return (term){CONSTANT, 0, value}; }
static inline term variable_term(int place) { return (term){VARIABLE, place, 0}; }

/* Applies an operation to one, two or three terms, and leaves the result in the first. */
teff_status combine(program *code, int operation, term *terms, int count);

/* What is built next is needed only where the guard `outer` allows, and the truth of `condition` is `wanted`.
 */
teff_status set_guard(program *code, term outer, term condition, bool wanted);

/* Whether skipping an operation saves more than deciding to. */
bool is_costly(int operation);

/* Exchanges A and B, if some operation then gives the same result. */
bool mirror_node(formula_node *one);

#endif
