/* Puts a kernel's iteration into the CPU's loops, for one layout and one instruction set. */
#include "compiler/device/variant.h"
#include "compiler/cpu/cpu.h"
#include "compiler/cpu/machine.h"
#include "compiler/cpu/math.h"
#include "compiler/device/cpu.h"
#include "compiler/link/gather.h"
#include "compiler/lower/passes.h"
#include "jit/cpu_image.h"
#include <string.h>

#define LANE_FUNCTION "teff_cpu_lane"
#define ENTRY_FUNCTION "teff_cpu_entry"

typedef struct {
  const code_order *order;
  LLVMTargetMachineRef machine;
  LLVMModuleRef module;
  partial_facts partials;
  loop_facts loops;
} cpu_variant;

static bool has_traps(const cpu_variant *made) { return made->loops.mode & (CPU_TRAPS | CPU_READY); }

static void open_kernel(cpu_variant *made) {
  const unit source = {.source = made->order->fixed.name,
                       .bitcode = {made->order->bitcode[0], made->order->links->bitcode_size}};
  made->module = read_whole_unit(&source);
  LLVMValueRef facts = LLVMGetInitializer(LLVMGetNamedGlobal(made->module, PARTIAL_FACTS_NAME));
  memcpy(&made->partials, LLVMGetAsString(facts, &(size_t){0}), sizeof made->partials);
}

static void give_rooms(LLVMModuleRef module, const char *name, uint64_t size) {
  const value_list calls = calls_of(module, name);
  for (size_t i = 0; i < calls.count; i++) {
    LLVMValueRef room = add_local(function_of(calls.item[i]), LLVMArrayType2(LLVMInt8Type(), size));
    LLVMSetAlignment(room, TEFF_MAX_ALIGNMENT);
    replace_instruction(calls.item[i], room);
  }
}

static void inline_everywhere(LLVMValueRef function) {
  LLVMSetLinkage(function, LLVMInternalLinkage);
  add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
}

/* Loads through these can leave any loop or condition. */
static void describe_parameters(const cpu_variant *made, LLVMValueRef function, bool takes_row) {
  const uint64_t sizes[] = {made->order->fixed.block_size - made->order->links->arguments_offset,
                            sizeof(teff_tile_), sizeof(teff_point_)};
  for (unsigned k = 0; k < (takes_row ? 3U : 2U); k++) {
    add_attribute(function, k + 1, "dereferenceable", sizes[k]);
    add_attribute(function, k + 1, "align", k || sizes[k] >= sizeof(void *) ? sizeof(void *) : 1);
  }
}

/* Adds one of the functions of device/cpu_loops.c, with the iteration inlined. */
static LLVMValueRef add_loops(const cpu_variant *made, const char *name) {
  LLVMModuleRef module = made->module;
  const program *library = cpu_library();
  gather_functions(module, library, find_definition(library, name), &name, &name, 1);
  LLVMValueRef function = LLVMGetNamedFunction(module, name),
               facts = add_constant_bytes(module, &made->loops, sizeof made->loops, _Alignof(loop_facts));
  LLVMSetLinkage(facts, LLVMInternalLinkage);
  LLVMReplaceAllUsesWith(LLVMGetNamedGlobal(module, LOOP_FACTS_NAME), facts);
  give_rooms(module, PARTIALS_NAME, made->partials.size);
  give_rooms(module, ROOM_NAME, (uint64_t)made->partials.size * made->partials.count);
  describe_parameters(made, function, equal(name, LANE_FUNCTION));
  EACH_FUNCTION(other, module) {
    adopt_function(other);
    if (equal(name_of(other), PART_PREFIX "step") && !LLVMIsDeclaration(other)) inline_everywhere(other);
  }
  if (has_traps(made)) keep_exceptions(module);
  return function;
}

