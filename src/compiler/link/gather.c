/* LLVM's linker copies a link-once definition only if something refers to it, so marking every definition
 * that way takes just the needed part of a file. */
#include "compiler/link/gather.h"

#include "compiler/reach/reach.h"
#include <llvm-c/Linker.h>

/* An inline or weak definition stands in only until the one that wins is linked. */
static void yield_name(LLVMModuleRef module, LLVMValueRef global) {
  if (!LLVMIsAGlobalAlias(global)) {
    LLVMSetLinkage(global, LLVMAvailableExternallyLinkage);
    return;
  }
  const char *name = format("%s", name_of(global));
  set_name(global, "teff.overridden");
  LLVMSetLinkage(global, LLVMInternalLinkage);
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  LLVMReplaceAllUsesWith(global, LLVMGetTypeKind(type) == LLVMFunctionTypeKind
                                     ? LLVMAddFunction(module, name, type)
                                     : LLVMAddGlobal(module, type, name));
}

static LLVMModuleRef open_for_linking(const program *whole, const unit *source) {
  LLVMModuleRef module = open_unit(source, LLVMGetGlobalContext());
  LLVMSetModuleInlineAsm2(module, "", 0);
  if (whole->names_statics) name_static_variables(module, source);
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (LLVMGetLinkage(global) == LLVMAppendingLinkage) {
      /* The lists of constructors and of `used` symbols would bring host code along. */
      LLVMDeleteGlobal(global);
    } else if (!LLVMIsDeclaration(global) && !is_local(global)) {
      if (find_definition(whole, name_of(global)) == source)
        LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
      else
        yield_name(module, global);
    }
  }
  return module;
}

void link_module(LLVMModuleRef module, LLVMModuleRef added, const unit *source) {
  LLVMSetTarget(added, LLVMGetTarget(module));
  LLVMSetDataLayout(added, LLVMGetDataLayoutStr(module));
  if (LLVMLinkModules2(module, added)) fail("cannot link the device code of %s", source->source);
}

static const unit *next_needed(LLVMModuleRef module, const program *whole, bool library) {
  const unit *first = NULL;
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAvailableExternallyLinkage) continue;
    const unit *home = find_definition(whole, name_of(global));
    /* Taking units in order opens each part of the library once, as each needs only later ones. */
    if (home && (library || !home->is_library) && (!first || home < first)) first = home;
  }
  return first;
}

static void resolve(LLVMModuleRef module, const program *whole, bool library) {
  for (const unit *source; (source = next_needed(module, whole, library));)
    link_module(module, open_for_linking(whole, source), source);
}

void gather_functions(LLVMModuleRef module, const program *whole, const unit *home, const char *const *names,
                      const char *const *new_names, size_t count) {
  LLVMModuleRef own = open_for_linking(whole, home);
  for (size_t i = 0; i < count; i++) {
    LLVMValueRef function = LLVMGetNamedFunction(own, names[i]);
    LLVMSetLinkage(function, LLVMExternalLinkage);
    set_name(function, new_names[i]);
  }
  link_module(module, own, home);
  resolve(module, whole, false);
}

void gather_library(LLVMModuleRef module, const program *whole) { resolve(module, whole, true); }
