/* The analysis works on a copy of the iteration in which each teff_at is a marker that keeps its indices
 * apart. It runs no pass that combines address arithmetic, so an access is still seen as it was written. */
#include "compiler/analysis/footprints.h"

#include "compiler/analysis/dataflow.h"
#include "compiler/analysis/intervals.h"
#include "compiler/device/variant.h"
#include "compiler/lower/passes.h"
#include <llvm-c/DebugInfo.h>
#include <teff/detail/abi/kernel.h>
#include <teff/span.h>

enum { MOST_FOOTPRINTS = 256, MOST_CHOICES = 6 };

/* Boxes with a wider gap between them stay apart, as those at opposite walls must. */
enum { WIDEST_GAP = 4 };

/* Inlining a deep tree of calls takes exponential time, so a kernel that would grow past these has no
 * footprints. */
enum { MOST_INSTRUCTIONS = 100000, DEEPEST_CALL = 64 };

typedef struct {
  LLVMModuleRef module;
  LLVMValueRef step;
  teff_footprint_ *found;
  size_t count;
  instruction_facts *current;
} analysis;

/* The iteration runs by itself, in the loop that assumes nothing. */
static void fix_context(const analysis *state) {
  static const teff_context_ plain = {.layout_ = TEFF_STRIDED_, .final_ = 1, .team_ = {0, 1, 0, 1, NULL}};
  LLVMReplaceAllUsesWith(LLVMGetParam(state->step, STEP_CONTEXT),
                         add_constant_bytes(state->module, &plain, sizeof plain, _Alignof(teff_context_)));
  replace_calls(state->module, CELL_MARKER, LLVMConstNull(LLVMInt32Type()));
}

static bool fits_inlined(LLVMValueRef function, int depth, long *room) {
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next; next = LLVMGetNextInstruction(next)) {
      if (--*room < 0 || depth > DEEPEST_CALL) return false;
      LLVMValueRef callee = LLVMIsACallInst(next) ? LLVMIsAFunction(LLVMGetCalledValue(next)) : NULL;
      if (callee && takes_pointer(callee) && !fits_inlined(callee, depth + 1, room)) return false;
    }
  return true;
}

static void flatten(const analysis *state, LLVMTargetMachineRef machine) {
  retarget(state->module);
  EACH_FUNCTION(function, state->module) {
    if (function != state->step && !LLVMIsDeclaration(function))
      LLVMSetLinkage(function, LLVMInternalLinkage);
  }
  force_inlining_of_spans(state->module);
  run_passes(state->module, machine,
             "globaldce,function(sroa),always-inline,cgscc(inline),globaldce,function(sroa,early-cse,"
             "simplifycfg,early-cse)");
  request_unrolling(state->module);
  run_passes(state->module, machine,
             "function(loop(loop-rotate,loop-unroll-full),sroa,early-cse,simplifycfg,early-cse,simplifycfg),"
             "globaldce");
  reveal_late_numbers(state->module);
}

static int64_t gap_between(teff_interval_ a, teff_interval_ b) {
  return (int64_t)teff_max(a.low, b.low) - teff_min(a.high, b.high) - 1;
}

static bool are_alike(const teff_footprint_ *a, const teff_footprint_ *b) {
  bool is_alike = a->place == b->place && a->rank == b->rank && a->element_size == b->element_size &&
                  a->writes == b->writes;
  for (int axis = 0; axis < TEFF_MAX_RANK; axis++)
    is_alike &= have_same_terms(a->axes[axis], b->axes[axis]) &&
                gap_between(a->axes[axis], b->axes[axis]) <= WIDEST_GAP;
  return is_alike;
}

static void join_footprints(teff_footprint_ *known, const teff_footprint_ *added) {
  int differences = 0;
  bool grows = false, has_gap = false;
  for (int axis = 0; axis < TEFF_MAX_RANK; axis++) {
    const teff_interval_ a = known->axes[axis], b = added->axes[axis];
    differences += a.low != b.low || a.high != b.high;
    grows |= b.low < a.low || b.high > a.high;
    has_gap |= gap_between(a, b) > 0;
    known->axes[axis] = join_intervals(a, b);
  }
  known->is_certain &= !grows || (added->is_certain && differences == 1 && !has_gap);
  known->accesses += added->accesses;
}

static bool add_footprint(analysis *state, teff_footprint_ added) {
  if (added.place < 0) return false;
  size_t number = 0;
  while (number < state->count && !are_alike(&state->found[number], &added)) number++;
  if (number < state->count)
    join_footprints(&state->found[number], &added);
  else
    *APPEND(state->found, state->count) = added;
  if (added.accesses)
    *(added.writes ? &state->current->stores : &state->current->loads) |= TEFF_FOOTPRINT_BIT_(number);
  return state->count <= MOST_FOOTPRINTS;
}

