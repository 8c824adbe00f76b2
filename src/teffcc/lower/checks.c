/* What a kernel must not do. The checks see optimized code, so what a kernel cannot reach does not count. */
#include "common/sections.h"
#include "passes.h"
#include "refusal.h"
#include <string.h>

#define GUARD "or keep it from the GPU with #ifndef TEFF_DEVICE_PASS"

static const struct {
  const char *callees, *deed, *cure;
} known_calls[] = {
    {HOST_ASSEMBLY_MARKER, "uses inline assembly for the host's processor", "write it in C, " GUARD},
    {"llvm.x86.* llvm.aarch64.*", "uses an intrinsic of the host's processor", "write it in plain C, " GUARD},
    {"llvm.va_start*", "calls a function with variable arguments",
     "pass the arguments in an array or a struct"},
    {"__errno_location", "uses 'errno', which exists only on the host",
     "test the result instead, with isnan or isinf for instance"},
    {"__ctype_*", "uses the tables of <ctype.h>, which exist only on the host",
     "compare the characters directly"},
    {"__kmpc_* omp_*", "uses OpenMP's runtime, which exists only on the host",
     "remove the directive or call: the kernel is already parallel"},
    {"malloc calloc realloc free aligned_alloc posix_memalign", NULL,
     "use a local array of constant size, a scratch(T, rank, name) role, or a view made before the launch"},
    {"rand srand random drand48", NULL, "use a generator whose state is a local variable or lives in a view"},
    {"exit _exit _Exit", NULL, "use assert or abort, or report the failure through a reduce role"},
    {"teff_*", NULL, "call it before or after the launch, or make this a TEFF_HOST_KERNEL"},
};

static const refusal wide_atomic = {.deed = "makes an atomic access that is over 8 bytes wide, or misaligned",
                                    .cure = "use teff_atomic_add and its relatives, which take any type"};

/* A static variable is "function.name" to LLVM, and any name may have gained a suffix. */
static const char *variable_name(LLVMValueRef variable) {
  const char *name = name_of(variable), *end = strstr(name, HOST_VARIABLE_SUFFIX);
  char *whole = format("%.*s", (int)(end ? (size_t)(end - name) : strlen(name)), name);
  char *dot = strrchr(whole, '.');
  if (dot && dot[1] >= '0' && dot[1] <= '9') *dot = 0;
  dot = strchr(whole, '.');
  return dot && dot[1] ? dot + 1 : whole;
}

static const char *cure_for_missing(const program *whole) {
  const char *cure = "compile the file that defines it with teffcc and link it as an object or from a static "
                     "library, " GUARD;
  for (size_t i = 0; i < whole->unit_count; i++)
    if (*whole->units[i].complaint)
      cure = format("%s\n  note: it may be in a part of %s that clang could not compile:\n%s", cure,
                    whole->units[i].source, whole->units[i].complaint);
  return cure;
}

static refusal check_variable(LLVMValueRef variable, const program *whole) {
  const char *name = variable_name(variable);
  if (!strstr(name_of(variable), HOST_VARIABLE_SUFFIX))
    return (refusal){.deed = format("uses '%s', whose value is known only on the host", name),
                     .cure = cure_for_missing(whole)};
  return (refusal){
      .deed = format("uses '%s', a %s variable that is not const", name,
                     LLVMIsThreadLocal(variable) ? "thread-local" : "global or static"),
      .cure = format("declare it const, or pass it to the kernel as value(T, %s) or in a view", name)};
}

static refusal check_function(LLVMValueRef function, const program *whole) {
  const char *name = name_of(function);
  const char *deed = format("calls '%s', which exists only on the host", name);
  if (starts_with(name, "__atomic_")) return wide_atomic;
  for (size_t i = 0; i < COUNT_OF(known_calls); i++)
    if (matches(name, known_calls[i].callees))
      return (refusal){.deed = known_calls[i].deed ? known_calls[i].deed : deed, .cure = known_calls[i].cure};
  if (starts_with(name, "llvm.")) return (refusal){0};
  return (refusal){.deed = deed, .cure = cure_for_missing(whole)};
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
    return (refusal){.deed = "has a local array whose length is not a constant (a VLA or alloca)",
                     .cure = "give it a constant largest length, or use a scratch(T, rank, name) role"};
  if (is_wide_atomic(instruction)) return wide_atomic;
  if (LLVMIsAIndirectBrInst(instruction) || LLVMIsACallBrInst(instruction))
    return (refusal){.deed = "uses a computed goto", .cure = "use a switch"};
  if (equal(callee_name(instruction), UNCOMPILED_MARKER)) {
    const char *complaint = string_of(LLVMGetOperand(instruction, 0));
    return (refusal){.deed = format("reaches code that clang cannot compile: %s", complaint ? complaint : ""),
                     .cure = "write it in C that clang 19 also takes, " GUARD};
  }
  if (disagrees_with_callee(instruction))
    return (refusal){
        .deed = format("calls '%s' with types that differ from its definition", callee_name(instruction)),
        .cure = "declare it with a full prototype, in a header that both files include"};
  return (refusal){0};
}

static bool is_wanted(refusal found, const char *deed) {
  return found.deed && (!deed || equal(found.deed, deed));
}

refusal find_refusal(LLVMModuleRef module, const program *whole, const kernel *source, const char *deed) {
  value_list all = instructions_of(module), globals = globals_of(module);
  for (size_t i = 0; i < all.count; i++) {
    refusal found = check_instruction(all.item[i]);
    if (!found.deed) found = check_pointer_origins(all.item[i], source, all);
    found.instruction = all.item[i];
    if (is_wanted(found, deed)) return found;
  }
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (!LLVMIsDeclaration(global) || matches(name_of(global), DRIVER_SYMBOLS " " STRING_MARKER)) continue;
    refusal found = LLVMIsAFunction(global) ? check_function(global, whole) : check_variable(global, whole);
    found.instruction = instruction_using(global, (value_list){0});
    if (found.instruction && is_wanted(found, deed)) return found;
  }
  return (refusal){0};
}
