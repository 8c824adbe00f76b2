#include "compiler/lower/image.h"
#include "compiler/analysis/refusal.h"
#include "compiler/link/cache.h"
#include "compiler/lower/passes.h"
#include <llvm-c/DebugInfo.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

static const char triple[] = "nvptx64-nvidia-cuda";

/* PTX 7.7 takes parameters of up to 4 KB. Larger ones need 8.1, and so a newer driver. */
enum { SMALL_BLOCK = 4096 };

#define COMBINE "instcombine<no-verify-fixpoint>"

/* Folds the templates of Teff's headers: inlining makes a table constant, unrolling indexes it, and the call
 * that is then direct can be inlined in turn. Shrinking them first halves the time that this takes. */
static const char unfolding[] =
    "function(sroa),ipsccp,globaldce,always-inline,globaldce,function(nvvm-reflect,lower-expect),"
    "cgscc(devirt<8>(inline,function(sroa,early-cse,simplifycfg," COMBINE ","
    "loop(loop-rotate,loop-unroll-full),sroa," COMBINE ",simplifycfg))),globaldce";

/* For the library calls that are added after the optimizer has run. */
static const char tidying[] =
    "function(nvvm-reflect,sroa),always-inline,cgscc(inline),globaldce,function(sroa," COMBINE
    ",simplifycfg,loop(loop-rotate,loop-unroll-full)," COMBINE ",simplifycfg)";

typedef struct {
  const program *whole;
  const kernel *source;
  unsigned variant;
  LLVMTargetMachineRef machine;
  LLVMModuleRef module;
  word_list names; /* the external names that gathering looked up */
} job;

static const kernel *current_kernel;

void report_llvm_failure(const kernel *source, const char *reason) {
  report_refusal(
      source, (refusal){.deed = format("uses something that LLVM cannot compile for a GPU: %s", reason),
                        .cure = "look for an unusual builtin or type in the kernel and in what it calls, and "
                                "keep that from the GPU with #ifndef TEFF_DEVICE_PASS"});
}

static void on_fatal_error(const char *reason) {
  report_llvm_failure(current_kernel, reason);
  exit(EXIT_FAILURE);
}

/* LLVM's warnings are about hints for the host, such as a loop that was to be vectorized. */
static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  (void)context;
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    on_fatal_error(LLVMGetDiagInfoDescription(diagnostic));
}

void start_llvm(void) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

static LLVMTargetMachineRef make_machine(const kernel *source) {
  LLVMTargetRef target;
  char *error;
  if (LLVMGetTargetFromTriple(triple, &target, &error)) fail("%s", error);
  return LLVMCreateTargetMachine(target, triple, "sm_70",
                                 source->block_size > SMALL_BLOCK ? "+ptx81" : "+ptx77",
                                 LLVMCodeGenLevelAggressive, LLVMRelocDefault, LLVMCodeModelDefault);
}

static void run_passes(const job *work, const char *passes) {
  LLVMErrorRef error = LLVMRunPasses(work->module, passes, work->machine, LLVMCreatePassBuilderOptions());
  if (error) on_fatal_error(LLVMGetErrorMessage(error));
}

static void note_names(job *work) {
  value_list globals = globals_of(work->module);
  for (size_t i = 0; i < globals.count; i++)
    if (!is_local(globals.item[i])) ADD(&work->names, format("%s", name_of(globals.item[i])));
}

static void gather(job *work, bool keep_lines) {
  LLVMModuleRef module = work->module = LLVMModuleCreateWithName("");
  LLVMSetTarget(module, triple);
  LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(work->machine));
  gather_entry(module, work->whole, work->source->home, work->source->entry[work->variant]);
  note_names(work);
  pack_printf_arguments(module);
  call_library_for_math(module);
  isolate_host_parts(module);
  gather_library(module, work->whole);
  note_names(work);
  if (!keep_lines) LLVMStripModuleDebugInfo(module);
}

