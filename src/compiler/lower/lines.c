/* The body is inlined once for each way through a tile, and the optimizer joins instructions that the ways
 * have in common. If their calls differ, the result gets the line of the caller that they share, in Teff's
 * headers. So each instruction keeps its own line, and loses the calls between that and its function. */
#include "compiler/lower/passes.h"
#include <llvm-c/DebugInfo.h>

void forget_call_chains(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetGlobalContext();
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMMetadataRef place = LLVMInstructionGetDebugLoc(all.item[i]);
    LLVMMetadataRef function = LLVMGetSubprogram(function_of(all.item[i]));
    if (!place || !function || !LLVMDILocationGetInlinedAt(place)) continue;
    LLVMMetadataRef caller =
        LLVMDIBuilderCreateDebugLocation(context, LLVMDISubprogramGetLine(function), 0, function, NULL);
    LLVMInstructionSetDebugLoc(all.item[i],
                               LLVMDIBuilderCreateDebugLocation(context, LLVMDILocationGetLine(place),
                                                                LLVMDILocationGetColumn(place),
                                                                LLVMDILocationGetScope(place), caller));
  }
}
