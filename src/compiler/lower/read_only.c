/* Turns the promise of teff_gpu_read_only_ into invariant loads, which the optimizer may reuse across stores
 * and which go through the GPU's read-only cache. */
#include "compiler/lower/passes.h"

static bool is_marker(LLVMValueRef value) { return equal(callee_name(value), READ_ONLY_MARKER); }

void mark_read_only_loads(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetGlobalContext();
  LLVMValueRef empty = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0));
  const value_list all = instructions_of(module), markers = calls_of(module, READ_ONLY_MARKER);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef load = all.item[i];
    if (LLVMIsALoadInst(load) && !LLVMGetVolatile(load) &&
        LLVMGetOrdering(load) == LLVMAtomicOrderingNotAtomic &&
        always_comes_from(LLVMGetOperand(load, 0), is_marker))
      LLVMSetMetadata(load, metadata_kind("invariant.load"), empty);
  }
  for (size_t i = 0; i < markers.count; i++)
    replace_instruction(markers.item[i], LLVMGetOperand(markers.item[i], 0));
}
