#include "compiler/vectorize/shapes.h"

#include "compiler/cpu/math.h"

static const shape uniform = {LINEAR, false, 0}, varying = {VARYING, false, 0};

/* A guess has to hold for several groups of lanes in a row to be worth its test. */
enum { FEWEST_GROUPS = 2, WIDEST_GUESS = 1 << 20 };

bool is_extreme(LLVMValueRef instruction) {
  return matches(callee_name(instruction), "llvm.smin.* llvm.smax.* llvm.umin.* llvm.umax.*");
}

bool is_division(LLVMValueRef instruction) {
  const LLVMOpcode opcode = opcode_of(instruction);
  return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

bool is_elementwise(LLVMValueRef call) {
  return is_extreme(call) ||
         matches(callee_name(call),
                 "llvm.fabs.* llvm.sqrt.* llvm.fma.* llvm.floor.* llvm.ceil.* llvm.trunc.* llvm.rint.* "
                 "llvm.nearbyint.* llvm.round.* llvm.roundeven.* llvm.copysign.* llvm.minnum.* llvm.maxnum.* "
                 "llvm.is.fpclass.* llvm.abs.* llvm.ctpop.* llvm.ctlz.* llvm.cttz.* llvm.bswap.* "
                 "llvm.bitreverse.* llvm.fshl.* llvm.fshr.* llvm.uadd.sat.* llvm.usub.sat.* llvm.sadd.sat.* "
                 "llvm.ssub.sat.* llvm.experimental.constrained.*");
}

bool is_hint(LLVMValueRef call) {
  return matches(callee_name(call),
                 "llvm.lifetime.* llvm.assume llvm.experimental.noalias.scope.decl llvm.prefetch.*");
}

shape shape_of(iteration *body, LLVMValueRef value) {
  if (value == lane_parameter(body->function)) return (shape){LINEAR, false, 1};
  return LLVMIsAInstruction(value) ? *(shape *)record_of(&body->shapes, value, sizeof(shape)) : uniform;
}

static shape operand_shape(iteration *body, LLVMValueRef instruction, unsigned index) {
  return shape_of(body, LLVMGetOperand(instruction, index));
}

unsigned strided_operand(iteration *body, LLVMValueRef instruction) {
  return operand_shape(body, instruction, 0).stride == 0;
}

/* 0 unless it is an integer or an address. */
static unsigned bits_of(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return is_pointer(value)                              ? 64
         : LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type)
                                                        : 0;
}

/* Strides wrap as their values do. */
static shape linear(LLVMValueRef value, uint64_t stride, bool is_guess) {
  const unsigned spare = (64 - bits_of(value)) % 64;
  return (shape){LINEAR, is_guess, (int64_t)(stride << spare) >> spare};
}

static uint64_t stride_of_address(iteration *body, LLVMValueRef address) {
  uint64_t stride = (uint64_t)operand_shape(body, address, 0).stride;
  LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
  for (unsigned i = 1; i <= LLVMGetNumIndices(address); i++) {
    LLVMValueRef index = LLVMGetOperand(address, i);
    if (i > 1)
      type = LLVMGetTypeKind(type) == LLVMStructTypeKind
                 ? LLVMStructGetTypeAtIndex(type, (unsigned)LLVMConstIntGetZExtValue(index))
                 : LLVMGetElementType(type);
    stride += (uint64_t)shape_of(body, index).stride * size_of(body->module, type);
  }
  return stride;
}

static bool has_narrow_stride(iteration *body, LLVMValueRef address) {
  for (unsigned i = 1; i <= LLVMGetNumIndices(address); i++)
    if (operand_shape(body, address, i).stride && bits_of(LLVMGetOperand(address, i)) != 64) return true;
  return false;
}

/* Of an instruction whose operands are linear, and which keeps them so in every group of lanes. */
static shape exact_shape(iteration *body, LLVMValueRef instruction, bool is_guess) {
  const bool has_two = LLVMIsABinaryOperator(instruction);
  const uint64_t first = (uint64_t)operand_shape(body, instruction, 0).stride,
                 second = has_two ? (uint64_t)operand_shape(body, instruction, 1).stride : 0;
  const bool has_constant = has_two && is_constant_integer(LLVMGetOperand(instruction, 1));
  const uint64_t constant =
      has_constant ? (uint64_t)LLVMConstIntGetSExtValue(LLVMGetOperand(instruction, 1)) : 0;
  switch (opcode_of(instruction)) {
  case LLVMAdd: return linear(instruction, first + second, is_guess);
  case LLVMSub: return linear(instruction, first - second, is_guess);
  case LLVMMul: return has_constant ? linear(instruction, first * constant, is_guess) : varying;
  case LLVMShl: return has_constant ? linear(instruction, first << (constant & 63), is_guess) : varying;
  case LLVMXor:
    if (constant == UINT64_MAX) return linear(instruction, -first, is_guess);
    __attribute__((fallthrough));
  case LLVMOr: /* The bits below the stride's lowest are the same in all lanes. */
    return has_constant && constant < (first & -first) ? linear(instruction, first, is_guess) : varying;
  case LLVMTrunc:
  case LLVMPtrToInt:
  case LLVMFreeze: return linear(instruction, first, is_guess);
  case LLVMGetElementPtr:
    return has_narrow_stride(body, instruction)
               ? varying
               : linear(instruction, stride_of_address(body, instruction), is_guess);
  default: return varying;
  }
}

