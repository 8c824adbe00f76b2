/* Control flow. Each block is written once, inside its parent and after all that can lead to it, and is
 * skipped unless some edge has been taken to it. A branch that splits takes both of its edges, each with its
 * own lanes. Edges pass their lanes and values on through variables, which the optimizer turns back into
 * phis. */
#include "compiler/vectorize/emitter.h"

/* A longer block is worth a test of whether any lane runs it. */
enum { SHORT_BLOCK = 12 };

typedef struct {
  LLVMValueRef is_reached, mask;
} block_variables;

LLVMBasicBlockRef new_block(const emitter *out) { return LLVMAppendBasicBlock(out->function, ""); }

LLVMValueRef new_variable(const emitter *out, LLVMTypeRef type) { return add_local(out->function, type); }

LLVMValueRef load_variable(const emitter *out, LLVMValueRef variable) {
  return LLVMBuildLoad2(out->builder, LLVMGetAllocatedType(variable), variable, "");
}

void continue_at(const emitter *out, LLVMBasicBlockRef next) {
  LLVMBuildBr(out->builder, next);
  LLVMPositionBuilderAtEnd(out->builder, next);
}

LLVMValueRef mask_bits(const emitter *out, LLVMValueRef mask) {
  return LLVMBuildBitCast(out->builder, mask, LLVMIntType(out->width), "");
}

LLVMValueRef expecting(const emitter *out, LLVMValueRef condition, bool likely) {
  LLVMValueRef operands[] = {condition, LLVMConstInt(LLVMInt1Type(), likely, false)};
  return build_call(out->builder, "llvm.expect.i1", LLVMInt1Type(), operands, 2);
}

static void skip_unless(const emitter *out, LLVMValueRef condition, LLVMBasicBlockRef end) {
  LLVMBasicBlockRef next = new_block(out);
  LLVMBuildCondBr(out->builder, condition, next, end);
  LLVMPositionBuilderAtEnd(out->builder, next);
}

static LLVMValueRef has_any(const emitter *out, LLVMValueRef mask) {
  return LLVMBuildIsNotNull(out->builder, mask_bits(out, mask), "");
}

static block_variables *variables_of(emitter *out, const block *one) {
  return record_of(&out->block_variables, LLVMBasicBlockAsValue(one->code), sizeof(block_variables));
}

#define EACH_PHI(phi, one)                                                           \
  for (LLVMValueRef phi = LLVMGetFirstInstruction((one)->code); LLVMIsAPHINode(phi); \
       phi = LLVMGetNextInstruction(phi))

static LLVMValueRef variable_with(const emitter *out, LLVMValueRef value) {
  LLVMValueRef variable = new_variable(out, LLVMTypeOf(value));
  LLVMBuildStore(out->builder, value, variable);
  return variable;
}

/* Poison tells the optimizer that nothing is carried over from an earlier turn of a loop. */
static void prepare_block(emitter *out, const block *one) {
  *variables_of(out, one) =
      (block_variables){variable_with(out, LLVMConstNull(LLVMInt1Type())),
                        variable_with(out, LLVMConstNull(lanes_of(out, LLVMInt1Type())))};
  EACH_PHI(phi, one) {
    const shape form = shape_of(out->body, phi);
    LLVMValueRef *variables = stand_in_for(out, phi)->variables;
    if (form.kind == LINEAR) variables[FIRST_LANE] = variable_with(out, LLVMGetPoison(LLVMTypeOf(phi)));
    if (form.is_guess) variables[HOLDS] = variable_with(out, LLVMGetPoison(LLVMInt1Type()));
    if (form.is_guess || form.kind == VARYING)
      variables[VECTOR] = variable_with(out, LLVMGetPoison(lanes_of(out, LLVMTypeOf(phi))));
  }
}

static void take_edge(emitter *out, const edge *way, LLVMValueRef mask) {
  LLVMBuilderRef builder = out->builder;
  const bool adds = way->to->joins && !is_back_edge(way);
  EACH_PHI(phi, way->to) {
    unsigned number = 0;
    while (LLVMGetIncomingBlock(phi, number) != way->from->code) number++;
    LLVMValueRef given = LLVMGetIncomingValue(phi, number), *variables = stand_in_for(out, phi)->variables;
    if (variables[FIRST_LANE]) LLVMBuildStore(builder, first_lane_of(out, given), variables[FIRST_LANE]);
    if (variables[HOLDS]) LLVMBuildStore(builder, guess_holds(out, given), variables[HOLDS]);
    if (!variables[VECTOR]) continue;
    LLVMValueRef vector = vector_of(out, given);
    if (adds) vector = LLVMBuildSelect(builder, mask, vector, load_variable(out, variables[VECTOR]), "");
    LLVMBuildStore(builder, vector, variables[VECTOR]);
  }
  const block_variables *next = variables_of(out, way->to);
  LLVMBuildStore(builder, LLVMConstAllOnes(LLVMInt1Type()), next->is_reached);
  if (is_back_edge(way) && !way->to->diverges) return;
  LLVMBuildStore(builder, adds ? LLVMBuildOr(builder, mask, load_variable(out, next->mask), "") : mask,
                 next->mask);
}

