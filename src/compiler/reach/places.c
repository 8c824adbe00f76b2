#include "compiler/reach/places.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <teff/span.h>

/* A few ranges stay apart, since one that covered them would also cover members that hold no pointers. */
enum { MOST_RANGES = 6 };
enum { DEEPEST_FACTOR = 5, LARGEST_FACTOR = 1 << 20 };
static const int64_t largest_offset = (int64_t)1 << 48;

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : llabs(a); }

static offsets normal(int64_t first, int64_t length, int64_t stride) {
  if (llabs(first) > largest_offset || stride > largest_offset) return ANY_OFFSET;
  if (!length || !stride) return exactly(first);
  return length > largest_offset ? (offsets){first % stride, TEFF_ENDLESS_, stride}
                                 : (offsets){first, length, stride};
}

offsets add_offsets(offsets a, offsets b) {
  return normal(a.first + b.first, a.length + b.length, common_divisor(a.stride, b.stride));
}

offsets subtract_offsets(offsets a, offsets b) {
  b.first = -b.first - (is_endless(b) ? 0 : b.length);
  return add_offsets(a, b);
}

bool clip_offsets(offsets *range, int64_t lowest, int64_t highest) {
  const int64_t stride = teff_max(range->stride, 1),
                aligned = lowest + ((range->first - lowest) % stride + stride) % stride,
                first = is_endless(*range) ? aligned : teff_max(aligned, range->first),
                last = is_endless(*range) ? highest : teff_min(highest, range->first + range->length);
  if (first <= last) *range = normal(first, (last - first) / stride * stride, stride);
  return first <= last;
}

bool may_coincide(offsets a, offsets b) {
  offsets distance = subtract_offsets(a, b);
  return clip_offsets(&distance, 0, 0);
}

/* An array of one element, at the end of a struct, is the old way to write one of any length. */
static offsets offsets_of_index(LLVMValueRef index, uint64_t count, int64_t size) {
  int64_t bytes;
  if (!is_constant_integer(index))
    return normal(0, count > 1 ? (int64_t)(count - 1) * size : TEFF_ENDLESS_, size);
  return __builtin_mul_overflow(LLVMConstIntGetSExtValue(index), size, &bytes) || bytes == INT64_MIN
             ? ANY_OFFSET
             : normal(bytes, 0, 0);
}

/* A divisor of the number. The optimizer writes `rows[i + 1]` as an offset of `((i << 32) + (1 << 32)) >> 29`
 * bytes, or the like. */
static int64_t known_factor(LLVMValueRef number, int depth) {
  if (is_constant_integer(number))
    return LLVMConstIntGetSExtValue(number) == INT64_MIN ? 1 : llabs(LLVMConstIntGetSExtValue(number));
  const LLVMOpcode opcode = opcode_of(number);
  if (opcode == LLVMSExt || opcode == LLVMZExt) return known_factor(LLVMGetOperand(number, 0), depth);
  if (!LLVMIsABinaryOperator(number) || !depth) return 1;
  LLVMValueRef second = LLVMGetOperand(number, 1);
  const int64_t a = known_factor(LLVMGetOperand(number, 0), depth - 1), b = known_factor(second, depth - 1),
                power = is_constant_integer(second) && b < 62 ? (int64_t)1 << b : 1;
  int64_t product;
  switch (opcode) {
  case LLVMAdd:
  case LLVMSub: return common_divisor(a, b);
  case LLVMOr: return common_divisor(a & -a, b & -b);
  case LLVMAnd: return teff_max(a & -a, b & -b);
  case LLVMMul:
  case LLVMShl: return __builtin_mul_overflow(a, opcode == LLVMMul ? b : power, &product) ? 1 : product;
  case LLVMAShr:
  case LLVMLShr: return is_constant_integer(second) && a % power == 0 ? a / power : 1;
  default: return 1;
  }
}

offsets offsets_of_step(LLVMModuleRef module, LLVMValueRef address) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
  offsets sum = exactly(0);
  for (unsigned i = 1; i <= LLVMGetNumIndices(address); i++) {
    LLVMValueRef index = LLVMGetOperand(address, i);
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      const unsigned member = (unsigned)LLVMConstIntGetZExtValue(index);
      sum = add_offsets(sum,
                        exactly((int64_t)LLVMOffsetOfElement(LLVMGetModuleDataLayout(module), type, member)));
      type = LLVMStructGetTypeAtIndex(type, member);
      continue;
    }
    const uint64_t count =
        i > 1 && LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetArrayLength2(type) : 0;
    const int64_t known = known_factor(index, DEEPEST_FACTOR),
                  factor = is_constant_integer(index) || known < 1 || known > LARGEST_FACTOR ? 1 : known;
    if (i > 1) type = LLVMGetElementType(type);
    sum = add_offsets(sum,
                      offsets_of_index(index, count, (int64_t)size_of(module, type) * (count ? 1 : factor)));
  }
  return sum;
}

static offsets hull(offsets a, offsets b) {
  const int64_t first = teff_min(a.first, b.first),
                stride = common_divisor(common_divisor(a.stride, b.stride), a.first - b.first);
  return normal(first, teff_max(a.first + a.length, b.first + b.length) - first, stride);
}

static bool covers(offsets outer, offsets inner) {
  const offsets both = hull(outer, inner);
  return both.stride == outer.stride && both.length == outer.length;
}

bool add_place(place_set *set, memory *in, offsets at) {
  size_t ranges = 0;
  for (const place *one = set->item; one < set->item + set->count; one++) {
    if (one->in == in && covers(one->at, at)) return false;
    ranges += one->in == in;
  }
  const bool merges = ranges == MOST_RANGES;
  size_t kept = 0;
  for (size_t i = 0; merges && i < set->count; i++) {
    const place one = set->item[i];
    if (one.in != in) set->item[kept++] = one;
    if (one.in == in) at = hull(at, one.at);
    if (one.in == in && one.is_merged) at = normal(at.first, TEFF_ENDLESS_, at.stride);
  }
  if (merges) {
    set->item[kept] = (place){in, at, true};
    set->count = kept + 1;
  } else {
    *APPEND(set->item, set->count) = (place){in, at, false};
  }
  return true;
}

bool add_places(place_set *set, place_set more, offsets shift) {
  bool has_grown = false;
  for (size_t i = 0; more.item != set->item && i < more.count; i++)
    has_grown |= add_place(set, more.item[i].in, add_offsets(more.item[i].at, shift));
  return has_grown;
}

bool has_kind(place_set set, memory_kind kind) {
  for (size_t i = 0; i < set.count; i++)
    if (set.item[i].in->kind == kind) return true;
  return false;
}
