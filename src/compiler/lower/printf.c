/* Calls of printf. The driver's vprintf takes its arguments in a struct, each at its natural alignment, and
 * knows only some of C's formats. A call with any other goes through device/format.c. */
#include "compiler/lower/passes.h"
#include <string.h>

enum { MOST_DRIVER_ARGUMENTS = 32 };

/* A constant format in the driver's terms, or NULL if it needs more than another size prefix. On a 64-bit
 * host z, t and j all mean l. */
static const char *format_for_driver(const char *pattern) {
  char *text = format("%s", pattern);
  for (char *c = text; (c = strchr(c, '%')); c++) {
    if (*++c == '%') continue;
    c += strspn(c, "-+ #0");
    c += strspn(c, "0123456789");
    const bool has_precision = *c == '.';
    if (has_precision) c += 1 + strspn(c + 1, "0123456789");
    if (*c && strchr("ztj", *c)) *c = 'l';
    const size_t longs = strspn(c, "l");
    c += longs;
    if (!*c || !strchr(longs || has_precision ? "diouxXeEfgGaA" : "diouxXeEfgGaAcsp", *c)) return NULL;
  }
  return text;
}

static void mark_string(LLVMValueRef call, unsigned index) {
  LLVMValueRef text = index < LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, index) : NULL;
  if (text && LLVMGetTypeKind(LLVMTypeOf(text)) == LLVMPointerTypeKind && !LLVMIsAConstant(text))
    build_call(builder_before(call), STRING_MARKER, LLVMVoidType(), &text, 1);
}

static void mark_strings(LLVMValueRef call, unsigned index) {
  const char *c = string_of(LLVMGetOperand(call, index));
  if (c && strchr(c, '$')) return;
  while (c && (c = strchr(c, '%'))) {
    for (c++; *c && strchr("-+ #'0123456789.*hlqztj", *c); c++) index += *c == '*';
    index += *c != '%';
    if (*c == 's') mark_string(call, index);
    c += *c != 0;
  }
}

bool resolve_printf_markers(LLVMModuleRef module) {
  LLVMValueRef marker = LLVMGetNamedFunction(module, STRING_MARKER);
  while (marker && LLVMGetFirstUse(marker))
    LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(marker)));
  if (marker) LLVMDeleteFunction(marker);
  LLVMValueRef formatter = LLVMGetNamedFunction(module, FORMAT_MARKER);
  if (formatter) set_name(formatter, "teff_device_printf");
  return formatter;
}

/* Gives the address of a struct of the call's arguments from `first` on. */
static LLVMValueRef pack_arguments(LLVMValueRef call, unsigned first, bool in_slots) {
  value_list values = {0};
  LLVMTypeRef *types = NULL;
  for (size_t count = 0; first + count < LLVMGetNumArgOperands(call);) {
    LLVMValueRef value = LLVMGetOperand(call, first + (unsigned)count);
    if (in_slots && LLVMTypeOf(value) == LLVMInt32Type())
      value = LLVMBuildSExt(builder_before(call), value, LLVMInt64Type(), "");
    add_value(&values, value);
    *APPEND(types, count) = LLVMTypeOf(value);
  }
  if (!values.count) return LLVMConstNull(LLVMPointerType(LLVMInt8Type(), 0));
  LLVMTypeRef block_type = LLVMStructType(types, (unsigned)values.count, false);
  LLVMValueRef block = add_local(function_of(call), block_type);
  LLVMSetAlignment(block, 8);
  LLVMBuilderRef builder = builder_before(call);
  for (unsigned i = 0; i < values.count; i++)
    LLVMBuildStore(builder, values.item[i], LLVMBuildStructGEP2(builder, block_type, block, i, ""));
  return block;
}

static void replace_printf(LLVMValueRef call, unsigned format_index) {
  mark_strings(call, format_index);
  const unsigned count = LLVMGetNumArgOperands(call) - format_index - 1;
  LLVMValueRef pattern = LLVMGetOperand(call, format_index);
  const char *given = string_of(pattern);
  const char *direct = given && count <= MOST_DRIVER_ARGUMENTS ? format_for_driver(given) : NULL;
  if (direct && !equal(direct, given))
    pattern = LLVMBuildGlobalString(builder_before(call), direct, "format");
  LLVMValueRef arguments[] = {pattern, pack_arguments(call, format_index + 1, !direct), word_constant(count)};
  replace_instruction(call, build_call(builder_before(call), direct ? "vprintf" : FORMAT_MARKER,
                                       LLVMInt32Type(), arguments, direct ? 2 : 3));
}

static bool is_standard_stream(LLVMValueRef stream) {
  return LLVMIsALoadInst(stream) && matches(name_of(LLVMGetOperand(stream, 0)), "stdout stderr");
}

void pack_printf_arguments(LLVMModuleRef module) {
  /* The C library's vprintf has the name of the driver's, but takes a va_list. */
  LLVMValueRef hosts = LLVMGetNamedFunction(module, "vprintf");
  if (hosts) set_name(hosts, "vprintf" HOST_VARIABLE_SUFFIX);
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef call = all.item[i];
    if (!matches(callee_name(call), "printf fprintf puts") || !LLVMIsDeclaration(LLVMGetCalledValue(call)))
      continue;
    if (equal(callee_name(call), "puts"))
      mark_string(call, 0);
    else if (equal(callee_name(call), "printf"))
      replace_printf(call, 0);
    else if (is_standard_stream(LLVMGetOperand(call, 0)))
      replace_printf(call, 1);
  }
}
