/* The instructions that only compute. Approximations are exact here, and nothing is flushed to zero. */
#include "ptx.h"

#include <fenv.h>
#include <math.h>

__extension__ typedef __int128 wide_integer;
__extension__ typedef unsigned __int128 wide_unsigned;
__extension__ typedef _Float16 half;

typedef union {
  uint64_t bits;
  double twice;
  float single;
  half small;
} real_bits;

static double real_of(uint64_t bits, value_type type) {
  const real_bits real = {bits};
  return type.bits == 64 ? real.twice : type.bits == 32 ? real.single : (double)real.small;
}

static uint64_t bits_of(double value, value_type type) {
  real_bits real = {0};
  if (type.bits == 64) real.twice = value;
  if (type.bits == 32) real.single = (float)value;
  if (type.bits == 16) real.small = (half)value;
  return real.bits;
}

static wide_integer integer_of(uint64_t bits, value_type type) {
  return type.kind == 's' ? (wide_integer)(int64_t)extended(bits, type) : (wide_integer)extended(bits, type);
}

static bool compare(const instruction *step, bool less, bool equal, bool greater) {
  if (!less && !equal && !greater)
    return HAS(step, nan) | HAS(step, equ) | HAS(step, neu) | HAS(step, ltu) | HAS(step, leu) |
           HAS(step, gtu) | HAS(step, geu);
  const bool if_equal =
      HAS(step, le) | HAS(step, leu) | HAS(step, ge) | HAS(step, geu) | HAS(step, eq) | HAS(step, equ);
  const bool if_less = HAS(step, lt) | HAS(step, ltu) | HAS(step, le) | HAS(step, leu);
  const bool if_greater = HAS(step, gt) | HAS(step, gtu) | HAS(step, ge) | HAS(step, geu);
  if (HAS(step, ne) | HAS(step, neu)) return !equal;
  return HAS(step, num) || (equal ? if_equal : less ? if_less : if_greater);
}

static uint64_t convert(const instruction *step, uint64_t bits) {
  const value_type to = step->type, from = step->source;
  if (from.kind != 'f') {
    const wide_integer number = integer_of(bits, from);
    if (to.kind != 'f') return extended((uint64_t)number, to);
    return bits_of(to.bits == 32 ? (float)number : (double)number, to);
  }
  double real = real_of(bits, from);
  real = HAS(step, rni)   ? nearbyint(real)
         : HAS(step, rzi) ? trunc(real)
         : HAS(step, rmi) ? floor(real)
         : HAS(step, rpi) ? ceil(real)
                          : real;
  if (to.kind == 'f') return bits_of(HAS(step, sat) ? fmin(fmax(real, 0), 1) : real, to);
  const wide_integer end = (wide_integer)1 << (to.bits - (to.kind == 's')), least = to.kind == 's' ? -end : 0;
  if (isnan(real)) return 0;
  return (uint64_t)(real >= (double)end ? end - 1 : real < (double)least ? least : (wide_integer)real);
}

static uint64_t compute_real(const instruction *step, const uint64_t values[4]) {
  const value_type type = step->type;
  const double a = real_of(values[0], type), b = real_of(values[1], type), c = real_of(values[2], type);
  switch (step->code) {
  case OP_setp: return compare(step, (a < b), a == b, a > b);
  case OP_abs: return extended(values[0], type) & ~((uint64_t)1 << (type.bits - 1));
  case OP_neg: return values[0] ^ (uint64_t)1 << (type.bits - 1);
  case OP_copysign: return bits_of(copysign(b, a), type);
  case OP_add: return bits_of(a + b, type);
  case OP_sub: return bits_of(a - b, type);
  case OP_mul: return bits_of(a * b, type);
  case OP_div: return bits_of(a / b, type);
  case OP_fma: return bits_of(type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c), type);
  case OP_min: return bits_of(fmin(a, b), type);
  case OP_max: return bits_of(fmax(a, b), type);
  case OP_rcp: return bits_of(1 / a, type);
  case OP_sqrt: return bits_of(sqrt(a), type);
  case OP_rsqrt: return bits_of(1 / sqrt(a), type);
  case OP_ex2: return bits_of(exp2(a), type);
  case OP_lg2: return bits_of(log2(a), type);
  default: give_up("opcode %d is not emulated for reals", step->code);
  }
}

static uint64_t add_with_carry(const instruction *step, uint64_t a, uint64_t b, uint64_t *carry) {
  const value_type bare = {'u', step->type.bits};
  const opcode code = step->code;
  const wide_integer carried = code == OP_addc || code == OP_subc || code == OP_madc ? *carry : 0;
  const wide_integer term = extended(b, bare) + carried;
  const wide_integer total = extended(a, bare) + (code == OP_sub || code == OP_subc ? -term : term);
  if (HAS(step, cc)) *carry = total >> bare.bits != 0;
  return (uint64_t)total;
}

static uint64_t multiply(const instruction *step, uint64_t a, uint64_t b) {
  if (!HAS(step, hi)) return a * b;
  return (uint64_t)((wide_unsigned)integer_of(a, step->type) * (wide_unsigned)integer_of(b, step->type) >>
                    step->type.bits);
}

