/* Formulas over views on the CPU. */
#ifndef FORMULA_BATCH_H
#define FORMULA_BATCH_H

#include "formula/arguments.h"
#include "formula/formula.h"

/* The operations that one step of a batch can do one after the other. The second takes c for its b. */
#define FUSED_PAIRS(X)       \
  X(multiply, add)           \
  X(multiply, subtract)      \
  X(multiply, subtract_from) \
  X(multiply, multiply) X(add, multiply) X(subtract, multiply) X(subtract_from, multiply) X(add, add)

#define PAIR_NAME(name, then) name##_then_##then,
enum { NO_OPERATION = TEFF_OPERATION_COUNT_, FUSED_PAIRS(PAIR_NAME) };

/* A step that loads also stores, to spare room if it has no slot for that, unless it takes the old
 * accumulator for c. So u * (x - 1) never puts u in memory. */
enum { C_CONSTANT, C_IN_SLOT, C_HELD };
#define FORM_OF(kind, loads, b_in_slot, c_source) (12 * (kind) + 6 * (loads) + 3 * (b_in_slot) + (c_source))

typedef struct {
  uint16_t form;
  uint8_t kind;                    /* an operation or a pair */
  int8_t store, load, b, c, guard; /* slots */
} batch_head;

typedef struct {
  union {
    batch_head head;
    uint64_t word;
  };
  double b, c; /* if they have no slots */
} batch_step;

enum { MAX_HOISTED = 24 };

/* The parts that are the same along a row are worked out first. They follow the variables in the body's
 * slots. */
typedef struct {
  operand_pattern key;
  int hoisted_count;
  bool may_repeat; /* a row's last batch overlaps the one before, if that is harmless and cheaper than copying
                    */
  schedule body, hoisted[MAX_HOISTED];
  batch_step *steps, *end; /* made from the body */
} batch_plan;

/* The caller frees the plan, even after a failure. */
teff_status plan_batches(const formula_record *record, operand_pattern key, batch_plan *plan);
void free_batch_plan(batch_plan *plan);

/* The `run` of a kernel whose formula_values have such a plan. */
void run_batches(const void *arguments, const teff_tile_ *tile, void *partial);

#endif
