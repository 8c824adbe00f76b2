/* Bits of a type that belong to no member. `fresh` is an unused name.
 *   TEFF_HAS_PADDING_(fresh, T) says whether there are any.
 *   TEFF_DECLARE_MASK_(fresh, T) declares a T whose other bits are set. Under clang, and gcc before 11, all
 * are. TEFF_MASK_MISSES_(fresh, T) says whether there is padding that this mask does not show. */
#ifndef TEFF_DETAIL_LIB_PADDING_H
#define TEFF_DETAIL_LIB_PADDING_H

#include "macros.h"
#include <stddef.h>

#define TEFF_DECLARE_MASK_(fresh, T)            \
  T fresh;                                      \
  __builtin_memset(&fresh, 0xFF, sizeof fresh); \
  TEFF_CLEAR_PADDING_(&fresh)

TEFF_INLINE_ int teff_masks_any_(const void *mask, size_t size) {
  size_t k = 0;
  while (k < size && ((const unsigned char *)mask)[k] == 0xFF) k++;
  return k < size;
}

#if __GNUC__ >= 11 && !defined __clang__
#define TEFF_MASK_SHOWS_PADDING_
#define TEFF_CLEAR_PADDING_(pointer) __builtin_clear_padding(pointer)
#define TEFF_HAS_PADDING_(fresh, T)        \
  __extension__({                          \
    TEFF_DECLARE_MASK_(fresh, T);          \
    teff_masks_any_(&fresh, sizeof fresh); \
  })
#else
#define TEFF_CLEAR_PADDING_(pointer) (void)0

/* Other compilers have no such builtin. But an initializer without inner braces gives its numbers to the
 * members in turn, and leaves the padding zero. Between them, these three make every byte of an integer or a
 * real nonzero. */
enum { TEFF_PROBED_BYTES_ = 256 };
#define TEFF_FOUR_(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define TEFF_PROBE_(number) {TEFF_FOUR_(TEFF_FOUR_(TEFF_FOUR_(TEFF_FOUR_(number))))}
/* clang-format off */
#ifndef __clang__
/* These versions of gcc can be quietened only for the whole file. */
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Woverflow"
#endif
#define TEFF_HAS_PADDING_(fresh, T) \
  __extension__({ \
    TEFF_INNER_PRAGMA_("clang diagnostic push") \
    TEFF_INNER_PRAGMA_("clang diagnostic ignored \"-Weverything\"") \
    static const T fresh##a_[] = TEFF_PROBE_(-1), fresh##b_[] = TEFF_PROBE_(0x5555555555555555), \
                   fresh##c_[] = TEFF_PROBE_(0x555); \
    TEFF_INNER_PRAGMA_("clang diagnostic pop") \
    teff_has_gap_((const volatile char *)fresh##a_, (const volatile char *)fresh##b_, \
                  (const volatile char *)fresh##c_, sizeof(T), __alignof__(T)); \
  })
/* clang-format on */

/* A run of zeroes as long as the alignment is no padding, but an imaginary part. */
TEFF_INLINE_ int teff_has_gap_(const volatile char *a, const volatile char *b, const volatile char *c,
                               size_t size, size_t alignment) {
  size_t run = 0;
  for (size_t k = 0; k < size && k < TEFF_PROBED_BYTES_; k++) {
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): static padding is zero. */
    const int is_set = a[k] | b[k] | c[k];
    if (is_set && run % alignment) return 1;
    run = is_set ? 0 : run + 1;
  }
  return run % alignment != 0;
}
#endif

/* C++ does not allow the initializer that finds it. */
#if defined TEFF_MASK_SHOWS_PADDING_ || defined __cplusplus
#define TEFF_MASK_MISSES_(fresh, T) 0
#else
#define TEFF_MASK_MISSES_ TEFF_HAS_PADDING_
#endif

#endif
