/* Finds what a kernel does to each target, and what of that a GPU cannot do. */
#include "compiler/analysis/member_notes.h"
#include "compiler/lower/passes.h"
#include "compiler/reach/analysis.h"

enum { UPDATES = TEFF_READS_ | TEFF_WRITES_ };

static bool copies_pointer(reach_analysis *state, LLVMValueRef stored) {
  return is_pointer(stored) ||
         (can_hold_pointer(LLVMTypeOf(stored)) && (LLVMIsALoadInst(stored) || LLVMIsAPtrToIntInst(stored)) &&
          places_of(state, stored).count);
}

static unsigned access_by_call(LLVMValueRef call, unsigned operand) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (operand >= LLVMGetNumArgOperands(call)) return 0;
  if (LLVMIsAMemIntrinsic(call)) return operand ? TEFF_READS_ : TEFF_WRITES_ | TEFF_WRITES_POINTERS_;
  if (LLVMGetCallSiteEnumAttribute(call, operand + 1, attribute_kind("byval"))) return TEFF_READS_;
  if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee)) return 0;
  if (matches(name_of(callee), "vprintf __assert_fail " FORMAT_MARKER)) return TEFF_READS_;
  return matches(name_of(callee), "llvm.* " READ_ONLY_MARKER " " LOCAL_MARKER " " STRING_MARKER) ? 0
                                                                                                 : UPDATES;
}

unsigned access_through(reach_analysis *state, LLVMValueRef instruction, unsigned operand) {
  if (!is_pointer(LLVMGetOperand(instruction, operand))) return 0;
  switch (opcode_of(instruction)) {
  case LLVMLoad: return TEFF_READS_;
  case LLVMStore:
    return operand ? TEFF_WRITES_ |
                         (copies_pointer(state, LLVMGetOperand(instruction, 0)) ? TEFF_WRITES_POINTERS_ : 0)
                   : 0;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg: {
    LLVMValueRef stored = LLVMGetOperand(instruction, (unsigned)LLVMGetNumOperands(instruction) - 1);
    const bool replaces =
        LLVMIsAAtomicCmpXchgInst(instruction) || LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpXchg;
    return operand ? 0 : UPDATES | (replaces && copies_pointer(state, stored) ? TEFF_WRITES_POINTERS_ : 0);
  }
  case LLVMCall: return access_by_call(instruction, operand);
  default: return 0;
  }
}

static const char *name_of_target(const reach_analysis *state, const memory *goal) {
  if (goal->variable) return variable_name(goal->variable);
  if (pointer_name(goal->load)) return pointer_name(goal->load);
  for (size_t i = 0; goal->holder && goal->holder->kind == IN_ARGUMENTS && i < state->source->layout_count;
       i++) {
    const teff_gpu_layout_ *value = &state->source->layouts[i];
    const int64_t inside = goal->offset_in_holder + (int64_t)state->source->arguments_offset - value->offset;
    if (value->offset < 0 || inside < 0 || inside >= (int64_t)value->size) continue;
    const char *member = member_at(state->source, value->role, inside);
    return member ? member : value->role;
  }
  return "a pointer";
}

/* For a refusal. A kernel that needs no target is judged as one with only roles, so this one is needed. */
static const char *first_name(const reach_analysis *state, place_set set) {
  for (size_t i = 0; i < set.count; i++) {
    if (set.item[i].in->kind != IN_HOST) continue;
    set.item[i].in->is_needed = true;
    return name_of_target(state, set.item[i].in);
  }
  return "a pointer";
}

static void refuse(reach_analysis *state, LLVMValueRef instruction, const char *deed, const char *cure) {
  add_refusal(&state->refusals, (refusal){instruction, deed, cure, NULL});
}

static void check_call(reach_analysis *state, LLVMValueRef call) {
  const place_set callee = places_of(state, LLVMGetCalledValue(call));
  if (has_kind(callee, IN_HOST) || has_kind(callee, IN_UNKNOWN))
    refuse(state, call,
           has_kind(callee, IN_HOST)
               ? format("calls a function through '%s', which points to the host's code",
                        first_name(state, callee))
               : "calls a function through a pointer held in a view",
           "choose the function with a switch, or by an index into a const table of functions");
  if (!equal(callee_name(call), STRING_MARKER)) return;
  const place_set text = places_of(state, LLVMGetOperand(call, 0));
  if (has_kind(text, IN_HOST))
    refuse(state, call,
           format("prints the string at '%s', which is in the host's memory", first_name(state, text)),
           "print a string literal or a const array");
}

/* Whether an iteration can get from `from` to its end without running `avoided`. */
static bool can_avoid(LLVMBasicBlockRef from, LLVMBasicBlockRef avoided, value_table *seen) {
  bool *was_seen = record_of(seen, LLVMBasicBlockAsValue(from), sizeof(bool));
  if (from == avoided || *was_seen) return false;
  *was_seen = true;
  LLVMValueRef last = LLVMGetBasicBlockTerminator(from);
  for (unsigned k = 0; k < LLVMGetNumSuccessors(last); k++)
    if (can_avoid(LLVMGetSuccessor(last, k), avoided, seen)) return true;
  return LLVMIsAReturnInst(last);
}

static bool is_plain(LLVMValueRef access) { return LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic; }

