#include "compiler/link/kernel_code.h"

#include "compiler/analysis/footprints.h"
#include "compiler/analysis/refusal.h"
#include "compiler/compose/variant.h"
#include "compiler/device/variant.h"
#include "compiler/link/gather.h"
#include "compiler/link/shortcuts.h"
#include "compiler/lower/passes.h"
#include "jit/cache.h"
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

typedef struct {
  const program *whole;
  const kernel *source;
  LLVMTargetMachineRef machine;
  word_list names; /* the external names that gathering looked up */
} job;

static const kernel *current_kernel;

void report_llvm_failure(const kernel *source, const char *reason) {
  report_refusal(
      source, (refusal){.deed = format("uses something that LLVM cannot compile for a GPU: %s", reason),
                        .cure = "look for an unusual builtin or type in the kernel and in what it calls, and "
                                "keep that from the GPU with #ifndef TEFF_DEVICE_PASS"});
}

static void report_for_current(const char *reason) { report_llvm_failure(current_kernel, reason); }

static void note_names(job *work, LLVMModuleRef module) {
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++)
    if (!is_local(globals.item[i])) ADD(&work->names, format("%s", name_of(globals.item[i])));
}

static LLVMModuleRef gather_iteration(job *work, bool keeps_lines) {
  const char *new_names[] = {PART_NAMES};
  for (size_t i = 0; i < COUNT_OF(new_names); i++) new_names[i] = format(PART_PREFIX "%s", new_names[i]);
  LLVMModuleRef module = new_module(work->machine);
  gather_functions(module, work->whole, work->source->home, work->source->parts, new_names, TEFF_GPU_PARTS_);
  note_names(work, module);
  pack_printf_arguments(module);
  call_library_for_math(module);
  isolate_host_parts(module);
  gather_library(module, work->whole);
  note_names(work, module);
  if (!keeps_lines) LLVMStripModuleDebugInfo(module);
  return module;
}

/* The target's own functions stay declarations, so that they cost the bitcode nothing. */
static byte_range prepare_iteration(const job *work, LLVMModuleRef module) {
  check_type_layouts(module, work->source->home->data_layout);
  retarget(module);
  declare_markers(module);
  align_struct_arguments(module);
  unfold(module, work->machine);
  run_passes(module, work->machine, "function(lower-constant-intrinsics)");
  settle_rounding(module, targets[0]);
  run_passes(module, work->machine, "function(adce,simplifycfg),globaldce");
  return bitcode_of(module);
}

static code_request ready_request(const kernel *source, const target *chosen) {
  code_request asked = {.target = chosen->id,
                        .layout = TEFF_STRIDED_,
                        .mode = TEFF_GPU_READY_MODE_(source->traits),
                        .traits = (uint32_t)source->traits,
                        .rank = (uint32_t)source->rank,
                        .partial_size = (uint32_t)source->partial_size,
                        .block_size = (uint32_t)source->block_size,
                        .block_alignment = (uint32_t)source->block_alignment,
                        .link_count = 1};
  snprintf(asked.name, sizeof asked.name, "%s", source->name);
  return asked;
}

#define READY_ORDER(source, chosen, code)                                                   \
  (&(code_order){ready_request(source, chosen),                                             \
                 &(request_link){.bitcode_size = (uint32_t)(code).size,                     \
                                 .arguments_offset = (uint32_t)(source)->arguments_offset}, \
                 NULL, (const void *[]){(code).data}, NULL})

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

/* Reports the reasons that the code shows as it stands, and gives the rest. */
static refusal_list report_placed(const job *work, const variant *made, refusal_list reasons) {
  const refusal_list placed =
      select_by_kind(find_refusals(made->module, made->target, work->whole, work->source), reasons, true);
  report_refusals(work->source, placed);
  return select_by_kind(reasons, placed, false);
}

/* Starts again with line numbers. They are sharpest before the optimizer has moved and merged things. */
static _Noreturn void explain(job *work, const target *chosen, refusal_list reasons) {
  const byte_range bitcode = prepare_iteration(work, gather_iteration(work, true));
  const variant made = compose_variant(READY_ORDER(work->source, chosen, bitcode), false);
  reasons = report_placed(work, &made, reasons);
  if (reasons.count) {
    optimize_variant(&made);
    report_refusals(work->source, report_placed(work, &made, reasons));
  }
  exit(EXIT_FAILURE);
}

/* The ready code can reach all that any variant can, so it is the one that is checked. */
static byte_range make_ready_image(job *work, const target *chosen, byte_range bitcode, bool *is_straight) {
  const variant made = compose_variant(READY_ORDER(work->source, chosen, bitcode), true);
  optimize_variant(&made);
  const refusal_list reasons = find_refusals(made.module, chosen, work->whole, work->source);
  if (reasons.count) explain(work, chosen, reasons);
  const byte_range image = finish_variant(&made);
  /* The others' ready code has loops of its own. This sees the target's math functions too. */
  if (!(work->source->traits & (TEFF_REDUCES_ | TEFF_SCATTERS_ | TEFF_SCANS_ | TEFF_TEAMS_)))
    *is_straight = !has_loop_or_call(made.module);
  return image;
}

/* Footprints must hold for the host's code too, which they are not found from. */
static bool is_same_on_host(const job *work) {
  bool differs = work->source->home->tests_pass;
  for (size_t i = 0; i < work->names.count; i++) {
    const unit *home = find_definition(work->whole, work->names.item[i]);
    differs |= home && !home->is_library && home->tests_pass;
  }
  return !differs;
}

static byte_range compile(job *work, LLVMModuleRef gathered, bool wants_footprints) {
  uint32_t instructions = 0;
  const byte_range footprints =
      wants_footprints ? find_footprints(gathered, work->machine, &instructions) : bytes_of("");
  if (footprints.size && !(work->source->traits & TEFF_REDUCES_)) mark_offsets(gathered);
  const byte_range bitcode = prepare_iteration(work, gathered);
  byte_range images = {"", 0};
  bool is_straight = !has_loop_or_call(gathered);
  for (const target *const *next = targets; *next; next++)
    images =
        concatenated((const byte_range[]){images, make_ready_image(work, *next, bitcode, &is_straight)}, 2);
  const kernel_code_header header = {is_straight, instructions, (uint32_t)footprints.size,
                                     (uint32_t)bitcode.size};
  return concatenated(
      (const byte_range[]){{(const char *)&header, sizeof header}, footprints, bitcode, images}, 4);
}

byte_range make_kernel_code(const program *whole, const kernel *source) {
  current_kernel = source;
  handle_llvm_failures(report_for_current);
  const code_request asked = ready_request(source, targets[0]);
  job work = {whole, source, targets[0]->make_machine(&asked), {0}};

  LLVMModuleRef gathered = gather_iteration(&work, source->home->wants_lines);
  const bool wants_footprints = TEFF_IS_PLAIN_(source->traits) && is_same_on_host(&work);
  const digest key = add_to_digest(code_key(gathered, source), &wants_footprints, sizeof wants_footprints);
  byte_range code = find_entry(key);
  if (!code.data) {
    code = compile(&work, gathered, wants_footprints);
    store_in_cache(key, code.data, code.size);
  }
  store_shortcut(whole, source, work.names, key);
  return code;
}
