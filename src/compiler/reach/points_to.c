/* Finds where each value may point, by growing the sets until none changes. Integers of 64 bits take part,
 * since the optimizer copies pointers as such. */
#include "compiler/analysis/intervals.h"
#include "compiler/lower/passes.h"
#include "compiler/reach/analysis.h"

enum { WORD = sizeof(void *) };

typedef struct {
  place_set places;
  memory *own;        /* a local or host variable, or what a load's pointers lead to if they vary */
  bool is_an_address; /* an integer that was made from a pointer */
} value_facts;

static value_facts *facts_of(reach_analysis *state, LLVMValueRef value) {
  return record_of(&state->facts, value, sizeof(value_facts));
}

bool can_hold_pointer(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMPointerTypeKind: return true;
  case LLVMIntegerTypeKind: return LLVMGetIntTypeWidth(type) >= 8 * WORD;
  case LLVMArrayTypeKind:
  case LLVMVectorTypeKind: return can_hold_pointer(LLVMGetElementType(type));
  case LLVMStructTypeKind:
    for (unsigned k = 0; k < LLVMCountStructElementTypes(type); k++)
      if (can_hold_pointer(LLVMStructGetTypeAtIndex(type, k))) return true;
    return false;
  default: return false;
  }
}

static bool names_global(LLVMValueRef constant) {
  for (int k = 0; LLVMIsAConstantExpr(constant) && k < LLVMGetNumOperands(constant); k++)
    if (names_global(LLVMGetOperand(constant, (unsigned)k))) return true;
  return LLVMIsAGlobalValue(constant);
}

place_set places_of(reach_analysis *state, LLVMValueRef value) {
  if (!can_hold_pointer(LLVMTypeOf(value)) || (LLVMIsAConstant(value) && !names_global(value)))
    return (place_set){0};
  value_facts *facts = facts_of(state, value);
  if (LLVMIsAConstant(value)) add_place(&facts->places, &state->shared[IN_CONSTANT], ANY_OFFSET);
  return facts->places;
}

static void may_point_to(reach_analysis *state, LLVMValueRef value, memory *in, offsets at) {
  state->has_grown |= add_place(&facts_of(state, value)->places, in, at);
}

static void flow(reach_analysis *state, LLVMValueRef to, LLVMValueRef from, offsets shift) {
  const place_set places = places_of(state, from);
  if (!places.count) return;
  value_facts *facts = facts_of(state, to);
  const bool is_an_address = is_pointer(from) || facts_of(state, from)->is_an_address;
  state->has_grown |= add_places(&facts->places, places, shift) || (is_an_address && !facts->is_an_address);
  facts->is_an_address |= is_an_address;
}

static memory *new_memory(reach_analysis *state, memory made) {
  memory *kept = NEW_ARRAY(memory, 0);
  *kept = made;
  kept->slot = -1;
  if (made.kind == IN_HOST) *APPEND(state->targets, state->target_count) = kept;
  return kept;
}

static memory *own_memory(reach_analysis *state, LLVMValueRef value, memory made) {
  value_facts *facts = facts_of(state, value);
  return facts->own ? facts->own : (facts->own = new_memory(state, made));
}

static bool is_fixed_place(place_set set) {
  return set.count == 1 && !set.item->at.length &&
         (set.item->in->kind == IN_ARGUMENTS || set.item->in->variable || set.item->in->holder);
}

static memory *held_at(const reach_analysis *state, place one) {
  for (size_t i = 0; i < state->target_count; i++)
    if (state->targets[i]->holder == one.in && state->targets[i]->offset_in_holder == one.at.first)
      return state->targets[i];
  return NULL;
}

static void load_from_host(reach_analysis *state, LLVMValueRef load, place from, bool is_fixed) {
  memory *goal = is_fixed ? held_at(state, from) : own_memory(state, load, (memory){IN_HOST, .load = load});
  if (!goal)
    goal = new_memory(state,
                      (memory){IN_HOST, .load = load, .holder = from.in, .offset_in_holder = from.at.first});
  may_point_to(state, load, goal, exactly(0));
  if (state->lists_paths && !is_fixed)
    *APPEND(state->paths, state->path_count) = (pointer_path){from.in, goal, from.at};
}

/* The pointers among the arguments that are in no value lead to views. */
static void load_from_arguments(reach_analysis *state, LLVMValueRef load, place from, bool is_fixed) {
  bool is_in_value = false;
  for (size_t i = 0; i < state->source->layout_count; i++) {
    const teff_gpu_layout_ *value = &state->source->layouts[i];
    const int64_t start = value->offset - (int64_t)state->source->arguments_offset;
    place part = from;
    const bool is_elsewhere =
        is_endless(from.at) && (from.at.first < start || from.at.first >= start + (int64_t)value->size);
    if (value->offset < 0 || is_elsewhere ||
        !clip_offsets(&part.at, start, start + (int64_t)value->size - WORD))
      continue;
    load_from_host(state, load, part, is_fixed);
    is_in_value = true;
  }
  if (!is_in_value) may_point_to(state, load, &state->shared[IN_DEVICE], ANY_OFFSET);
}

