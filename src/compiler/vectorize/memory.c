/* Loads and stores. None touches the element of a lane that does not run, except in the lanes' own memory. */
#include "compiler/vectorize/emitter.h"

enum { LONGEST_STEP = 4 };

LLVMValueRef address_in(LLVMValueRef access) {
  return LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL);
}

LLVMTypeRef type_in(LLVMValueRef access) {
  return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

int64_t short_step(iteration *body, LLVMValueRef access) {
  const shape form = shape_of(body, address_in(access));
  const int64_t size = (int64_t)size_of(body->module, type_in(access)), step = form.stride / size;
  return form.kind == LINEAR && form.stride % size == 0 && step >= -1 && step <= LONGEST_STEP ? step : 0;
}

/* `stored` is NULL for a load. Since LLVM 22 the alignment is an attribute of the address. */
static LLVMValueRef build_masked(const emitter *out, LLVMValueRef access, LLVMValueRef address,
                                 LLVMValueRef mask, LLVMValueRef stored) {
  const bool has_many = !is_pointer(address);
  LLVMTypeRef type = LLVMVectorType(type_in(access), LLVMGetVectorSize(LLVMTypeOf(mask)));
  value_list operands = {0};
  if (stored) add_value(&operands, stored);
  add_value(&operands, address);
  if (LLVM_VERSION_MAJOR < 22)
    add_value(&operands, LLVMConstInt(LLVMInt32Type(), LLVMGetAlignment(access), false));
  add_value(&operands, mask);
  if (!stored) add_value(&operands, LLVMConstNull(type));
  const char *kind = stored ? (has_many ? "scatter" : "store") : (has_many ? "gather" : "load");
  const char *name =
      format("llvm.masked.%s.%s.%s", kind, type_suffix(type), type_suffix(LLVMTypeOf(address)));
  LLVMValueRef call =
      build_call(out->builder, name, stored ? LLVMVoidType() : type, operands.item, (unsigned)operands.count);
  if (LLVM_VERSION_MAJOR >= 22) add_attribute(call, stored ? 2 : 1, "align", LLVMGetAlignment(access));
  return call;
}

/* Without masks, such memory can become registers. */
static LLVMValueRef access_own(const emitter *out, LLVMValueRef access, LLVMValueRef address,
                               LLVMValueRef stored) {
  LLVMValueRef old = LLVMBuildLoad2(out->builder, lanes_of(out, type_in(access)), address, "");
  LLVMSetAlignment(old, LLVMGetAlignment(access));
  if (stored)
    LLVMSetAlignment(
        LLVMBuildStore(out->builder, LLVMBuildSelect(out->builder, out->mask, stored, old, ""), address),
        LLVMGetAlignment(access));
  return old;
}

/* One longer vector covers the lanes' elements, and its mask leaves out what lies between them. */
static LLVMValueRef access_with_step(const emitter *out, LLVMValueRef access, LLVMValueRef address,
                                     LLVMValueRef stored, int64_t step) {
  const unsigned width = out->width, pitch = step < 0 ? 1 : (unsigned)step, length = width * pitch;
  unsigned *lanes = NEW_ARRAY(unsigned, length), *places = NEW_ARRAY(unsigned, width);
  for (unsigned place = 0; place < length; place++) lanes[place] = width;
  for (unsigned lane = 0; lane < width; lane++) {
    places[lane] = step < 0 ? width - 1 - lane : lane * pitch;
    lanes[places[lane]] = lane;
  }
  LLVMValueRef back = word_constant(1 - (uint64_t)width);
  if (step < 0) address = LLVMBuildGEP2(out->builder, type_in(access), address, &back, 1, "");
  LLVMValueRef mask = shuffled(out, out->mask, LLVMConstNull(LLVMTypeOf(out->mask)), lanes, length);
  if (stored) return build_masked(out, access, address, mask, shuffled(out, stored, NULL, lanes, length));
  return shuffled(out, build_masked(out, access, address, mask, NULL), NULL, places, width);
}

static LLVMValueRef access_linear(emitter *out, LLVMValueRef access, LLVMValueRef stored) {
  LLVMValueRef address = first_lane_of(out, address_in(access));
  const int64_t step = short_step(out->body, access);
  if (step == 0) return splat(out, copy_instruction(out, access, &address));
  if (step != 1) return access_with_step(out, access, address, stored, step);
  return is_lanes_own(out->body, address_in(access)) ? access_own(out, access, address, stored)
                                                     : build_masked(out, access, address, out->mask, stored);
}

static LLVMValueRef access_each(emitter *out, LLVMValueRef access, LLVMValueRef stored) {
  return build_masked(out, access, vector_of(out, address_in(access)), out->mask, stored);
}

LLVMValueRef emit_access(emitter *out, LLVMValueRef access) {
  LLVMValueRef stored = LLVMIsAStoreInst(access) ? vector_of(out, LLVMGetOperand(access, 0)) : NULL;
  const shape form = shape_of(out->body, address_in(access));
  if (!short_step(out->body, access) && (stored || !has_no_stride(form)))
    return access_each(out, access, stored);
  if (!form.is_guess) return access_linear(out, access, stored);

  LLVMBuilderRef builder = out->builder;
  LLVMValueRef result = new_variable(out, lanes_of(out, type_in(access)));
  LLVMBasicBlockRef ways[] = {new_block(out), new_block(out)}, after = new_block(out);
  LLVMValueRef holds = LLVMBuildFreeze(builder, guess_holds(out, address_in(access)), "");
  LLVMBuildCondBr(builder, expecting(out, holds, true), ways[0], ways[1]);
  for (int way = 0; way < 2; way++) {
    LLVMPositionBuilderAtEnd(builder, ways[way]);
    LLVMValueRef loaded = (way ? access_each : access_linear)(out, access, stored);
    if (!stored) LLVMBuildStore(builder, loaded, result);
    continue_at(out, after);
  }
  return stored ? NULL : load_variable(out, result);
}
