/* The steps that take one variant of a kernel from the host's IR to PTX. image.c gives their order. */
#ifndef COMPILER_LOWER_PASSES_H
#define COMPILER_LOWER_PASSES_H

#include "compiler/link/program.h"

/* The kernel's entry function has this name in a gathered module. */
#define GATHERED_ENTRY "teff.entry"

/* What isolate_host_parts leaves for the checks to find. */
#define HOST_VARIABLE_SUFFIX ".host"
#define HOST_ASSEMBLY_MARKER "teff.assembly"

/* Takes a string that the driver will print, so that the checks see it being read. */
#define STRING_MARKER "teff.string"

/* Stands for the library's printf until the checks are over, which could not tell its strings from numbers.
 */
#define FORMAT_MARKER "teff.format"

/* What the GPU's driver defines. */
#define DRIVER_SYMBOLS "vprintf __assertfail teff_shared"

/* gather.c: copies an entry function and all that it reaches, first in the user's files. */
void gather_entry(LLVMModuleRef module, const program *whole, const unit *home, const char *entry);
void gather_library(LLVMModuleRef module, const program *whole);

/* retarget.c: removes what only the host understands, and gives the module the form of an image. */
void isolate_host_parts(LLVMModuleRef module);
void retarget(LLVMModuleRef module);
void make_gpu_entry(LLVMModuleRef module, const kernel *source);
bool is_block(LLVMValueRef value);
void name_for_ptx(LLVMModuleRef module, const kernel *source);
const char *ptx_entry_name(const kernel *source);

/* library_calls.c: each says whether it added a call. */
bool call_library_for_math(LLVMModuleRef module);
bool call_library_for_memory(LLVMModuleRef module);
bool call_library_for_int128(LLVMModuleRef module);

/* lines.c */
void forget_call_chains(LLVMModuleRef module);

/* printf.c: the second says whether it added a call of the library. */
void pack_printf_arguments(LLVMModuleRef module);
bool resolve_printf_markers(LLVMModuleRef module);

/* cycles.c */
void merge_circular_tables(LLVMModuleRef module);

/* stack.c: the last two say whether they changed anything. */
void align_struct_arguments(LLVMModuleRef module);
bool can_recurse(LLVMModuleRef module);
bool read_value_in_place(LLVMModuleRef module);
bool fix_stack_frames(LLVMModuleRef module);

/* local_arrays.c: marks the loops that index small local arrays, and gives the mark, or NULL if there are
 * none. The mark is withdrawn from those that could not be unrolled whole, or they would be unrolled in part.
 */
LLVMValueRef request_unrolling(LLVMModuleRef module);
void withdraw_unrolling(LLVMModuleRef module, LLVMValueRef request);

/* loops.c: the last counts the branches that close a loop, and the functions besides the entry. */
void declare_late_marker(LLVMModuleRef module);
void reveal_late_numbers(LLVMModuleRef module);
size_t count_loops_and_calls(LLVMModuleRef module);

/* read_only.c */
void declare_read_only_marker(LLVMModuleRef module);
void mark_read_only_loads(LLVMModuleRef module);

/* local_atomics.c */
void declare_local_marker(LLVMModuleRef module);
void find_local_atomics(LLVMModuleRef module);

/* atomics.c */
bool has_acquiring_update(LLVMModuleRef module);
void spell_out_orderings(LLVMModuleRef module);
void drop_unused_results(char *ptx);

#endif
