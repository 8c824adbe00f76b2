/* What decides whether a thread's iterations are unrolled, and whether it runs several at all. */
#include "compiler/lower/passes.h"

#define LATE_MARKER "teff_gpu_late_"

void declare_late_marker(LLVMModuleRef module) { declare_pure(module, LATE_MARKER); }

void reveal_late_numbers(LLVMModuleRef module) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++)
    if (equal(callee_name(all.item[i]), LATE_MARKER))
      replace_instruction(all.item[i], LLVMGetOperand(all.item[i], 0));
}

/* A depth-first search, in which a loop is an edge back to a block that is not yet finished. */
static size_t count_loops(LLVMBasicBlockRef block, value_list *started, value_list *finished) {
  LLVMValueRef name = LLVMBasicBlockAsValue(block), branch = LLVMGetBasicBlockTerminator(block);
  if (has_value(*started, name)) return !has_value(*finished, name);
  add_value(started, name);
  size_t loops = 0;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
    loops += count_loops(LLVMGetSuccessor(branch, i), started, finished);
  add_value(finished, name);
  return loops;
}

size_t count_loops_and_calls(LLVMModuleRef module) {
  size_t count = 0;
  EACH_FUNCTION(function, module) {
    if (!LLVMIsDeclaration(function))
      count += is_local(function) +
               count_loops(LLVMGetEntryBasicBlock(function), &(value_list){0}, &(value_list){0});
  }
  return count;
}
