/* Linear values, which are computed for the first lane alone, and the tests of those that are guesses. A test
 * is scalar too: it looks at the first lane and the last, whether or not they run. */
#include "compiler/vectorize/emitter.h"

typedef struct {
  emitter *out;
  LLVMValueRef instruction, *operands;
  LLVMValueRef holds;
} guess;

/* Once a guess has failed, what follows from it may be poison, which a select hides. */
static void require(guess *test, LLVMIntPredicate relation, LLVMValueRef left, LLVMValueRef right) {
  LLVMBuilderRef builder = test->out->builder;
  test->holds = LLVMBuildSelect(builder, test->holds, LLVMBuildICmp(builder, relation, left, right, ""),
                                LLVMConstNull(LLVMInt1Type()), "");
}

static LLVMValueRef constant_like(const guess *test, LLVMValueRef model, int64_t number) {
  return LLVMBuildTrunc(test->out->builder, word_constant((uint64_t)number), LLVMTypeOf(model), "");
}

/* A signed division could trap on what a lane that does not run holds. The test admits no negative number. */
static LLVMValueRef apply(const guess *test) {
  const LLVMOpcode opcode = opcode_of(test->instruction);
  if (opcode != LLVMSDiv && opcode != LLVMSRem) return rebuilt(test->out, test->instruction, test->operands);
  return LLVMBuildBinOp(test->out->builder, opcode == LLVMSDiv ? LLVMUDiv : LLVMURem, test->operands[0],
                        test->operands[1], "");
}

static bool is_equality(LLVMValueRef instruction) {
  return LLVMIsAICmpInst(instruction) &&
         (LLVMGetICmpPredicate(instruction) == LLVMIntEQ || LLVMGetICmpPredicate(instruction) == LLVMIntNE);
}

/* Between two numbers of one sign, each of these operations is monotonic, or wraps to something smaller. So
 * if the ends are as far apart as they should be, all between them are in place. */
static void test_ends(guess *test, LLVMValueRef result) {
  emitter *out = test->out;
  LLVMBuilderRef builder = out->builder;
  const unsigned strided = strided_operand(out->body, test->instruction);
  const int64_t steps = out->width - 1,
                span = steps * shape_of(out->body, LLVMGetOperand(test->instruction, strided)).stride;
  LLVMValueRef first = test->operands[strided], zero = LLVMConstNull(LLVMTypeOf(first));
  LLVMValueRef last = LLVMBuildAdd(builder, first, constant_like(test, first, span), "");
  if (is_equality(test->instruction)) {
    require(test, LLVMIntUGT, LLVMBuildSub(builder, test->operands[!strided], span > 0 ? first : last, ""),
            constant_like(test, first, span > 0 ? span : -span));
    return;
  }
  require(test, LLVMIntSGE, LLVMBuildXor(builder, first, last, ""), zero);
  if (LLVMIsACastInst(test->instruction)) return;
  LLVMValueRef other = test->operands[!strided];
  if (is_division(test->instruction)) {
    require(test, LLVMIntSGE, LLVMBuildOr(builder, first, other, ""), zero);
    LLVMValueRef remainder = LLVMBuildURem(builder, first, other, "");
    require(test, LLVMIntULT, LLVMBuildAdd(builder, remainder, constant_like(test, first, span), ""), other);
    return;
  }
  if (opcode_of(test->instruction) == LLVMAnd)
    require(test, LLVMIntEQ,
            LLVMBuildAnd(builder, other, LLVMBuildAdd(builder, other, constant_like(test, other, 1), ""), ""),
            zero);
  test->operands[strided] = last;
  require(test, LLVMIntEQ, LLVMBuildSub(builder, apply(test), result, ""),
          constant_like(test, result, steps * shape_of(out->body, test->instruction).stride));
}

static void test_side(guess *test) {
  iteration *body = test->out->body;
  const int64_t yes = shape_of(body, LLVMGetOperand(test->instruction, 1)).stride,
                no = shape_of(body, LLVMGetOperand(test->instruction, 2)).stride;
  if (yes != no) require(test, LLVMIntEQ, test->operands[0], LLVMConstInt(LLVMInt1Type(), yes != 0, false));
}

void emit_linear(emitter *out, LLVMValueRef instruction) {
  guess test = {out, instruction, first_lanes_of_operands(out, instruction),
                LLVMConstAllOnes(LLVMInt1Type())};
  for (unsigned i = 0; i < operand_count(instruction); i++)
    test.holds = LLVMBuildAnd(out->builder, test.holds, guess_holds(out, LLVMGetOperand(instruction, i)), "");
  stand_in *own = stand_in_for(out, instruction);
  own->form[FIRST_LANE] = apply(&test);
  if (LLVMIsASelectInst(instruction))
    test_side(&test);
  else if (needs_test(out->body, instruction))
    test_ends(&test, own->form[FIRST_LANE]);
  own->form[HOLDS] = test.holds;
}
