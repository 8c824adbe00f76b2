#include "compiler/target/nvptx/nvptx.h"

#include "compiler/lower/passes.h"
#include <ctype.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <string.h>

#define DRIVER_SYMBOLS "vprintf __assertfail teff_shared"

/* PTX 7.7 takes parameters of up to the first size. Larger ones need 8.1, and so a newer driver. */
enum { SMALL_BLOCK = 4096, LARGEST_BLOCK = 32764 };

/* A process makes one image, or only ready code, so the first request may decide the options. */
static void start_llvm(const code_request *asked) {
  static bool has_started;
  if (has_started) return;
  has_started = true;
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  word_list options = {0};
  ADD(&options, "teff-compiler");
  /* These versions would call a library function to divide an __int128. */
  if (LLVM_VERSION_MAJOR < 19) ADD(&options, "-expand-div-rem-bits=64");
  /* With no other warp to run meanwhile, each instruction of a loop's own counts. */
  if (asked->mode & TEFF_GPU_SPREAD_) ADD(&options, "-unroll-partial-threshold=400");
  if (options.count > 1) LLVMParseCommandLineOptions((int)options.count, options.item, NULL);
}

static LLVMTargetMachineRef make_machine(const code_request *asked) {
  static const char triple[] = "nvptx64-nvidia-cuda";
  start_llvm(asked);
  LLVMTargetRef found;
  char *error;
  if (LLVMGetTargetFromTriple(triple, &found, &error)) fail("%s", error);
  /* With a smaller code model, a table of pointers would become one of differences, which PTX cannot hold. */
  return LLVMCreateTargetMachine(found, triple, asked->waits_for_previous ? "sm_90" : "sm_70",
                                 asked->block_size > SMALL_BLOCK ? "+ptx81"
                                 : asked->waits_for_previous     ? "+ptx78"
                                                                 : "+ptx77",
                                 LLVMCodeGenLevelAggressive, LLVMRelocDefault, LLVMCodeModelLarge);
}

void build_ptx(LLVMBuilderRef builder, const char *text, const char *constraints, LLVMValueRef *operands,
               unsigned count) {
  LLVMTypeRef type = function_type(LLVMVoidType(), operands, count);
  char *with_clobber = format("%s%s~{memory}", constraints, count ? "," : "");
  LLVMValueRef assembly = LLVMGetInlineAsm(type, (char *)text, strlen(text), with_clobber,
                                           strlen(with_clobber), true, false, LLVMInlineAsmDialectATT, false);
  LLVMBuildCall2(builder, type, assembly, operands, count, "");
}

static void prepare_library(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  mend_rounding_to_even(module);
  run_passes(module, machine, "nvvm-reflect");
}

static LLVMValueRef approximate(LLVMValueRef instruction) {
  if (LLVMTypeOf(instruction) != LLVMFloatType()) return NULL;
  const bool divides = LLVMGetInstructionOpcode(instruction) == LLVMFDiv;
  LLVMValueRef operands[] = {LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)};
  return build_call(builder_before(instruction),
                    divides ? "llvm.nvvm.div.approx.f" : "llvm.nvvm.sqrt.approx.f", LLVMFloatType(), operands,
                    divides ? 2 : 1);
}

/* Lets the code take the block's address without a copy in each thread's memory. LLVM reads the mark from
 * version 19 on, and from 22 on finds it by itself. */
static void mark_grid_constant(LLVMModuleRef module, LLVMValueRef entry) {
  static const char key[] = "grid_constant";
  LLVMContextRef context = LLVMGetGlobalContext();
  LLVMMetadataRef first = LLVMValueAsMetadata(LLVMConstInt(LLVMInt32Type(), 1, false));
  LLVMMetadataRef parts[] = {LLVMValueAsMetadata(entry), LLVMMDStringInContext2(context, key, sizeof key - 1),
                             LLVMMDNodeInContext2(context, &first, 1)};
  if (LLVM_VERSION_MAJOR >= 19 && LLVM_VERSION_MAJOR < 22)
    LLVMAddNamedMetadataOperand(
        module, "nvvm.annotations",
        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, COUNT_OF(parts))));
}

/* In C the entry takes the block's address, because the host's ABI may split a struct that is passed whole.
 */
