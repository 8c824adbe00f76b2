/* The passes that make the host's IR fit for any GPU. link/kernel_code.c and compose/variant.c give their
 * order. */
#ifndef COMPILER_LOWER_PASSES_H
#define COMPILER_LOWER_PASSES_H

#include "compiler/target/target.h"

/* The function that becomes the GPU's kernel, and the start of the names of its links' parts. */
#define LOOPS_ENTRY "teff.entry"
#define LINK_PREFIX "teff.link."

/* The functions of gpu/primitives.h that passes replace. */
#define CPU_MARKER "teff_is_for_cpu_"
#define CELL_MARKER "teff_gpu_cell_"
#define READ_ONLY_MARKER "teff_gpu_read_only_"
#define LOCAL_MARKER "teff_gpu_is_local_"
#define LATE_MARKER "teff_gpu_late_"

/* The function of device/reach.c. */
#define TRANSLATE_MARKER "teff_device_translate"

/* Stands for the offset of a teff_at. Its name ends in the rank, and it takes the span's shift, the indices
 * and the strides. */
#define OFFSET_MARKER "teff.offset."

/* What isolate_host_parts leaves for the checks to find. */
#define HOST_VARIABLE_SUFFIX ".host"
#define UNREACHABLE_SUFFIX ".own" /* of a function's static variable */
#define HOST_ASSEMBLY_MARKER "teff.assembly"

/* Takes a string that the driver will print, so that the checks see it being read. */
#define STRING_MARKER "teff.string"

/* Stands for the library's printf until the checks are over, which could not tell its strings from numbers.
 */
#define FORMAT_MARKER "teff.format"

/* retarget.c: removes what only the host understands. The third lets the optimizer move and drop the markers.
 */
void isolate_host_parts(LLVMModuleRef module);
void retarget(LLVMModuleRef module);
void declare_markers(LLVMModuleRef module);
bool is_block(LLVMValueRef value);

/* type_layouts.c: fails unless the module's types have the same layout as on the host. */
void check_type_layouts(LLVMModuleRef module, const char *host_layout);

/* rounding.c: with no target, nothing becomes approximate. */
void settle_rounding(LLVMModuleRef module, const target *chosen, bool may_fuse);

/* library_calls.c: each says whether it added a call. */
bool call_library_in_place(LLVMValueRef instruction, const char *stem, unsigned count);
bool call_library_for_math(LLVMModuleRef module);
bool call_library_for_memory(LLVMModuleRef module);
bool call_library_for_int128(LLVMModuleRef module);

/* lines.c */
void forget_call_chains(LLVMModuleRef module);

/* printf.c: the second says whether it added a call of the library. */
void pack_printf_arguments(LLVMModuleRef module);
bool resolve_printf_markers(LLVMModuleRef module);

/* stack.c: the last two say whether they changed anything. */
void align_struct_arguments(LLVMModuleRef module);
bool can_recurse(LLVMModuleRef module);
bool read_value_in_place(LLVMModuleRef module);
bool fix_stack_frames(LLVMModuleRef module);

/* local_arrays.c: marks the loops that index small local arrays or offset markers, and gives the mark, or
 * NULL if there are none. The mark is withdrawn from those that could not be unrolled whole, or they would be
 * unrolled in part.
 */
LLVMValueRef request_unrolling(LLVMModuleRef module);
void withdraw_unrolling(LLVMModuleRef module, LLVMValueRef request);

/* offsets.c */
void mark_offsets(LLVMModuleRef module);
bool is_offset_marker(LLVMValueRef value);
static inline unsigned rank_of_offset(LLVMValueRef marker) { return LLVMGetNumArgOperands(marker) / 2; }
static inline LLVMValueRef shift_of_offset(LLVMValueRef marker) { return LLVMGetOperand(marker, 0); }
static inline LLVMValueRef index_of_offset(LLVMValueRef marker, unsigned axis) {
  return LLVMGetOperand(marker, 1 + axis);
}
value_list offset_markers(LLVMModuleRef module);
void expand_offset(LLVMValueRef marker);
void expand_offsets(LLVMModuleRef module);

/* A marker can be traced to its view only once every helper that may take a span is inlined. */
bool takes_pointer(LLVMValueRef function);
void force_inlining_of_spans(LLVMModuleRef module);

/* loops.c */
bool has_loop(LLVMValueRef function);
void reveal_late_numbers(LLVMModuleRef module);
bool has_loop_or_call(LLVMModuleRef module);

/* read_only.c */
void mark_read_only_loads(LLVMModuleRef module);

/* local_atomics.c: `intrinsic` is the target's test for a thread's own memory. */
void find_local_atomics(LLVMModuleRef module, const char *intrinsic);

#endif
