/* A local array stays in a GPU's registers only if all its indices are constants, so a loop over a small one
 * is worth unrolling far past LLVM's usual limit. So is one over the indices of a teff_at that is still a
 * marker, which are then known exactly. */
#include "compiler/lower/passes.h"
#include <llvm-c/DebugInfo.h>

/* Half of a thread's registers, and more steps than any likely index takes. */
enum { MOST_BYTES = 512, DEEPEST_INDEX = 6 };

static unsigned loop_kind(void) { return metadata_kind("llvm.loop"); }

/* What `#pragma unroll` leaves on a loop. Such a node names itself first. */
static LLVMValueRef make_request(void) {
  static const char word[] = "llvm.loop.unroll.enable";
  LLVMContextRef context = LLVMGetGlobalContext();
  LLVMMetadataRef text = LLVMMDStringInContext2(context, word, sizeof word - 1);
  LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(context, NULL, 0), LLVMMDNodeInContext2(context, &text, 1)};
  LLVMMetadataRef node = LLVMMDNodeInContext2(context, parts, 2);
  LLVMMetadataReplaceAllUsesWith(parts[0], node);
  return LLVMMetadataAsValue(context, node);
}

/* A loop that has a pragma about unrolling keeps it. */
static bool ends_plain_loop(LLVMValueRef branch) {
  LLVMValueRef loop = LLVMGetMetadata(branch, loop_kind());
  for (unsigned k = 1; loop && k < LLVMGetMDNodeNumOperands(loop); k++) {
    LLVMValueRef name = LLVMGetOperand(LLVMGetOperand(loop, k), 0);
    const char *text = name ? LLVMGetMDString(name, &(unsigned){0}) : NULL;
    if (text && starts_with(text, "llvm.loop.unroll")) return false;
  }
  return loop != NULL;
}

/* Lists the last branch of each loop whose counter goes into `value`. */
static void find_loops(LLVMValueRef value, int depth, value_list *branches) {
  if (LLVMIsAPHINode(value)) {
    for (unsigned k = 0; k < LLVMCountIncoming(value); k++) {
      LLVMValueRef branch = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(value, k));
      if (ends_plain_loop(branch)) add_value(branches, branch);
    }
  } else if (depth < DEEPEST_INDEX && (LLVMIsABinaryOperator(value) || LLVMIsACastInst(value))) {
    for (unsigned k = 0; k < (unsigned)LLVMGetNumOperands(value); k++)
      find_loops(LLVMGetOperand(value, k), depth + 1, branches);
  }
}

LLVMValueRef request_unrolling(LLVMModuleRef module) {
  value_list all = instructions_of(module), branches = {0};
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef address = all.item[i];
    for (unsigned axis = 0; is_offset_marker(address) && axis < rank_of_offset(address); axis++)
      find_loops(index_of_offset(address, axis), 0, &branches);
    if (!LLVMIsAGetElementPtrInst(address)) continue;
    LLVMValueRef array = base_of(module, address, &(int64_t){0});
    if (!LLVMIsAAllocaInst(array) || size_of(module, LLVMGetAllocatedType(array)) > MOST_BYTES) continue;
    for (unsigned k = 1; k < (unsigned)LLVMGetNumOperands(address); k++)
      find_loops(LLVMGetOperand(address, k), 0, &branches);
  }
  LLVMValueRef request = branches.count ? make_request() : NULL;
  for (size_t i = 0; i < branches.count; i++) LLVMSetMetadata(branches.item[i], loop_kind(), request);
  return request;
}

void withdraw_unrolling(LLVMModuleRef module, LLVMValueRef request) {
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++)
    if (LLVMGetMetadata(all.item[i], loop_kind()) == request) LLVMSetMetadata(all.item[i], loop_kind(), NULL);
}
