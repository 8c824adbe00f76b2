/* From indices to elements, and from sorted elements to indices. */
#include "algorithms/ordering.h"
#include "algorithms/steps.h"
#include <inttypes.h>
#include <teff/algorithm.h>

TEFF_KERNEL(teff_find_stray, (i), in(uint8_t, 2, integers), value(ordering, type), value(teff_index, begin),
            value(teff_index, end), reduce(min, teff_index, first)) {
  const teff_index number = integer_of_bits(type, BITS_AT(integers, i));
  if (number < begin || number >= end || (number < 0 && !type.sign)) *first = teff_min(*first, i);
}

teff_status expect_within(const sequence *integers, teff_index begin, teff_index end, const char *reason) {
  const ordering type = ordering_of(integers->element);
  teff_index first;
  uint64_t bits = 0;
  TRY(teff_find_stray(teff_range(0, integers->count), item_bytes(integers), type, begin, end, &first));
  if (first == INT64_MAX) return TEFF_OK;
  TRY(teff_any_get(integers->view, teff_extents(first), &bits));
  const bool negative = bits & type.sign;
  return teff_raise(TEFF_ERROR_ARGUMENT,
                    "%s: element %" PRId64 " of \"%s\" is %s%" PRIu64 ", but must be in [%" PRId64
                    ", %" PRId64 "), %s",
                    integers->who, integers->origin + first, sequence_label(integers), negative ? "-" : "",
                    negative ? -bits & type.all : bits, begin, end, reason);
}

TEFF_KERNEL(teff_gather_items, (i), inout(uint8_t, 2, to), in(uint8_t, 2, from), in(uint8_t, 2, indices),
            value(ordering, type), value(teff_index, origin)) {
  copy_item(&teff_at(to, i, 0), &teff_at(from, integer_of_bits(type, BITS_AT(indices, i)) - origin, 0),
            to.extent[1]);
}

static teff_status gather_items(const sequence *to, const sequence *from, const sequence *indices) {
  return teff_gather_items(teff_range(0, to->count), item_bytes(to), item_bytes(from), item_bytes(indices),
                           ordering_of(indices->element), from->origin);
}

TEFF_KERNEL(teff_copy_both, (i), inout(uint8_t, 2, to), in(uint8_t, 2, from), inout(uint8_t, 2, other_to),
            in(uint8_t, 2, other_from), in_array(teff_index, order)) {
  const teff_index source = order ? order[i] : i;
  if (i < to.extent[0]) copy_item(&teff_at(to, i, 0), &teff_at(from, source, 0), to.extent[1]);
  if (i < other_to.extent[0])
    copy_item(&teff_at(other_to, i, 0), &teff_at(other_from, source, 0), other_to.extent[1]);
}

teff_status copy_both(const sequence *to, const sequence *from, const sequence *other_to,
                      const sequence *other_from, teff_view(teff_index, 1) order) {
  return teff_copy_both(teff_range(0, teff_max(to->count, other_to->count)), item_bytes(to), item_bytes(from),
                        item_bytes(other_to), item_bytes(other_from), order);
}

teff_status teff_any_gather(teff_any_view to, teff_any_view from, teff_any_view indices) {
  SCOPED_SEQUENCE target = {0}, source = {0}, places = {0};
  TRY(take_sequence("teff_gather", to, ANY_KIND, &target));
  TRY(take_sequence(target.who, from, ANY_KIND, &source));
  TRY(take_sequence(target.who, indices, INTEGERS, &places));
  TRY(expect_same_type(&target, &source));
  TRY(expect_count(&target, places.count, "one for each index"));
  TRY(expect_within(&places, source.origin, source.origin + source.count, "the indices of the source"));
  TRY(keep_apart(&source, &target));
  TRY(keep_apart(&places, &target));
  return gather_items(&target, &source, &places);
}

TEFF_KERNEL(teff_search, (i), inout(uint8_t, 2, indices), in(uint8_t, 2, sorted), in(uint8_t, 2, wanted),
            value(ordering, type), value(bool, upper), value(teff_index, origin)) {
  const uint64_t goal = rank_of_bits(type, BITS_AT(wanted, i));
  teff_index low = 0;
  for (teff_index high = sorted.extent[0]; low < high;) {
    const teff_index middle = (low + high) / 2;
    const uint64_t seen = rank_of_bits(type, BITS_AT(sorted, middle));
    if (seen < goal || (upper && seen == goal))
      low = middle + 1;
    else
      high = middle;
  }
  SET_BITS_AT(indices, i, origin + low);
}

teff_status teff_any_search(teff_any_view indices, teff_any_view sorted, teff_any_view wanted, int upper) {
  SCOPED_SEQUENCE places = {0}, table = {0}, goals = {0};
  TRY(take_sequence(upper ? "teff_upper_bound" : "teff_lower_bound", indices, INTEGERS, &places));
  TRY(take_sequence(places.who, sorted, ORDERED, &table));
  TRY(take_sequence(places.who, wanted, ORDERED, &goals));
  TRY(expect_same_type(&table, &goals));
  TRY(expect_count(&places, goals.count, "one for each that is wanted"));
  TRY(expect_to_hold(&places, table.origin, table.origin + table.count));
  TRY(keep_apart(&table, &places));
  TRY(keep_apart(&goals, &places));
  return teff_search(teff_range(0, goals.count), item_bytes(&places), item_bytes(&table), item_bytes(&goals),
                     ordering_of(goals.element), upper, table.origin);
}
