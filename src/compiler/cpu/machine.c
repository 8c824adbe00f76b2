#include "compiler/cpu/machine.h"

#include <llvm-c/Target.h>
#include <string.h>
#include <teff/detail/abi/kernel.h>

typedef struct {
  const char *processor, *features;
  vector_unit unit;
} instruction_set;

#ifdef __x86_64__
static const char triple[] = "x86_64-unknown-linux-gnu";

/* Without `fast-gather`, a masked gather would be a branch for each lane. */
static const instruction_set sets[] = {
    [TEFF_BASELINE_] = {"x86-64", "", {128, false, false, false, NULL}},
    [TEFF_AVX2_] = {"x86-64-v3", "+fast-gather", {256, true, true, false, "avx2"}},
    [TEFF_AVX512_] = {"x86-64-v4", "", {512, true, true, true, "avx512f"}}};
#else
static const char triple[] = "aarch64-unknown-linux-gnu";
static const instruction_set sets[] = {
    [TEFF_BASELINE_] = {"generic", "+neon", {128, false, false, false, "advsimd"}}};
#endif

LLVMTargetMachineRef make_cpu_machine(unsigned instructions) {
  if (instructions >= COUNT_OF(sets))
    fail("this compiler has no instruction set with the number %u", instructions);
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMTargetRef found;
  char *error;
  if (LLVMGetTargetFromTriple(triple, &found, &error)) fail("%s", error);
  return LLVMCreateTargetMachine(found, triple, sets[instructions].processor, sets[instructions].features,
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
}

const vector_unit *vector_unit_of(unsigned instructions) { return &sets[instructions].unit; }

bool has_fused_instruction(LLVMValueRef function) {
  static const char key[] = "target-features";
  LLVMAttributeRef features =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, sizeof key - 1);
  unsigned length = 0;
  const char *text = features ? LLVMGetStringAttributeValue(features, &length) : "";
  return starts_with(triple, "aarch64") || contains((byte_range){text, length}, "+fma");
}

void adopt_function(LLVMValueRef function) {
  static const char *const options[] = {
      "target-cpu", "target-features", "tune-cpu", "frame-pointer", "uwtable", "min-legal-vector-width",
      "ssp",        "sspstrong",       "sspreq",   "optnone",       "optsize", "minsize"};
  for (size_t i = 0; i < COUNT_OF(options); i++) remove_attribute(function, options[i]);
  if (LLVMIsDeclaration(function)) return;
  add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
  LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
}

void avoid_gathers(LLVMValueRef function) {
  if (starts_with(triple, "x86") && LLVM_VERSION_MAJOR >= 18)
    LLVMAddTargetDependentFunctionAttr(function, "target-features", "+prefer-no-gather,+prefer-no-scatter");
}