static void fix_strides(const cpu_variant *made, LLVMValueRef function) {
  const request_link *link = made->order->links;
  const value_list all = instructions_in(function);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef load = all.item[i];
    int64_t place = 0;
    if (!LLVMIsALoadInst(load) || LLVMTypeOf(load) != LLVMInt64Type() ||
        strip_constant_offsets(made->module, LLVMGetOperand(load, 0), &place) != LLVMGetFirstParam(function))
      continue;
    for (uint32_t k = 0; k < link->cell_count; k++)
      if (link->cells[k].place == place)
        replace_instruction(load, word_constant((uint64_t)(int32_t)link->cells[k].use));
  }
}

static void unfold_iteration(const cpu_variant *made, LLVMValueRef function) {
  declare_markers(made->module);
  unfold(made->module, made->machine);
  LLVMValueRef request = request_unrolling(made->module);
  if (request) {
    unfold(made->module, made->machine);
    withdraw_unrolling(made->module, request);
  }
  mark_read_only_loads(made->module);
  fix_strides(made, function);
}

static bool folds(const cpu_variant *made) { return made->loops.traits & (TEFF_REDUCES_ | TEFF_SCANS_); }

static bool may_have_lanes(const cpu_variant *made) {
  const uint32_t mode = made->loops.mode;
  if (made->loops.traits & TEFF_SCATTERS_) return false;
  if ((made->loops.traits & TEFF_SCANS_) && !(mode & CPU_FIRST_PASS)) return false;
  return !(mode & CPU_READY) && mode >> CPU_WIDTH_SHIFT != 1 && (!folds(made) || made->partials.count > 1);
}

static void try_lanes(cpu_variant *made) {
  vector_unit vectors = *vector_unit_of(made->loops.mode & CPU_INSTRUCTION_BITS);
  /* SLEEF raises exceptions that the function does not, so libteff must make each call. */
  if (has_traps(made)) vectors.math_suffix = NULL;
  LLVMValueRef scalar = add_loops(made, LANE_FUNCTION);
  unfold_iteration(made, scalar);
  const unsigned forced = made->loops.mode >> CPU_WIDTH_SHIFT,
                 partials = folds(made) ? made->partials.count : 0;
  const vector_wish wish = {&vectors, partials && forced > partials ? partials : forced, partials,
                            !partials && !has_traps(made)};
  const vector_outcome outcome = vectorize(scalar, LANES_NAME, made->machine, wish);
  made->loops.width = outcome.width;
  made->loops.is_light = outcome.is_light;
  if (outcome.width > 1)
    LLVMDeleteFunction(scalar);
  else
    open_kernel(made);
}

byte_range make_cpu_variant(const code_order *order) {
  const code_request *asked = &order->fixed;
  cpu_variant made = {order,
                      make_cpu_machine(asked->mode & CPU_INSTRUCTION_BITS),
                      NULL,
                      {0},
                      {(int)asked->traits, (int)asked->rank, (int)asked->layout, asked->mode, 1, false, {0}}};
  memcpy(made.loops.order, asked->order, sizeof asked->order);
  open_kernel(&made);
  if (may_have_lanes(&made)) try_lanes(&made);
  LLVMValueRef entry = add_loops(&made, ENTRY_FUNCTION);
  EACH_FUNCTION(function, made.module) {
    if (!LLVMIsDeclaration(function) && matches(name_of(function), PART_PREFIX "join " LANES_NAME))
      inline_everywhere(function);
  }
  LLVMSetLinkage(LLVMGetNamedGlobal(made.module, PARTIAL_FACTS_NAME), LLVMInternalLinkage);
  unfold_iteration(&made, entry);
  if (made.loops.width == 1) avoid_gathers(entry);
  run_passes(made.module, made.machine,
             asked->mode & CPU_READY ? "function(loop-mssa(licm),early-cse<memssa>,adce)"
             : made.loops.width > 1  ? "default<O2>"
                                     : "default<O2>,function(slp-vectorizer," COMBINE ")");
  call_scalar_math(made.module, has_traps(&made));
  return emit_cpu_image(made.module, made.machine, ENTRY_FUNCTION);
}
