/* The C library's math functions, as SLEEF computes them. Until the last step a call of one is a marker,
 * which no optimizer folds or rewrites, so its bits are the same in every variant. */
#ifndef COMPILER_CPU_MATH_H
#define COMPILER_CPU_MATH_H

#include "compiler/ir/ir.h"

enum { MOST_MATH_OPERANDS = 2 };

/* Links device/cpu_math.c in place of the functions that it defines. */
void use_own_math(LLVMModuleRef module);

bool is_math_marker(LLVMValueRef instruction);

/* Calls the form of a marker's function that takes these vectors. */
LLVMValueRef build_math_call(LLVMBuilderRef builder, LLVMValueRef marker, const char *suffix,
                             LLVMValueRef *operands);

/* Replaces the markers that are left. With `has_traps`, libteff makes each call. */
void call_scalar_math(LLVMModuleRef module, bool has_traps);

#endif
