/* A loop in place counts with ints, which the lanes would have to test for wrapping at each access. Its range
 * fits in an int, and signed arithmetic does not wrap, so that arithmetic is done in 64 bits instead. */
#include "compiler/analysis/intervals.h"
#include "compiler/cpu/cpu.h"

enum { DEEPEST_SUM = 8 };

static bool is_index(LLVMValueRef number) {
  return opcode_of(number) == LLVMTrunc && LLVMTypeOf(number) == LLVMInt32Type() &&
         place_of_load(function_of(number), STEP_POINT, LLVMGetOperand(number, 0)) >= 0;
}

static bool cannot_wrap(LLVMValueRef number) {
#if LLVM_VERSION_MAJOR >= 18
  const LLVMOpcode opcode = opcode_of(number);
  return (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) && LLVMGetNSW(number);
#else
  (void)number;
  return false;
#endif
}

static bool follows_index(LLVMValueRef number, int depth) {
  return is_index(number) || (depth && cannot_wrap(number) &&
                              (follows_index(LLVMGetOperand(number, 0), depth - 1) ||
                               follows_index(LLVMGetOperand(number, 1), depth - 1)));
}

static LLVMValueRef widened(LLVMBuilderRef builder, LLVMValueRef number) {
  if (is_index(number)) return LLVMGetOperand(number, 0);
  if (!follows_index(number, DEEPEST_SUM)) return LLVMBuildSExt(builder, number, LLVMInt64Type(), "");
  LLVMValueRef left = widened(builder, LLVMGetOperand(number, 0)),
               right = widened(builder, LLVMGetOperand(number, 1));
  const LLVMOpcode opcode = opcode_of(number);
  return (opcode == LLVMAdd   ? LLVMBuildNSWAdd
          : opcode == LLVMSub ? LLVMBuildNSWSub
                              : LLVMBuildNSWMul)(builder, left, right, "");
}

void widen_indices(LLVMValueRef step) {
  const value_list all = instructions_in(step);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef next = all.item[i];
    if (opcode_of(next) == LLVMSExt && LLVMTypeOf(next) == LLVMInt64Type() &&
        follows_index(LLVMGetOperand(next, 0), DEEPEST_SUM))
      replace_instruction(next, widened(builder_before(next), LLVMGetOperand(next, 0)));
  }
}
