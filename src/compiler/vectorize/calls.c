/* Calls: of an intrinsic's form for vectors, of SLEEF's, or of the function itself for each lane that runs.
 */
#include "compiler/cpu/math.h"
#include "compiler/vectorize/emitter.h"
#include <ctype.h>
#include <string.h>

/* The types in an intrinsic's name are those of its result and operands. */
static const char *name_for_vectors(const emitter *out, const char *scalar_name) {
  const char *name = "";
  for (char *rest = format("%s", scalar_name); rest;) {
    const char *word = strsep(&rest, ".");
    const bool is_type = (*word == 'i' || *word == 'f') && isdigit((unsigned char)word[1]);
    name = format("%s%s%s%s", name, *name ? "." : "", is_type ? format("v%u", out->width) : "", word);
  }
  return name;
}

static LLVMValueRef call_elementwise(emitter *out, LLVMValueRef call) {
  const bool may_trap = starts_with(callee_name(call), "llvm.experimental.constrained.");
  const unsigned count = operand_count(call);
  LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, count);
  for (unsigned i = 0; i < count; i++) {
    operands[i] = LLVMGetOperand(call, i);
    /* Operands of other types are options. */
    if (LLVMTypeOf(operands[i]) != LLVMTypeOf(LLVMGetOperand(call, 0))) continue;
    operands[i] = vector_of(out, operands[i]);
    if (may_trap) operands[i] = made_harmless(out, operands[i]);
  }
  LLVMValueRef result = build_call(out->builder, name_for_vectors(out, callee_name(call)),
                                   lanes_of(out, LLVMTypeOf(call)), operands, count);
  if (may_trap) add_attribute(result, LLVMAttributeFunctionIndex, "strictfp", 0);
  return result;
}

static LLVMValueRef slice(const emitter *out, LLVMValueRef low, LLVMValueRef high, unsigned first,
                          unsigned count) {
  unsigned *picks = NEW_ARRAY(unsigned, count);
  for (unsigned k = 0; k < count; k++)
    picks[k] = (first + k) % (LLVMGetVectorSize(LLVMTypeOf(low)) << !!high);
  return shuffled(out, low, high, picks, count);
}

/* Lanes `first` on, in calls of `whole` lanes each. Fewer than that are repeated to fill a call. */
static LLVMValueRef call_math(emitter *out, LLVMValueRef call, const LLVMValueRef *vectors, unsigned first,
                              unsigned count, unsigned whole) {
  if (count > whole)
    return slice(out, call_math(out, call, vectors, first, count / 2, whole),
                 call_math(out, call, vectors, first + count / 2, count / 2, whole), 0, count);
  LLVMValueRef operands[MOST_MATH_OPERANDS];
  for (unsigned i = 0; i < operand_count(call); i++) operands[i] = slice(out, vectors[i], NULL, first, whole);
  return slice(out, build_math_call(out->builder, call, out->unit->math_suffix, operands), NULL, 0, count);
}

/* What a lane that does not run holds could send the whole call down a slow path. */
static LLVMValueRef call_vector_math(emitter *out, LLVMValueRef call) {
  LLVMValueRef vectors[MOST_MATH_OPERANDS] = {0};
  for (unsigned i = 0; i < operand_count(call); i++)
    vectors[i] = made_harmless(out, vector_of(out, LLVMGetOperand(call, i)));
  return call_math(out, call, vectors, 0, out->width,
                   out->unit->bits / 8 / (unsigned)size_of(out->body->module, LLVMTypeOf(call)));
}

static LLVMValueRef with_lane(const emitter *out, LLVMValueRef all, LLVMValueRef one, LLVMValueRef lane) {
  LLVMBuilderRef builder = out->builder;
  if (LLVMGetTypeKind(LLVMTypeOf(one)) != LLVMStructTypeKind)
    return LLVMBuildInsertElement(builder, all, one, lane, "");
  for (unsigned member = 0; member < 2; member++) {
    LLVMValueRef changed = with_lane(out, LLVMBuildExtractValue(builder, all, member, ""),
                                     LLVMBuildExtractValue(builder, one, member, ""), lane);
    all = LLVMBuildInsertValue(builder, all, changed, member, "");
  }
  return all;
}

static LLVMValueRef call_for_each_lane(emitter *out, LLVMValueRef call) {
  LLVMBuilderRef builder = out->builder;
  const unsigned count = (unsigned)LLVMGetNumOperands(call);
  LLVMValueRef *operands = first_lanes_of_operands(out, call), *vectors = NEW_ARRAY(LLVMValueRef, count);
  for (unsigned i = 0; i < count; i++)
    vectors[i] = is_uniform(shape_of(out->body, LLVMGetOperand(call, i)))
                     ? NULL
                     : vector_of(out, LLVMGetOperand(call, i));
  LLVMValueRef bits = mask_bits(out, out->mask), left = new_variable(out, LLVMTypeOf(bits)), results = NULL;
  LLVMBuildStore(builder, bits, left);
  if (LLVMTypeOf(call) != LLVMVoidType()) {
    results = new_variable(out, lanes_of(out, LLVMTypeOf(call)));
    LLVMBuildStore(builder, LLVMConstNull(LLVMGetAllocatedType(results)), results);
  }

  LLVMBasicBlockRef turn = new_block(out), after = new_block(out);
  continue_at(out, turn);
  bits = load_variable(out, left);
  LLVMValueRef lane =
      build_call(builder, format("llvm.cttz.%s", type_suffix(LLVMTypeOf(bits))), LLVMTypeOf(bits),
                 (LLVMValueRef[]){bits, LLVMConstAllOnes(LLVMInt1Type())}, 2);
  for (unsigned i = 0; i < count; i++)
    if (vectors[i]) operands[i] = LLVMBuildExtractElement(builder, vectors[i], lane, "");
  LLVMValueRef result = copy_instruction(out, call, operands);
  if (results) LLVMBuildStore(builder, with_lane(out, load_variable(out, results), result, lane), results);
  bits = LLVMBuildAnd(builder, bits, LLVMBuildAdd(builder, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), ""), "");
  LLVMBuildStore(builder, bits, left);
  LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, bits, ""), turn, after);
  LLVMPositionBuilderAtEnd(builder, after);
  return results ? load_variable(out, results) : NULL;
}

LLVMValueRef emit_call(emitter *out, LLVMValueRef call) {
  if (is_elementwise(call)) return call_elementwise(out, call);
  return is_math_marker(call) && out->unit->math_suffix ? call_vector_math(out, call)
                                                        : call_for_each_lane(out, call);
}
