#include "compiler/cpu/math.h"

#include "compiler/device/cpu.h"
#include "compiler/link/gather.h"
#include "compiler/lower/passes.h"
#include "jit/cpu_image.h"
#include <string.h>

void use_own_math(LLVMModuleRef module) {
  const value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++)
    if (starts_with(callee_name(all.item[i]), "llvm.minnum.") ||
        starts_with(callee_name(all.item[i]), "llvm.maxnum."))
      call_library_in_place(all.item[i], strstr(callee_name(all.item[i]), "min") ? "fmin" : "fmax", 2);
  call_library_for_math(module);
  const program *library = cpu_library();
  EACH_FUNCTION(function, module) {
    const char *own_name = format(OWN_MATH_PREFIX "%s", name_of(function));
    if (LLVMIsDeclaration(function) && find_definition(library, own_name)) set_name(function, own_name);
  }
  gather_library(module, library);
}

bool is_math_marker(LLVMValueRef instruction) { return starts_with(callee_name(instruction), MATH_MARKER); }

typedef struct {
  const char *function, *accuracy;
  char type;
} marked_call;

/* A marker's name ends as in "exp.d.u10". */
static marked_call read_marker(LLVMValueRef marker) {
  const char *name = callee_name(marker) + strlen(MATH_MARKER), *dot = strchr(name, '.');
  return (marked_call){format("%.*s", (int)(dot - name), name), dot + 3, dot[1]};
}

/* An import is called through its slot, with no stub in between. */
static LLVMValueRef call_pure_import(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                                     unsigned count) {
  LLVMValueRef call = build_call(builder, name, LLVMTypeOf(operands[0]), operands, count);
  static const char *const attributes[] = {"memory", "nounwind", "willreturn", "nonlazybind"};
  for (size_t i = 0; i < COUNT_OF(attributes); i++)
    add_attribute(LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, attributes[i], 0);
  return call;
}

/* Only the forms named "finz" give the same bits at every width. */
LLVMValueRef build_math_call(LLVMBuilderRef builder, LLVMValueRef marker, const char *suffix,
                             LLVMValueRef *operands) {
  const marked_call wanted = read_marker(marker);
  const char *name = format(SLEEF_PREFIX "finz_%s%c%u_%s%s", wanted.function, wanted.type,
                            LLVMGetVectorSize(LLVMTypeOf(operands[0])), wanted.accuracy, suffix);
  return call_pure_import(builder, name, operands, LLVMGetNumArgOperands(marker));
}

static LLVMValueRef address_of(LLVMModuleRef module, const char *name, LLVMTypeRef type) {
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  if (function && is_local(function)) set_name(function, format("%s.static", name));
  return function && !is_local(function) ? function : LLVMAddFunction(module, name, type);
}

void call_scalar_math(LLVMModuleRef module, bool has_traps) {
  const value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef marker = all.item[i];
    if (!is_math_marker(marker)) continue;
    const marked_call wanted = read_marker(marker);
    const char *name = format(SCALAR_SLEEF_PREFIX "%s%c1_%s", wanted.function, wanted.type, wanted.accuracy);
    const unsigned count = LLVMGetNumArgOperands(marker);
    LLVMTypeRef type = LLVMGetCalledFunctionType(marker);
    LLVMValueRef operands[] = {LLVMGetOperand(marker, 0), LLVMGetOperand(marker, count - 1), NULL, NULL};
    if (!has_traps) {
      replace_instruction(marker, call_pure_import(builder_before(marker), name, operands, count));
      continue;
    }
    operands[2] = address_of(module, name, type);
    operands[3] = address_of(module, format("%s%s", wanted.function, wanted.type == 'f' ? "f" : ""), type);
    replace_instruction(marker, build_call(builder_before(marker),
                                           wanted.type == 'f' ? CALL_SLEEF "float" : CALL_SLEEF "double",
                                           LLVMTypeOf(marker), operands, COUNT_OF(operands)));
  }
}