static int32_t element_size_of(const analysis *state, LLVMValueRef address) {
  return (int32_t)size_of(state->module, LLVMGetGEPSourceElementType(address));
}

static bool is_subscript(LLVMValueRef address) {
  return opcode_of(address) == LLVMGetElementPtr && LLVMGetNumIndices(address) == 1;
}

/* The element that `address` is, if that is a subscript of a view's data. Its size is otherwise zero. */
static teff_footprint_ element_at(const analysis *state, LLVMValueRef address) {
  teff_footprint_ element = {0};
  if (!is_subscript(address)) return element;
  LLVMValueRef data = LLVMGetOperand(address, 0), offset = LLVMGetOperand(address, 1);
  element.place = place_of_load(state->step, STEP_ARGUMENTS, data);
  if (element.place < 0) return element;
  if (!is_offset_marker(offset)) {
    element.rank = TEFF_BY_POINTER_;
    element.axes[0] = interval_of(state->step, offset);
  } else {
    /* A span's shift follows its data. */
    if (place_of_load(state->step, STEP_ARGUMENTS, shift_of_offset(offset)) !=
        element.place + (int32_t)sizeof(void *))
      return element;
    element.rank = (int32_t)rank_of_offset(offset);
    for (int axis = 0; axis < element.rank; axis++)
      element.axes[axis] = interval_of(state->step, index_of_offset(offset, (unsigned)axis));
  }
  element.element_size = element_size_of(state, address);
  return element;
}

/* Locals, constants and what the caller has passed. */
static bool is_own_memory(LLVMValueRef base) {
  return LLVMIsAAllocaInst(base) || LLVMIsAArgument(base) ||
         (LLVMIsAGlobalVariable(base) && LLVMIsGlobalConstant(base));
}

typedef struct {
  int64_t offset, size; /* in bytes from an address */
  bool is_exact, writes;
} memory_access;

static bool always_runs(const analysis *state, LLVMValueRef instruction) {
  LLVMBasicBlockRef own = LLVMGetInstructionParent(instruction);
  bool is_only_exit = function_of(instruction) == state->step;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(state->step); block;
       block = LLVMGetNextBasicBlock(block))
    is_only_exit &= (block == own) == (opcode_of(LLVMGetBasicBlockTerminator(block)) == LLVMRet);
  return is_only_exit || own == LLVMGetEntryBasicBlock(state->step);
}

static bool is_one_element(const teff_footprint_ *box) {
  bool is_one = true;
  for (int axis = 0; axis < TEFF_MAX_RANK; axis++)
    is_one &= box->axes[axis].index != TEFF_UNBOUNDED_ && box->axes[axis].low == box->axes[axis].high;
  return is_one;
}

static bool note_access(analysis *state, LLVMValueRef address, memory_access touch, int choices) {
  for (; opcode_of(address) == LLVMGetElementPtr; address = LLVMGetOperand(address, 0)) {
    teff_footprint_ element = element_at(state, address);
    element.writes = touch.writes;
    element.accesses = 1;
    element.is_certain = touch.writes && !choices && touch.size == element.element_size &&
                         is_one_element(&element) && always_runs(state, state->current->instruction);
    if (touch.is_exact && touch.offset >= 0 && touch.offset + touch.size <= element.element_size)
      return add_footprint(state, element);
    touch.offset += constant_step(state->module, address, true, &touch.is_exact);
  }
  if (LLVMIsASelectInst(address) || LLVMIsAPHINode(address)) {
    bool is_known = choices < MOST_CHOICES;
    for (int k = LLVMIsASelectInst(address) ? 1 : 0; k < LLVMGetNumOperands(address) && is_known; k++)
      is_known = note_access(state, LLVMGetOperand(address, (unsigned)k), touch, choices + 1);
    return is_known;
  }
  return is_own_memory(address) ||
         add_footprint(state, (teff_footprint_){.place = place_of_load(state->step, STEP_ARGUMENTS, address),
                                                .writes = touch.writes,
                                                .accesses = 1});
}

static bool note_load_or_store(analysis *state, LLVMValueRef instruction, bool writes) {
  LLVMValueRef moved = writes ? LLVMGetOperand(instruction, 0) : instruction;
  const memory_access touch = {0, (int64_t)size_of(state->module, LLVMTypeOf(moved)), true, writes};
  return !LLVMGetVolatile(instruction) && LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic &&
         note_access(state, LLVMGetOperand(instruction, writes), touch, 0);
}

static bool note_bytes(analysis *state, LLVMValueRef call, unsigned position, bool writes) {
  LLVMValueRef count = LLVMGetOperand(call, 2);
  const bool is_exact = is_constant_integer(count);
  return note_access(state, LLVMGetOperand(call, position),
                     (memory_access){0, is_exact ? LLVMConstIntGetSExtValue(count) : 0, is_exact, writes}, 0);
}