static void unfold(const job *work) {
  retarget(work->module);
  make_gpu_entry(work->module, work->source);
  declare_read_only_marker(work->module);
  align_struct_arguments(work->module);
  declare_local_marker(work->module);
  declare_late_marker(work->module);
  run_passes(work, unfolding);
  if (fix_stack_frames(work->module)) run_passes(work, unfolding);
  while (read_value_in_place(work->module)) continue;
  LLVMValueRef request = request_unrolling(work->module);
  if (request) {
    run_passes(work, unfolding);
    withdraw_unrolling(work->module, request);
  }
  reveal_late_numbers(work->module);
  find_local_atomics(work->module);
  mark_read_only_loads(work->module);
}

static void optimize(const job *work) {
  run_passes(work, "default<O3>");
  fix_stack_frames(work->module);
}

/* Those of `all` whose kind is, or is not, among the kinds of `others`. */
static refusal_list select_by_kind(refusal_list all, refusal_list others, bool among) {
  word_list kinds = {0};
  for (size_t i = 0; i < others.count; i++)
    if (!has_word(kinds, others.item[i].kind)) ADD(&kinds, others.item[i].kind);
  refusal_list chosen = {0};
  for (size_t i = 0; i < all.count; i++)
    if (has_word(kinds, all.item[i].kind) == among) add_refusal(&chosen, all.item[i]);
  return chosen;
}

/* Reports the reasons that the module shows as it stands, and gives the rest. */
static refusal_list report_placed(const job *work, refusal_list reasons) {
  const refusal_list placed =
      select_by_kind(find_refusals(work->module, work->whole, work->source), reasons, true);
  report_refusals(work->source, placed);
  return select_by_kind(reasons, placed, false);
}

/* Starts again with line numbers. They are sharpest before the optimizer has moved and merged things. */
static _Noreturn void explain(job *work, refusal_list reasons) {
  gather(work, true);
  unfold(work);
  reasons = report_placed(work, reasons);
  if (reasons.count) {
    optimize(work);
    report_refusals(work->source, report_placed(work, reasons));
  }
  exit(EXIT_FAILURE);
}

static void legalize(const job *work) {
  bool added = resolve_printf_markers(work->module);
  added |= call_library_for_math(work->module);
  added |= call_library_for_memory(work->module);
  added |= call_library_for_int128(work->module);
  if (added) {
    gather_library(work->module, work->whole);
    retarget(work->module);
    run_passes(work, tidying);
  }
  spell_out_orderings(work->module);
  name_for_ptx(work->module, work->source);
  merge_circular_tables(work->module);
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
    if (!matches(name, DRIVER_SYMBOLS)) on_fatal_error(format("it needs the function '%s'", name));
  }
}

static byte_range emit(const job *work, bool acquires) {
  /* The strided variant repeats its iteration in a loop. */
  const char *ending = can_recurse(work->module) ? TEFF_GPU_RECURSIVE_
                       : count_loops_and_calls(work->module) <= (work->variant == TEFF_GPU_STRIDED_)
                           ? TEFF_GPU_STRAIGHT_
                           : "";
  char *error;
  LLVMMemoryBufferRef buffer;
  if (LLVMTargetMachineEmitToMemoryBuffer(work->machine, work->module, LLVMAssemblyFile, &error, &buffer))
    on_fatal_error(error);
  char *text = format("%.*s%s", (int)LLVMGetBufferSize(buffer), LLVMGetBufferStart(buffer), ending);
  check_externals(text);
  /* An update that reads nothing cannot acquire. */
  if (!acquires) drop_unused_results(text);
  return bytes_of(text);
}

byte_range make_image(const program *whole, const kernel *source, unsigned variant) {
  current_kernel = source;
  LLVMInstallFatalErrorHandler(on_fatal_error);
  LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);
  job work = {.whole = whole, .source = source, .variant = variant, .machine = make_machine(source)};

  gather(&work, source->home->wants_lines);
  digest key = image_key(work.module, source);
  byte_range image = find_entry(key);
  if (!image.data) {
    unfold(&work);
    forget_call_chains(work.module);
    optimize(&work);
    const refusal_list reasons = find_refusals(work.module, whole, source);
    if (reasons.count) explain(&work, reasons);
    const bool acquires = has_acquiring_update(work.module);
    legalize(&work);
    image = emit(&work, acquires);
    store_entry(key, image);
  }
  store_shortcut(whole, source, variant, work.names, key);
  return image;
}
