/* Turns the steps of abi/formula_steps.h into a function. Its accumulator and slots become plain values, and
 * each operation a call of device/formula.c. */
#include "compiler/compose/variant.h"
#include <teff/formula.h>

#define FUNCTION_NAME(name, operands, value) "teff_device_formula_" #name,
static const char *const operations[] = {TEFF_OPERATIONS_(FUNCTION_NAME)};

static LLVMValueRef number(double value) { return LLVMConstReal(LLVMDoubleType(), value); }

static LLVMValueRef build_operation(LLVMBuilderRef builder, teff_step_ step, LLVMValueRef accumulator,
                                    const LLVMValueRef *slots) {
  LLVMValueRef operands[] = {accumulator,
                             step.slot == TEFF_NO_SLOT_ ? number(step.constant) : slots[step.slot],
                             step.last_slot == TEFF_NO_SLOT_ ? number(0) : slots[step.last_slot]};
  return build_call(builder, operations[step.operation], LLVMDoubleType(), operands, COUNT_OF(operands));
}

/* Leaves the accumulator as it is if the guard is zero. */
static LLVMValueRef build_guarded(LLVMBuilderRef builder, teff_step_ step, LLVMValueRef accumulator,
                                  const LLVMValueRef *slots) {
  LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
  LLVMBasicBlockRef needed = LLVMAppendBasicBlock(LLVMGetBasicBlockParent(before), ""),
                    after = LLVMAppendBasicBlock(LLVMGetBasicBlockParent(before), "");
  LLVMBuildCondBr(builder, LLVMBuildFCmp(builder, LLVMRealOEQ, slots[step.guard], number(0), ""), after,
                  needed);
  LLVMPositionBuilderAtEnd(builder, needed);
  LLVMValueRef values[] = {accumulator, build_operation(builder, step, accumulator, slots)};
  LLVMBuildBr(builder, after);
  LLVMPositionBuilderAtEnd(builder, after);
  LLVMValueRef result = LLVMBuildPhi(builder, LLVMDoubleType(), "");
  LLVMAddIncoming(result, values, (LLVMBasicBlockRef[]){before, needed}, COUNT_OF(values));
  return result;
}

static void build_steps(LLVMValueRef function, const code_order *order) {
  LLVMBuilderRef builder = LLVMCreateBuilder();
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
  LLVMValueRef slots[TEFF_FORMULA_SLOTS_], accumulator = number(0);
  for (uint64_t slot = 0; slot < TEFF_FORMULA_SLOTS_; slot++) {
    LLVMValueRef index = word_constant(slot);
    slots[slot] =
        slot >= TEFF_FORMULA_MAX_VARIABLES
            ? number(0)
            : LLVMBuildLoad2(
                  builder, LLVMDoubleType(),
                  LLVMBuildGEP2(builder, LLVMDoubleType(), LLVMGetParam(function, 0), &index, 1, ""), "");
  }
  for (const teff_step_ *step = order->steps; step < order->steps + order->fixed.step_count; step++) {
    if (step->store != TEFF_NO_SLOT_) slots[step->store] = accumulator;
    if (step->load != TEFF_NO_SLOT_) accumulator = slots[step->load];
    accumulator =
        (step->guard == TEFF_NO_SLOT_ ? build_operation : build_guarded)(builder, *step, accumulator, slots);
  }
  LLVMBuildRet(builder, accumulator);
}

void add_formula(const variant *made) {
  const code_request *asked = &made->order->fixed;
  LLVMValueRef function = LLVMGetNamedFunction(made->module, "teff_gpu_formula_");
  if (!function) return;
  replace_calls(made->module, "teff_gpu_has_formula_",
                LLVMConstInt(LLVMInt1Type(), asked->has_formula, false));
  replace_calls(made->module, "teff_gpu_formula_sources_",
                LLVMConstInt(LLVMInt32Type(), asked->formula_sources, false));
  build_steps(function, made->order);
  add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}
