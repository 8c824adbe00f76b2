/* Turns the promise of teff_gpu_read_only_ into invariant loads, which the optimizer may reuse across stores
 * and which go through the GPU's read-only cache. */
#include "compiler/lower/passes.h"

#define MARKER "teff_gpu_read_only_"

void declare_read_only_marker(LLVMModuleRef module) { declare_pure(module, MARKER); }

/* A value met again is part of a loop, and adds no new origin. */
static bool is_read_only(LLVMValueRef address, value_list *seen) {
  if (has_value(*seen, address) || equal(callee_name(address), MARKER)) return true;
  if (!LLVMIsAInstruction(address)) return false;
  add_value(seen, address);
  unsigned begin, end;
  address_operands(address, &begin, &end);
  for (unsigned i = begin; i < end; i++)
    if (!is_read_only(LLVMGetOperand(address, i), seen)) return false;
  return begin < end;
}

void mark_read_only_loads(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetGlobalContext();
  static const char kind[] = "invariant.load";
  LLVMValueRef empty = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0));
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef load = all.item[i];
    if (LLVMIsALoadInst(load) && !LLVMGetVolatile(load) &&
        LLVMGetOrdering(load) == LLVMAtomicOrderingNotAtomic &&
        is_read_only(LLVMGetOperand(load, 0), &(value_list){0}))
      LLVMSetMetadata(load, LLVMGetMDKindID(kind, sizeof kind - 1), empty);
  }
  for (size_t i = 0; i < all.count; i++)
    if (equal(callee_name(all.item[i]), MARKER))
      replace_instruction(all.item[i], LLVMGetOperand(all.item[i], 0));
}