static bool is_stored_to(LLVMValueRef offset) {
  LLVMUseRef use = LLVMGetFirstUse(offset);
  if (!use || !is_subscript(LLVMGetUser(use))) return false;
  EACH_USE(access, LLVMGetUser(use)) {
    if (LLVMIsAStoreInst(LLVMGetUser(access)) && LLVMGetOperand(LLVMGetUser(access), 1) == LLVMGetUser(use))
      return true;
  }
  return false;
}

/* An element counts as read even if nothing uses it, since the host's compiler may keep the load. */
static bool note_marker(analysis *state, LLVMValueRef marker) {
  if (is_stored_to(marker)) return true;
  const int32_t place = place_of_load(state->step, STEP_ARGUMENTS, shift_of_offset(marker));
  teff_footprint_ element = {.place = place - (int32_t)sizeof(void *),
                             .rank = (int32_t)rank_of_offset(marker)};
  LLVMUseRef use = LLVMGetFirstUse(marker);
  if (use && is_subscript(LLVMGetUser(use))) element.element_size = element_size_of(state, LLVMGetUser(use));
  for (int axis = 0; axis < element.rank; axis++)
    element.axes[axis] = interval_of(state->step, index_of_offset(marker, (unsigned)axis));
  return add_footprint(state, element);
}

/* Of the functions that a target defines, only those of <math.h> take a real number. */
static bool has_no_side_effect(LLVMValueRef callee) {
  if (!LLVMIsDeclaration(callee)) return true;
  if (starts_with(name_of(callee), "llvm."))
    return !matches(name_of(callee), "llvm.trap llvm.debugtrap llvm.ubsantrap");
  const LLVMTypeKind first =
      LLVMCountParams(callee) ? LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(callee, 0))) : LLVMVoidTypeKind;
  return first == LLVMFloatTypeKind || first == LLVMDoubleTypeKind;
}

static bool note_call(analysis *state, LLVMValueRef call) {
  const char *name = callee_name(call);
  if (is_offset_marker(call)) return note_marker(state, call);
  if (matches(name, "llvm.memcpy.* llvm.memmove.*"))
    return note_bytes(state, call, 0, true) && note_bytes(state, call, 1, false);
  if (matches(name, "llvm.memset.*")) return note_bytes(state, call, 0, true);
  if (!*name || !LLVMIsAFunction(LLVMGetCalledValue(call)) || !has_no_side_effect(LLVMGetCalledValue(call)))
    return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef given = LLVMGetOperand(call, i);
    /* Whatever else a function is given, it is taken to write. */
    if (is_pointer(given) && !note_access(state, given, (memory_access){.writes = true}, 0)) return false;
  }
  return true;
}

static bool note_instruction(analysis *state, LLVMValueRef instruction) {
  switch (opcode_of(instruction)) {
  case LLVMLoad: return note_load_or_store(state, instruction, false);
  case LLVMStore: return note_load_or_store(state, instruction, true);
  case LLVMCall: return note_call(state, instruction);
  case LLVMPtrToInt: /* an element's address differs in a tile */
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMFence:
  case LLVMInvoke:
  case LLVMCallBr: return false;
  default: return true;
  }
}

static void add_sources(const analysis *state, instruction_facts *facts, size_t count) {
  find_sources(facts, count);
  for (const instruction_facts *one = facts; one < facts + count; one++)
    for (size_t number = 0; one->stores && number < state->count; number++)
      if (one->stores & TEFF_FOOTPRINT_BIT_(number)) state->found[number].sources |= one->sources;
}

byte_range find_footprints(LLVMModuleRef gathered, LLVMTargetMachineRef machine, uint32_t *work) {
  analysis state = {.module = LLVMCloneModule(gathered)};
  LLVMStripModuleDebugInfo(state.module);
  state.step = LLVMGetNamedFunction(state.module, PART_PREFIX "step");
  mark_offsets(state.module);
  if (!fits_inlined(state.step, 0, &(long){MOST_INSTRUCTIONS})) return bytes_of("");
  fix_context(&state);
  flatten(&state, machine);
  const value_list all = instructions_of(state.module);
  instruction_facts *facts = NULL;
  for (size_t count = 0; count < all.count;) {
    state.current = APPEND(facts, count);
    state.current->instruction = all.item[count - 1];
    if (!note_instruction(&state, state.current->instruction)) return bytes_of("");
  }
  if (!state.count) return bytes_of("");
  add_sources(&state, facts, all.count);
  /* The compiler will drop what is computed twice. */
  declare_markers(state.module);
  unfold(state.module, machine);
  *work = estimate_work(state.step);
  return (byte_range){(const char *)state.found, state.count * sizeof *state.found};
}
