/* Keeps LLVM 17 and 18 from making wrong code. */
#include "compiler/target/nvptx/nvptx.h"
#include <string.h>

enum { HAS_BUGS = LLVM_VERSION_MAJOR < 19 };

/* An instruction that LLVM cannot see through, whose result has the type of its operand. */
static LLVMValueRef build_opaque(LLVMBuilderRef builder, const char *text, const char *constraints,
                                 LLVMValueRef operand) {
  LLVMTypeRef type = function_type(LLVMTypeOf(operand), &operand, 1);
  LLVMValueRef assembly = LLVMGetInlineAsm(type, format("%s", text), strlen(text), format("%s", constraints),
                                           strlen(constraints), false, false, LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(builder, type, assembly, &operand, 1, "");
}

/* They round ties away from zero in these intrinsics, which libdevice's tgammaf uses. */
void mend_rounding_to_even(LLVMModuleRef module) {
  const value_list all = HAS_BUGS ? instructions_of(module) : (value_list){0};
  for (size_t i = 0; i < all.count; i++) {
    if (!matches(callee_name(all.item[i]), "llvm.nvvm.round.f llvm.nvvm.round.d")) continue;
    LLVMValueRef number = LLVMGetOperand(all.item[i], 0);
    const char *name = LLVMTypeOf(number) == LLVMFloatType() ? "llvm.roundeven.f32" : "llvm.roundeven.f64";
    replace_instruction(all.item[i],
                        build_call(builder_before(all.item[i]), name, LLVMTypeOf(number), &number, 1));
  }
}

/* They take it that only the low six bits of a 64-bit rotation's amount matter, and then use all of it. They
 * also make rotations out of shifts. A mask that they cannot see through keeps the amount in range. */
void mend_rotations(LLVMModuleRef module) {
  const value_list all = HAS_BUGS ? instructions_of(module) : (value_list){0};
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef shift = all.item[i];
    const unsigned operand =
        matches(callee_name(shift), "llvm.fshl.* llvm.fshr.*") ? 2 : opcode_of(shift) == LLVMShl;
    if (!operand || LLVMTypeOf(shift) != LLVMInt64Type()) continue;
    LLVMValueRef amount = LLVMGetOperand(shift, operand);
    if (is_constant_integer(amount)) continue;
    LLVMSetOperand(shift, operand,
                   build_opaque(builder_before(shift), "and.b64 $0, $1, 63;", "=l,l", amount));
  }
}

/* Version 18 compares two bytes that were cut from words by comparing the whole words. It does not if it
 * cannot see where one of them came from. */
void mend_byte_comparisons(LLVMModuleRef module) {
  const value_list all = LLVM_VERSION_MAJOR == 18 ? instructions_of(module) : (value_list){0};
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef test = LLVMIsAICmpInst(all.item[i]);
    if (!test || is_constant_integer(LLVMGetOperand(test, 1))) continue;
    LLVMTypeRef compared = LLVMTypeOf(LLVMGetOperand(test, 0)), half = LLVMInt16Type();
    if (compared != LLVMInt8Type() && compared != half) continue;
    const LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    LLVMBuilderRef builder = builder_before(test);
    LLVMValueRef sides[2];
    for (unsigned k = 0; k < 2; k++)
      sides[k] = LLVMBuildIntCast2(builder, LLVMGetOperand(test, k), half, predicate >= LLVMIntSGT, "");
    replace_instruction(test, LLVMBuildICmp(builder, predicate,
                                            build_opaque(builder, "mov.b16 $0, $1;", "=h,h", sides[0]),
                                            sides[1], ""));
  }
}
