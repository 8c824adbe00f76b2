/* A kernel's code for the CPU. All its variants give the same bits, since they start from the same bitcode.
 */
#ifndef COMPILER_CPU_CPU_H
#define COMPILER_CPU_CPU_H

#include "compiler/link/program.h"

/* bitcode.c: takes the parts of a kernel as they were gathered from the program. Gives nothing if they reach
 * what only the host compiler's code can. */
byte_range prepare_cpu_bitcode(LLVMModuleRef module, LLVMTargetMachineRef machine, const kernel *source,
                               bool *is_heavy);

/* indices.c: for a kernel with TEFF_INT_INDICES_. */
void widen_indices(LLVMValueRef step);

/* variant.c: gives the form of jit/cpu_image.h, or nothing. */
byte_range make_cpu_variant(const code_order *order);

/* strict.c: afterwards no optimizer runs a floating-point operation that the C code would not. */
void keep_exceptions(LLVMModuleRef module);

#endif
