#include "compiler/analysis/intervals.h"

#include <stdlib.h>
#include <teff/span.h>

/* With larger numbers, the library's sums of products could overflow. */
enum { LARGEST = 1 << 24 };

/* This ends the search in a loop, and in an expression that uses its parts many times. */
enum { MOST_VISITS = 256 };

typedef struct {
  LLVMValueRef step;
  int visits;
} search;

int32_t place_of_load(LLVMValueRef step, unsigned parameter, LLVMValueRef value) {
  if (!LLVMIsALoadInst(value)) return TEFF_NO_TERM_;
  int64_t place = 0;
  const bool is_there = strip_constant_offsets(LLVMGetGlobalParent(step), LLVMGetOperand(value, 0), &place) ==
                        LLVMGetParam(step, parameter);
  return is_there && place >= 0 && place < INT32_MAX ? (int32_t)place : TEFF_NO_TERM_;
}

static teff_interval_ make_interval(int32_t index, int64_t scale, int32_t value_place, int64_t factor,
                                    int64_t low, int64_t high) {
  if (index == TEFF_UNBOUNDED_ || llabs(scale) > LARGEST || llabs(factor) > LARGEST || low < -LARGEST ||
      high > LARGEST)
    return ANY_NUMBER;
  return (teff_interval_){scale ? index : TEFF_NO_TERM_,
                          (int32_t)scale,
                          factor ? value_place : TEFF_NO_TERM_,
                          (int32_t)factor,
                          (int32_t)low,
                          (int32_t)high};
}

static teff_interval_ between(int64_t low, int64_t high) {
  return make_interval(TEFF_NO_TERM_, 0, TEFF_NO_TERM_, 0, low, high);
}

static bool is_constant(teff_interval_ a) { return have_same_terms(a, between(0, 0)) && a.low == a.high; }

teff_interval_ add_intervals(teff_interval_ a, teff_interval_ b) {
  if (a.index == TEFF_UNBOUNDED_ || b.index == TEFF_UNBOUNDED_ ||
      (a.scale && b.scale && a.index != b.index) || (a.factor && b.factor && a.value_place != b.value_place))
    return ANY_NUMBER;
  return make_interval(a.scale ? a.index : b.index, a.scale + b.scale,
                       a.factor ? a.value_place : b.value_place, a.factor + b.factor, a.low + b.low,
                       a.high + b.high);
}

static teff_interval_ times(teff_interval_ a, int64_t by) {
  return make_interval(a.index, a.scale * by, a.value_place, a.factor * by, teff_min(a.low * by, a.high * by),
                       teff_max(a.low * by, a.high * by));
}

bool have_same_terms(teff_interval_ a, teff_interval_ b) {
  return a.index == b.index && a.scale == b.scale && a.value_place == b.value_place && a.factor == b.factor;
}

teff_interval_ join_intervals(teff_interval_ a, teff_interval_ b) {
  if (!have_same_terms(a, b)) return ANY_NUMBER;
  a.low = teff_min(a.low, b.low);
  a.high = teff_max(a.high, b.high);
  return a;
}

static unsigned width_of(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

static teff_interval_ of_load(const search *state, LLVMValueRef load) {
  const int32_t in_point = place_of_load(state->step, STEP_POINT, load),
                in_arguments = place_of_load(state->step, STEP_ARGUMENTS, load), size = sizeof(teff_index);
  if (in_point >= 0 && in_point % size == 0) return make_interval(in_point / size, 1, TEFF_NO_TERM_, 0, 0, 0);
  return in_arguments >= 0 ? make_interval(TEFF_NO_TERM_, 0, in_arguments, 1, 0, 0) : ANY_NUMBER;
}

static teff_interval_ bound(search *state, LLVMValueRef number);

static teff_interval_ operand(search *state, LLVMValueRef user, int position) {
  return bound(state, LLVMGetOperand(user, (unsigned)position));
}

static teff_interval_ any_operand(search *state, LLVMValueRef user, int first) {
  teff_interval_ all = operand(state, user, first);
  for (int k = first + 1; k < LLVMGetNumOperands(user) && all.index != TEFF_UNBOUNDED_; k++)
    all = join_intervals(all, operand(state, user, k));
  return all;
}

static teff_interval_ of_arithmetic(search *state, LLVMValueRef number) {
  const teff_interval_ a = operand(state, number, 0), b = operand(state, number, 1);
  switch (opcode_of(number)) {
  case LLVMAdd: return add_intervals(a, b);
  case LLVMSub: return add_intervals(a, times(b, -1));
  case LLVMMul: return is_constant(a) ? times(b, a.low) : is_constant(b) ? times(a, b.low) : ANY_NUMBER;
  default: return is_constant(b) && b.low >= 0 && b.low < 24 ? times(a, 1L << b.low) : ANY_NUMBER;
  }
}

static teff_interval_ bound(search *state, LLVMValueRef number) {
  if (width_of(number) < 32 || width_of(number) > 64 || ++state->visits > MOST_VISITS) return ANY_NUMBER;
  if (is_constant_integer(number)) {
    const int32_t constant = (int32_t)LLVMConstIntGetSExtValue(number);
    return between(constant, constant);
  }
  switch (opcode_of(number)) {
  case LLVMLoad: return of_load(state, number);
  case LLVMZExt: return width_of(LLVMGetOperand(number, 0)) == 1 ? between(0, 1) : operand(state, number, 0);
  case LLVMSExt:
  case LLVMTrunc: return operand(state, number, 0);
  case LLVMAdd:
  case LLVMSub:
  case LLVMMul:
  case LLVMShl: return of_arithmetic(state, number);
  case LLVMSelect: return any_operand(state, number, 1);
  case LLVMPHI: return any_operand(state, number, 0);
  default: return ANY_NUMBER;
  }
}

teff_interval_ interval_of(LLVMValueRef step, LLVMValueRef number) {
  return bound(&(search){step, 0}, number);
}
