#include "compiler/cpu/cpu.h"
#include <string.h>

static LLVMValueRef option(const char *text) {
  return LLVMMetadataAsValue(LLVMGetGlobalContext(),
                             LLVMMDStringInContext2(LLVMGetGlobalContext(), text, strlen(text)));
}

/* The name of the operation's constrained form, or NULL if it can raise no exception but "inexact". */
static const char *operation_of(LLVMValueRef instruction) {
  switch (opcode_of(instruction)) {
  case LLVMFAdd: return "fadd";
  case LLVMFSub: return "fsub";
  case LLVMFMul: return "fmul";
  case LLVMFDiv: return "fdiv";
  case LLVMFPToSI: return "fptosi";
  case LLVMFPToUI: return "fptoui";
  case LLVMFPTrunc: return "fptrunc";
  case LLVMFCmp: return "fcmp";
  default:
    return starts_with(callee_name(instruction), "llvm.sqrt.")  ? "sqrt"
           : starts_with(callee_name(instruction), "llvm.fma.") ? "fma"
                                                                : NULL;
  }
}

static void constrain(LLVMValueRef instruction, const char *operation) {
  static const char *const relations[] = {NULL,  "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                          "uno", "ueq", "ugt", "uge", "ult", "ule", "une", NULL};
  const bool compares = LLVMIsAFCmpInst(instruction), converts = LLVMIsACastInst(instruction);
  if (compares && !relations[LLVMGetFCmpPredicate(instruction)]) return;
  value_list operands = {0};
  const unsigned count = (unsigned)LLVMGetNumOperands(instruction) - (LLVMIsACallInst(instruction) != NULL);
  for (unsigned i = 0; i < count; i++) add_value(&operands, LLVMGetOperand(instruction, i));
  if (compares) add_value(&operands, option(relations[LLVMGetFCmpPredicate(instruction)]));
  if (!compares && !starts_with(operation, "fpto")) add_value(&operands, option("round.tonearest"));
  add_value(&operands, option("fpexcept.maytrap"));

  LLVMTypeRef types[] = {LLVMTypeOf(instruction), LLVMTypeOf(LLVMGetOperand(instruction, 0))};
  const char *name = format("llvm.experimental.constrained.%s", operation);
  LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(function_of(instruction)),
                                                       LLVMLookupIntrinsicID(name, strlen(name)),
                                                       types + compares, converts ? 2 : 1);
  LLVMValueRef call = LLVMBuildCall2(builder_before(instruction), LLVMGlobalGetValueType(intrinsic),
                                     intrinsic, operands.item, (unsigned)operands.count, "");
  add_attribute(call, LLVMAttributeFunctionIndex, "strictfp", 0);
  replace_instruction(instruction, call);
}

void keep_exceptions(LLVMModuleRef module) {
  const value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    const char *operation = operation_of(all.item[i]);
    if (operation) constrain(all.item[i], operation);
  }
  EACH_FUNCTION(function, module) {
    if (!LLVMIsDeclaration(function)) add_attribute(function, LLVMAttributeFunctionIndex, "strictfp", 0);
  }
}
