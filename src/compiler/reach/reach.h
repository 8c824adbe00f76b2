/* Lets a kernel's GPU code reach the program's own memory, through variables and pointers. It finds what the
 * kernel can reach, and translates the address of each access. teff/detail/abi/reach.h has the contract. */
#ifndef COMPILER_REACH_REACH_H
#define COMPILER_REACH_REACH_H

#include "compiler/link/program.h"

/* The targets, the paths and the texts follow this. */
typedef struct {
  uint32_t target_count, path_count, translation_offset, block_size;
} reach_header;

/* variables.c: gives a unit's static variables names of the form "file.c:name:", and makes const those that
 * nothing writes. */
void name_static_variables(LLVMModuleRef module, const unit *source);

/* The name in the source of a variable that isolate_host_parts has marked. */
const char *variable_name(LLVMValueRef variable);

/* names.c: names each load of a pointer as the user wrote it. It needs code that has not been optimized. */
void name_pointers(LLVMModuleRef module);

/* Before the first inlining. */
void inline_all_helpers(LLVMModuleRef module);

/* Gives the kernel's facts, or nothing if it reaches no such memory. Exits with a message if it is refused.
 */
byte_range translate_addresses(LLVMModuleRef module, LLVMTargetMachineRef machine, const kernel *source);

#endif
