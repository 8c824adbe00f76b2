#include "formula/schedule.h"

#include <teff/span.h>

_Static_assert(TEFF_FORMULA_SLOTS_ <= 64, "a set of slots is one word");

enum { NO_NODE = -1 };

typedef struct {
  int uses;   /* by steps that are not written yet */
  int parent; /* that first needed it */
  int8_t slot;
} node_state;

typedef struct {
  const formula_node *nodes;
  node_state *states;
  int *order, count;
  uint64_t taken; /* slots */
  schedule *result;
} scheduler;

/* The deepest input goes first, so the slots of a tree grow with the logarithm of its size. Among equals A
 * goes last, because it can stay in the accumulator. */
static int next_input(const scheduler *plan, int node) {
  int chosen = NO_NODE;
  for (const term *input = plan->nodes[node].inputs; input < plan->nodes[node].inputs + INPUTS; input++)
    if (input->kind == NODE && !plan->states[input->place].uses &&
        (chosen == NO_NODE || plan->nodes[input->place].depth >= plan->nodes[chosen].depth))
      chosen = input->place;
  return chosen;
}

/* A long sum is as deep as it is long, so this does not recurse. A node that has its place counts one use too
 * many, which tells it from those that have none. */
static void order_nodes(scheduler *plan, int root) {
  plan->states[root].parent = NO_NODE;
  for (int node = root; node != NO_NODE;) {
    const int input = next_input(plan, node);
    if (input != NO_NODE) {
      plan->states[input].parent = node;
      node = input;
      continue;
    }
    for (const term *used = plan->nodes[node].inputs; used < plan->nodes[node].inputs + INPUTS; used++)
      if (used->kind == NODE) plan->states[used->place].uses++;
    plan->states[node].uses = 1;
    plan->order[plan->count++] = node;
    node = plan->states[node].parent;
  }
  for (int k = 0; k < plan->count; k++) plan->states[plan->order[k]].uses--;
}

/* Frees the slot at its last use. */
static int8_t use_slot(scheduler *plan, term input) {
  if (input.kind == VARIABLE) {
    plan->result->read |= UINT64_C(1) << input.place;
    return (int8_t)input.place;
  }
  if (input.kind != NODE) return TEFF_NO_SLOT_;
  node_state *state = &plan->states[input.place];
  if (--state->uses == 0) plan->taken &= ~(UINT64_C(1) << state->slot);
  return state->slot;
}

static bool is_node(term input, int node) { return input.kind == NODE && input.place == node; }

/* `held` is in the accumulator. Gives false if it needs a slot and none is free. */
static bool write_step(scheduler *plan, formula_node next, int held) {
  teff_step_ *step = &plan->result->steps[plan->result->count++];
  if (is_node(next.inputs[INPUT_B], held)) mirror_node(&next);
  const bool stays = is_node(next.inputs[INPUT_A], held);
  *step = (teff_step_){.operation = (uint8_t)next.operation,
                       .store = TEFF_NO_SLOT_,
                       .constant = next.inputs[INPUT_B].constant};
  if (held != NO_NODE && (plan->states[held].uses -= stays) > 0) {
    if (plan->taken == UINT64_MAX >> (64 - TEFF_FORMULA_SLOTS_)) return false;
    step->store = plan->states[held].slot = (int8_t)__builtin_ctzll(~plan->taken);
    plan->taken |= UINT64_C(1) << step->store;
    plan->result->slots = teff_max(plan->result->slots, step->store + 1);
  }
  step->load = use_slot(plan, stays ? (term){0} : next.inputs[INPUT_A]);
  step->slot = use_slot(plan, next.inputs[INPUT_B]);
  step->last_slot = use_slot(plan, next.inputs[INPUT_C]);
  step->guard = use_slot(plan, next.inputs[INPUT_GUARD]);
  return true;
}

static bool write_steps(scheduler *plan, term whole) {
  if (whole.kind != NODE)
    return write_step(plan, (formula_node){.operation = teff_do_load_, .inputs[INPUT_B] = whole}, NO_NODE);
  order_nodes(plan, whole.place);
  for (int k = 0; k < plan->count; k++)
    if (!write_step(plan, plan->nodes[plan->order[k]], k ? plan->order[k - 1] : NO_NODE)) return false;
  return true;
}

teff_status make_schedule(const formula_node *nodes, term whole, int variables, schedule *result) {
  const size_t most = whole.kind == NODE ? (size_t)whole.place + 1 : 1;
  *result = (schedule){.steps = malloc(most * sizeof(teff_step_)), .slots = variables};
  scheduler plan = {.nodes = nodes,
                    .states = calloc(most, sizeof(node_state)),
                    .order = malloc(most * sizeof(int)),
                    .taken = (UINT64_C(1) << variables) - 1,
                    .result = result};
  const bool has_memory = result->steps && plan.states && plan.order;
  if (!has_memory || !write_steps(&plan, whole)) {
    free(result->steps);
    result->steps = NULL;
  }
  free(plan.states);
  free(plan.order);
  return has_memory ? TEFF_OK : out_of_memory();
}
