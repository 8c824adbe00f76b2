/* What differs in LLVM's C API between the versions from 17 to 22. */
#ifndef COMPILER_IR_VERSIONS_H
#define COMPILER_IR_VERSIONS_H

#include "compiler/ir/ir.h"

enum { MAY_CONTRACT = 1 << 5, MAY_APPROXIMATE = 1 << 6 };

/* These take any instruction. */
unsigned fast_math_flags(LLVMValueRef instruction);
void clear_fast_math_flags(LLVMValueRef instruction);

bool is_empty_assembly(LLVMValueRef assembly);
bool is_single_thread_fence(LLVMValueRef atomic);
bool is_sequential_fence(LLVMValueRef fence);

#endif