static offsets words_of(const reach_analysis *state, LLVMValueRef value) {
  const int64_t length = ((int64_t)size_of(state->module, LLVMTypeOf(value)) / WORD - 1) * WORD;
  return (offsets){0, length, length ? WORD : 0};
}

static void load_from(reach_analysis *state, LLVMValueRef load, place_set addresses, offsets shift,
                      bool is_only_way);

/* A copy's source is read only now, since only now is it known where a pointer lies. */
static void load_from_copy(reach_analysis *state, LLVMValueRef load, local_write *copy, offsets at,
                           bool is_only_way) {
  LLVMValueRef size = LLVMGetOperand(copy->writer, 2);
  offsets inside = subtract_offsets(at, copy->at);
  if (copy->is_being_read ||
      (is_constant_integer(size) && !clip_offsets(&inside, 0, LLVMConstIntGetSExtValue(size) - WORD)))
    return;
  copy->is_being_read = true;
  load_from(state, load, places_of(state, LLVMGetOperand(copy->writer, 1)), inside, is_only_way);
  copy->is_being_read = false;
}

static LLVMValueRef stored_value(LLVMValueRef writer) {
  if (LLVMIsAStoreInst(writer)) return LLVMGetOperand(writer, 0);
  return LLVMIsAAtomicRMWInst(writer) || LLVMIsAAtomicCmpXchgInst(writer)
             ? LLVMGetOperand(writer, (unsigned)LLVMGetNumOperands(writer) - 1)
             : NULL;
}

static void load_from_local(reach_analysis *state, LLVMValueRef load, place from, bool is_only_way) {
  for (local_write *write = from.in->writes; write < from.in->writes + from.in->write_count; write++) {
    LLVMValueRef stored = stored_value(write->writer);
    if (!stored)
      load_from_copy(state, load, write, from.at, is_only_way);
    else if (may_coincide(from.at, add_offsets(write->at, words_of(state, stored))))
      flow(state, load, stored, exactly(0));
  }
}

static void load_from(reach_analysis *state, LLVMValueRef load, place_set addresses, offsets shift,
                      bool is_only_way) {
  /* The set may be the load's own, which is about to grow. */
  place_set shifted = {0};
  add_places(&shifted, addresses, shift);
  const bool is_fixed = is_only_way && is_fixed_place(shifted);
  for (const place *from = shifted.item; from < shifted.item + shifted.count; from++) {
    switch (from->in->kind) {
    case IN_ARGUMENTS: load_from_arguments(state, load, *from, is_fixed); break;
    case IN_HOST: load_from_host(state, load, *from, is_fixed); break;
    case IN_LOCAL: load_from_local(state, load, *from, is_only_way && shifted.count == 1); break;
    case IN_CONSTANT: may_point_to(state, load, from->in, ANY_OFFSET); break;
    case IN_CONTEXT: may_point_to(state, load, &state->shared[IN_DEVICE], ANY_OFFSET); break;
    default: may_point_to(state, load, &state->shared[IN_UNKNOWN], ANY_OFFSET);
    }
  }
}

static void note_write(reach_analysis *state, place to, LLVMValueRef writer) {
  if (to.in->kind != IN_LOCAL) return;
  for (const local_write *write = to.in->writes; write < to.in->writes + to.in->write_count; write++)
    if (write->writer == writer && write->at.first == to.at.first && write->at.length == to.at.length &&
        write->at.stride == to.at.stride)
      return;
  *APPEND(to.in->writes, to.in->write_count) = (local_write){writer, to.at, false};
  state->has_grown = true;
}

static void write_to(reach_analysis *state, LLVMValueRef address, LLVMValueRef writer) {
  const place_set places = places_of(state, address);
  for (size_t i = 0; i < places.count; i++) note_write(state, places.item[i], writer);
}

static void enter_function(reach_analysis *state, LLVMValueRef call, LLVMValueRef callee) {
  for (unsigned k = 0; k < LLVMGetNumArgOperands(call) && k < LLVMCountParams(callee); k++)
    flow(state, LLVMGetParam(callee, k), LLVMGetOperand(call, k), exactly(0));
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(callee); block;
       block = LLVMGetNextBasicBlock(block)) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsAReturnInst(last) && LLVMGetNumOperands(last))
      flow(state, call, LLVMGetOperand(last, 0), exactly(0));
  }
}

