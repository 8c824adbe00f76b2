/* Makes a module of host IR into one for the GPU. */
#include "compiler/device/variant.h"
#include "compiler/ir/versions.h"
#include "compiler/lower/passes.h"
#include <llvm-c/Comdat.h>

static void retarget_function(LLVMValueRef function) {
  /* A callee whose target attributes differ from its caller's is silently not inlined. */
  static const char *const host_only[] = {"target-cpu",
                                          "target-features",
                                          "tune-cpu",
                                          "frame-pointer",
                                          "min-legal-vector-width",
                                          "no-builtins",
                                          "uwtable",
                                          "ssp",
                                          "sspstrong",
                                          "sspreq",
                                          "optnone",
                                          "denormal-fp-math",
                                          "denormal-fp-math-f32"};
  for (size_t i = 0; i < COUNT_OF(host_only); i++) remove_attribute(function, host_only[i]);
  /* Otherwise a barrier may be copied into both arms of a branch. The optimizer takes the mark off the
   * functions that hold none. */
  add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
}

void isolate_host_parts(LLVMModuleRef module) {
  /* A variable's value belongs to the host. As a declaration it cannot be folded, so each use that matters
   * survives to be refused. */
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
    if (LLVMIsGlobalConstant(global) && !LLVMIsThreadLocal(global)) continue;
    LLVMSetInitializer(global, NULL);
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetComdat(global, NULL);
    /* Keeps a file's own variable from being taken for another file's definition. */
    set_name(global, format("%s" HOST_VARIABLE_SUFFIX, name_of(global)));
  }
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef assembly = LLVMIsACallInst(all.item[i]) ? LLVMGetCalledValue(all.item[i]) : NULL;
    if (!assembly || !LLVMIsAInlineAsm(assembly)) continue;
    /* An empty statement without operands is a compiler barrier, which means the same everywhere. */
    if (is_empty_assembly(assembly) && !LLVMGetNumArgOperands(all.item[i]) && !LLVMGetFirstUse(all.item[i]))
      continue;
    replace_instruction(all.item[i], build_call(builder_before(all.item[i]), HOST_ASSEMBLY_MARKER,
                                                LLVMTypeOf(all.item[i]), NULL, 0));
  }
}

void retarget(LLVMModuleRef module) {
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    /* A target's own function, which is linked later, may hold a barrier too. */
    if (LLVMIsAFunction(global) && LLVMIsDeclaration(global) && starts_with(name_of(global), "teff_gpu_"))
      retarget_function(global);
    if (LLVMIsDeclaration(global)) continue;
    if (!matches(name_of(global), LOOPS_ENTRY " " PART_PREFIX "*"))
      LLVMSetLinkage(global, LLVMInternalLinkage);
    if (LLVMIsAGlobalAlias(global)) {
      LLVMReplaceAllUsesWith(global, LLVMAliasGetAliasee(global));
      continue;
    }
    LLVMSetComdat(global, NULL);
    LLVMSetSection(global, "");
    if (LLVMIsAFunction(global)) retarget_function(global);
    if (equal(name_of(global), TEFF_GPU_LOCK_TABLE_)) LLVMSetExternallyInitialized(global, true);
  }
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++)
    if (LLVMIsACallInst(all.item[i]) && !*callee_name(all.item[i]))
      add_attribute(all.item[i], LLVMAttributeFunctionIndex, "convergent", 0);
}

void declare_markers(LLVMModuleRef module) {
  static const char *const pure[] = {"memory", "nounwind", "willreturn", "nosync", "speculatable"};
  EACH_FUNCTION(function, module) {
    if (!LLVMIsDeclaration(function) ||
        !matches(name_of(function), CELL_MARKER " " READ_ONLY_MARKER " " LOCAL_MARKER " " LATE_MARKER
                                                " teff_gpu_mode_ " TRANSLATE_MARKER " " OFFSET_MARKER "*"))
      continue;
    remove_attribute(function, "convergent");
    for (size_t i = 0; i < COUNT_OF(pure); i++)
      add_attribute(function, LLVMAttributeFunctionIndex, pure[i], 0);
  }
}

bool is_block(LLVMValueRef value) {
  return LLVMIsAArgument(value) && equal(name_of(LLVMGetParamParent(value)), LOOPS_ENTRY);
}
