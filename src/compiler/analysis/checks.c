/* What a kernel must not do. The checks see optimized code, so what a kernel cannot reach does not count. */
#include "compiler/analysis/refusal.h"
#include "compiler/common/sections.h"
#include "compiler/lower/passes.h"
#include "compiler/reach/reach.h"
#include <string.h>

static bool is_stream(LLVMValueRef variable) {
  return LLVMIsDeclaration(variable) && matches(variable_name(variable), "stdin stdout stderr");
}

static refusal check_variable(LLVMValueRef variable, const program *whole) {
  const char *name = variable_name(variable);
  /* The lock of a critical section comes with a call, which is refused itself. */
  if (is_stream(variable) || starts_with(name_of(variable), ".gomp_")) return (refusal){0};
  if (!strstr(name_of(variable), HOST_VARIABLE_SUFFIX))
    return (refusal){.deed = format("uses '%s', whose value is known only on the host", name),
                     .cure = cure_for_missing(whole)};
  if (LLVMIsThreadLocal(variable))
    return (refusal){.deed = format("uses '%s', a thread-local variable", name),
                     .cure = "make it a local variable, and pass it to the functions that need it"};
  if (strstr(name_of(variable), UNREACHABLE_SUFFIX))
    return (refusal){.deed = format("uses '%s', a static variable of a function that may write it", name),
                     .cure =
                         "make it a local variable if it is only working space, declare it const if it is a "
                         "table, or else move it to file scope"};
  return (refusal){
      .deed = format("uses the address of '%s' in a constant, such as a const table of pointers", name),
      .cure = "remove the table's const, or name the variable in the code itself"};
}

static bool is_too_precise(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind || kind == LLVMPPC_FP128TypeKind;
}

static bool uses_long_double(LLVMValueRef instruction) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (is_too_precise(LLVMTypeOf(LLVMGetOperand(instruction, (unsigned)i)))) return true;
  return is_too_precise(LLVMTypeOf(instruction));
}

static bool is_wide_atomic(LLVMValueRef access) {
  bool updates = LLVMIsAAtomicRMWInst(access) || LLVMIsAAtomicCmpXchgInst(access);
  bool moves = LLVMIsALoadInst(access) || LLVMIsAStoreInst(access);
  if (!updates && !(moves && LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic)) return false;
  LLVMValueRef value = LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, updates);
  uint64_t size = size_of(LLVMGetGlobalParent(function_of(access)), LLVMTypeOf(value));
  return size > sizeof(uint64_t) || size > LLVMGetAlignment(access);
}

static bool grows_stack(LLVMValueRef instruction) {
  return LLVMIsAAllocaInst(instruction) &&
         (!is_constant_integer(LLVMGetOperand(instruction, 0)) ||
          LLVMGetInstructionParent(instruction) != LLVMGetEntryBasicBlock(function_of(instruction)));
}

static bool disagrees_with_callee(LLVMValueRef call) {
  return *callee_name(call) && !LLVMIsDeclaration(LLVMGetCalledValue(call)) &&
         LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(LLVMGetCalledValue(call));
}

static refusal check_instruction(LLVMValueRef instruction) {
  if (uses_long_double(instruction))
    return (refusal){.deed = "computes with 'long double' or '__float128', which a GPU does not have",
                     .cure = "use double, and drop the L from constants and the l from function names"};
  if (grows_stack(instruction))
    return (refusal){
        .deed = "has a local array whose length is not a constant (a VLA or alloca)",
        .cure =
            "give it a constant largest length, or in a TEFF_TEAM_KERNEL use a scratch(T, rank, name) role"};
  if (is_wide_atomic(instruction)) return wide_atomic;
  if (LLVMIsAIndirectBrInst(instruction) || LLVMIsACallBrInst(instruction))
    return (refusal){.deed = "uses a computed goto", .cure = "use a switch"};
  if (equal(callee_name(instruction), UNCOMPILED_MARKER)) {
    const char *complaint = string_of(LLVMGetOperand(instruction, 0));
    return (refusal){.deed = format("reaches code that clang cannot compile: %s", complaint ? complaint : ""),
                     .cure = "write it in C that clang also takes, or " GUARD_CURE};
  }
  if (disagrees_with_callee(instruction))
    return (refusal){
        .deed = format("calls '%s' with types that differ from its definition", callee_name(instruction)),
        .cure = "declare it with a full prototype, in a header that both files include"};
  return (refusal){0};
}

/* A stream matters by itself only if no call that takes it has been refused. */
static refusal_list check_streams(LLVMModuleRef module) {
  refusal_list found = {0};
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
    const value_list users = is_stream(global) ? instructions_using(global) : (value_list){0};
    for (size_t i = 0; i < users.count; i++)
      add_refusal(&found, (refusal){users.item[i],
                                    format("uses '%s', which exists only on the host", variable_name(global)),
                                    "name a stream only as the first argument of fprintf", NULL});
  }
  return found;
}

refusal_list find_refusals(LLVMModuleRef module, const target *chosen, const program *whole,
                           const kernel *source) {
  refusal_list all = {0};
  const value_list instructions = instructions_of(module), globals = globals_of(module);
  for (size_t i = 0; i < instructions.count; i++) {
    refusal found = check_instruction(instructions.item[i]);
    found.instruction = instructions.item[i];
    add_refusal(&all, found);
    if (!source->reaches) check_pointer_origins(&all, instructions.item[i], source, instructions);
  }
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (!LLVMIsDeclaration(global) || matches(name_of(global), chosen->driver_symbols) ||
        matches(name_of(global), STRING_MARKER " " FORMAT_MARKER))
      continue;
    refusal found =
        LLVMIsAFunction(global) ? check_host_call(name_of(global), whole) : check_variable(global, whole);
    const value_list users = found.deed ? instructions_using(global) : (value_list){0};
    for (size_t k = 0; k < users.count; k++) {
      found.instruction = users.item[k];
      /* A call of sinl has been refused for its type. */
      if (!LLVMIsACallInst(found.instruction) || !uses_long_double(found.instruction))
        add_refusal(&all, found);
    }
  }
  if (!all.count) return check_streams(module);
  return all;
}