static void visit_call(reach_analysis *state, LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (LLVMIsAMemCpyInst(call) || LLVMIsAMemMoveInst(call)) {
    write_to(state, LLVMGetOperand(call, 0), call);
  } else if (!LLVMIsAFunction(callee)) {
    EACH_FUNCTION(candidate, state->module) {
      if (LLVMGlobalGetValueType(candidate) == LLVMGetCalledFunctionType(call) && is_local(candidate))
        enter_function(state, call, candidate);
    }
  } else if (!LLVMIsDeclaration(callee)) {
    enter_function(state, call, callee);
  } else if (is_pointer(call) && LLVMGetNumArgOperands(call)) {
    flow(state, call, LLVMGetOperand(call, 0), ANY_OFFSET);
  } else if (is_pointer(call)) {
    may_point_to(state, call, &state->shared[IN_DEVICE], ANY_OFFSET);
  }
}

/* In `base + n`, a number that was loaded counts as a pointer only if the other is a constant. */
static void visit_arithmetic(reach_analysis *state, LLVMValueRef result) {
  const LLVMOpcode opcode = opcode_of(result);
  for (unsigned k = 0; k < (opcode == LLVMSub ? 1 : 2); k++) {
    LLVMValueRef own = LLVMGetOperand(result, k), other = LLVMGetOperand(result, !k);
    if (!is_constant_integer(other) && !(places_of(state, own).count && facts_of(state, own)->is_an_address))
      continue;
    flow(state, result, own, ANY_OFFSET);
  }
}

static void visit(reach_analysis *state, LLVMValueRef next) {
  const LLVMOpcode opcode = opcode_of(next);
  LLVMValueRef variable = anchored_variable(next), stored = stored_value(next);
  if (stored && places_of(state, stored).count)
    write_to(state, LLVMGetOperand(next, opcode == LLVMStore), next);
  if (opcode == LLVMCall) visit_call(state, next);
  if (!can_hold_pointer(LLVMTypeOf(next))) return;
  if (variable) {
    may_point_to(state, next, own_memory(state, variable, (memory){IN_HOST, .variable = variable}),
                 exactly(0));
    return;
  }
  switch (opcode) {
  case LLVMAlloca:
    may_point_to(state, next, own_memory(state, next, (memory){.kind = IN_LOCAL}), exactly(0));
    break;
  case LLVMGetElementPtr:
    flow(state, next, LLVMGetOperand(next, 0), offsets_of_step(state->module, next));
    break;
  case LLVMLoad:
    load_from(state, next, places_of(state, LLVMGetOperand(next, 0)), words_of(state, next), true);
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    load_from(state, next, places_of(state, LLVMGetOperand(next, 0)), exactly(0), false);
    break;
  case LLVMAdd:
  case LLVMSub:
  case LLVMAnd:
  case LLVMOr:
  case LLVMXor: visit_arithmetic(state, next); break;
  case LLVMPHI:
  case LLVMSelect:
  case LLVMFreeze:
  case LLVMBitCast:
  case LLVMAddrSpaceCast:
  case LLVMPtrToInt:
  case LLVMIntToPtr:
  case LLVMInsertValue:
  case LLVMExtractValue:
  case LLVMInsertElement:
  case LLVMExtractElement:
    for (int k = 0; k < (opcode == LLVMExtractElement ? 1 : LLVMGetNumOperands(next)); k++)
      flow(state, next, LLVMGetOperand(next, (unsigned)k), exactly(0));
    break;
  default: break;
  }
}

memory *fixed_target_of(reach_analysis *state, LLVMValueRef value) {
  if (anchored_variable(value)) return facts_of(state, anchored_variable(value))->own;
  if (!LLVMIsALoadInst(value) || !is_pointer(value)) return NULL;
  const place_set address = places_of(state, LLVMGetOperand(value, 0));
  return is_fixed_place(address) ? held_at(state, *address.item) : NULL;
}

void find_places(reach_analysis *state) {
  static const memory_kind parameters[] = {[STEP_ARGUMENTS] = IN_ARGUMENTS,
                                           [STEP_POINT] = IN_CONTEXT,
                                           [STEP_PARTIAL] = IN_DEVICE,
                                           [STEP_CONTEXT] = IN_CONTEXT};
  for (unsigned kind = 0; kind < COUNT_OF(state->shared); kind++)
    state->shared[kind].kind = (memory_kind)kind;
  state->shared[IN_ARGUMENTS].number = TEFF_FROM_ARGUMENTS_;
  for (unsigned k = 0; k < COUNT_OF(parameters); k++)
    may_point_to(state, LLVMGetParam(state->step, k), &state->shared[parameters[k]], exactly(0));
  /* The last round, in which nothing grows, lists the paths. */
  while (!state->lists_paths) {
    state->lists_paths = !state->has_grown;
    state->has_grown = false;
    for (size_t i = 0; i < state->instructions.count; i++) visit(state, state->instructions.item[i]);
  }
}
