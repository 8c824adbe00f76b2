#include "formula/program.h"

#include <math.h>
#include <string.h>
#include <teff/span.h>

bool mirror_node(formula_node *one) {
  static const int pairs[][2] = {{teff_do_add_, teff_do_add_},
                                 {teff_do_multiply_, teff_do_multiply_},
                                 {teff_do_subtract_, teff_do_subtract_from_},
                                 {teff_do_divide_, teff_do_divide_into_},
                                 {teff_do_less_, teff_do_greater_},
                                 {teff_do_at_most_, teff_do_at_least_},
                                 {teff_do_equal_, teff_do_equal_},
                                 {teff_do_unequal_, teff_do_unequal_},
                                 {teff_do_both_, teff_do_both_},
                                 {teff_do_either_, teff_do_either_}};
  for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++) {
    if (pairs[k][0] != one->operation && pairs[k][1] != one->operation) continue;
    const term first = one->inputs[INPUT_A];
    one->operation = pairs[k][pairs[k][0] == one->operation];
    one->inputs[INPUT_A] = one->inputs[INPUT_B];
    one->inputs[INPUT_B] = first;
    return true;
  }
  return false;
}

bool is_costly(int operation) {
  switch (operation) {
#define CHEAP(name, operands, value) case teff_do_##name##_:
    TEFF_SIMPLE_OPERATIONS_(CHEAP)
  case teff_do_sqrt_:
  case teff_do_floor_:
  case teff_do_ceil_:
  case teff_do_trunc_:
  case teff_do_rint_:
  case teff_do_copysign_:
  case teff_do_fma_: return false;
  default: return true;
  }
}

static uint64_t bits_of(term one) {
  uint64_t bits;
  memcpy(&bits, &one.constant, sizeof bits);
  return bits + (uint64_t)one.place;
}

static bool same_term(term a, term b) { return a.kind == b.kind && bits_of(a) == bits_of(b); }

static int *bucket_of(program *code, const formula_node *one) {
  uint64_t hash = (uint64_t)one->operation;
  for (int k = 0; k < INPUT_GUARD; k++) hash = (hash + bits_of(one->inputs[k])) * 0x9e3779b97f4a7c15u;
  return &code->buckets[(hash >> 56) % NODE_BUCKETS];
}

static bool same_value(const formula_node *a, const formula_node *b) {
  bool same = a->operation == b->operation;
  for (int k = 0; k < INPUT_GUARD; k++) same &= same_term(a->inputs[k], b->inputs[k]);
  return same;
}

/* Whether the guard `narrow` was made from `wide`, by and-ing more conditions to it. */
static bool implies(const program *code, term narrow, term wide) {
  while (!same_term(narrow, wide)) {
    if (narrow.kind != NODE || code->nodes.items[narrow.place].operation != teff_do_both_) return false;
    narrow = code->nodes.items[narrow.place].inputs[INPUT_A];
  }
  return true;
}

/* The numbering of Sethi and Ullman. */
static int depth_of(const program *code, const formula_node *one) {
  int depth = 1;
  for (int k = 0; k < INPUTS; k++) {
    if (one->inputs[k].kind != NODE) continue;
    const int own = code->nodes.items[one->inputs[k].place].depth;
    int as_deep = 0;
    for (const term *other = one->inputs; other < one->inputs + INPUTS; other++)
      as_deep += other->kind == NODE && code->nodes.items[other->place].depth >= own;
    depth = teff_max(depth, own + as_deep - 1);
  }
  return depth;
}

/* Needs room for one node. */
static term find_or_add(program *code, formula_node wanted) {
  int *bucket = bucket_of(code, &wanted);
  for (int number = *bucket; number && !code->is_tree; number = code->nodes.items[number - 1].next_like) {
    formula_node *known = &code->nodes.items[number - 1];
    if (!same_value(known, &wanted)) continue;
    if (!implies(code, wanted.inputs[INPUT_GUARD], known->inputs[INPUT_GUARD]))
      known->inputs[INPUT_GUARD] = (term){0};
    return (term){NODE, number - 1, 0};
  }
  wanted.depth = depth_of(code, &wanted);
  wanted.next_like = *bucket;
  list_put(&code->nodes, wanted);
  *bucket = (int)code->nodes.count;
  return (term){NODE, *bucket - 1, 0};
}

static bool fold(int operation, term *terms, int count) {
  double values[INPUTS] = {0};
  for (int k = 0; k < count; k++) {
    if (terms[k].kind != CONSTANT) return false;
    values[k] = terms[k].constant;
  }
  terms[0] = constant_term(teff_apply_(operation, values[0], values[1], values[2]));
  return true;
}

/* As a compiler would, and only where no bit changes. */
static void use_cheaper_operation(formula_node *one) {
  term *b = &one->inputs[INPUT_B];
  int exponent;
  if (b->kind != CONSTANT) return;
  if (one->operation == teff_do_pow_ && b->constant == 2) {
    one->operation = teff_do_square_;
    *b = (term){0};
  } else if (one->operation == teff_do_divide_ && fabs(frexp(b->constant, &exponent)) == 0.5 &&
             isnormal(b->constant) && isnormal(1 / b->constant)) {
    one->operation = teff_do_multiply_;
    b->constant = 1 / b->constant;
  }
}

teff_status combine(program *code, int operation, term *terms, int count) {
  formula_node made = {.operation = operation};
  memcpy(made.inputs, terms, (size_t)count * sizeof *terms);
  use_cheaper_operation(&made);
  if (fold(made.operation, made.inputs, made.inputs[INPUT_B].kind == NO_TERM ? 1 : count)) {
    terms[0] = made.inputs[0];
    return TEFF_OK;
  }
  if (!list_reserve(&code->nodes, INPUTS)) return out_of_memory();
  if (made.inputs[INPUT_A].kind == CONSTANT) mirror_node(&made);
  for (int k = 0; k < count; k++)
    if (k != INPUT_B && made.inputs[k].kind == CONSTANT)
      made.inputs[k] =
          find_or_add(code, (formula_node){.operation = teff_do_load_, .inputs[INPUT_B] = made.inputs[k]});
  if (is_costly(made.operation)) made.inputs[INPUT_GUARD] = code->guard;
  terms[0] = find_or_add(code, made);
  return TEFF_OK;
}

teff_status set_guard(program *code, term outer, term condition, bool wanted) {
  code->guard = outer;
  if (code->is_tree || condition.kind == CONSTANT) return TEFF_OK;
  term both[] = {outer, condition};
  if (!wanted) TRY(combine(code, teff_do_not_, &both[1], 1));
  if (outer.kind != NO_TERM) TRY(combine(code, teff_do_both_, both, 2));
  code->guard = both[outer.kind == NO_TERM];
  return TEFF_OK;
}
