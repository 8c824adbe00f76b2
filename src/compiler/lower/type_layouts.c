/* The IR was made for the host, and names a member by its number. So a target must put each member where the
 * host does. LLVM 17 does not, for an __int128 that is packed to 8 bytes on x86-64. */
#include "compiler/lower/passes.h"
#include <llvm-c/Target.h>

static bool is_alike(LLVMTypeRef type, LLVMTargetDataRef host, LLVMTargetDataRef device) {
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) return is_alike(LLVMGetElementType(type), host, device);
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind || LLVMIsOpaqueStruct(type)) return true;
  for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
    if (LLVMOffsetOfElement(host, type, i) != LLVMOffsetOfElement(device, type, i) ||
        !is_alike(LLVMStructGetTypeAtIndex(type, i), host, device))
      return false;
  return LLVMABISizeOfType(host, type) == LLVMABISizeOfType(device, type);
}

void check_type_layouts(LLVMModuleRef module, const char *host_layout) {
  LLVMTargetDataRef host = LLVMCreateTargetData(host_layout), device = LLVMGetModuleDataLayout(module);
  const value_list all = instructions_of(module);
  bool all_alike = true;
  for (size_t i = 0; i < all.count; i++)
    if (LLVMIsAGetElementPtrInst(all.item[i]))
      all_alike &= is_alike(LLVMGetGEPSourceElementType(all.item[i]), host, device);
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    all_alike &= is_alike(LLVMGlobalGetValueType(global), host, device);
  if (!all_alike) fail_in_llvm("a packed struct with an __int128, which needs LLVM 18 or later");
}
