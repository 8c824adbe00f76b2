/* Fixes how a kernel rounds, once and before it is put into any loop. The optimizer would otherwise choose
 * which multiplications to fuse with additions anew in each variant, and even across the links of a chain.
 * Afterwards no instruction has a licence to round otherwise, so every variant gives the same bits. */
#include "compiler/ir/versions.h"
#include "compiler/lower/passes.h"

static bool may_contract(LLVMValueRef value) { return fast_math_flags(value) & MAY_CONTRACT; }

/* A term of a sum, if it is a product that can become part of a fused multiply-add. */
typedef struct {
  LLVMValueRef product; /* NULL if it is not */
  bool is_negated;
} term;

/* A product from another block stays apart, as its factors would otherwise have to live as long as it does.
 */
static term read_term(LLVMValueRef sum, unsigned operand) {
  term found = {LLVMGetOperand(sum, operand), operand == 1 && LLVMGetInstructionOpcode(sum) == LLVMFSub};
  if (opcode_of(found.product) == LLVMFNeg)
    found = (term){LLVMGetOperand(found.product, 0), !found.is_negated};
  const bool fits = LLVMIsAInstruction(found.product) && opcode_of(found.product) == LLVMFMul &&
                    may_contract(found.product) &&
                    LLVMGetInstructionParent(found.product) == LLVMGetInstructionParent(sum);
  return fits ? found : (term){0};
}

static bool has_one_use(LLVMValueRef value) { return !LLVMGetNextUse(LLVMGetFirstUse(value)); }

static void replace_by_fma(LLVMValueRef instruction, LLVMValueRef *operands) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  LLVMValueRef fma =
      LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(function_of(instruction)),
                                  LLVMLookupIntrinsicID("llvm.fma", sizeof "llvm.fma" - 1), &type, 1);
  replace_instruction(instruction, LLVMBuildCall2(builder_before(instruction), LLVMGlobalGetValueType(fma),
                                                  fma, operands, 3, ""));
}

/* Of two products, the one that then disappears is fused. */
static void contract(LLVMValueRef sum) {
  const term first = read_term(sum, 0), second = read_term(sum, 1);
  const bool takes_second =
      !first.product || (second.product && has_one_use(second.product) && !has_one_use(first.product));
  const term fused = takes_second ? second : first;
  if (!fused.product) return;
  LLVMBuilderRef builder = builder_before(sum);
  LLVMValueRef operands[] = {LLVMGetOperand(fused.product, 0), LLVMGetOperand(fused.product, 1),
                             LLVMGetOperand(sum, !takes_second)};
  if (fused.is_negated) operands[0] = LLVMBuildFNeg(builder, operands[0], "");
  if (!takes_second && LLVMGetInstructionOpcode(sum) == LLVMFSub)
    operands[2] = LLVMBuildFNeg(builder, operands[2], "");
  replace_by_fma(sum, operands);
}

static void separate_product(LLVMValueRef call) {
  LLVMBuilderRef builder = builder_before(call);
  LLVMValueRef product = LLVMBuildFMul(builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
  replace_instruction(call, LLVMBuildFAdd(builder, product, LLVMGetOperand(call, 2), ""));
}

static void settle_instruction(LLVMValueRef instruction, const target *chosen, bool may_fuse) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if ((opcode == LLVMFAdd || opcode == LLVMFSub) && may_fuse && may_contract(instruction)) {
    contract(instruction);
  } else if (starts_with(callee_name(instruction), "llvm.fmuladd.") && !may_fuse) {
    separate_product(instruction);
  } else if (starts_with(callee_name(instruction), "llvm.fmuladd.")) {
    replace_by_fma(instruction,
                   (LLVMValueRef[]){LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1),
                                    LLVMGetOperand(instruction, 2)});
  } else if (chosen && (opcode == LLVMFDiv || starts_with(callee_name(instruction), "llvm.sqrt.")) &&
             (fast_math_flags(instruction) & MAY_APPROXIMATE)) {
    LLVMValueRef fast = chosen->approximate(instruction);
    if (fast) replace_instruction(instruction, fast);
  }
}

void settle_rounding(LLVMModuleRef module, const target *chosen, bool may_fuse) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) settle_instruction(all.item[i], chosen, may_fuse);

  static const char *const licences[] = {"unsafe-fp-math",  "approx-func-fp-math",     "no-nans-fp-math",
                                         "no-infs-fp-math", "no-signed-zeros-fp-math", "less-precise-fpmad"};
  all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) clear_fast_math_flags(all.item[i]);
  EACH_FUNCTION(function, module) {
    for (size_t i = 0; i < COUNT_OF(licences); i++) remove_attribute(function, licences[i]);
  }
}
