#include "compiler/compose/variant.h"

#include "compiler/device/variant.h"
#include "compiler/link/gather.h"
#include "compiler/lower/passes.h"
#include <llvm-c/DebugInfo.h>
#include <string.h>

/* For the library calls that are added after the optimizer has run. */
static const char tidying[] = "function(sroa),always-inline,cgscc(inline),globaldce,function(sroa," COMBINE
                              ",simplifycfg,loop(loop-rotate,loop-unroll-full)," COMBINE ",simplifycfg)";

static void define_facts(const variant *made) {
  const code_request *asked = &made->order->fixed;
  const variant_facts facts = {(int)asked->traits,    (int)asked->rank, (int)asked->layout,
                               asked->link_count > 1, asked->mode,      asked->partial_size};
  LLVMValueRef defined = add_constant_bytes(made->module, &facts, sizeof facts, _Alignof(variant_facts));
  LLVMReplaceAllUsesWith(LLVMGetNamedGlobal(made->module, FACTS_NAME), defined);
}

/* It is aligned for any type of that size. */
static void make_room(LLVMModuleRef module, const char *name, uint64_t count, uint32_t size) {
  LLVMValueRef room =
      add_local(LLVMGetNamedFunction(module, LOOPS_ENTRY), LLVMArrayType2(LLVMInt8Type(), count * size));
  LLVMSetAlignment(room, 1U << __builtin_ctz(size | TEFF_MAX_ALIGNMENT));
  replace_calls(module, name, room);
}

static void link_library(const variant *made) {
  do gather_library(made->module, device_library(made->target));
  while (call_library_for_math(made->module));
  retarget(made->module);
  /* What the library does with a constant argument was decided with the kernel's own rounding. */
  run_passes(made->module, made->machine, "function(lower-constant-intrinsics)");
  made->target->prepare_library(made->module, made->machine);
}

static bool has_lines(LLVMModuleRef module) {
  EACH_FUNCTION(function, module) {
    if (starts_with(name_of(function), LINK_PREFIX) && LLVMGetSubprogram(function)) return true;
  }
  return false;
}

static void add_loops(const variant *made) {
  const code_request *asked = &made->order->fixed;
  const program *library = device_library(made->target);
  gather_functions(made->module, library, find_definition(library, "teff_device_entry"),
                   (const char *[]){"teff_device_entry"}, (const char *[]){LOOPS_ENTRY}, 1);
  add_links(made);
  add_formula(made);
  define_facts(made);
  make_room(made->module, PARTIALS_NAME, TEMPORARY_PARTIALS, asked->partial_size);
  make_room(made->module, CELLS_NAME, asked->cell_count, TEFF_GPU_CHAIN_BYTES_);
}

variant compose_variant(const code_order *order, bool forgets_calls) {
  const target *chosen = find_target(order->fixed.target);
  variant made = {order, chosen, chosen->make_machine(&order->fixed), NULL};
  LLVMModuleRef module = made.module = new_module(made.machine);
  (order->tiles ? add_tiles : add_loops)(&made);
  replace_calls(module, "teff_gpu_mode_", LLVMConstInt(LLVMInt32Type(), order->fixed.mode, false));
  if (order->tiles || !has_lines(module)) LLVMStripModuleDebugInfo(module);
  link_library(&made);
  chosen->make_entry(module, &order->fixed);

  declare_markers(module);
  unfold(module, made.machine);
  if (fix_stack_frames(module)) unfold(module, made.machine);
  while (read_value_in_place(module)) continue;
  LLVMValueRef request = request_unrolling(module);
  if (request) {
    unfold(module, made.machine);
    withdraw_unrolling(module, request);
  }
  if (order->tiles) stage_offsets(&made);
  reveal_late_numbers(module);
  find_local_atomics(module, chosen->is_local_intrinsic);
  mark_read_only_loads(module);
  if (forgets_calls) forget_call_chains(module);
  return made;
}

void optimize_variant(const variant *made) {
  run_passes(made->module, made->machine, "default<O3>");
  fix_stack_frames(made->module);
}

static bool is_used(LLVMValueRef global) { return global && LLVMGetFirstUse(global); }

static uint32_t find_flags(LLVMModuleRef module) {
  return (is_used(LLVMGetNamedFunction(module, "vprintf")) ? TEFF_IMAGE_PRINTS_ : 0) |
         (can_recurse(module) ? TEFF_IMAGE_RECURSES_ : 0) |
         (LLVMGetNamedGlobal(module, TEFF_GPU_LOCK_TABLE_) ? TEFF_IMAGE_LOCKS_ : 0) |
         (LLVMGetSubprogram(LLVMGetNamedFunction(module, LOOPS_ENTRY)) ? TEFF_IMAGE_HAS_LINES_ : 0);
}

byte_range finish_variant(const variant *made) {
  LLVMModuleRef module = made->module;
  bool added = resolve_printf_markers(module);
  added |= call_library_for_math(module);
  added |= call_library_for_memory(module);
  added |= call_library_for_int128(module);
  if (added) {
    link_library(made);
    run_passes(module, made->machine, tidying);
  }
  const uint32_t flags = find_flags(module);
  const char *entry;
  const byte_range code = made->target->emit(module, made->machine, &made->order->fixed, &entry);
  const image_header header = {made->target->id, flags, (uint32_t)strlen(entry) + 1, (uint32_t)code.size};
  return concatenated(
      (const byte_range[]){{(const char *)&header, sizeof header}, {entry, header.entry_size}, code}, 3);
}
