/* Whether lanes pay. Costs are in instructions that a core can issue in the time that the operation takes. */
#include "compiler/cpu/math.h"
#include "compiler/vectorize/emitter.h"

static const double LOOP_TURNS = 10, BUSY_LANES = 0.7, TAKEN_SIDES = 0.7, RARE_SIDES = 0.002;
static const double VECTOR_OPERATION = 1.5, REAL_DIVISION = 12, INTEGER_DIVISION = 20, MATH_CALL = 70,
                    OTHER_CALL = 40, MOVE_OF_LANE = 4, GATHERED_LANE = 5;

typedef struct {
  double scalar, vector; /* for one lane, and for all */
} cost;

static double registers_for(const iteration *body, const vector_unit *unit, LLVMTypeRef type) {
  const double share = 8.0 * (double)size_of(body->module, type) * body->width / unit->bits;
  return share > 1 ? share : 1;
}

static cost cost_of_access(iteration *body, const vector_unit *unit, LLVMValueRef access, bool is_masked) {
  const double registers = registers_for(body, unit, type_in(access)), lanes = body->width;
  const bool is_narrow = size_of(body->module, type_in(access)) < sizeof(float);
  const bool stores = LLVMIsAStoreInst(access), is_own = is_lanes_own(body, address_in(access));
  const int64_t step = short_step(body, access);
  const double scalar = stores ? 2 : 1.5, one_by_one = lanes * (scalar + MOVE_OF_LANE);
  if (!stores && has_no_stride(shape_of(body, address_in(access)))) return (cost){scalar, scalar};
  if (!step) {
    const bool has_instruction = !is_narrow && (stores ? unit->has_mask_registers : unit->has_gathers);
    return (cost){scalar, has_instruction ? lanes * GATHERED_LANE * (stores ? 1.5 : 1) : one_by_one};
  }
  const bool can_mask = is_narrow ? unit->has_mask_registers : unit->has_masks;
  if (!can_mask && !is_own && (is_masked || step > 1)) return (cost){scalar, one_by_one};
  return (cost){scalar, registers * (scalar + VECTOR_OPERATION) *
                            (step == 1  ? 1
                             : step < 0 ? 1.5
                                        : 2.0 * (double)step)};
}

static cost cost_of(iteration *body, const vector_unit *unit, LLVMValueRef instruction, bool is_masked) {
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
    return cost_of_access(body, unit, instruction, is_masked);
  if (LLVMIsAPHINode(instruction) || LLVMIsAGetElementPtrInst(instruction) || is_hint(instruction) ||
      matches(callee_name(instruction), "__assert_fail __mul* __div*"))
    return (cost){0, 0};
  if (LLVMIsATerminatorInst(instruction)) return (cost){1, 2};
  const char *name = callee_name(instruction);
  const double lanes = body->width;
  if (LLVMIsACallInst(instruction) && !is_elementwise(instruction) &&
      !(is_math_marker(instruction) && unit->math_suffix))
    return (cost){OTHER_CALL, lanes * (OTHER_CALL + 2 * MOVE_OF_LANE)};
  if (shape_of(body, instruction).kind == LINEAR) return (cost){1, 1};
  LLVMTypeRef type = LLVMTypeOf(LLVMIsACmpInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction);
  const double registers = registers_for(body, unit, type);
  if (is_math_marker(instruction)) return (cost){MATH_CALL, registers * MATH_CALL * VECTOR_OPERATION};
  if (opcode_of(instruction) == LLVMFDiv || matches(name, "llvm.sqrt.* llvm.experimental.constrained.sqrt.* "
                                                          "llvm.experimental.constrained.fdiv.*"))
    return (cost){REAL_DIVISION, registers * REAL_DIVISION * unit->bits / 128};
  if (is_division(instruction) && !divides_safely(instruction))
    return (cost){INTEGER_DIVISION, lanes * (INTEGER_DIVISION + MOVE_OF_LANE)};
  const bool is_long = LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) >= 64;
  if ((is_long && (is_division(instruction) || LLVMGetIntTypeWidth(type) > 64)))
    return (cost){2, lanes * (2 + MOVE_OF_LANE)};
  const bool is_slow = is_division(instruction) || (is_long && opcode_of(instruction) == LLVMMul);
  return (cost){is_slow ? 2 : 1, registers * VECTOR_OPERATION * (is_slow ? 4 : 1)};
}

double estimate_gain(iteration *body, const vector_unit *unit) {
  const flow *graph = &body->graph;
  /* How often a lane runs each block, and how often its group does. */
  cost *runs = NEW_ARRAY(cost, graph->count), total = {0, 0};
  for (size_t number = 0; number < graph->count; number++) {
    const block *one = graph->blocks[number], *parent = one->parent;
    const block *model = parent && !is_inside(one, parent->loop) ? parent->parent : parent;
    cost *own = &runs[number];
    *own = model ? runs[model->number] : (cost){1, 1};
    if (parent && parent->splits && !follows_parent(graph, one)) own->scalar *= TAKEN_SIDES;
    if (is_rare(one)) *own = (cost){own->scalar * RARE_SIDES, own->vector * RARE_SIDES * body->width};
    if (is_header(one))
      *own = (cost){own->scalar * LOOP_TURNS * (one->diverges ? BUSY_LANES : 1), own->vector * LOOP_TURNS};
    for (LLVMValueRef next = LLVMGetFirstInstruction(one->code); next; next = LLVMGetNextInstruction(next)) {
      /* Outside the body's loops, uniform work is done once for a whole row. */
      if (!one->loop && is_uniform(shape_of(body, next))) continue;
      const cost each = cost_of(body, unit, next, own->scalar < own->vector);
      total.scalar += own->scalar * each.scalar;
      total.vector += own->vector * each.vector;
    }
  }
  return (total.scalar + 1) * body->width / (total.vector + 1);
}
