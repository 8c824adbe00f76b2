/* Prepares a formula for batches: takes out the parts that do not change along a row, such as sin(2*pi*t),
 * and pairs up the steps of the rest. */
#include "formula/batch.h"

#include <string.h>

typedef struct {
  bool varies, needed;
  int variable; /* that stands for it once it is hoisted, plus one */
} node_facts;

typedef struct {
  const formula_record *record;
  formula_node *nodes;
  node_facts *facts;
  operand_pattern key;
  int room;
  batch_plan *plan;
} hoisting;

static void find_what_varies(hoisting *work, int count) {
  for (int node = 0; node < count; node++) {
    term *inputs = work->nodes[node].inputs;
    for (const term *input = inputs; input < inputs + INPUT_GUARD; input++)
      work->facts[node].varies |= input->kind == NODE
                                      ? work->facts[input->place].varies
                                      : input->kind == VARIABLE && varies(work->key, input->place);
    if (!work->facts[node].varies) inputs[INPUT_GUARD] = (term){0};
  }
}

/* Notes that the body needs `input`, and replaces it by a variable if it can. */
static teff_status need(hoisting *work, term *input) {
  if (input->kind != NODE) return TEFF_OK;
  node_facts *facts = &work->facts[input->place];
  batch_plan *plan = work->plan;
  if (!facts->varies && !facts->variable && plan->hoisted_count < work->room) {
    schedule *part = &plan->hoisted[plan->hoisted_count];
    TRY(make_schedule(work->nodes, *input, work->record->variables, part));
    if (part->steps) facts->variable = work->record->variables + ++plan->hoisted_count;
  }
  if (facts->variable)
    *input = variable_term(facts->variable - 1);
  else
    facts->needed = true;
  return TEFF_OK;
}

static teff_status hoist(hoisting *work, int count) {
  term whole = work->record->whole;
  if (count) memcpy(work->nodes, work->record->nodes, (size_t)count * sizeof *work->nodes);
  memset(work->facts, 0, (size_t)count * sizeof *work->facts);
  if (work->room) find_what_varies(work, count);
  TRY(need(work, &whole));
  for (int node = count - 1; node >= 0; node--)
    for (int k = 0; k < INPUTS && work->facts[node].needed && work->facts[node].varies; k++)
      TRY(need(work, &work->nodes[node].inputs[k]));
  return make_schedule(work->nodes, whole, work->record->variables + work->plan->hoisted_count,
                       &work->plan->body);
}

static int pair_of(const teff_step_ *first, const teff_step_ *second) {
  if (second->store != TEFF_NO_SLOT_ || second->load != TEFF_NO_SLOT_) return NO_OPERATION;
#define MATCH(name, then)                                                              \
  if (first->operation == teff_do_##name##_ && second->operation == teff_do_##then##_) \
    return name##_then_##then;
  FUSED_PAIRS(MATCH)
  return NO_OPERATION;
}

static bool is_read_again(int slot, const teff_step_ *step, const teff_step_ *end) {
  for (; step < end && step->store != slot; step++)
    if (step->load == slot || step->slot == slot || step->last_slot == slot || step->guard == slot)
      return true;
  return false;
}

static int source_of_c(const batch_head *head, const teff_step_ *next, const teff_step_ *end) {
  if (head->c == TEFF_NO_SLOT_) return C_CONSTANT;
  const bool only_use = head->c == head->store && head->c != head->load && head->c != head->b &&
                        !is_read_again(head->c, next, end);
  return head->kind > NO_OPERATION && only_use ? C_HELD : C_IN_SLOT;
}

static teff_status write_batch_steps(batch_plan *plan) {
  if (!(plan->end = plan->steps = malloc((size_t)plan->body.count * sizeof *plan->steps)))
    return out_of_memory();
  for (const teff_step_ *step = plan->body.steps, *end = step + plan->body.count; step < end; step++) {
    batch_step made = {.head = {0, step->operation, step->store,
                                step->load == TEFF_NO_SLOT_ ? step->store : step->load, step->slot,
                                step->last_slot, step->guard},
                       .b = step->constant};
    batch_head *head = &made.head;
    const int pair = step + 1 < end ? pair_of(step, step + 1) : NO_OPERATION;
    if (pair != NO_OPERATION) {
      head->kind = (uint8_t)pair;
      head->c = (++step)->slot;
      made.c = step->constant;
    }
    head->form = (uint16_t)FORM_OF(head->kind, head->load != TEFF_NO_SLOT_, head->b != TEFF_NO_SLOT_,
                                   source_of_c(head, step + 1, end));
    plan->may_repeat &= !is_costly(step->operation);
    *plan->end++ = made;
  }
  return TEFF_OK;
}

teff_status plan_batches(const formula_record *record, operand_pattern key, batch_plan *plan) {
  const int count = record->whole.kind == NODE ? record->whole.place + 1 : 0;
  hoisting work = {record,
                   malloc(((size_t)count + 1) * sizeof(formula_node)),
                   calloc((size_t)count + 1, sizeof(node_facts)),
                   key,
                   MAX_HOISTED,
                   plan};
  teff_status status = work.nodes && work.facts ? TEFF_OK : out_of_memory();
  /* Hoisted parts take up slots. With none, the formula is known to fit. */
  for (; status == TEFF_OK && !plan->body.steps; work.room /= 2) {
    free_batch_plan(plan);
    status = hoist(&work, count);
  }
  plan->key = key;
  plan->may_repeat = true;
  for (int k = 0; k < record->variables; k++) plan->may_repeat &= source_of(key.sources, k) != FROM_RESULT;
  free(work.nodes);
  free(work.facts);
  return status == TEFF_OK ? write_batch_steps(plan) : status;
}

void free_batch_plan(batch_plan *plan) {
  for (int k = 0; k < plan->hoisted_count; k++) free(plan->hoisted[k].steps);
  free(plan->body.steps);
  free(plan->steps);
  *plan = (batch_plan){0};
}
