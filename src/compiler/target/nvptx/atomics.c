/* Atomics on a GPU: their orderings, and those whose result is unused. */
#include "compiler/lower/passes.h"
#include <ctype.h>
#include <string.h>

/* LLVM 19 drops the ordering of a GPU's atomic updates, and cannot compile other ordered accesses or fences.
 * So each access becomes relaxed, between fences that span the GPU, as in the PTX memory model's mapping. */
static void build_fence(LLVMValueRef before, LLVMValueRef access, LLVMAtomicOrdering ordering) {
  const char *text =
      ordering == LLVMAtomicOrderingSequentiallyConsistent ? "fence.sc.gpu;" : "fence.acq_rel.gpu;";
  if (LLVMIsAtomicSingleThread(access)) text = "";
  static const char clobber[] = "~{memory}";
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidType(), NULL, 0, false);
  LLVMValueRef assembly = LLVMGetInlineAsm(type, text, bytes_of(text).size, clobber, sizeof clobber - 1, true,
                                           false, LLVMInlineAsmDialectATT, false);
  LLVMBuildCall2(builder_before(before), type, assembly, NULL, 0, "");
}

static bool acquires(LLVMAtomicOrdering ordering) {
  return ordering >= LLVMAtomicOrderingAcquire && ordering != LLVMAtomicOrderingRelease;
}

static void relax(LLVMValueRef access) {
  bool exchange = LLVMIsAAtomicCmpXchgInst(access);
  LLVMAtomicOrdering ordering = exchange ? LLVMGetCmpXchgSuccessOrdering(access) : LLVMGetOrdering(access);
  LLVMAtomicOrdering failure = exchange ? LLVMGetCmpXchgFailureOrdering(access) : LLVMAtomicOrderingMonotonic;
  if (failure == LLVMAtomicOrderingSequentiallyConsistent) ordering = failure;
  if (ordering == LLVMAtomicOrderingNotAtomic) return;

  if (ordering >= LLVMAtomicOrderingRelease) build_fence(access, access, ordering);
  if (!LLVMIsAStoreInst(access) && (acquires(ordering) || acquires(failure)))
    build_fence(LLVMGetNextInstruction(access), access, LLVMAtomicOrderingAcquire);
  if (exchange) {
    LLVMSetCmpXchgSuccessOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetCmpXchgFailureOrdering(access, LLVMAtomicOrderingMonotonic);
  } else {
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  }
}

bool has_acquiring_update(LLVMModuleRef module) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++)
    if (LLVMIsAAtomicRMWInst(all.item[i]) && acquires(LLVMGetOrdering(all.item[i]))) return true;
  return false;
}

void spell_out_orderings(LLVMModuleRef module) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef instruction = all.item[i];
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMFence:
      build_fence(instruction, instruction, LLVMGetOrdering(instruction));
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

static bool is_named_in(const char *text, const char *name) {
  for (; (text = strstr(text, name)); text++)
    if (!isdigit((unsigned char)text[strlen(name)])) return true;
  return false;
}

/* An `atom` waits for the old value to come back, and a `red` does not. The driver's compiler makes this
 * change only in a kernel that has no fence, and one that signals its end has one. */
void drop_unused_results(char *ptx) {
  static const char keyword[] = "\tatom.global.";
  for (char *at = ptx; (at = strstr(at, keyword)); at++) {
    char *result = strchr(at, '%');
    const size_t length = strcspn(result, ",");
    const char *operation = format("%.*s", (int)(result - at), at + 1),
               *name = format("%.*s", (int)length, result);
    if (strstr(operation, ".cas.") || strstr(operation, ".exch.")) continue;
    *result = ' ';
    const bool used = is_named_in(ptx, name);
    *result = '%';
    if (used) continue;
    memset(result, ' ', length + 1);
    memcpy(at + 1, " red", sizeof "atom" - 1);
  }
}
