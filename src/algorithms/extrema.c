/* The least and greatest elements, as the least of their ordered words or of those words' complements. */
#include "algorithms/ordering.h"
#include "algorithms/sequence.h"
#include <teff/algorithm.h>

#define DEFINE_LOCATE(T)                                                                              \
  TEFF_KERNEL(teff_locate_##T, (i), each_in(T, bits), value(ordering, type), value(uint64_t, negate), \
              value(uint64_t, flip), reduce(minloc, uint64_t, best)) {                                \
    teff_minloc(best, rank_of_bits(type, bits ^ negate) ^ flip, i);                                   \
  }
DEFINE_LOCATE(uint8_t)
DEFINE_LOCATE(uint16_t)
DEFINE_LOCATE(uint32_t)
DEFINE_LOCATE(uint64_t)

#define LOCATE_AS(T) \
  teff_locate_##T(teff_range(0, items->count), ITEMS_AS(T, items), type, negate, flip, best)

/* NaNs have the greatest word. So reals are searched for their greatest word if a NaN is to win and for their
 * least if not, and are negated where that is the wrong end. */
static teff_status locate_extremum(const sequence *items, int flags, teff_located(uint64_t) * best) {
  const ordering type = ordering_of(items->element);
  const bool greatest = flags & TEFF_GREATEST, skips_nan = type.real_sign && (flags & TEFF_SKIP_NAN);
  const bool greatest_word = type.real_sign ? !skips_nan : greatest;
  const uint64_t flip = greatest_word ? UINT64_MAX : 0,
                 negate = greatest_word == greatest ? 0 : type.real_sign;
  const size_t size = items->element.size;
  TRY(size == 1   ? LOCATE_AS(uint8_t)
      : size == 2 ? LOCATE_AS(uint16_t)
      : size == 4 ? LOCATE_AS(uint32_t)
                  : LOCATE_AS(uint64_t));
  if (skips_nan && best->value == type.all) best->index = INT64_MAX;
  return TEFF_OK;
}

teff_status teff_any_extremum(teff_any_view view, int flags, void *value) {
  SCOPED_SEQUENCE items = {0};
  teff_located(uint64_t) best;
  TRY(take_flattened(flags & TEFF_GREATEST ? "teff_maximum" : "teff_minimum", in_memory_order(view), ORDERED,
                     &items));
  TRY(locate_extremum(&items, flags, &best));
  return best.index == INT64_MAX ? TEFF_OK : teff_any_get(items.view, teff_extents(best.index), value);
}

teff_index teff_any_extremum_index(teff_any_view view, int flags) {
  sequence items;
  teff_located(uint64_t) best = {0, INT64_MAX};
  if (take_sequence(flags & TEFF_GREATEST ? "teff_maximum_index" : "teff_minimum_index", view, ORDERED,
                    &items) == TEFF_OK)
    locate_extremum(&items, flags, &best);
  return best.index == INT64_MAX ? INT64_MAX : items.origin + best.index;
}
