/* Keeps LLVM 17 and 18 from making wrong code. */
#include "compiler/target/nvptx/nvptx.h"
#include <string.h>

enum { HAS_BUGS = LLVM_VERSION_MAJOR < 19 };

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
    char text[] = "and.b64 $0, $1, 63;", constraints[] = "=l,l";
    LLVMTypeRef type = function_type(LLVMInt64Type(), &amount, 1);
    LLVMValueRef mask = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), false,
                                         false, LLVMInlineAsmDialectATT, false);
    LLVMSetOperand(shift, operand, LLVMBuildCall2(builder_before(shift), type, mask, &amount, 1, ""));
  }
}
