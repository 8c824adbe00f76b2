/* The processors for which the compiler makes code, which are those of the machine that it runs on. */
#ifndef COMPILER_CPU_MACHINE_H
#define COMPILER_CPU_MACHINE_H

#include "compiler/vectorize/vectorize.h"

/* `instructions` is TEFF_BASELINE_, TEFF_AVX2_ or TEFF_AVX512_. */
LLVMTargetMachineRef make_cpu_machine(unsigned instructions);
const vector_unit *vector_unit_of(unsigned instructions);

/* Whether the options with which the function was compiled give it a fused multiply-add. */
bool has_fused_instruction(LLVMValueRef function);

/* Has the function use the machine's instructions and its widest vectors, whatever its own options were. */
void adopt_function(LLVMValueRef function);

/* Keeps LLVM's own vectorizers from gathers and scatters, whose cost they underrate. */
void avoid_gathers(LLVMValueRef function);

/* image.c: gives the form of jit/cpu_image.h, or nothing if the code needs what libteff does not offer. */
byte_range emit_cpu_image(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *entry);
bool can_import(const char *name);

#endif
