/* Running LLVM's passes, and what happens when it fails. */
#ifndef COMPILER_IR_OPTIMIZER_H
#define COMPILER_IR_OPTIMIZER_H

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR >= 18
#define COMBINE "instcombine<no-verify-fixpoint>"
#else
#define COMBINE "instcombine"
#endif

LLVMModuleRef new_module(LLVMTargetMachineRef machine);
void run_passes(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *passes);

/* Inlines, and folds what then becomes constant, but leaves the code much as it was written. */
void unfold(LLVMModuleRef module, LLVMTargetMachineRef machine);

void lower_switches(LLVMModuleRef module, LLVMTargetMachineRef machine);

/* The process exits after `report` has been told the reason. */
void handle_llvm_failures(void (*report)(const char *reason));
_Noreturn void fail_in_llvm(const char *reason);

#endif
