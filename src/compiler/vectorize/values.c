/* The vector forms of values, and of the instructions that only compute. */
#include "compiler/vectorize/emitter.h"

stand_in *stand_in_for(emitter *out, LLVMValueRef value) {
  return record_of(&out->stand_ins, value, sizeof(stand_in));
}

LLVMTypeRef lanes_of(const emitter *out, LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) == LLVMVoidTypeKind) return type;
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind) return LLVMVectorType(type, out->width);
  LLVMTypeRef pair[] = {lanes_of(out, LLVMStructGetTypeAtIndex(type, 0)),
                        lanes_of(out, LLVMStructGetTypeAtIndex(type, 1))};
  return LLVMStructType(pair, 2, false);
}

const char *type_suffix(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMVectorTypeKind:
    return format("v%u%s", LLVMGetVectorSize(type), type_suffix(LLVMGetElementType(type)));
  case LLVMPointerTypeKind: return "p0";
  case LLVMFloatTypeKind: return "f32";
  case LLVMDoubleTypeKind: return "f64";
  default: return format("i%u", LLVMGetIntTypeWidth(type));
  }
}

LLVMValueRef first_lane_of(emitter *out, LLVMValueRef value) {
  return LLVMIsAInstruction(value) || LLVMIsAArgument(value) ? stand_in_for(out, value)->form[FIRST_LANE]
                                                             : value;
}

LLVMValueRef guess_holds(emitter *out, LLVMValueRef value) {
  return shape_of(out->body, value).is_guess ? stand_in_for(out, value)->form[HOLDS]
                                             : LLVMConstAllOnes(LLVMInt1Type());
}

LLVMValueRef shuffled(const emitter *out, LLVMValueRef first, LLVMValueRef second, const unsigned *picks,
                      unsigned count) {
  LLVMValueRef *numbers = NEW_ARRAY(LLVMValueRef, count);
  for (unsigned k = 0; k < count; k++) numbers[k] = LLVMConstInt(LLVMInt32Type(), picks[k], false);
  return LLVMBuildShuffleVector(out->builder, first, second ? second : LLVMGetPoison(LLVMTypeOf(first)),
                                LLVMConstVector(numbers, count), "");
}

LLVMValueRef splat(const emitter *out, LLVMValueRef scalar) {
  LLVMValueRef nothing = LLVMGetPoison(lanes_of(out, LLVMTypeOf(scalar)));
  return LLVMBuildShuffleVector(out->builder,
                                LLVMBuildInsertElement(out->builder, nothing, scalar, word_constant(0), ""),
                                nothing, LLVMConstNull(lanes_of(out, LLVMInt32Type())), "");
}

LLVMValueRef multiples_of(const emitter *out, LLVMTypeRef type, int64_t stride) {
  LLVMValueRef *numbers = NEW_ARRAY(LLVMValueRef, out->width);
  for (unsigned lane = 0; lane < out->width; lane++)
    numbers[lane] = LLVMBuildTrunc(out->builder, word_constant((uint64_t)stride * lane), type, "");
  return LLVMConstVector(numbers, out->width);
}

LLVMValueRef made_harmless(const emitter *out, LLVMValueRef vector) {
  LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(vector));
  LLVMValueRef one =
      LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMConstInt(type, 1, false) : LLVMConstReal(type, 1);
  return LLVMBuildSelect(out->builder, out->mask, vector, splat(out, one), "");
}

unsigned operand_count(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                      : (unsigned)LLVMGetNumOperands(instruction);
}

LLVMValueRef *first_lanes_of_operands(emitter *out, LLVMValueRef instruction) {
  value_list operands = {0};
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
    add_value(&operands, first_lane_of(out, LLVMGetOperand(instruction, i)));
  return operands.item;
}

LLVMValueRef copy_instruction(const emitter *out, LLVMValueRef instruction, const LLVMValueRef *operands) {
  LLVMValueRef copy = LLVMInstructionClone(instruction);
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++) LLVMSetOperand(copy, i, operands[i]);
  LLVMInsertIntoBuilder(out->builder, copy);
  return copy;
}

