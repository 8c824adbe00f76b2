#include "compiler/ir/versions.h"

#include <string.h>

#if LLVM_VERSION_MAJOR >= 18
_Static_assert((int)MAY_CONTRACT == (int)LLVMFastMathAllowContract &&
                   (int)MAY_APPROXIMATE == (int)LLVMFastMathApproxFunc,
               "the flags are LLVM's");

unsigned fast_math_flags(LLVMValueRef instruction) {
  return LLVMCanValueUseFastMathFlags(instruction) ? LLVMGetFastMathFlags(instruction) : 0;
}

bool is_empty_assembly(LLVMValueRef assembly) {
  size_t length;
  LLVMGetInlineAsmAsmString(assembly, &length);
  return length == 0;
}

bool is_single_thread_fence(LLVMValueRef atomic) { return LLVMIsAtomicSingleThread(atomic); }

bool is_sequential_fence(LLVMValueRef fence) {
  return LLVMGetOrdering(fence) == LLVMAtomicOrderingSequentiallyConsistent;
}

#else
/* Version 17 has these only in C++. It no longer changes, so the name of its method serves. */
unsigned get_flags(LLVMValueRef instruction) __asm__("_ZNK4llvm11Instruction16getFastMathFlagsEv");

static bool is_real(LLVMTypeRef type) {
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMVectorTypeKind || kind == LLVMArrayTypeKind) return is_real(LLVMGetElementType(type));
  return (kind >= LLVMHalfTypeKind && kind <= LLVMPPC_FP128TypeKind) || kind == LLVMBFloatTypeKind;
}

unsigned fast_math_flags(LLVMValueRef instruction) {
  const bool computes = LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
                        LLVMIsAPHINode(instruction) || LLVMIsASelectInst(instruction) ||
                        LLVMIsACallInst(instruction);
  return LLVMIsAFCmpInst(instruction) || (computes && is_real(LLVMTypeOf(instruction)))
             ? get_flags(instruction)
             : 0;
}

bool is_empty_assembly(LLVMValueRef assembly) {
  return strstr(LLVMPrintValueToString(assembly), " \"\", \"");
}

bool is_single_thread_fence(LLVMValueRef atomic) {
  return LLVMIsAAtomicRMWInst(atomic) || LLVMIsAAtomicCmpXchgInst(atomic)
             ? LLVMIsAtomicSingleThread(atomic)
             : strstr(LLVMPrintValueToString(atomic), "syncscope(\"singlethread\")") != NULL;
}

bool is_sequential_fence(LLVMValueRef fence) { return strstr(LLVMPrintValueToString(fence), "seq_cst"); }
#endif

/* LLVMSetFastMathFlags can only add flags. This method replaces them, and has one name in all versions. */
void set_flags(LLVMValueRef instruction,
               unsigned flags) __asm__("_ZN4llvm11Instruction17copyFastMathFlagsENS_13FastMathFlagsE");

void clear_fast_math_flags(LLVMValueRef instruction) {
  if (fast_math_flags(instruction)) set_flags(instruction, 0);
}
