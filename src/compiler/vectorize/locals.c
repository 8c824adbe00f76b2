/* The local arrays that did not become registers. Where all accesses have one size, the lanes' copies are
 * interleaved, so that a subscript that all lanes share gives one vector. Otherwise they follow one another.
 */
#include "compiler/vectorize/emitter.h"

enum { MOST_BYTES = 256 << 10, MOST_EXPANDED = 128, VECTOR_ALIGNMENT = 64 };

static bool is_local_variable(LLVMValueRef value) { return LLVMIsAAllocaInst(value) != NULL; }

bool is_lanes_own(const iteration *body, LLVMValueRef address) {
  LLVMValueRef base = base_of(body->module, address, &(int64_t){0});
  return (is_local_variable(base) && LLVMGetMetadata(base, metadata_kind("teff.interleaved"))) ||
         base == LLVMGetPreviousParam(lane_parameter(body->function));
}

typedef struct {
  value_list addresses, accesses, bulk;
  LLVMTypeRef type; /* of some access */
} array_uses;

/* Gives false if the address may be used in some other way, or mixed with another array's. */
static bool find_uses(LLVMValueRef address, array_uses *uses) {
  if (has_value(uses->addresses, address)) return true;
  add_value(&uses->addresses, address);
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address)) {
      add_value(&uses->accesses, user);
      uses->type = type_in(user);
    } else if (LLVMIsAMemSetInst(user) || LLVMIsAMemCpyInst(user)) {
      if (!has_value(uses->bulk, user)) add_value(&uses->bulk, user);
    } else if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
      if (!find_uses(user, uses)) return false;
    } else if (!is_hint(user) && !LLVMIsAICmpInst(user)) {
      return false;
    }
  }
  return true;
}

static bool is_regular(const iteration *body, LLVMValueRef array, const array_uses *uses) {
  if (!uses->type) return false;
  const uint64_t size = size_of(body->module, uses->type);
  bool regular = size <= sizeof(uint64_t) && LLVMGetAlignment(array) >= size;
  for (size_t k = 0; k < uses->addresses.count; k++) {
    unsigned begin, end;
    address_operands(uses->addresses.item[k], &begin, &end);
    for (unsigned i = begin; i < end; i++)
      regular &= has_value(uses->addresses, LLVMGetOperand(uses->addresses.item[k], i));
  }
  for (size_t k = 0; k < uses->accesses.count; k++)
    regular &= size_of(body->module, type_in(uses->accesses.item[k])) == size &&
               LLVMGetAlignment(uses->accesses.item[k]) >= size;
  for (size_t k = 0; k < uses->bulk.count; k++) {
    LLVMValueRef call = uses->bulk.item[k], length = LLVMGetOperand(call, 2);
    regular &= is_constant_integer(length) && LLVMConstIntGetZExtValue(length) % size == 0 &&
               LLVMConstIntGetZExtValue(length) / size <= MOST_EXPANDED &&
               argument_alignment(call, 0) >= size &&
               (LLVMIsAMemSetInst(call) || argument_alignment(call, 1) >= size);
  }
  return regular;
}

static void expand_bulk(LLVMValueRef call, uint64_t size) {
  LLVMBuilderRef builder = builder_before(call);
  LLVMTypeRef type = LLVMIntType(8 * (unsigned)size);
  LLVMValueRef source = LLVMGetOperand(call, 1), element = NULL;
  if (LLVMIsAMemSetInst(call))
    element = LLVMBuildMul(builder, LLVMBuildZExt(builder, source, type, ""),
                           LLVMConstInt(type, UINT64_MAX / 255 >> (64 - 8 * size), false), "");
  for (uint64_t k = 0; k < LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2)) / size; k++) {
    LLVMValueRef index = word_constant(k);
    if (LLVMIsAMemCpyInst(call))
      element = LLVMBuildLoad2(builder, type, LLVMBuildGEP2(builder, type, source, &index, 1, ""), "");
    LLVMBuildStore(builder, element, LLVMBuildGEP2(builder, type, LLVMGetOperand(call, 0), &index, 1, ""));
  }
  LLVMInstructionEraseFromParent(call);
}

static LLVMValueRef lanes_offset(const iteration *body, LLVMBuilderRef builder, uint64_t pitch) {
  return LLVMBuildMul(builder, lane_parameter(body->function), word_constant(pitch), "");
}

static void interleave(const iteration *body, LLVMValueRef array, LLVMValueRef room, value_list accesses) {
  LLVMSetMetadata(room, metadata_kind("teff.interleaved"), LLVMMDNode(NULL, 0));
  for (size_t k = 0; k < accesses.count; k++) {
    LLVMValueRef access = accesses.item[k];
    LLVMBuilderRef builder = builder_before(access);
    LLVMValueRef offset =
        LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, address_in(access), LLVMInt64Type(), ""),
                     LLVMBuildPtrToInt(builder, array, LLVMInt64Type(), ""), "");
    const uint64_t size = size_of(body->module, type_in(access));
    offset = LLVMBuildAdd(builder, LLVMBuildMul(builder, offset, word_constant(body->width), ""),
                          lanes_offset(body, builder, size), "");
    LLVMSetOperand(access, LLVMIsAStoreInst(access) != NULL,
                   LLVMBuildGEP2(builder, LLVMInt8Type(), room, &offset, 1, ""));
    LLVMSetAlignment(access, (unsigned)size);
  }
}

static uint64_t pitch_of(const iteration *body, LLVMValueRef array) {
  const uint64_t alignment = LLVMGetAlignment(array);
  return (size_of(body->module, LLVMGetAllocatedType(array)) + alignment - 1) / alignment * alignment;
}

static void separate(const iteration *body, LLVMValueRef array) {
  const uint64_t pitch = pitch_of(body, array);
  LLVMValueRef room = add_local(body->function, LLVMArrayType2(LLVMInt8Type(), pitch * body->width));
  LLVMSetAlignment(room,
                   LLVMGetAlignment(array) > VECTOR_ALIGNMENT ? LLVMGetAlignment(array) : VECTOR_ALIGNMENT);
  array_uses uses = {0};
  if (find_uses(array, &uses) && is_regular(body, array, &uses)) {
    for (size_t k = 0; k < uses.bulk.count; k++)
      expand_bulk(uses.bulk.item[k], size_of(body->module, uses.type));
    uses = (array_uses){0};
    find_uses(array, &uses);
    interleave(body, array, room, uses.accesses);
    replace_instruction(array, room);
    return;
  }
  LLVMBuilderRef builder = builder_before(array);
  LLVMValueRef offset = lanes_offset(body, builder, pitch);
  replace_instruction(array, LLVMBuildGEP2(builder, LLVMInt8Type(), room, &offset, 1, ""));
}

bool separate_locals(iteration *body) {
  const value_list all = instructions_in(body->function);
  value_list arrays = {0};
  uint64_t bytes = 0;
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef next = all.item[i];
    if (is_hint(next)) {
      LLVMInstructionEraseFromParent(next);
    } else if (is_local_variable(next)) {
      if (LLVMGetInstructionParent(next) != LLVMGetEntryBasicBlock(body->function) ||
          LLVMGetOperand(next, 0) != LLVMConstInt(LLVMTypeOf(LLVMGetOperand(next, 0)), 1, false))
        return false;
      bytes += pitch_of(body, next) * body->width;
      add_value(&arrays, next);
    }
  }
  if (bytes > MOST_BYTES) return false;
  for (size_t k = 0; k < arrays.count; k++) separate(body, arrays.item[k]);
  return true;
}