/* With a stride on one side only, that side is taken to be the usual one. */
static shape select_shape(iteration *body, LLVMValueRef select, bool is_guess) {
  const int64_t yes = operand_shape(body, select, 1).stride, no = operand_shape(body, select, 2).stride;
  if (operand_shape(body, select, 0).stride || (yes && no && yes != no)) return varying;
  return (shape){LINEAR, is_guess || yes != no, yes ? yes : no};
}

/* linear.c builds the test for each of these. */
static shape guessed_shape(iteration *body, LLVMValueRef instruction) {
  const LLVMOpcode opcode = opcode_of(instruction);
  const bool is_symmetric = opcode == LLVMICmp || opcode == LLVMAnd || is_extreme(instruction);
  const bool has_two = is_symmetric || LLVMIsABinaryOperator(instruction);
  const unsigned strided = is_symmetric ? strided_operand(body, instruction) : 0;
  const int64_t stride = operand_shape(body, instruction, strided).stride, span = stride * body->width;
  LLVMValueRef other = has_two ? LLVMGetOperand(instruction, !strided) : NULL;
  if (bits_of(LLVMGetOperand(instruction, strided)) < 32 ||
      is_pointer(LLVMGetOperand(instruction, strided)) || (other && !is_uniform(shape_of(body, other))))
    return varying;
  const shape same = {LINEAR, true, stride}, flat = {LINEAR, true, 0};
  if (opcode == LLVMSExt || opcode == LLVMZExt || is_extreme(instruction)) return same;
  if (opcode == LLVMICmp) return flat;
  const uint64_t constant =
      other && is_constant_integer(other) ? LLVMConstIntGetZExtValue(other) : UINT64_MAX;
  if (opcode == LLVMAShr || opcode == LLVMLShr) {
    if (constant >= 62) return varying;
    const int64_t divisor = (int64_t)1 << constant;
    if (stride % divisor == 0) return (shape){LINEAR, true, stride / divisor};
    return stride > 0 && divisor >= FEWEST_GROUPS * span ? flat : varying;
  }
  if (stride < 0 || constant < (uint64_t)(FEWEST_GROUPS * span - 1)) return varying;
  if (opcode == LLVMAnd) return constant & (constant + 1) ? varying : same;
  if (opcode == LLVMSRem || opcode == LLVMURem) return same;
  return is_division(instruction) ? flat : varying;
}

/* A guess's test takes a change of sign between the first lane and the last for the only way to wrap. */
static bool has_short_strides(iteration *body, LLVMValueRef instruction) {
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, i);
    const int64_t most = (int64_t)WIDEST_GUESS << (bits_of(operand) == 64 ? 32 : 0);
    if (shape_of(body, operand).stride > most || shape_of(body, operand).stride < -most) return false;
  }
  return true;
}

static shape computed_shape(iteration *body, LLVMValueRef instruction) {
  bool is_guess = false, has_stride = false, is_plain = bits_of(instruction) && bits_of(instruction) <= 64;
  const unsigned count = LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                                      : (unsigned)LLVMGetNumOperands(instruction);
  for (unsigned i = 0; i < count; i++) {
    const shape given = operand_shape(body, instruction, i);
    if (given.kind == VARYING) return varying;
    is_guess |= given.is_guess;
    has_stride |= given.stride != 0;
    is_plain &= bits_of(LLVMGetOperand(instruction, i)) && bits_of(LLVMGetOperand(instruction, i)) <= 64;
  }
  if (!is_guess && !has_stride) return uniform;
  const bool computes =
      LLVMIsACallInst(instruction) ? is_extreme(instruction) : !LLVMIsALoadInst(instruction);
  if (!is_plain || !computes) return varying;
  /* The first lane of a wrong guess could be any number, by which nothing may be divided. */
  if (!has_stride) return is_division(instruction) ? varying : (shape){LINEAR, true, 0};
  if (LLVMIsASelectInst(instruction)) return select_shape(body, instruction, is_guess);
  const shape exact = exact_shape(body, instruction, is_guess);
  return exact.kind == LINEAR || !has_short_strides(body, instruction) ? exact
                                                                       : guessed_shape(body, instruction);
}