static bool is_read_plainly(reach_analysis *state, place wanted) {
  for (size_t i = 0; i < state->instructions.count; i++) {
    LLVMValueRef load = state->instructions.item[i];
    const place_set address =
        LLVMIsALoadInst(load) && is_plain(load) ? places_of(state, LLVMGetOperand(load, 0)) : (place_set){0};
    for (size_t k = 0; k < address.count; k++)
      if (address.item[k].in == wanted.in && may_coincide(address.item[k].at, wanted.at)) return true;
  }
  return false;
}

/* A store to one element of an array may be meant for a single iteration, such as the first. */
static void check_for_race(reach_analysis *state, LLVMValueRef store, place_set address) {
  if (address.count != 1) return;
  const memory *goal = address.item->in;
  if (address.item->at.length || !is_plain(store) || !(goal->variable || goal->holder)) return;
  const LLVMTypeKind kind =
      goal->variable ? LLVMGetTypeKind(LLVMGlobalGetValueType(goal->variable)) : LLVMArrayTypeKind;
  if ((kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind) &&
      (function_of(store) != state->step ||
       can_avoid(LLVMGetEntryBasicBlock(state->step), LLVMGetInstructionParent(store), &(value_table){0})))
    return;
  if (is_read_plainly(state, *address.item))
    refuse(state, store,
           format("reads and writes %s'%s', which all its iterations share",
                  goal->variable ? "" : "one place in ", name_of_target(state, goal)),
           "make it a local variable if it is only working space; if it is a result, use a reduction or an "
           "atomic update");
}

static void check_store(reach_analysis *state, LLVMValueRef store, place_set address) {
  const place_set stored = places_of(state, LLVMGetOperand(store, 0));
  if (is_pointer(LLVMGetOperand(store, 0)) &&
      (has_kind(stored, IN_LOCAL) || has_kind(stored, IN_CONSTANT) || has_kind(stored, IN_DEVICE)))
    refuse(state, store,
           format("stores the address of a local variable, a constant or an element in '%s', where the host "
                  "could not follow it",
                  first_name(state, address)),
           "store an index in place of the pointer");
  check_for_race(state, store, address);
}

static void mark_operand(reach_analysis *state, LLVMValueRef instruction, unsigned operand) {
  const unsigned access = access_through(state, instruction, operand);
  const place_set address = access ? places_of(state, LLVMGetOperand(instruction, operand)) : (place_set){0};
  if (has_kind(address, IN_UNKNOWN))
    refuse(state, instruction, "follows a pointer held in a view, which points into the host's memory",
           "store an index in place of the pointer, and pass the view that it indexes in a role");
  if (!has_kind(address, IN_HOST)) return;
  if (LLVMIsAStoreInst(instruction)) check_store(state, instruction, address);
  const bool may_be_spared = fixed_target_of(state, instruction);
  for (const place *one = address.item; one < address.item + address.count; one++) {
    one->in->is_needed = true;
    if (!may_be_spared) one->in->flags |= access;
  }
}

static void mark_holders(reach_analysis *state) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const pointer_path *path = state->paths; path < state->paths + state->path_count; path++) {
      has_grown |= path->to->is_needed && !path->from->is_needed;
      path->from->is_needed |= path->to->is_needed;
    }
  }
}

/* Variables come first, since nothing else could give their addresses. */
static void give_slots(reach_analysis *state, bool to_variables) {
  const uint64_t used = state->translation_offset + sizeof(teff_translation_),
                 largest = targets[0]->largest_block;
  const uint32_t room = (uint32_t)(used < largest ? (largest - used) / sizeof(teff_fixed_pointer_) : 0);
  for (size_t i = 0; i < state->target_count; i++) {
    memory *goal = state->targets[i];
    if (!(to_variables ? goal->variable != NULL : goal->holder && goal->is_needed)) continue;
    if (state->slot_count < room)
      goal->slot = (int32_t)state->slot_count++;
    else if (to_variables)
      refuse(state, NULL, format("reaches more than the %u variables that its arguments have room for", room),
             "gather the variables in a struct");
  }
}

uint32_t settle_targets(reach_analysis *state) {
  for (size_t i = 0; i < state->target_count; i++) {
    memory *goal = state->targets[i];
    goal->is_needed = goal->variable;
    if (goal->holder)
      *APPEND(state->paths, state->path_count) =
          (pointer_path){goal->holder, goal, exactly(goal->offset_in_holder)};
  }
  for (size_t i = 0; i < state->instructions.count; i++) {
    LLVMValueRef next = state->instructions.item[i];
    if (LLVMIsACallInst(next)) check_call(state, next);
    for (int k = 0; k < LLVMGetNumOperands(next); k++) mark_operand(state, next, (unsigned)k);
  }
  mark_holders(state);
  give_slots(state, true);
  give_slots(state, false);
  for (size_t i = 0; i < state->instructions.count; i++) {
    const memory *loaded = fixed_target_of(state, state->instructions.item[i]);
    if (loaded && loaded->holder && loaded->slot < 0) loaded->holder->flags |= TEFF_READS_;
  }
  int32_t count = 0;
  for (size_t i = 0; i < state->target_count; i++) {
    memory *goal = state->targets[i];
    if (!goal->is_needed) continue;
    goal->number = count++;
    goal->name = name_of_target(state, goal);
  }
  return (uint32_t)count;
}
