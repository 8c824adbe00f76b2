/* The program's global and static variables, as a kernel's GPU code names them. */
#include "compiler/lower/passes.h"
#include "compiler/reach/analysis.h"
#include <string.h>

/* Whether the code only loads through the address, wherever it hands it. */
static bool is_only_read(LLVMValueRef address, value_list *seen) {
  if (has_value(*seen, address)) return true;
  add_value(seen, address);
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use), passed = NULL;
    const LLVMOpcode opcode = opcode_of(user);
    if (opcode == LLVMGetElementPtr || opcode == LLVMPHI || opcode == LLVMSelect) passed = user;
    LLVMValueRef callee = opcode == LLVMCall ? LLVMIsAFunction(LLVMGetCalledValue(user)) : NULL;
    for (unsigned k = 0; callee && is_local(callee) && k < LLVMCountParams(callee); k++)
      if (LLVMGetOperandUse(user, k) == use) passed = LLVMGetParam(callee, k);
    const bool reads = (opcode == LLVMLoad && !LLVMGetVolatile(user)) || opcode == LLVMICmp ||
                       (LLVMIsAMemIntrinsic(user) && LLVMGetOperandUse(user, 1) == use);
    if (!reads && !(passed && is_only_read(passed, seen))) return false;
  }
  return true;
}

/* The host's compiler may have folded such a variable away, so that the program has no symbol for it. */
static word_list find_unwritten(const unit *source) {
  word_list names = {0};
  if (*source->complaint || source->tests_pass) return names;
  LLVMModuleRef module = read_whole_unit(source);
  run_passes(module, NULL, "function(mem2reg)");
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    if (is_local(global) && !LLVMIsGlobalConstant(global) && is_only_read(global, &(value_list){0}))
      ADD(&names, format("%s", name_of(global)));
  LLVMDisposeModule(module);
  return names;
}

/* A function's own static variable has a dot in its name. It keeps that name, and is refused. */
void name_static_variables(LLVMModuleRef module, const unit *source) {
  word_list unwritten = {0};
  bool is_known = false;
  const char *file = source->hides_statics ? "/" : basename(source->source); /* no symbol has the first */
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
    if (!is_local(global) || LLVMIsGlobalConstant(global) || source->is_library) continue;
    if (!is_known) unwritten = find_unwritten(source);
    is_known = true;
    if (has_word(unwritten, name_of(global)))
      LLVMSetGlobalConstant(global, true);
    else if (!strchr(name_of(global), '.'))
      set_name(global, format("%s:%s:", file, name_of(global)));
    else
      set_name(global, format("%s" UNREACHABLE_SUFFIX, name_of(global)));
  }
}

const char *variable_symbol(LLVMValueRef variable) {
  const char *name = name_of(variable), *end = strrchr(name, ':');
  return format("%.*s", (int)(end ? (size_t)(end - name) : strcspn(name, ".")), name);
}

/* A function's static variable is "function.name" to LLVM, and any name may have gained suffixes. */
const char *variable_name(LLVMValueRef variable) {
  const char *name = name_of(variable), *own = variable_symbol(variable), *second = name + strcspn(name, ".");
  if (strchr(own, ':')) return strrchr(own, ':') + 1;
  const bool has_function = *second && !strchr("0123456789", second[1]) &&
                            !equal(second, HOST_VARIABLE_SUFFIX) &&
                            !starts_with(second, HOST_VARIABLE_SUFFIX ".");
  return has_function ? format("%.*s", (int)strcspn(second + 1, "."), second + 1) : own;
}

static bool is_reachable(LLVMValueRef value) {
  return LLVMIsAGlobalVariable(value) && LLVMIsDeclaration(value) && !LLVMIsThreadLocal(value) &&
         !strstr(name_of(value), UNREACHABLE_SUFFIX) && *name_of(value) != '.' &&
         !matches(variable_symbol(value), "stdin stdout stderr teff_*");
}

LLVMValueRef anchored_variable(LLVMValueRef value) {
  return LLVMIsAFreezeInst(value) && is_reachable(LLVMGetOperand(value, 0)) ? LLVMGetOperand(value, 0) : NULL;
}

/* The constant as instructions before `start`, or itself if it names no variable or has a rare form. */
static LLVMValueRef expand(LLVMValueRef constant, LLVMValueRef start, value_table *known) {
  if (!LLVMIsAConstantExpr(constant) && !is_reachable(constant)) return constant;
  LLVMValueRef *made = (LLVMValueRef *)record_of(known, constant, sizeof(LLVMValueRef));
  if (*made) return *made;
  if (is_reachable(constant)) return *made = LLVMBuildFreeze(builder_before(start), constant, "");
  value_list operands = {0};
  bool differs = false;
  for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(constant); k++) {
    add_value(&operands, expand(LLVMGetOperand(constant, k), start, known));
    differs |= operands.item[k] != LLVMGetOperand(constant, k);
  }
  const LLVMOpcode opcode = opcode_of(constant);
  LLVMBuilderRef builder = builder_before(start);
  if (differs && opcode == LLVMGetElementPtr)
    return *made = LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), *operands.item,
                                 operands.item + 1, (unsigned)operands.count - 1, "");
  if (differs && operands.count == 1)
    return *made = LLVMBuildCast(builder, opcode, *operands.item, LLVMTypeOf(constant), "");
  if (differs && (opcode == LLVMAdd || opcode == LLVMSub))
    return *made = LLVMBuildBinOp(builder, opcode, operands.item[0], operands.item[1], "");
  return *made = constant;
}

void anchor_variables(LLVMModuleRef module) {
  EACH_FUNCTION(function, module) {
    const value_list all = instructions_in(function);
    value_table known = {0};
    for (size_t i = 0; i < all.count; i++)
      for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(all.item[i]); k++)
        LLVMSetOperand(all.item[i], k, expand(LLVMGetOperand(all.item[i], k), *all.item, &known));
  }
}