static uint64_t permute(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (int k = 0; k < 4; k++, selectors >>= 4) {
    const uint8_t byte = (uint8_t)(bytes >> 8 * (selectors & 7));
    result |= (uint64_t)(selectors & 8 ? (byte >> 7) * 0xFF : byte) << 8 * k;
  }
  return result;
}

static uint64_t shifted_down(uint64_t value, value_type type, uint32_t distance) {
  return (uint64_t)(integer_of(value, type) >> (distance < 64 ? distance : 64));
}

static uint64_t on_bits(const instruction *step, const uint64_t values[4]) {
  const value_type type = step->type;
  const uint64_t a = extended(values[0], type), pair = values[1] << 32 | (uint32_t)a;
  uint64_t result = 0;
  switch (step->code) {
  case OP_popc: return (uint64_t)__builtin_popcountll(a);
  case OP_clz: return a ? (uint64_t)__builtin_clzll(a) + type.bits - 64 : type.bits;
  case OP_prmt: return permute(pair, values[2]);
  case OP_brev:
    for (int bit = 0; bit < type.bits; bit++) result = result << 1 | (a >> bit & 1);
    return result;
  case OP_shf: {
    if (!HAS(step, wrap)) give_up("a clamped funnel shift is not emulated");
    return HAS(step, l) ? pair << values[2] % 32 >> 32 : pair >> values[2] % 32;
  }
  case OP_bfe: {
    const uint8_t length = (uint8_t)values[2] < 64 ? (uint8_t)values[2] : 64;
    return length ? extended(shifted_down(a, type, (uint8_t)values[1]), (value_type){type.kind, length}) : 0;
  }
  case OP_bfi:
    result = values[1];
    for (unsigned k = 0, bit = (uint8_t)values[2]; k < (uint8_t)values[3] && bit < 64; k++, bit++)
      result = (result & ~((uint64_t)1 << bit)) | (a >> k & 1) << bit;
    return result;
  default: give_up("opcode %d is not emulated for integers", step->code);
  }
}

static uint64_t compute_integer(const instruction *step, const uint64_t values[4], uint64_t *carry) {
  const value_type type = step->type;
  const uint64_t a = extended(values[0], type), b = extended(values[1], type);
  const bool less = type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
  switch (step->code) {
  case OP_add:
  case OP_addc:
  case OP_sub:
  case OP_subc: return add_with_carry(step, a, b, carry);
  case OP_mul: return multiply(step, a, b);
  case OP_mad:
  case OP_madc:
    return HAS(step, wide) ? a * b + values[2] : add_with_carry(step, multiply(step, a, b), values[2], carry);
  case OP_div: return b ? (uint64_t)(integer_of(a, type) / integer_of(b, type)) : UINT64_MAX;
  case OP_rem: return b ? (uint64_t)(integer_of(a, type) % integer_of(b, type)) : a;
  case OP_abs: return (int64_t)a < 0 ? -a : a;
  case OP_neg: return -a;
  case OP_min: return less ? a : b;
  case OP_max: return less ? b : a;
  case OP_setp: return compare(step, less, a == b, !less && a != b);
  case OP_and: return a & b;
  case OP_or: return a | b;
  case OP_xor: return a ^ b;
  case OP_not: return ~a;
  case OP_cvta: return a;
  case OP_shl: return (uint32_t)values[1] < 64 ? a << (uint32_t)values[1] : 0;
  case OP_shr: return shifted_down(a, type, (uint32_t)values[1]);
  default: return on_bits(step, values);
  }
}

/* Not inlined, so that it stays between the changes of the rounding mode. */
__attribute__((noinline)) static uint64_t compute_rounded(const instruction *step, const uint64_t values[4]) {
  __asm__ volatile("" ::: "memory");
  return step->code == OP_cvt ? convert(step, values[0]) : compute_real(step, values);
}

uint64_t compute(const instruction *step, const uint64_t values[4], uint64_t *carry) {
  if (step->code != OP_cvt && step->type.kind != 'f') return compute_integer(step, values, carry);
  const bool directed = HAS(step, rz) | HAS(step, rm) | HAS(step, rp);
  if (directed) fesetround(HAS(step, rz) ? FE_TOWARDZERO : HAS(step, rm) ? FE_DOWNWARD : FE_UPWARD);
  const uint64_t result = compute_rounded(step, values);
  if (directed) fesetround(FE_TONEAREST);
  return result;
}

uint64_t combine_atomically(const instruction *step, uint64_t old, uint64_t value, uint64_t replacement) {
  if (HAS(step, exch)) return value;
  if (HAS(step, cas)) return extended(old ^ value, step->type) ? old : replacement;
  const opcode code = HAS(step, add)   ? OP_add
                      : HAS(step, and) ? OP_and
                      : HAS(step, or)  ? OP_or
                      : HAS(step, xor) ? OP_xor
                      : HAS(step, min) ? OP_min
                                       : OP_max;
  return compute(&(instruction){.code = code, .type = step->type}, (const uint64_t[4]){old, value},
                 &replacement);
}
