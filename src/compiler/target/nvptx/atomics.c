/* Atomics on a GPU: their orderings, and those whose result is unused. */
#include "compiler/ir/versions.h"
#include "compiler/lower/passes.h"
#include "compiler/target/nvptx/nvptx.h"

enum { GLOBAL_SPACE = 1 };

/* Up to version 19, LLVM drops the ordering of a GPU's atomic updates, and cannot compile other ordered
 * accesses or fences. So each access becomes relaxed, between fences that span the GPU, as in the PTX memory
 * model's mapping. */
static void build_fence(LLVMValueRef before, LLVMValueRef access, bool is_sequential) {
  const char *text = is_sequential ? "fence.sc.gpu;" : "fence.acq_rel.gpu;";
  build_ptx(builder_before(before), is_single_thread_fence(access) ? "" : text, "", NULL, 0);
}

static bool acquires(LLVMAtomicOrdering ordering) {
  return ordering >= LLVMAtomicOrderingAcquire && ordering != LLVMAtomicOrderingRelease;
}

/* The pointers in a launch's block all lead to global memory. */
static bool is_read_from_block(LLVMValueRef value) {
  return LLVMIsALoadInst(value) && always_comes_from(LLVMGetOperand(value, 0), is_block);
}

/* The operation and the kind of number, as PTX names them for `red`; NULL if it has no such instruction. */
static const char *reduction_name(LLVMAtomicRMWBinOp operation) {
  switch (operation) {
  case LLVMAtomicRMWBinOpAdd:
  case LLVMAtomicRMWBinOpSub: return "add.u";
  case LLVMAtomicRMWBinOpFAdd: return "add.f";
  case LLVMAtomicRMWBinOpAnd: return "and.b";
  case LLVMAtomicRMWBinOpOr: return "or.b";
  case LLVMAtomicRMWBinOpXor: return "xor.b";
  case LLVMAtomicRMWBinOpMin: return "min.s";
  case LLVMAtomicRMWBinOpMax: return "max.s";
  case LLVMAtomicRMWBinOpUMin: return "min.u";
  case LLVMAtomicRMWBinOpUMax: return "max.u";
  default: return NULL;
  }
}

/* An `atom` waits for the old value to come back, and a `red` does not. The driver's compiler makes this
 * change only in a kernel that has no fence, and one that signals its end has one. */
static void drop_unused_result(LLVMValueRef update) {
  LLVMValueRef address = LLVMGetOperand(update, 0), value = LLVMGetOperand(update, 1);
  const char *name = reduction_name(LLVMGetAtomicRMWBinOp(update));
  LLVMTypeRef type = LLVMTypeOf(value);
  const char *constraints = type == LLVMInt32Type()    ? "l,r"
                            : type == LLVMInt64Type()  ? "l,l"
                            : type == LLVMFloatType()  ? "l,f"
                            : type == LLVMDoubleType() ? "l,d"
                                                       : NULL;
  if (LLVMGetFirstUse(update) || !name || !constraints || !always_comes_from(address, is_read_from_block))
    return;
  LLVMBuilderRef builder = builder_before(update);
  LLVMValueRef operands[] = {
      LLVMBuildPointerCast(builder, address, LLVMPointerType(LLVMInt8Type(), GLOBAL_SPACE), ""),
      LLVMGetAtomicRMWBinOp(update) == LLVMAtomicRMWBinOpSub ? LLVMBuildNeg(builder, value, "") : value};
  const unsigned bits = 8 * (unsigned)size_of(LLVMGetGlobalParent(function_of(update)), type);
  build_ptx(builder, format("red.global.%s%u [$0], $1;", name, bits), constraints, operands,
            COUNT_OF(operands));
  LLVMInstructionEraseFromParent(update);
}

static void relax(LLVMValueRef access) {
  bool exchange = LLVMIsAAtomicCmpXchgInst(access);
  LLVMAtomicOrdering ordering = exchange ? LLVMGetCmpXchgSuccessOrdering(access) : LLVMGetOrdering(access);
  LLVMAtomicOrdering failure = exchange ? LLVMGetCmpXchgFailureOrdering(access) : LLVMAtomicOrderingMonotonic;
  if (failure == LLVMAtomicOrderingSequentiallyConsistent) ordering = failure;
  if (ordering == LLVMAtomicOrderingNotAtomic) return;

  if (ordering >= LLVMAtomicOrderingRelease)
    build_fence(access, access, ordering == LLVMAtomicOrderingSequentiallyConsistent);
  if (!LLVMIsAStoreInst(access) && (acquires(ordering) || acquires(failure)))
    build_fence(LLVMGetNextInstruction(access), access, false);
  if (exchange) {
    LLVMSetCmpXchgSuccessOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetCmpXchgFailureOrdering(access, LLVMAtomicOrderingMonotonic);
  } else if (LLVM_VERSION_MAJOR > 17 || !LLVMIsAAtomicRMWInst(access)) {
    /* Version 17 cannot set an update's ordering, but ignores it. */
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  }
  /* An update that reads nothing cannot acquire. */
  if (LLVMIsAAtomicRMWInst(access) && !acquires(ordering)) drop_unused_result(access);
}

void lower_atomics(LLVMModuleRef module) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef instruction = all.item[i];
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMFence:
      build_fence(instruction, instruction, is_sequential_fence(instruction));
      LLVMInstructionEraseFromParent(instruction);
      break;
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: relax(instruction); break;
    default: break;
    }
  }
}