static void make_entry(LLVMModuleRef module, const code_request *asked) {
  LLVMValueRef entry = LLVMGetNamedFunction(module, LOOPS_ENTRY);
  LLVMSetVisibility(entry, LLVMDefaultVisibility);
  LLVMSetFunctionCallConv(entry, LLVMPTXKernelCallConv);
  LLVMAddAttributeAtIndex(entry, 1,
                          LLVMCreateTypeAttribute(LLVMGetGlobalContext(), attribute_kind("byval"),
                                                  LLVMArrayType2(LLVMInt8Type(), asked->block_size)));
  add_attribute(entry, 1, "align", asked->block_alignment);
  /* No store can change the block, so its members need not be read again after one. */
  add_attribute(entry, 1, "noalias", 0);
  add_attribute(entry, 1, "readonly", 0);
  mark_grid_constant(module, entry);
}

static char *identifier(const char *prefix, const char *name) {
  char *text = format("%s%s", prefix, name);
  for (char *c = text; *c; c++)
    if (!isalnum((unsigned char)*c)) *c = '_';
  return text;
}

static const char *name_for_ptx(LLVMModuleRef module, const char *kernel) {
  LLVMValueRef entry = LLVMGetNamedFunction(module, LOOPS_ENTRY);
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    if (equal(name_of(global), TEFF_GPU_LOCK_TABLE_))
      LLVMSetLinkage(global, LLVMExternalLinkage);
    else if (global != entry && !LLVMIsDeclaration(global))
      set_name(global, identifier(format("teff_private_%zu_", i), name_of(global)));
  }
  const bool is_reserved = matches(
      identifier("", kernel), "WARP_SZ _* function_name inlined_at " DRIVER_SYMBOLS " " TEFF_GPU_LOCK_TABLE_);
  set_name(entry, identifier(is_reserved ? "kernel_" : "", kernel));
  return format("%s", name_of(entry));
}

/* The code generator may itself call for a library function, which would fail only when the image is loaded.
 */
static void check_externals(const char *text) {
  static const char keyword[] = "\n.extern .func";
  while ((text = strstr(text, keyword))) {
    text += strlen(keyword);
    const char *name = text + strcspn(text, "\n");
    while (name[-1] != ' ') name--;
    name = format("%.*s", (int)strcspn(name, "(\n"), name);
    if (!matches(name, DRIVER_SYMBOLS)) fail_in_llvm(format("it needs the function '%s'", name));
  }
}

static byte_range emit(LLVMModuleRef module, LLVMTargetMachineRef machine, const code_request *asked,
                       const char **entry) {
  /* The wait is added only now, so that no optimizer can move a load before it. */
  LLVMBasicBlockRef start = LLVMGetEntryBasicBlock(LLVMGetNamedFunction(module, LOOPS_ENTRY));
  if (asked->waits_for_previous)
    build_ptx(builder_before(LLVMGetFirstInstruction(start)), "griddepcontrol.wait;", "", NULL, 0);
  lower_atomics(module);
  mend_rotations(module);
  mend_byte_comparisons(module);
  /* Newer versions of LLVM would make them, but they have not been tried on a GPU or its emulator. */
  EACH_FUNCTION(function, module) { LLVMAddTargetDependentFunctionAttr(function, "no-jump-tables", "true"); }
  *entry = name_for_ptx(module, asked->name);
  merge_circular_tables(module);

  char *error;
  LLVMMemoryBufferRef buffer;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &error, &buffer))
    fail_in_llvm(error);
  const char *text = format("%.*s", (int)LLVMGetBufferSize(buffer), LLVMGetBufferStart(buffer));
  check_externals(text);
  return (byte_range){text, strlen(text) + 1};
}

const target nvptx_target = {.id = TEFF_TARGET_NVPTX_,
                             .name = "nvptx",
                             .largest_block = LARGEST_BLOCK,
                             .driver_symbols = DRIVER_SYMBOLS,
                             .is_local_intrinsic = "llvm.nvvm.isspacep.local",
                             .prepare_library = prepare_library,
                             .make_machine = make_machine,
                             .approximate = approximate,
                             .make_entry = make_entry,
                             .emit = emit};
