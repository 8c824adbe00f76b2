/* A helper is inlined if it can be, so that each of its calls is analysed by itself. One that recurses gets
 * the translation as a further argument. */
#include "compiler/analysis/intervals.h"
#include "compiler/device/variant.h"
#include "compiler/reach/analysis.h"
#include <llvm-c/DebugInfo.h>

static bool is_helper(LLVMValueRef function) {
  return !LLVMIsDeclaration(function) && !starts_with(name_of(function), PART_PREFIX);
}

void inline_all_helpers(LLVMModuleRef module) {
  EACH_FUNCTION(function, module) {
    if (is_helper(function) &&
        !LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind("noinline")))
      add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  }
}

/* Whether it is only called directly, and only by the step and by the listed functions. */
static bool can_get_table(const reach_analysis *state, LLVMValueRef function, value_list others) {
  EACH_USE(use, function) {
    LLVMValueRef call = LLVMGetUser(use);
    if (!LLVMIsACallInst(call) || LLVMGetOperandUse(call, (unsigned)LLVMGetNumOperands(call) - 1) != use ||
        LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function) ||
        (function_of(call) != state->step && !has_value(others, function_of(call))))
      return false;
  }
  return !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
}

static void copy_attributes(LLVMValueRef to, LLVMValueRef from, unsigned parameters) {
  const bool is_call = LLVMIsACallInst(from);
  for (unsigned index = LLVMAttributeFunctionIndex; index != parameters + 1; index++) {
    const unsigned count =
        (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(from, index);
    LLVMAttributeRef *all = NEW_ARRAY(LLVMAttributeRef, count);
    (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(from, index, all);
    for (unsigned k = 0; k < count; k++)
      (is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index, all[k]);
  }
}

static LLVMValueRef widen(reach_analysis *state, LLVMValueRef function) {
  const unsigned count = LLVMCountParams(function);
  LLVMValueRef *parameters = NEW_ARRAY(LLVMValueRef, count);
  LLVMGetParams(function, parameters);
  parameters[count] = LLVMGetParam(state->step, STEP_ARGUMENTS);
  LLVMValueRef wider = LLVMAddFunction(
      state->module, name_of(function),
      function_type(LLVMGetReturnType(LLVMGlobalGetValueType(function)), parameters, count + 1));
  LLVMSetLinkage(wider, LLVMInternalLinkage);
  copy_attributes(wider, function, count);
  if (LLVMGetSubprogram(function)) LLVMSetSubprogram(wider, LLVMGetSubprogram(function));
  for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(function));) {
    LLVMRemoveBasicBlockFromParent(block);
    LLVMAppendExistingBasicBlock(wider, block);
  }
  for (unsigned k = 0; k < count; k++) LLVMReplaceAllUsesWith(parameters[k], LLVMGetParam(wider, k));
  return wider;
}

static void call_wider(const reach_analysis *state, LLVMValueRef call, LLVMValueRef wider) {
  const unsigned count = LLVMGetNumArgOperands(call);
  LLVMValueRef *arguments = NEW_ARRAY(LLVMValueRef, count), caller = function_of(call);
  LLVMBuilderRef builder = builder_before(call);
  for (unsigned k = 0; k < count; k++) arguments[k] = LLVMGetOperand(call, k);
  arguments[count] = LLVMGetLastParam(caller);
  if (caller == state->step) {
    LLVMValueRef offset = word_constant(state->translation_offset - state->source->arguments_offset +
                                        offsetof(teff_translation_, copy));
    arguments[count] = LLVMBuildLoad2(
        builder, LLVMTypeOf(arguments[count]),
        LLVMBuildGEP2(builder, LLVMInt8Type(), LLVMGetParam(caller, STEP_ARGUMENTS), &offset, 1, ""), "");
  }
  LLVMValueRef replacement =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(wider), wider, arguments, count + 1, "");
  copy_attributes(replacement, call, count);
  replace_instruction(call, replacement);
}

void hand_table_to_helpers(reach_analysis *state) {
  value_list chosen = {0};
  EACH_FUNCTION(function, state->module) {
    if (is_helper(function)) add_value(&chosen, function);
  }
  for (size_t i = 0; i < chosen.count; i++) {
    if (can_get_table(state, chosen.item[i], chosen)) continue;
    chosen.item[i] = chosen.item[--chosen.count];
    i = (size_t)-1;
  }
  for (size_t i = 0; i < chosen.count; i++) add_value(&state->with_table, widen(state, chosen.item[i]));
  for (size_t i = 0; i < chosen.count; i++) {
    while (LLVMGetFirstUse(chosen.item[i]))
      call_wider(state, LLVMGetUser(LLVMGetFirstUse(chosen.item[i])), state->with_table.item[i]);
    LLVMDeleteFunction(chosen.item[i]);
  }
}
