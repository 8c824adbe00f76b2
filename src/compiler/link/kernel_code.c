#include "compiler/link/kernel_code.h"

#include "compiler/analysis/footprints.h"
#include "compiler/analysis/refusal.h"
#include "compiler/compose/variant.h"
#include "compiler/cpu/cpu.h"
#include "compiler/cpu/machine.h"
#include "compiler/device/variant.h"
#include "compiler/link/gather.h"
#include "compiler/link/shortcuts.h"
#include "compiler/lower/passes.h"
#include "compiler/reach/reach.h"
#include "jit/cache.h"
#include "jit/cpu_image.h"
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const program *whole;
  const kernel *source;
  LLVMTargetMachineRef machine;
  word_list names;               /* the external names that gathering looked up */
  byte_range bitcode_with_lines; /* if it is at hand */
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

static LLVMModuleRef gather_parts(job *work, LLVMTargetMachineRef machine) {
  const char *new_names[] = {PART_NAMES};
  for (size_t i = 0; i < COUNT_OF(new_names); i++) new_names[i] = format(PART_PREFIX "%s", new_names[i]);
  LLVMModuleRef module = new_module(machine);
  gather_functions(module, work->whole, work->source->home, work->source->parts, new_names, TEFF_GPU_PARTS_);
  note_names(work, module);
  return module;
}

static LLVMModuleRef gather_iteration(job *work, bool keeps_lines) {
  LLVMModuleRef module = gather_parts(work, work->machine);
  replace_calls(module, CPU_MARKER, LLVMConstNull(LLVMInt32Type()));
  pack_printf_arguments(module);
  call_library_for_math(module);
  isolate_host_parts(module);
  gather_library(module, work->whole);
  note_names(work, module);
  if (!keeps_lines) LLVMStripModuleDebugInfo(module);
  return module;
}

/* The target's own functions stay declarations, so that they cost the bitcode nothing. */
static LLVMModuleRef prepare_iteration(const job *work, LLVMModuleRef module) {
  check_type_layouts(module, work->source->home->data_layout);
  retarget(module);
  declare_markers(module);
  align_struct_arguments(module);
  unfold(module, work->machine);
  run_passes(module, work->machine, "function(lower-constant-intrinsics)");
  settle_rounding(module, targets[0], true);
  run_passes(module, work->machine, "function(adce,simplifycfg),globaldce");
  return module;
}

