#include "compiler/ir/optimizer.h"

#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>

static void (*report_failure)(const char *reason);

void fail_in_llvm(const char *reason) {
  report_failure(reason);
  exit(EXIT_FAILURE);
}

/* LLVM's warnings are about hints for the host, such as a loop that was to be vectorized. */
static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  (void)context;
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    fail_in_llvm(LLVMGetDiagInfoDescription(diagnostic));
}

void handle_llvm_failures(void (*report)(const char *reason)) {
  report_failure = report;
  LLVMInstallFatalErrorHandler(fail_in_llvm);
  LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);
}

LLVMModuleRef new_module(LLVMTargetMachineRef machine) {
  LLVMModuleRef module = LLVMModuleCreateWithName("");
  LLVMSetTarget(module, LLVMGetTargetMachineTriple(machine));
  LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
  return module;
}

void run_passes(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *passes) {
  LLVMErrorRef error = LLVMRunPasses(module, passes, machine, LLVMCreatePassBuilderOptions());
  if (error) fail_in_llvm(LLVMGetErrorMessage(error));
}

/* Newer versions have a hyphen in the name. */
void lower_switches(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  LLVMErrorRef unknown = LLVMRunPasses(module, "lower-switch", machine, LLVMCreatePassBuilderOptions());
  if (!unknown) return;
  LLVMConsumeError(unknown);
  run_passes(module, machine, "lowerswitch");
}

/* Inlining makes a table constant, unrolling indexes it, and the call that is then direct can be inlined in
 * turn. Shrinking the functions first halves the time that this takes. */
void unfold(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  run_passes(module, machine,
             "globaldce,function(sroa),ipsccp,globaldce,always-inline,globaldce,function(lower-expect),"
             "cgscc(devirt<8>(inline,function(sroa,early-cse,simplifycfg," COMBINE ","
             "loop(loop-rotate,loop-unroll-full),sroa," COMBINE ",simplifycfg))),globaldce");
}
