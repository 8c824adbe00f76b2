/* A teff_at starts as a call that adds up its indices. As a marker it keeps them apart: for the analysis of
 * footprints, and for tiles, in which the element has another place. */
#include "compiler/lower/passes.h"

#include <teff/element.h>

/* The functions of span.h take a check, the shift, the address of the strides, the indices and a dummy. */
void mark_offsets(LLVMModuleRef module) {
  enum { SHIFT = 1, STRIDES, FIRST_INDEX, OTHERS = 4 };
  const value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef call = all.item[i];
    if (!starts_with(callee_name(call), "teff_offset_")) continue;
    const unsigned rank = LLVMGetNumArgOperands(call) - OTHERS;
    if (rank > TEFF_MAX_RANK) continue;
    LLVMBuilderRef builder = builder_before(call);
    LLVMTypeRef number = LLVMTypeOf(call);
    LLVMValueRef arguments[1 + 2 * TEFF_MAX_RANK] = {LLVMGetOperand(call, SHIFT)};
    for (unsigned axis = 0; axis < rank; axis++) {
      LLVMValueRef stride = LLVMBuildInBoundsGEP2(builder, number, LLVMGetOperand(call, STRIDES),
                                                  (LLVMValueRef[]){word_constant(axis)}, 1, "");
      arguments[1 + axis] = LLVMGetOperand(call, FIRST_INDEX + axis);
      arguments[1 + rank + axis] = LLVMBuildLoad2(builder, number, stride, "");
    }
    replace_instruction(
        call, build_call(builder, format(OFFSET_MARKER "%u", rank), number, arguments, 1 + 2 * rank));
  }
}

bool is_offset_marker(LLVMValueRef value) { return starts_with(callee_name(value), OFFSET_MARKER); }

void expand_offset(LLVMValueRef marker) {
  const unsigned rank = rank_of_offset(marker);
  LLVMBuilderRef builder = builder_before(marker);
  LLVMValueRef sum = shift_of_offset(marker);
  for (unsigned axis = 0; axis < rank; axis++)
    sum = LLVMBuildNSWAdd(
        builder, sum,
        LLVMBuildNSWMul(builder, index_of_offset(marker, axis), LLVMGetOperand(marker, 1 + rank + axis), ""),
        "");
  replace_instruction(marker, sum);
}

value_list offset_markers(LLVMModuleRef module) {
  const value_list all = instructions_of(module);
  value_list markers = {0};
  for (size_t i = 0; i < all.count; i++)
    if (is_offset_marker(all.item[i])) add_value(&markers, all.item[i]);
  return markers;
}

void expand_offsets(LLVMModuleRef module) {
  const value_list markers = offset_markers(module);
  for (size_t i = 0; i < markers.count; i++) expand_offset(markers.item[i]);
}

bool takes_pointer(LLVMValueRef function) {
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (is_pointer(LLVMGetParam(function, i))) return true;
  return false;
}

void force_inlining_of_spans(LLVMModuleRef module) {
  EACH_FUNCTION(function, module) {
    if (LLVMIsDeclaration(function) || !takes_pointer(function)) continue;
    remove_attribute(function, "noinline");
    remove_attribute(function, "optnone");
    add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  }
}
