/* What the compiler needs to know of one kind of GPU. No code outside a target's folder knows its
 * instructions, its warp width or the form of its images. */
#ifndef COMPILER_TARGET_TARGET_H
#define COMPILER_TARGET_TARGET_H

#include "compiler/ir/ir.h"
#include "jit/request.h"

typedef struct {
  uint32_t id;      /* a TEFF_TARGET_ number */
  const char *name; /* of its folder, and so of its parts of the device library */
  uint64_t largest_block;
  const char *driver_symbols;     /* what an image may leave undefined, as patterns for `matches` */
  const char *is_local_intrinsic; /* says whether an address is in a thread's own memory */

  LLVMTargetMachineRef (*make_machine)(const code_request *asked);

  /* For a module into which the target's parts of the device library have just been linked. */
  void (*prepare_library)(LLVMModuleRef module, LLVMTargetMachineRef machine);

  /* Gives the target's fast form of a division or square root that may be approximate, or NULL. */
  LLVMValueRef (*approximate)(LLVMValueRef instruction);

  /* Makes LOOPS_ENTRY a kernel that takes the launch's block by value. */
  void (*make_entry)(LLVMModuleRef module, const code_request *asked);

  /* Takes an optimized module, and gives its code and the name of its entry there. */
  byte_range (*emit)(LLVMModuleRef module, LLVMTargetMachineRef machine, const code_request *asked,
                     const char **entry);
} target;

/* Each kernel gets ready code for all of these. The list ends with NULL. */
extern const target *const targets[];

const target *find_target(uint32_t id);

#endif