LLVMValueRef rebuilt(const emitter *out, LLVMValueRef instruction, LLVMValueRef *operands) {
  LLVMBuilderRef builder = out->builder;
  const LLVMOpcode opcode = opcode_of(instruction);
  const bool is_wide = LLVMGetTypeKind(LLVMTypeOf(operands[0])) == LLVMVectorTypeKind;
  LLVMTypeRef type = LLVMTypeOf(instruction);
  if (LLVMIsACastInst(instruction))
    return LLVMBuildCast(builder, opcode, operands[0], is_wide ? lanes_of(out, type) : type, "");
  switch (opcode) {
  case LLVMICmp:
    return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), operands[0], operands[1], "");
  case LLVMFCmp:
    return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), operands[0], operands[1], "");
  case LLVMFNeg: return LLVMBuildFNeg(builder, operands[0], "");
  case LLVMFreeze: return LLVMBuildFreeze(builder, operands[0], "");
  case LLVMSelect: return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
  case LLVMExtractValue: return LLVMBuildExtractValue(builder, operands[0], *LLVMGetIndices(instruction), "");
  case LLVMGetElementPtr:
    return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(instruction), operands[0], operands + 1,
                         LLVMGetNumIndices(instruction), "");
  case LLVMCall: return copy_instruction(out, instruction, operands);
  default: return LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
  }
}

static LLVMValueRef widened(emitter *out, LLVMValueRef instruction) {
  if (LLVMIsACallInst(instruction)) return emit_call(out, instruction);
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) return emit_access(out, instruction);
  const unsigned count = operand_count(instruction);
  LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, count);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef given = LLVMGetOperand(instruction, i);
    const bool may_stay = LLVMIsAGetElementPtrInst(instruction) || (LLVMIsASelectInst(instruction) && i == 0);
    operands[i] = may_stay && is_uniform(shape_of(out->body, given)) ? first_lane_of(out, given)
                                                                     : vector_of(out, given);
  }
  if (is_division(instruction) && !divides_safely(instruction)) operands[1] = made_harmless(out, operands[1]);
  LLVMValueRef result = rebuilt(out, instruction, operands);
  /* All the operands of an address may be uniform, where a loop once made it vary. */
  return LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMVectorTypeKind ? result : splat(out, result);
}

static LLVMValueRef spread(emitter *out, LLVMValueRef first, int64_t stride) {
  if (!stride) return splat(out, first);
  if (!is_pointer(first))
    return LLVMBuildAdd(out->builder, splat(out, first), multiples_of(out, LLVMTypeOf(first), stride), "");
  LLVMValueRef offsets = multiples_of(out, LLVMInt64Type(), stride);
  return LLVMBuildGEP2(out->builder, LLVMInt8Type(), first, &offsets, 1, "");
}

LLVMValueRef vector_of(emitter *out, LLVMValueRef value) {
  const shape form = shape_of(out->body, value);
  if (form.kind == LINEAR && !form.is_guess) return spread(out, first_lane_of(out, value), form.stride);
  stand_in *own = stand_in_for(out, value);
  LLVMBasicBlockRef here = LLVMGetInsertBlock(out->builder);
  /* A guess's vector is often needed only where the guess has failed, so it is not computed before. */
  if (form.is_guess && !LLVMIsAPHINode(value) && own->vector_place != here) {
    own->form[VECTOR] = widened(out, value);
    own->vector_place = here;
  }
  return own->form[VECTOR];
}

void emit_instruction(emitter *out, LLVMValueRef instruction) {
  const shape form = shape_of(out->body, instruction);
  stand_in *own = stand_in_for(out, instruction);
  if (is_hint(instruction)) return;
  if (is_uniform(form) && LLVMIsAAllocaInst(instruction)) {
    own->form[FIRST_LANE] = new_variable(out, LLVMGetAllocatedType(instruction));
    LLVMSetAlignment(own->form[FIRST_LANE], LLVMGetAlignment(instruction));
  } else if (form.kind == VARYING) {
    own->form[VECTOR] = widened(out, instruction);
  } else if (has_uniform_operands(out->body, instruction)) {
    own->form[FIRST_LANE] = copy_instruction(out, instruction, first_lanes_of_operands(out, instruction));
  } else {
    emit_linear(out, instruction);
  }
}
