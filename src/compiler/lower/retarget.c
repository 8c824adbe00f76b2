/* Makes a module of host IR into one for the GPU. */
#include "compiler/lower/passes.h"
#include <ctype.h>
#include <llvm-c/Comdat.h>

#define LOCK_TABLE "teff_locks"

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
    size_t length;
    LLVMGetInlineAsmAsmString(assembly, &length);
    /* An empty statement without operands is a compiler barrier, which means the same everywhere. */
    if (!length && !LLVMGetNumArgOperands(all.item[i]) && !LLVMGetFirstUse(all.item[i])) continue;
    replace_instruction(all.item[i], build_call(builder_before(all.item[i]), HOST_ASSEMBLY_MARKER,
                                                LLVMTypeOf(all.item[i]), NULL, 0));
  }
}

void retarget(LLVMModuleRef module) {
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (LLVMIsDeclaration(global)) continue;
    if (!equal(name_of(global), GATHERED_ENTRY)) LLVMSetLinkage(global, LLVMInternalLinkage);
    if (LLVMIsAGlobalAlias(global)) {
      LLVMReplaceAllUsesWith(global, LLVMAliasGetAliasee(global));
      continue;
    }
    LLVMSetComdat(global, NULL);
    LLVMSetSection(global, "");
    if (LLVMIsAFunction(global)) retarget_function(global);
    if (equal(name_of(global), LOCK_TABLE)) LLVMSetExternallyInitialized(global, true);
  }
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++)
    if (LLVMIsACallInst(all.item[i]) && !*callee_name(all.item[i]))
      add_attribute(all.item[i], LLVMAttributeFunctionIndex, "convergent", 0);
}

static void annotate(LLVMModuleRef module, LLVMValueRef entry, const char *key, LLVMMetadataRef value) {
  LLVMContextRef context = LLVMGetGlobalContext();
  LLVMMetadataRef parts[] = {LLVMValueAsMetadata(entry),
                             LLVMMDStringInContext2(context, key, bytes_of(key).size), value};
  LLVMAddNamedMetadataOperand(
      module, "nvvm.annotations",
      LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, COUNT_OF(parts))));
}

/* In C the entry takes the block's address, because the host's ABI may split a struct that is passed whole.
 */
void make_gpu_entry(LLVMModuleRef module, const kernel *source) {
  LLVMContextRef context = LLVMGetGlobalContext();
  LLVMValueRef entry = LLVMGetNamedFunction(module, GATHERED_ENTRY);
  remove_attribute(entry, "alwaysinline");
  LLVMSetVisibility(entry, LLVMDefaultVisibility);
  LLVMSetFunctionCallConv(entry, LLVMPTXKernelCallConv);
  LLVMTypeRef block_type = LLVMArrayType2(LLVMInt8Type(), source->block_size);
  LLVMAddAttributeAtIndex(entry, 1, LLVMCreateTypeAttribute(context, attribute_kind("byval"), block_type));
  add_attribute(entry, 1, "align", source->block_alignment);
  /* No store can change the block, so its members need not be read again after one. */
  add_attribute(entry, 1, "noalias", 0);
  add_attribute(entry, 1, "readonly", 0);
  /* And this lets the code take the block's address without a copy in each thread's memory. */
  LLVMMetadataRef first = LLVMValueAsMetadata(LLVMConstInt(LLVMInt32Type(), 1, false));
  annotate(module, entry, "grid_constant", LLVMMDNodeInContext2(context, &first, 1));
}

bool is_block(LLVMValueRef value) {
  return LLVMIsAArgument(value) && equal(name_of(LLVMGetParamParent(value)), GATHERED_ENTRY);
}

static char *identifier(const char *prefix, const char *name) {
  char *text = format("%s%s", prefix, name);
  for (char *c = text; *c; c++)
    if (!isalnum((unsigned char)*c)) *c = '_';
  return text;
}

const char *ptx_entry_name(const kernel *source) {
  const char *name = identifier("", source->name);
  bool reserved = matches(name, "WARP_SZ _* vprintf function_name inlined_at teff_shared " LOCK_TABLE);
  return reserved ? identifier("kernel_", name) : name;
}

void name_for_ptx(LLVMModuleRef module, const kernel *source) {
  LLVMValueRef entry = LLVMGetNamedFunction(module, GATHERED_ENTRY);
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (equal(name_of(global), LOCK_TABLE))
      LLVMSetLinkage(global, LLVMExternalLinkage);
    else if (global != entry && !LLVMIsDeclaration(global))
      set_name(global, identifier(format("teff_private_%zu_", i), name_of(global)));
  }
  set_name(entry, ptx_entry_name(source));
}
