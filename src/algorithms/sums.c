/* Sums and prefix sums. Integers of either sign share kernels, and complex numbers go part by part. */
#include "algorithms/ordering.h"
#include "algorithms/steps.h"
#include <string.h>
#include <teff/algorithm.h>

#define DEFINE_INTEGER_SUM(T)                                                                           \
  TEFF_KERNEL(teff_sum_##T, (i), each_in(T, bits), value(ordering, type), reduce(sum, uint64_t, sum)) { \
    *sum += (uint64_t)integer_of_bits(type, bits);                                                      \
  }
DEFINE_INTEGER_SUM(uint8_t)
DEFINE_INTEGER_SUM(uint16_t)
DEFINE_INTEGER_SUM(uint32_t)
DEFINE_INTEGER_SUM(uint64_t)

TEFF_KERNEL(teff_sum_float, (i), each_in(float, term), reduce(sum, double, sum)) { *sum += term; }
TEFF_KERNEL(teff_sum_double, (i), each_in(double, term), reduce(sum, double, sum)) { *sum += term; }

#define DEFINE_PREFIX_SUM(T, Sum)                                                              \
  TEFF_KERNEL(teff_prefix_##T, (i), each_out(T, to), each_in(T, term), value(bool, inclusive), \
              scan(sum, Sum, sum)) {                                                           \
    const Sum before = *sum;                                                                   \
    *sum += term;                                                                              \
    *to = (T)(inclusive ? *sum : before);                                                      \
  }
DEFINE_PREFIX_SUM(uint32_t, uint32_t)
DEFINE_PREFIX_SUM(uint64_t, uint64_t)
DEFINE_PREFIX_SUM(float, double)
DEFINE_PREFIX_SUM(double, double)
DEFINE_PREFIX_SUM(teff_complexf, teff_complex)
DEFINE_PREFIX_SUM(teff_complex, teff_complex)

TEFF_KERNEL(teff_prefix_mixed, (i), inout(uint8_t, 2, to), in(uint8_t, 2, from), value(ordering, type),
            value(bool, inclusive), scan(sum, uint64_t, sum)) {
  const uint64_t before = *sum;
  if (i < from.extent[0]) *sum += (uint64_t)integer_of_bits(type, BITS_AT(from, i));
  if (teff_final) SET_BITS_AT(to, i, inclusive ? *sum : before);
}

static bool holds_integers(const sequence *items) { return INTEGERS >> items->element.kind & 1; }

static teff_status refuse_halves(const sequence *items) {
  if (items->element.kind != TEFF_REAL || items->element.size >= sizeof(float)) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT, "%s: \"%s\" holds 2-byte reals; sum them in a kernel, as floats",
                    items->who, sequence_label(items));
}

teff_status sum_integers(const sequence *integers, uint64_t *sum) {
  const teff_range all = teff_range(0, integers->count);
  const ordering type = ordering_of(integers->element);
  switch (integers->element.size) {
  case 1: return teff_sum_uint8_t(all, ITEMS_AS(uint8_t, integers), type, sum);
  case 2: return teff_sum_uint16_t(all, ITEMS_AS(uint16_t, integers), type, sum);
  case 4: return teff_sum_uint32_t(all, ITEMS_AS(uint32_t, integers), type, sum);
  default: return teff_sum_uint64_t(all, ITEMS_AS(uint64_t, integers), type, sum);
  }
}

static teff_status sum_reals(sequence reals, double *sum) {
  const teff_range all = teff_range(0, reals.count);
  TRY(refuse_halves(&reals));
  return reals.element.size == sizeof(float) ? teff_sum_float(all, ITEMS_AS(float, &reals), sum)
                                             : teff_sum_double(all, ITEMS_AS(double, &reals), sum);
}

teff_status teff_any_sum(teff_any_view view, void *sum) {
  SCOPED_SEQUENCE terms = {0};
  TRY(take_flattened("teff_sum", in_memory_order(view), NUMBERS, &terms));
  if (terms.count == 0) return TEFF_OK;
  if (holds_integers(&terms)) return sum_integers(&terms, sum);
  if (terms.element.kind == TEFF_REAL) return sum_reals(terms, sum);
  double parts[2];
  for (int part = 0; part < 2; part++) TRY(sum_reals(complex_part(&terms, part), &parts[part]));
  memcpy(sum, parts, sizeof parts);
  return TEFF_OK;
}

#define PREFIX_AS(T) teff_prefix_##T(all, ITEMS_AS(T, to), ITEMS_AS(T, from), inclusive, NULL)

teff_status sum_prefixes(const sequence *to, const sequence *from, bool inclusive) {
  const teff_range all = teff_range(0, to->count);
  const size_t size = to->element.size;
  if (to->element.kind == TEFF_COMPLEX)
    return size == sizeof(teff_complexf) ? PREFIX_AS(teff_complexf) : PREFIX_AS(teff_complex);
  if (!holds_integers(to)) return size == sizeof(float) ? PREFIX_AS(float) : PREFIX_AS(double);
  if (size == from->element.size && size >= 4 && to->count == from->count)
    return size == 4 ? PREFIX_AS(uint32_t) : PREFIX_AS(uint64_t);
  return teff_prefix_mixed(all, item_bytes(to), item_bytes(from), ordering_of(from->element), inclusive,
                           NULL);
}

teff_status teff_any_prefix_sum(teff_any_view to, teff_any_view from, int inclusive) {
  SCOPED_SEQUENCE sums = {0}, terms = {0};
  TRY(take_sequence(inclusive ? "teff_inclusive_sum" : "teff_exclusive_sum", to, NUMBERS, &sums));
  TRY(take_sequence(sums.who, from, NUMBERS, &terms));
  TRY(expect_count(&sums, terms.count, "one for each term"));
  if (terms.count == 0) return TEFF_OK;
  TRY(refuse_halves(&terms));
  TRY(holds_integers(&sums) && holds_integers(&terms) ? expect_to_hold(&sums, 0, 2)
                                                      : expect_same_type(&sums, &terms));
  /* A scan reads each element just before it writes it, so it can work in place. */
  if (to.handle_.offset != from.handle_.offset || to.stride[0] != from.stride[0])
    TRY(keep_apart(&terms, &sums));
  return sum_prefixes(&sums, &terms, inclusive);
}