static shape merged(shape a, shape b) {
  if (a.kind == UNSEEN || b.kind == UNSEEN) return a.kind == UNSEEN ? b : a;
  if (a.kind == VARYING || b.kind == VARYING || a.stride != b.stride) return varying;
  return (shape){LINEAR, a.is_guess || b.is_guess, a.stride};
}

static shape next_shape(iteration *body, const block *home, LLVMValueRef instruction) {
  if (LLVMIsAPHINode(instruction)) {
    shape all = {UNSEEN, false, 0};
    for (unsigned k = 0; k < LLVMCountIncoming(instruction); k++)
      all = merged(all, shape_of(body, LLVMGetIncomingValue(instruction, k)));
    return home->joins ? varying : all;
  }
  /* Any other call may have effects, so each lane makes it. */
  if (LLVMIsACallInst(instruction) && !is_elementwise(instruction) && !is_math_marker(instruction))
    return varying;
  return computed_shape(body, instruction);
}

static bool update_block(iteration *body, block *one) {
  bool changed = false;
  for (LLVMValueRef next = LLVMGetFirstInstruction(one->code); next; next = LLVMGetNextInstruction(next)) {
    shape *known = record_of(&body->shapes, next, sizeof *known);
    const shape found = merged(*known, next_shape(body, one, next));
    changed |= found.kind != known->kind || found.is_guess != known->is_guess;
    *known = found;
  }
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(one->code);
  if (one->splits || one->edge_count < 2 || is_uniform(shape_of(body, LLVMGetCondition(branch))))
    return changed;
  note_split(&body->graph, one);
  return true;
}

static bool fits_lane(LLVMTypeRef type) {
  const LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMVoidTypeKind || kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind ||
         kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

/* A call may give a pair, as for a complex number. */
static bool is_pair_from_call(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMIsACallInst(value) && LLVMGetTypeKind(type) == LLVMStructTypeKind &&
         LLVMCountStructElementTypes(type) == 2 && fits_lane(LLVMStructGetTypeAtIndex(type, 0)) &&
         fits_lane(LLVMStructGetTypeAtIndex(type, 1));
}

static bool can_widen(iteration *body, LLVMValueRef instruction) {
  if (is_uniform(shape_of(body, instruction)) || LLVMIsATerminatorInst(instruction)) return true;
  if (!fits_lane(LLVMTypeOf(instruction)) && !is_pair_from_call(instruction)) return false;
  if (LLVMIsAExtractValueInst(instruction)) return is_pair_from_call(LLVMGetOperand(instruction, 0));
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, i));
    if (!fits_lane(type) && LLVMGetTypeKind(type) != LLVMMetadataTypeKind) return false;
  }
  /* In memory a vector packs its elements' bits, and an array does not. */
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) {
    const unsigned bits =
        bits_of(LLVMIsALoadInst(instruction) ? instruction : LLVMGetOperand(instruction, 0));
    return bits % 8 == 0 && (bits & (bits - 1)) == 0;
  }
  return !LLVMIsAVAArgInst(instruction) && !LLVMIsAAllocaInst(instruction);
}

bool find_shapes(iteration *body) {
  if (!read_flow(body->function, &body->graph)) return false;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t number = 0; number < body->graph.count; number++)
      changed |= update_block(body, body->graph.blocks[number]);
  }
  const value_list all = instructions_in(body->function);
  for (size_t i = 0; i < all.count; i++)
    if (!can_widen(body, all.item[i])) return false;
  return true;
}

bool has_uniform_operands(iteration *body, LLVMValueRef instruction) {
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
    if (!is_uniform(operand_shape(body, instruction, i))) return false;
  return true;
}

bool divides_safely(LLVMValueRef division) {
  LLVMValueRef divisor = LLVMGetOperand(division, 1);
  return is_constant_integer(divisor) && bits_of(divisor) <= 64 && LLVMConstIntGetSExtValue(divisor) > 0;
}

bool needs_test(iteration *body, LLVMValueRef instruction) {
  bool has_stride = false;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++)
    has_stride |= operand_shape(body, instruction, i).stride != 0;
  return has_stride && exact_shape(body, instruction, false).kind == VARYING;
}
