/* Sets of the indices below a stated size, one bit each. docs/containers.md shows their use. */
#ifndef TEFF_BITSET_H
#define TEFF_BITSET_H

#include "detail/lib/hide_macros.h"

#include "../teff.h"

TEFF_BEGIN_C_

/* Bit i is bit i % 32 of words[i / 32]. */
TEFF_BUNDLE(teff_bitset, view(uint32_t, 1, words), value(teff_index, size));

/* In kernels, on inout_bundle(teff_bitset, bits). They are atomic, and give the bit's old value. As with
 * teff_at, the debug back end checks the index. */
#define teff_bitset_add(bits, index) teff_change_bit_(bits, index, 1)
#define teff_bitset_erase(bits, index) teff_change_bit_(bits, index, 0)

/* In kernels, on in_bundle too. An index outside the bitset is not in it. */
#define teff_bitset_contains(bits, index) \
  _Generic(bits, teff_spans(teff_bitset): teff_test_written_bit_, default: teff_test_bit_)(bits, index)

/* On the host. A new bitset is empty. teff_bitset_count gives -1 after an error. */
TEFF_API_ teff_bitset teff_bitset_new(const char *label, teff_index size);
TEFF_API_ teff_status teff_bitset_free(teff_bitset *bits);
TEFF_API_ teff_status teff_bitset_fill(teff_bitset bits, int value);
TEFF_API_ teff_index teff_bitset_count(teff_bitset bits);
TEFF_API_ int teff_bitset_get(teff_bitset bits, teff_index index);
TEFF_API_ teff_status teff_bitset_set(teff_bitset bits, teff_index index, int value);

TEFF_INLINE_ int teff_change_bit_(teff_spans(teff_bitset) bits, teff_index index, int value) {
  uint32_t *word = &teff_at(bits.words, (uint64_t)index < (uint64_t)bits.size ? index / 32 : -1);
  const uint32_t bit = 1u << (index & 31);
  return ((value ? teff_atomic_fetch_or(word, bit) : teff_atomic_fetch_and(word, ~bit)) & bit) != 0;
}

TEFF_INLINE_ int teff_test_bit_(teff_const_spans(teff_bitset) bits, teff_index index) {
  return (uint64_t)index < (uint64_t)bits.size &&
         (teff_atomic_load(&teff_at(bits.words, index / 32)) >> (index & 31) & 1);
}

TEFF_INLINE_ int teff_test_written_bit_(teff_spans(teff_bitset) bits, teff_index index) {
  const teff_const_spans(teff_bitset) constant = {teff_const(bits.words), bits.size};
  return teff_test_bit_(constant, index);
}

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
