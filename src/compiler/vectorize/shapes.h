/* How each value of an iteration differs from one lane to the next. */
#ifndef COMPILER_VECTORIZE_SHAPES_H
#define COMPILER_VECTORIZE_SHAPES_H

#include "compiler/vectorize/flow.h"

/* A linear value is the first lane's plus `stride` for each lane. A guess is linear in most groups of lanes,
 * as an index that wraps or is clamped is, and the code tests each group. */
typedef struct {
  enum { UNSEEN, LINEAR, VARYING } kind;
  bool is_guess;
  int64_t stride; /* in bytes, for an address */
} shape;

/* An iteration's last two parameters are the lane's number and the number of lanes that run. */
typedef struct {
  LLVMModuleRef module;
  LLVMValueRef function;
  unsigned width;
  flow graph;
  value_table shapes;
} iteration;

static inline LLVMValueRef lane_parameter(LLVMValueRef function) {
  return LLVMGetPreviousParam(LLVMGetLastParam(function));
}

/* Gives false if the function has control flow or types that lanes cannot have. */
bool find_shapes(iteration *body);

shape shape_of(iteration *body, LLVMValueRef value);
static inline bool has_no_stride(shape form) { return form.kind == LINEAR && form.stride == 0; }
static inline bool is_uniform(shape form) { return has_no_stride(form) && !form.is_guess; }

bool has_uniform_operands(iteration *body, LLVMValueRef instruction);

/* Whether a linear value is a guess of its own, and not only through its operands. Not for a select. */
bool needs_test(iteration *body, LLVMValueRef instruction);

/* The operand of a guess that has a stride, where the rule for its opcode needs just one. */
unsigned strided_operand(iteration *body, LLVMValueRef instruction);

bool is_extreme(LLVMValueRef instruction);
bool is_division(LLVMValueRef instruction);

/* Whether an integer division cannot trap, whatever is divided. */
bool divides_safely(LLVMValueRef division);

/* Whether the call is of an intrinsic that has a form for vectors. */
bool is_elementwise(LLVMValueRef call);

/* Whether the call only informs the optimizer. */
bool is_hint(LLVMValueRef call);

#endif
