/* NVIDIA's GPUs. An image is PTX text with a final zero byte, which the driver compiles. */
#ifndef COMPILER_TARGET_NVPTX_NVPTX_H
#define COMPILER_TARGET_NVPTX_NVPTX_H

#include "compiler/target/target.h"

extern const target nvptx_target;

/* Builds an instruction that LLVM lacks, and that no access may be moved across. */
void build_ptx(LLVMBuilderRef builder, const char *text, const char *constraints, LLVMValueRef *operands,
               unsigned count);

/* atomics.c */
void lower_atomics(LLVMModuleRef module);

/* llvm_bugs.c */
void mend_rounding_to_even(LLVMModuleRef module);
void mend_rotations(LLVMModuleRef module);
void mend_byte_comparisons(LLVMModuleRef module);

/* cycles.c */
void merge_circular_tables(LLVMModuleRef module);

#endif
