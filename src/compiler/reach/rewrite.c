/* Gives each address that may be the host's a twin, which is the device's, and has the accesses use that.
 * Arithmetic on a pointer is repeated on its twin, so a pointer is translated once, where it is loaded. */
#include "compiler/analysis/intervals.h"
#include "compiler/lower/passes.h"
#include "compiler/reach/analysis.h"
#include <teff/detail/abi/kernel.h>

typedef struct {
  reach_analysis *state;
  value_table twins;
  LLVMValueRef access; /* for a refusal */
} rewriter;

static LLVMTypeRef pointer_type(void) { return LLVMPointerType(LLVMInt8Type(), 0); }

static LLVMValueRef offset_by(LLVMBuilderRef builder, LLVMValueRef address, LLVMValueRef bytes) {
  return LLVMBuildGEP2(builder, LLVMInt8Type(), address, &bytes, 1, "");
}

static LLVMValueRef table_for(rewriter *job, LLVMBuilderRef builder) {
  reach_analysis *state = job->state;
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
  if (function == state->step)
    return offset_by(builder, LLVMGetParam(function, STEP_ARGUMENTS),
                     word_constant(state->translation_offset - state->source->arguments_offset));
  if (has_value(state->with_table, function)) return LLVMGetLastParam(function);
  add_refusal(
      &state->refusals,
      (refusal){job->access,
                "reaches the host's memory in a reducer, or in a function that it calls through a pointer",
                "call the function directly, or pass it the numbers that it needs", NULL});
  return LLVMConstNull(pointer_type());
}

static LLVMValueRef load_fixed(rewriter *job, LLVMBuilderRef builder, const memory *goal, size_t member) {
  const size_t offset = sizeof(teff_translation_) + (size_t)goal->slot * sizeof(teff_fixed_pointer_) + member;
  return LLVMBuildLoad2(builder, pointer_type(),
                        offset_by(builder, table_for(job, builder), word_constant(offset)), "");
}

static LLVMBuilderRef builder_after(LLVMValueRef value) {
  return builder_before(LLVMIsAArgument(value)
                            ? LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetParamParent(value)))
                            : LLVMGetNextInstruction(value));
}

/* The library launches with the strided layout if a block that one pointer only reads is written through
 * another. */
static LLVMValueRef promise_if_read_only(const rewriter *job, LLVMBuilderRef builder, LLVMValueRef twin,
                                         place_set set) {
  LLVMValueRef step = job->state->step;
  for (size_t i = 0; i < set.count; i++)
    if (set.item[i].in->kind != IN_HOST || set.item[i].in->flags & TEFF_WRITES_) return twin;
  if (LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)) != step) return twin;
  _Static_assert(offsetof(teff_context_, layout_) == 0, "the layout is loaded from the start of the context");
  LLVMValueRef layout = LLVMBuildLoad2(builder, LLVMInt32Type(), LLVMGetParam(step, STEP_CONTEXT), ""),
               may_alias = LLVMBuildICmp(builder, LLVMIntEQ, layout,
                                         LLVMConstInt(LLVMInt32Type(), TEFF_STRIDED_, false), "");
  return LLVMBuildSelect(builder, may_alias, twin,
                         build_call(builder, READ_ONLY_MARKER, pointer_type(), &twin, 1), "");
}

static bool has_one_memory(place_set set) {
  for (size_t i = 1; i < set.count; i++)
    if (set.item[i].in != set.item->in) return false;
  return true;
}

static LLVMValueRef translate(rewriter *job, LLVMValueRef pointer, place_set set) {
  LLVMBuilderRef builder = builder_after(pointer);
  const memory *only = set.item->in;
  LLVMValueRef twin;
  if (has_one_memory(set) && only->slot >= 0) {
    twin = load_fixed(job, builder, only, offsetof(teff_fixed_pointer_, device));
    if (set.count > 1 || set.item->at.length) {
      LLVMValueRef start = load_fixed(job, builder, only, offsetof(teff_fixed_pointer_, host));
      twin = offset_by(builder, twin, LLVMBuildPtrDiff2(builder, LLVMInt8Type(), pointer, start, ""));
    } else {
      twin = offset_by(builder, twin, word_constant((uint64_t)set.item->at.first));
    }
  } else {
    for (size_t i = 0; i < set.count; i++) set.item[i].in->flags |= TEFF_SEARCHED_;
    twin = build_call(builder, TRANSLATE_MARKER, pointer_type(),
                      (LLVMValueRef[]){table_for(job, builder), pointer}, 2);
  }
  return promise_if_read_only(job, builder, twin, set);
}

static LLVMValueRef twin_of(rewriter *job, LLVMValueRef pointer) {
  const place_set set = places_of(job->state, pointer);
  if (!has_kind(set, IN_HOST)) return pointer;
  LLVMValueRef *twin = (LLVMValueRef *)record_of(&job->twins, pointer, sizeof(LLVMValueRef));
  if (*twin) return *twin;
  unsigned begin = 0, end = 0;
  if (LLVMIsAInstruction(pointer) && !anchored_variable(pointer)) address_operands(pointer, &begin, &end);
  if (begin == end) return *twin = translate(job, pointer, set);
  *twin = LLVMInstructionClone(pointer);
  LLVMInsertIntoBuilder(builder_before(pointer), *twin);
  for (unsigned k = begin; k < end; k++) LLVMSetOperand(*twin, k, twin_of(job, LLVMGetOperand(pointer, k)));
  return *twin;
}

/* The arguments then have the pointer, so the block that holds it need not be on the device at all. */
static bool is_spared(reach_analysis *state, LLVMValueRef instruction) {
  const memory *goal = fixed_target_of(state, instruction);
  return goal && goal->slot >= 0;
}

/* A struct that is passed by value is read by the call, and the callee has a copy on the device. Its
 * parameter keeps the places of the original, for the pointers that it holds. */
static void keep_copies(rewriter *job) {
  EACH_FUNCTION(function, job->state->module) {
    for (unsigned k = 0; k < LLVMCountParams(function); k++)
      if (LLVMGetEnumAttributeAtIndex(function, k + 1, attribute_kind("byval")))
        *(LLVMValueRef *)record_of(&job->twins, LLVMGetParam(function, k), sizeof(LLVMValueRef)) =
            LLVMGetParam(function, k);
  }
}

void rewrite_accesses(reach_analysis *state) {
  typedef struct {
    LLVMValueRef instruction, value;
    int operand; /* or -1 for the instruction itself */
  } change;
  rewriter job = {.state = state};
  change *changes = NULL;
  size_t count = 0;
  keep_copies(&job);
  for (size_t i = 0; i < state->instructions.count; i++) {
    LLVMValueRef next = job.access = state->instructions.item[i];
    if (is_spared(state, next)) {
      LLVMValueRef host = load_fixed(&job, builder_before(next), fixed_target_of(state, next),
                                     offsetof(teff_fixed_pointer_, host));
      *APPEND(changes, count) = (change){next, host, -1};
      continue;
    }
    for (int k = 0; k < LLVMGetNumOperands(next); k++) {
      LLVMValueRef twin =
          access_through(state, next, (unsigned)k) ? twin_of(&job, LLVMGetOperand(next, (unsigned)k)) : NULL;
      if (twin) *APPEND(changes, count) = (change){next, twin, k};
    }
  }
  if (state->refusals.count) return;
  for (const change *one = changes; one < changes + count; one++)
    if (one->operand >= 0) LLVMSetOperand(one->instruction, (unsigned)one->operand, one->value);
  for (const change *one = changes; one < changes + count; one++)
    if (one->operand < 0) replace_instruction(one->instruction, one->value);
}