static code_request ready_request(const kernel *source, uint32_t target_id) {
  code_request asked = {.target = target_id,
                        .layout = TEFF_STRIDED_,
                        .mode =
                            target_id == TEFF_TARGET_CPU_ ? CPU_READY : TEFF_GPU_READY_MODE_(source->traits),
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
  const byte_range bitcode = work->bitcode_with_lines.data
                                 ? work->bitcode_with_lines
                                 : bitcode_of(prepare_iteration(work, gather_iteration(work, true)));
  const variant made = compose_variant(READY_ORDER(work->source, chosen->id, bitcode), false);
  reasons = report_placed(work, &made, reasons);
  if (reasons.count) {
    optimize_variant(&made);
    report_refusals(work->source, report_placed(work, &made, reasons));
  }
  exit(EXIT_FAILURE);
}

/* The ready code can reach all that any variant can, so it is the one that is checked. With `may_retry`, a
 * kernel that is refused gets no image and no message. */
static byte_range make_ready_image(job *work, const target *chosen, byte_range bitcode, bool may_retry,
                                   bool *is_straight) {
  const variant made = compose_variant(READY_ORDER(work->source, chosen->id, bitcode), true);
  optimize_variant(&made);
  const refusal_list reasons = find_refusals(made.module, chosen, work->whole, work->source);
  if (reasons.count && may_retry) return (byte_range){0};
  if (reasons.count) explain(work, chosen, reasons);
  const byte_range image = finish_variant(&made);
  /* The others' ready code has loops of its own. This sees the target's math functions too. */
  if (!(work->source->traits & (TEFF_REDUCES_ | TEFF_SCATTERS_ | TEFF_SCANS_ | TEFF_TEAMS_)))
    *is_straight = !has_loop_or_call(made.module);
  return image;
}

/* What a kernel's files allow. */
typedef struct {
  bool has_footprints, has_cpu_code, has_gpu_code, may_fuse;
} outputs;

/* Footprints and the CPU's code stand for the host's code, which they are not made from. */
static outputs choose_outputs(const job *work) {
  const unit *own = work->source->home;
  bool differs = own->tests_pass, stays_plain = own->wants_plain_loops, crosses_files = false;
  for (size_t i = 0; i < work->names.count; i++) {
    const unit *home = find_definition(work->whole, work->names.item[i]);
    crosses_files |= home && home != own && !home->is_library;
    differs |= home && home->tests_pass;
    stays_plain |= home && home->wants_plain_loops;
  }
  const uint64_t traits = work->source->traits;
  /* On the CPU, such a loop stays with the program's own OpenMP. */
  stays_plain |= (traits & TEFF_OPTIONAL_) != 0;
  /* A scatter gets no lanes, so all that it can gain is the inlining of helpers from other files. */
  const uint64_t allowed = crosses_files && !(traits & TEFF_SCANS_) ? TEFF_SCATTERS_ : TEFF_SCANS_;
  return (outputs){TEFF_IS_PLAIN_(traits) && !differs,
                   TEFF_IS_PLAIN_(traits & ~allowed) && !differs && !stays_plain, own->wants_gpu,
                   own->may_fuse};
}

static byte_range compile_for_cpu(job *work, kernel_code_header *header) {
  LLVMTargetMachineRef machine = make_cpu_machine(TEFF_BASELINE_);
  bool is_heavy = false;
  const byte_range bitcode =
      prepare_cpu_bitcode(gather_parts(work, machine), machine, work->source, &is_heavy);
  const byte_range ready =
      bitcode.size ? make_cpu_variant(READY_ORDER(work->source, TEFF_TARGET_CPU_, bitcode)) : bitcode;
  if (!ready.size) return ready;
  header->is_heavy = is_heavy;
  header->cpu_bitcode_size = (uint32_t)bitcode.size;
  header->cpu_ready_size = (uint32_t)ready.size;
  return concatenated((const byte_range[]){bitcode, ready}, 2);
}

static byte_range make_images(job *work, LLVMModuleRef prepared, bool may_retry, kernel_code_header *header) {
  const byte_range bitcode = bitcode_of(prepared);
  byte_range code = bitcode;
  bool is_straight = !has_loop_or_call(prepared);
  for (const target *const *next = targets; *next; next++) {
    const byte_range image = make_ready_image(work, *next, bitcode, may_retry, &is_straight);
    if (!image.data) return image;
    code = concatenated((const byte_range[]){code, image}, 2);
  }
  header->is_straight = is_straight;
  header->bitcode_size = (uint32_t)bitcode.size;
  return code;
}

static byte_range join_parts(const kernel_code_header *header, byte_range facts, byte_range cpu_code,
                             byte_range gpu_code) {
  return concatenated((const byte_range[]){{(const char *)header, sizeof *header}, facts, cpu_code, gpu_code},
                      4);
}

/* Each of the two ways to compile a kernel gives nothing if the kernel needs the other. */
static byte_range compile_with_roles(job *work, LLVMModuleRef gathered, outputs wanted, bool may_retry) {
  kernel_code_header header = {0};
  const byte_range nothing = bytes_of(""),
                   cpu_code = wanted.has_cpu_code ? compile_for_cpu(work, &header) : nothing;
  /* One or the other shows that the kernel calls nothing unknown. */
  const byte_range footprints = wanted.has_footprints && (wanted.has_gpu_code || cpu_code.size)
                                    ? find_footprints(gathered, work->machine, &header.work)
                                    : nothing;
  header.footprints_size = (uint32_t)footprints.size;
  if (!wanted.has_gpu_code) return join_parts(&header, footprints, cpu_code, nothing);
  if (footprints.size && !(work->source->traits & TEFF_REDUCES_)) mark_offsets(gathered);
  prepare_iteration(work, gathered);
  const byte_range gpu_code = make_images(work, gathered, may_retry, &header);
  return gpu_code.data ? join_parts(&header, footprints, cpu_code, gpu_code) : gpu_code;
}

static byte_range compile_with_reach(job *work, LLVMModuleRef gathered, outputs wanted) {
  name_pointers(gathered);
  inline_all_helpers(gathered);
  prepare_iteration(work, gathered);
  const byte_range facts = translate_addresses(gathered, work->machine, work->source);
  if (!facts.data) return facts;
  kernel_code_header header = {.reach_size = (uint32_t)facts.size};
  const byte_range cpu_code = wanted.has_cpu_code ? compile_for_cpu(work, &header) : bytes_of("");
  kernel widened = *work->source;
  reach_header sizes;
  memcpy(&sizes, facts.data, sizeof sizes);
  widened.block_size = sizes.block_size;
  widened.reaches = true;
  job imaging = *work;
  imaging.source = &widened;
  imaging.bitcode_with_lines = bitcode_of(gathered);
  if (!widened.home->wants_lines) LLVMStripModuleDebugInfo(gathered);
  return join_parts(&header, facts, cpu_code, make_images(&imaging, gathered, false, &header));
}

typedef enum { TRYING_ROLES, WITH_REACH, WITH_ROLES } attempt;

static byte_range try_compiling(job *work, attempt way) {
  LLVMContextSetDiscardValueNames(LLVMGetGlobalContext(), way != WITH_REACH);
  LLVMModuleRef gathered = gather_iteration(work, way == WITH_REACH || work->source->home->wants_lines);
  const outputs wanted = choose_outputs(work);
  const bool options[] = {way == WITH_REACH, work->source->home->wants_lines};
  const digest key = add_to_digest(add_to_digest(code_key(gathered, work->source), &wanted, sizeof wanted),
                                   options, sizeof options);
  byte_range code = find_entry(key);
  if (!code.data) {
    code = way == WITH_REACH ? compile_with_reach(work, gathered, wanted)
                             : compile_with_roles(work, gathered, wanted, way == TRYING_ROLES);
    if (!code.data) return code;
    store_in_cache(key, code.data, code.size);
  }
  store_shortcut(work->whole, work->source, work->names, key);
  return code;
}

/* Most kernels touch only their roles, and most loops in place do not. Each tries its likely way first. */
byte_range make_kernel_code(const program *whole, const kernel *source) {
  current_kernel = source;
  handle_llvm_failures(report_for_current);
  program own = *whole;
  job work = {.whole = &own, .source = source};
  if (!source->home->wants_gpu) {
    work.machine = make_cpu_machine(TEFF_BASELINE_);
    return try_compiling(&work, WITH_ROLES);
  }
  const code_request asked = ready_request(source, targets[0]->id);
  work.machine = targets[0]->make_machine(&asked);
  byte_range code = source->traits & TEFF_IN_PLACE_ ? (byte_range){0} : try_compiling(&work, TRYING_ROLES);
  own.names_statics = true;
  if (!code.data) code = try_compiling(&work, WITH_REACH);
  return code.data ? code : try_compiling(&work, WITH_ROLES);
}
