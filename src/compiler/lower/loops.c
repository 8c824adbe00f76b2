/* What decides whether a thread's iterations are unrolled, and whether it runs several at all. */
#include "compiler/lower/passes.h"

void reveal_late_numbers(LLVMModuleRef module) {
  const value_list calls = calls_of(module, LATE_MARKER);
  for (size_t i = 0; i < calls.count; i++)
    replace_instruction(calls.item[i], LLVMGetOperand(calls.item[i], 0));
}

/* A depth-first search, in which a loop is an edge back to a block that is not yet finished. */
static bool leads_to_loop(LLVMBasicBlockRef block, value_list *started, value_list *finished) {
  LLVMValueRef name = LLVMBasicBlockAsValue(block), branch = LLVMGetBasicBlockTerminator(block);
  if (has_value(*started, name)) return !has_value(*finished, name);
  add_value(started, name);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
    if (leads_to_loop(LLVMGetSuccessor(branch, i), started, finished)) return true;
  add_value(finished, name);
  return false;
}

bool has_loop(LLVMValueRef function) {
  return leads_to_loop(LLVMGetEntryBasicBlock(function), &(value_list){0}, &(value_list){0});
}

bool has_loop_or_call(LLVMModuleRef module) {
  EACH_FUNCTION(function, module) {
    if (!LLVMIsDeclaration(function) && (is_local(function) || has_loop(function))) return true;
  }
  return false;
}
