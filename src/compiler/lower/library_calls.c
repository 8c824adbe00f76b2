/* Turns operations that the GPU lacks, or that LLVM gets wrong there, into calls of the device library. */
#include "compiler/lower/passes.h"
#include <string.h>

enum { MOST_OPERANDS = 2 };

static const char missing_intrinsics[] =
    "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 "
    "log10 pow ldexp lrint llrint lround llround";

/* The C library's name for the version of `stem` that takes `type`, or NULL. */
static const char *math_name(const char *stem, LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMFloatTypeKind: return format("%sf", stem);
  case LLVMDoubleTypeKind: return stem;
  default: return NULL;
  }
}

bool call_library_in_place(LLVMValueRef instruction, const char *stem, unsigned count) {
  const char *name = math_name(stem, LLVMTypeOf(LLVMGetOperand(instruction, 0)));
  if (!name) return false;
  LLVMValueRef operands[MOST_OPERANDS];
  for (unsigned i = 0; i < count; i++) operands[i] = LLVMGetOperand(instruction, i);
  replace_instruction(
      instruction, build_call(builder_before(instruction), name, LLVMTypeOf(instruction), operands, count));
  return true;
}

/* The intrinsics give a pair. The library's modf gives its second part through a pointer, and sincos both. */
static bool replace_pair(LLVMValueRef instruction, const char *stem) {
  LLVMValueRef number = LLVMGetOperand(instruction, 0);
  LLVMTypeRef type = LLVMTypeOf(number);
  const char *name = math_name(stem, type);
  if (!name) return false;
  const bool returns_first = equal(stem, "modf");
  LLVMValueRef operands[] = {number, add_local(function_of(instruction), type),
                             returns_first ? NULL : add_local(function_of(instruction), type)};
  const unsigned count = returns_first ? 2 : 3;
  LLVMBuilderRef builder = builder_before(instruction);
  LLVMValueRef first = build_call(builder, name, returns_first ? type : LLVMVoidType(), operands, count);
  if (!returns_first) first = LLVMBuildLoad2(builder, type, operands[1], "");
  LLVMValueRef pair = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(instruction)), first, 0, "");
  replace_instruction(
      instruction,
      LLVMBuildInsertValue(builder, pair, LLVMBuildLoad2(builder, type, operands[count - 1], ""), 1, ""));
  return true;
}

/* "sin" for a call of llvm.sin.f64, and "" for what is not an intrinsic. */
static const char *intrinsic_stem(LLVMValueRef instruction) {
  if (!starts_with(callee_name(instruction), "llvm.")) return "";
  const char *name = callee_name(instruction) + strlen("llvm.");
  return format("%.*s", (int)strcspn(name, "."), name);
}

bool call_library_for_math(LLVMModuleRef module) {
  bool added = false;
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef instruction = all.item[i];
    const char *stem = intrinsic_stem(instruction);
    if (equal(stem, "powi"))
      added |= call_library_in_place(instruction, "__nv_powi", 2);
    else if (matches(stem, "sincos modf"))
      added |= replace_pair(instruction, stem);
    else if (matches(stem, missing_intrinsics))
      added |= call_library_in_place(instruction, stem, LLVMGetNumArgOperands(instruction));
    else if (LLVMGetInstructionOpcode(instruction) == LLVMFRem)
      /* LLVM would compute x - trunc(x / y) * y, which is wrong for large quotients. */
      added |= call_library_in_place(instruction, "fmod", 2);
  }
  return added;
}

/* LLVM would move a byte at a time. */
bool call_library_for_memory(LLVMModuleRef module) {
  bool added = false;
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef call = all.item[i];
    if (!LLVMIsAMemIntrinsic(call)) continue;
    LLVMBuilderRef builder = builder_before(call);
    LLVMTypeRef pointer = LLVMPointerType(LLVMInt8Type(), 0);
    LLVMValueRef source = LLVMGetOperand(call, 1);
    uint64_t alignment = argument_alignment(call, 0);
    if (LLVMIsAMemSetInst(call)) {
      source = LLVMBuildZExt(builder, source, LLVMInt64Type(), "");
    } else {
      source = LLVMBuildPointerCast(builder, source, pointer, "");
      if (argument_alignment(call, 1) < alignment) alignment = argument_alignment(call, 1);
    }
    LLVMValueRef arguments[] = {LLVMBuildPointerCast(builder, LLVMGetOperand(call, 0), pointer, ""), source,
                                LLVMBuildZExtOrBitCast(builder, LLVMGetOperand(call, 2), LLVMInt64Type(), ""),
                                word_constant(alignment)};
    build_call(builder, format("teff_device_%s", intrinsic_stem(call)), LLVMVoidType(), arguments,
               COUNT_OF(arguments));
    LLVMInstructionEraseFromParent(call);
    added = true;
  }
  return added;
}

static LLVMValueRef build_from_int128(LLVMValueRef cast) {
  LLVMBuilderRef builder = builder_before(cast);
  LLVMValueRef whole = LLVMGetOperand(cast, 0);
  LLVMValueRef high = LLVMBuildLShr(builder, whole, LLVMConstInt(LLVMInt128Type(), 64, false), "");
  LLVMValueRef arguments[] = {LLVMBuildTrunc(builder, whole, LLVMInt64Type(), ""),
                              LLVMBuildTrunc(builder, high, LLVMInt64Type(), ""),
                              word_constant(LLVMIsASIToFPInst(cast) != NULL)};
  bool is_double = LLVMTypeOf(cast) == LLVMDoubleType();
  LLVMValueRef result =
      build_call(builder, format("teff_device_int128_to_%s", is_double ? "double" : "float"),
                 is_double ? LLVMDoubleType() : LLVMFloatType(), arguments, COUNT_OF(arguments));
  return LLVMBuildFPCast(builder, result, LLVMTypeOf(cast), "");
}

static LLVMValueRef build_to_int128(LLVMValueRef cast) {
  LLVMBuilderRef builder = builder_before(cast);
  LLVMValueRef real = LLVMBuildFPCast(builder, LLVMGetOperand(cast, 0), LLVMDoubleType(), "");
  LLVMValueRef whole = LLVMConstNull(LLVMInt128Type());
  for (uint64_t shift = 0; shift <= 64; shift += 64) {
    LLVMValueRef arguments[] = {real, word_constant(shift)};
    LLVMValueRef half =
        build_call(builder, "teff_device_int128_half", LLVMInt64Type(), arguments, COUNT_OF(arguments));
    half = LLVMBuildZExt(builder, half, LLVMInt128Type(), "");
    whole = LLVMBuildOr(builder, whole,
                        LLVMBuildShl(builder, half, LLVMConstInt(LLVMInt128Type(), shift, false), ""), "");
  }
  return whole;
}

bool call_library_for_int128(LLVMModuleRef module) {
  bool added = false;
  value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef cast = all.item[i];
    bool from = (LLVMIsASIToFPInst(cast) || LLVMIsAUIToFPInst(cast)) &&
                LLVMTypeOf(LLVMGetOperand(cast, 0)) == LLVMInt128Type();
    bool to = (LLVMIsAFPToSIInst(cast) || LLVMIsAFPToUIInst(cast)) && LLVMTypeOf(cast) == LLVMInt128Type();
    if (from || to) replace_instruction(cast, from ? build_from_int128(cast) : build_to_int128(cast));
    added |= from || to;
  }
  return added;
}