static void emit_branch(emitter *out, const block *one) {
  LLVMBuilderRef builder = out->builder;
  if (one->edge_count == 1) take_edge(out, one->edges, out->mask);
  if (one->edge_count < 2) return;
  LLVMValueRef condition = LLVMGetCondition(LLVMGetBasicBlockTerminator(one->code));
  if (one->splits) {
    /* Unlike `and`, a select hides the poison that a lane may hold if it does not run. */
    LLVMValueRef yes = vector_of(out, condition), none = LLVMConstNull(LLVMTypeOf(yes));
    take_edge(out, &one->edges[0], LLVMBuildSelect(builder, out->mask, yes, none, ""));
    take_edge(out, &one->edges[1],
              LLVMBuildSelect(builder, out->mask, LLVMBuildNot(builder, yes, ""), none, ""));
    return;
  }
  LLVMBasicBlockRef ways[] = {new_block(out), new_block(out)}, after = new_block(out);
  LLVMBuildCondBr(builder, first_lane_of(out, condition), ways[0], ways[1]);
  for (int k = 0; k < 2; k++) {
    LLVMPositionBuilderAtEnd(builder, ways[k]);
    take_edge(out, &one->edges[k], out->mask);
    continue_at(out, after);
  }
}

/* Scalar code is not masked, so most of it that can fault or trap must not run without a lane. */
static bool needs_a_lane(emitter *out, LLVMValueRef instruction) {
  const shape form = shape_of(out->body, instruction);
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
    return is_uniform(form) || short_step(out->body, instruction) != 1 ||
           is_lanes_own(out->body, address_in(instruction));
  if (LLVMIsACallInst(instruction))
    return !is_hint(instruction) && (!is_elementwise(instruction) ||
                                     matches(callee_name(instruction), "llvm.sqrt.* llvm.experimental.*"));
  return opcode_of(instruction) == LLVMFDiv || (is_division(instruction) && !divides_safely(instruction));
}

static bool deserves_test(emitter *out, const block *one) {
  unsigned length = 0;
  for (LLVMValueRef next = LLVMGetFirstInstruction(one->code); next; next = LLVMGetNextInstruction(next))
    if (needs_a_lane(out, next) || ++length > SHORT_BLOCK) return true;
  return is_header(one) || (one->edge_count == 2 && !one->splits);
}

static void emit_tree(emitter *out, const block *one, LLVMValueRef parents_mask, bool has_lanes);

#define EACH_CHILD(child, out, one, inside)                                   \
  for (block **child = (out)->body->graph.blocks + (one)->number + 1;         \
       child < (out)->body->graph.blocks + (out)->body->graph.count; child++) \
    if ((*child)->parent == (one) && is_inside(*child, (one)->loop) == (inside))

/* The block and the children in its own loop. */
static void emit_turn(emitter *out, const block *one, LLVMValueRef mask, bool has_lanes) {
  EACH_CHILD(child, out, one, true) { prepare_block(out, *child); }
  out->mask = mask;
  for (LLVMValueRef next = LLVMGetFirstInstruction(one->code); !LLVMIsATerminatorInst(next);
       next = LLVMGetNextInstruction(next)) {
    stand_in *own = stand_in_for(out, next);
    for (int form = 0; form < FORMS; form++)
      if (own->variables[form]) own->form[form] = load_variable(out, own->variables[form]);
    if (!LLVMIsAPHINode(next)) emit_instruction(out, next);
  }
  emit_branch(out, one);
  EACH_CHILD(child, out, one, true) { emit_tree(out, *child, mask, has_lanes); }
}

static void emit_loop(emitter *out, const block *header, LLVMValueRef mask) {
  const block_variables *own = variables_of(out, header);
  EACH_CHILD(child, out, header, false) { prepare_block(out, *child); }
  LLVMBuildStore(out->builder, mask, own->mask);
  LLVMBasicBlockRef turn = new_block(out), end = new_block(out);
  continue_at(out, turn);
  LLVMBuildStore(out->builder, LLVMConstNull(LLVMInt1Type()), own->is_reached);
  emit_turn(out, header, load_variable(out, own->mask), true);
  skip_unless(out, load_variable(out, own->is_reached), end);
  if (header->diverges) skip_unless(out, has_any(out, load_variable(out, own->mask)), end);
  LLVMBuildBr(out->builder, turn);
  LLVMPositionBuilderAtEnd(out->builder, end);
  EACH_CHILD(child, out, header, false) { emit_tree(out, *child, mask, true); }
}

/* Whether lanes that ran the parent may have gone elsewhere while others come here. */
static bool may_lose_lanes(const block *one) {
  return one->joins || one->arrival_count > (is_header(one) ? 2U : 1U) || one->dominator->splits;
}

static void emit_tree(emitter *out, const block *one, LLVMValueRef parents_mask, bool has_lanes) {
  LLVMBasicBlockRef end = new_block(out);
  LLVMValueRef mask = parents_mask;
  if (!follows_parent(&out->body->graph, one)) {
    skip_unless(out, load_variable(out, variables_of(out, one)->is_reached), end);
    mask = load_variable(out, variables_of(out, one)->mask);
    has_lanes &= !may_lose_lanes(one);
  }
  if (!has_lanes && deserves_test(out, one)) {
    skip_unless(out, is_rare(one) ? expecting(out, has_any(out, mask), false) : has_any(out, mask), end);
    has_lanes = true;
  }
  if (is_header(one))
    emit_loop(out, one, mask);
  else
    emit_turn(out, one, mask, has_lanes);
  continue_at(out, end);
}

void emit_function(emitter *out) {
  LLVMBuilderRef builder = out->builder;
  LLVMPositionBuilderAtEnd(builder, new_block(out));
  continue_at(out, new_block(out));
  for (unsigned k = 0; k < LLVMCountParams(out->function); k++)
    stand_in_for(out, LLVMGetParam(out->body->function, k))->form[FIRST_LANE] =
        LLVMGetParam(out->function, k);
  LLVMValueRef mask = LLVMBuildICmp(builder, LLVMIntSLT, multiples_of(out, LLVMInt32Type(), 1),
                                    splat(out, LLVMGetLastParam(out->function)), "");
  emit_turn(out, out->body->graph.blocks[0], mask, true);
  LLVMBuildRetVoid(builder);
}
