/* The driver's vprintf takes its arguments in a struct, each at its natural alignment. */
#include "passes.h"
#include <string.h>

/* The driver knows the size prefixes h, l and ll. On a 64-bit host z, t and j all mean l. */
static LLVMValueRef simplified_format(LLVMBuilderRef builder, LLVMValueRef pattern) {
  if (!string_of(pattern)) return pattern;
  char *text = format("%s", string_of(pattern));
  for (char *c = text; (c = strchr(c, '%')) && c[1]; c += *c != 0) {
    c += 1 + strspn(c + 1, "-+ #0123456789.*");
    if (*c && strchr("ztj", *c)) *c = 'l';
  }
  return equal(text, string_of(pattern)) ? pattern : LLVMBuildGlobalString(builder, text, "format");
}

static void mark_string(LLVMValueRef call, unsigned index) {
  LLVMValueRef text = index < LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, index) : NULL;
  if (text && LLVMGetTypeKind(LLVMTypeOf(text)) == LLVMPointerTypeKind && !LLVMIsAConstant(text))
    build_call(builder_before(call), STRING_MARKER, LLVMVoidType(), &text, 1);
}

static void mark_strings(LLVMValueRef call, unsigned index) {
  const char *c = string_of(LLVMGetOperand(call, index));
  while (c && (c = strchr(c, '%'))) {
    for (c++; *c && strchr("-+ #0123456789.*hlztj", *c); c++) index += *c == '*';
    index += *c != '%';
    if (*c == 's') mark_string(call, index);
    c += *c != 0;
  }
}

void remove_string_markers(LLVMModuleRef module) {
  LLVMValueRef marker = LLVMGetNamedFunction(module, STRING_MARKER);
  if (!marker) return;
  while (LLVMGetFirstUse(marker)) LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(marker)));
  LLVMDeleteFunction(marker);
}

static void replace_by_vprintf(LLVMValueRef call, unsigned format_index) {
  mark_strings(call, format_index);
  LLVMTypeRef *types = NULL;
  size_t count = 0;
  for (unsigned i = format_index + 1; i < LLVMGetNumArgOperands(call); i++)
    *APPEND(types, count) = LLVMTypeOf(LLVMGetOperand(call, i));
  LLVMTypeRef block_type = LLVMStructType(types, (unsigned)count, false);
  LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function_of(call)));
  LLVMValueRef block = LLVMBuildAlloca(builder_before(start), block_type, "");
  LLVMSetAlignment(block, 8);

  LLVMBuilderRef builder = builder_before(call);
  for (unsigned i = 0; i < count; i++)
    LLVMBuildStore(builder, LLVMGetOperand(call, format_index + 1 + i),
                   LLVMBuildStructGEP2(builder, block_type, block, i, ""));
  LLVMValueRef arguments[] = {simplified_format(builder, LLVMGetOperand(call, format_index)),
                              count ? block : LLVMConstNull(LLVMTypeOf(block))};
  replace_instruction(
      call, build_call(builder, "teff_device_printf", LLVMInt32Type(), arguments, COUNT_OF(arguments)));
}

static bool is_standard_stream(LLVMValueRef stream) {
  return LLVMIsALoadInst(stream) && matches(name_of(LLVMGetOperand(stream, 0)), "stdout stderr");
}

void pack_printf_arguments(LLVMModuleRef module) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef call = all.item[i];
    if (!matches(callee_name(call), "printf fprintf puts") || !LLVMIsDeclaration(LLVMGetCalledValue(call)))
      continue;
    if (equal(callee_name(call), "puts"))
      mark_string(call, 0);
    else if (equal(callee_name(call), "printf"))
      replace_by_vprintf(call, 0);
    else if (is_standard_stream(LLVMGetOperand(call, 0)))
      replace_by_vprintf(call, 1);
  }
}
