/* A GPU thread's stack frame must have a fixed size, and is slow enough to be kept small. */
#include "compiler/lower/passes.h"

static bool restores_stack(LLVMBasicBlockRef block) {
  for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
    if (starts_with(callee_name(i), "llvm.stackrestore")) return true;
  return false;
}

/* Whether control can come round to `goal` with the stack still grown, as for alloca() in a loop. */
static bool returns_to(LLVMBasicBlockRef block, LLVMBasicBlockRef goal, value_list *seen) {
  if (has_value(*seen, LLVMBasicBlockAsValue(block)) || restores_stack(block)) return false;
  add_value(seen, LLVMBasicBlockAsValue(block));
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
    if (LLVMGetSuccessor(branch, i) == goal || returns_to(LLVMGetSuccessor(branch, i), goal, seen))
      return true;
  return false;
}

/* An array whose length has folded to a constant joins the frame. */
bool fix_stack_frames(LLVMModuleRef module) {
  bool moved = false, all_fixed = true;
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef array = all.item[i];
    if (!LLVMIsAAllocaInst(array)) continue;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(array),
                      entry = LLVMGetEntryBasicBlock(function_of(array));
    if (!is_constant_integer(LLVMGetOperand(array, 0)) || returns_to(block, block, &(value_list){0})) {
      all_fixed = false;
    } else if (block != entry) {
      LLVMInstructionRemoveFromParent(array);
      LLVMInsertIntoBuilder(builder_before(LLVMGetFirstInstruction(entry)), array);
      moved = true;
    }
  }
  for (size_t i = 0; all_fixed && i < all.count; i++)
    if (matches(callee_name(all.item[i]), "llvm.stacksave* llvm.stackrestore*"))
      replace_instruction(all.item[i], LLVMConstNull(LLVMPointerType(LLVMInt8Type(), 0)));
  return moved;
}

/* The inliner copies a struct that is passed by value as if its address could be odd, so a GPU would load it
 * byte by byte. A copy made beforehand keeps the alignment that the call promises. */
void align_struct_arguments(LLVMModuleRef module) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef call = all.item[i];
    for (unsigned k = 0; LLVMIsACallInst(call) && k < LLVMGetNumArgOperands(call); k++) {
      LLVMAttributeRef by_value = LLVMGetCallSiteEnumAttribute(call, k + 1, attribute_kind("byval"));
      LLVMValueRef original = LLVMGetOperand(call, k);
      if (!by_value || LLVMIsAAllocaInst(original)) continue;
      LLVMTypeRef type = LLVMGetTypeAttributeValue(by_value);
      const unsigned alignment = (unsigned)argument_alignment(call, k);
      LLVMValueRef copy = add_local(function_of(call), type);
      LLVMSetAlignment(copy, alignment);
      LLVMBuildMemCpy(builder_before(call), copy, alignment, original, alignment,
                      word_constant(size_of(module, type)));
      LLVMSetOperand(call, k, copy);
    }
  }
}

static bool is_lifetime_marker(LLVMValueRef call) { return starts_with(callee_name(call), "llvm.lifetime"); }

/* Whether nothing but `copy` writes through an address, or could. */
static bool is_only_read(LLVMValueRef address, LLVMValueRef copy) {
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    bool reads = LLVMIsALoadInst(user) || (LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != address);
    if (!reads && user != copy && !is_lifetime_marker(user) &&
        !(LLVMIsAGetElementPtrInst(user) && is_only_read(user, copy)))
      return false;
  }
  return true;
}

static bool is_fixed_address(LLVMValueRef address) {
  for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0))
    for (unsigned i = 1; i <= LLVMGetNumIndices(address); i++)
      if (!is_constant_integer(LLVMGetOperand(address, i))) return false;
  return is_block(address);
}

static bool copies_value(LLVMValueRef copy) {
  if (!LLVMIsAMemCpyInst(copy)) return false;
  LLVMValueRef variable = LLVMGetOperand(copy, 0);
  return LLVMIsAAllocaInst(variable) && is_fixed_address(LLVMGetOperand(copy, 1)) &&
         LLVMGetAlignment(variable) <= argument_alignment(copy, 1) && is_only_read(variable, copy);
}

/* The body gets a copy of each value. One with an array that is indexed at run time would be made in every
 * thread's stack frame, so if it is never changed the block's own is read instead. */
bool read_value_in_place(LLVMModuleRef module) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef copy = all.item[i];
    if (!copies_value(copy)) continue;
    LLVMValueRef variable = LLVMGetOperand(copy, 0);
    int64_t offset = 0;
    LLVMValueRef block = base_of(module, LLVMGetOperand(copy, 1), &offset),
                 index = word_constant((uint64_t)offset);
    LLVMInstructionEraseFromParent(copy);
    for (size_t j = 0; j < all.count; j++)
      if (j != i && is_lifetime_marker(all.item[j]) &&
          LLVMGetOperand(all.item[j], LLVMGetNumArgOperands(all.item[j]) - 1) == variable)
        LLVMInstructionEraseFromParent(all.item[j]);
    replace_instruction(
        variable, LLVMBuildInBoundsGEP2(builder_before(variable), LLVMInt8Type(), block, &index, 1, ""));
    return true;
  }
  return false;
}

/* Adds the functions that can call `callee`. A call through a pointer can reach any whose address is taken.
 */
static void add_callers(value_list *callers, LLVMValueRef callee, value_list indirect_callers) {
  value_list found = {0};
  EACH_USE(use, callee) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsACallInst(user) && LLVMGetCalledValue(user) == callee)
      add_value(&found, function_of(user));
    else
      for (size_t i = 0; i < indirect_callers.count; i++) add_value(&found, indirect_callers.item[i]);
  }
  for (size_t i = 0; i < found.count; i++)
    if (!has_value(*callers, found.item[i])) add_value(callers, found.item[i]);
}

bool can_recurse(LLVMModuleRef module) {
  value_list all = instructions_of(module), indirect_callers = {0};
  for (size_t i = 0; i < all.count; i++)
    if (LLVMIsACallInst(all.item[i]) && !LLVMIsAInlineAsm(LLVMGetCalledValue(all.item[i])) &&
        !*callee_name(all.item[i]))
      add_value(&indirect_callers, function_of(all.item[i]));
  EACH_FUNCTION(function, module) {
    value_list callers = {0};
    add_callers(&callers, function, indirect_callers);
    for (size_t i = 0; i < callers.count; i++) add_callers(&callers, callers.item[i], indirect_callers);
    if (has_value(callers, function)) return true;
  }
  return false;
}
