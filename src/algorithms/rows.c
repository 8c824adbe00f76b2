/* Building compressed rows. */
#include "algorithms/radix.h"
#include "algorithms/steps.h"
#include <teff/algorithm.h>

static teff_status rows_from_counts(teff_any_view offsets, teff_any_view counts, uint64_t *total) {
  SCOPED_SEQUENCE starts = {0}, lengths = {0};
  TRY(take_sequence("teff_rows_from_counts", offsets, INTEGERS, &starts));
  TRY(take_sequence(starts.who, counts, INTEGERS, &lengths));
  TRY(expect_count(&starts, lengths.count + 1, "one more than there are counts"));
  TRY(expect_within(&lengths, 0, INT64_MAX / starts.count, "as a count"));
  TRY(sum_integers(&lengths, total));
  TRY(expect_to_hold(&starts, 0, (teff_index)*total));
  TRY(keep_apart(&lengths, &starts));
  return sum_prefixes(&starts, &lengths, false);
}

teff_index teff_any_rows_from_counts(teff_any_view offsets, teff_any_view counts) {
  uint64_t total;
  return rows_from_counts(offsets, counts, &total) == TEFF_OK ? (teff_index)total : -1;
}

TEFF_KERNEL(teff_count_bins, (i), scatter(sum, teff_index, 1, counts), in(uint8_t, 2, bins)) {
  teff_scatter(counts, (teff_index)BITS_AT(bins, i), 1);
}

teff_status teff_any_rows_from_bins(teff_any_view offsets, teff_any_view members, teff_any_view bins) {
  SCOPED_SEQUENCE starts = {0}, items = {0}, rows = {0}, counts = {0}, new_starts = {0}, new_items = {0};
  TRY(take_sequence("teff_rows_from_bins", offsets, INTEGERS, &starts));
  TRY(take_sequence(starts.who, members, INTEGERS, &items));
  TRY(take_sequence(starts.who, bins, INTEGERS, &rows));
  if (starts.count == 0) return expect_count(&starts, 1, "and one more for each row");
  TRY(expect_count(&items, rows.count, "one for each element of the bins"));
  TRY(expect_within(&rows, 0, starts.count - 1, "the rows that the offsets have room for"));
  TRY(expect_to_hold(&starts, 0, rows.count));
  TRY(expect_to_hold(&items, rows.origin, rows.origin + rows.count - 1));
  TRY(new_sequence(starts.who, teff_element_of(teff_index), starts.count, &counts));
  TRY(teff_fill(ITEMS_AS(teff_index, &counts), 0));
  TRY(teff_count_bins(teff_range(0, rows.count), ITEMS_AS(teff_index, &counts), item_bytes(&rows)));
  TRY(new_sequence(starts.who, starts.element, starts.count, &new_starts));
  TRY(new_sequence(starts.who, items.element, items.count, &new_items));
  TRY(sum_prefixes(&new_starts, &counts, false));
  TRY(radix_sort(&rows, &new_items));
  return copy_both(&starts, &new_starts, &items, &new_items, (teff_view(teff_index, 1)){0});
}
