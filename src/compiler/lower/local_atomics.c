/* Atomics on a thread's own variables. A GPU has no instructions for them, and needs none. */
#include "compiler/lower/passes.h"
#include <llvm-c/DebugInfo.h>

enum { MOST_OPERANDS = 3 };

/* A pointer to a local variable may also have come into a helper, or be held in such a variable. */
static bool may_be_local(LLVMValueRef address, value_list *seen) {
  if (LLVMIsAArgument(address)) return is_local(LLVMGetParamParent(address));
  if (!LLVMIsAInstruction(address) || has_value(*seen, address)) return false;
  if (LLVMIsAAllocaInst(address)) return true;
  add_value(seen, address);
  unsigned begin = 0, end = LLVMIsACallInst(address) ? LLVMGetNumArgOperands(address) : 1;
  if (!LLVMIsACallInst(address) && !LLVMIsALoadInst(address)) address_operands(address, &begin, &end);
  for (unsigned i = begin; i < end; i++)
    if (may_be_local(LLVMGetOperand(address, i), seen)) return true;
  return false;
}

/* Most addresses are plainly a view's or scratch, and cost no test. */
static LLVMValueRef build_is_local(LLVMModuleRef module, const char *intrinsic, LLVMValueRef before,
                                   LLVMValueRef address) {
  const bool surely = LLVMIsAAllocaInst(base_of(module, address, &(int64_t){0}));
  if (surely || !may_be_local(address, &(value_list){0})) return LLVMConstInt(LLVMInt1Type(), surely, false);
  return build_call(builder_before(before), intrinsic, LLVMInt1Type(), &address, 1);
}

/* The value that an atomicrmw instruction stores. */
static LLVMValueRef build_updated(LLVMBuilderRef builder, LLVMAtomicRMWBinOp operation, LLVMValueRef old,
                                  LLVMValueRef value) {
  LLVMValueRef keeps_old;
  switch (operation) {
  case LLVMAtomicRMWBinOpAdd: return LLVMBuildAdd(builder, old, value, "");
  case LLVMAtomicRMWBinOpSub: return LLVMBuildSub(builder, old, value, "");
  case LLVMAtomicRMWBinOpAnd: return LLVMBuildAnd(builder, old, value, "");
  case LLVMAtomicRMWBinOpNand: return LLVMBuildNot(builder, LLVMBuildAnd(builder, old, value, ""), "");
  case LLVMAtomicRMWBinOpOr: return LLVMBuildOr(builder, old, value, "");
  case LLVMAtomicRMWBinOpXor: return LLVMBuildXor(builder, old, value, "");
  case LLVMAtomicRMWBinOpFAdd: return LLVMBuildFAdd(builder, old, value, "");
  case LLVMAtomicRMWBinOpFSub: return LLVMBuildFSub(builder, old, value, "");
  case LLVMAtomicRMWBinOpMax: keeps_old = LLVMBuildICmp(builder, LLVMIntSGT, old, value, ""); break;
  case LLVMAtomicRMWBinOpMin: keeps_old = LLVMBuildICmp(builder, LLVMIntSLT, old, value, ""); break;
  case LLVMAtomicRMWBinOpUMax: keeps_old = LLVMBuildICmp(builder, LLVMIntUGT, old, value, ""); break;
  case LLVMAtomicRMWBinOpUMin: keeps_old = LLVMBuildICmp(builder, LLVMIntULT, old, value, ""); break;
  case LLVMAtomicRMWBinOpFMax:
  case LLVMAtomicRMWBinOpFMin: {
    const LLVMRealPredicate beats = operation == LLVMAtomicRMWBinOpFMax ? LLVMRealOGT : LLVMRealOLT;
    keeps_old = LLVMBuildOr(builder, LLVMBuildFCmp(builder, beats, old, value, ""),
                            LLVMBuildFCmp(builder, LLVMRealUNO, value, value, ""), "");
    break;
  }
  default: return value;
  }
  return LLVMBuildSelect(builder, keeps_old, old, value, "");
}

/* Does what `update` does to the same operands, with a plain load and store. */
static LLVMValueRef build_plain_update(LLVMBuilderRef builder, LLVMValueRef update) {
  LLVMValueRef address = LLVMGetOperand(update, 0), value = LLVMGetOperand(update, 1);
  LLVMValueRef old = LLVMBuildLoad2(builder, LLVMTypeOf(value), address, "");
  if (LLVMIsAAtomicRMWInst(update)) {
    LLVMBuildStore(builder, build_updated(builder, LLVMGetAtomicRMWBinOp(update), old, value), address);
    return old;
  }
  LLVMValueRef same = LLVMBuildICmp(builder, LLVMIntEQ, old, value, "");
  LLVMBuildStore(builder, LLVMBuildSelect(builder, same, LLVMGetOperand(update, 2), old, ""), address);
  LLVMValueRef pair = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(update)), old, 0, "");
  return LLVMBuildInsertValue(builder, pair, same, 1, "");
}

/* LLVM's C API cannot split a block, so the branch goes into a function, which is inlined again. */
static void branch_around(LLVMModuleRef module, LLVMValueRef update, LLVMValueRef local) {
  const unsigned count = (unsigned)LLVMGetNumOperands(update);
  LLVMValueRef arguments[MOST_OPERANDS + 1];
  for (unsigned i = 0; i < count; i++) arguments[i] = LLVMGetOperand(update, i);
  arguments[count] = local;
  LLVMValueRef call =
      build_call(builder_before(update), "teff.update", LLVMTypeOf(update), arguments, count + 1);
  LLVMValueRef function = LLVMGetNamedFunction(module, "teff.update"), copy = LLVMInstructionClone(update);
  replace_instruction(update, call);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  for (unsigned i = 0; i < count; i++) LLVMSetOperand(copy, i, LLVMGetParam(function, i));
  LLVMInstructionSetDebugLoc(copy, NULL);

  LLVMBuilderRef builder = LLVMCreateBuilder();
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
  LLVMBasicBlockRef plain = LLVMAppendBasicBlock(function, ""), atomic = LLVMAppendBasicBlock(function, "");
  LLVMBuildCondBr(builder, LLVMGetParam(function, count), plain, atomic);
  LLVMPositionBuilderAtEnd(builder, plain);
  LLVMBuildRet(builder, build_plain_update(builder, copy));
  LLVMPositionBuilderAtEnd(builder, atomic);
  LLVMInsertIntoBuilder(builder, copy);
  LLVMBuildRet(builder, copy);
}

/* Teff's own atomics ask through the marker. Those of C and OpenMP get the same test here. */
void find_local_atomics(LLVMModuleRef module, const char *intrinsic) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef next = all.item[i];
    const bool asks = equal(callee_name(next), LOCAL_MARKER);
    if (!asks && !LLVMIsAAtomicRMWInst(next) && !LLVMIsAAtomicCmpXchgInst(next)) continue;
    LLVMValueRef local = build_is_local(module, intrinsic, next, LLVMGetOperand(next, 0));
    if (asks)
      replace_instruction(next, local);
    else if (!LLVMIsNull(local))
      branch_around(module, next, local);
  }
}
