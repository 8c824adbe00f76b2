#include "algorithms/placement.h"
#include "algorithms/radix.h"
#include "algorithms/steps.h"
#include <teff/sort.h>

/* A GPU needs many iterations, and the CPU few searches for where they start. */
enum { GPU_MERGE_GRAIN = 8, CPU_MERGE_GRAIN = 512 };

teff_status teff_any_sort(teff_any_view keys) {
  sequence items;
  TRY(take_sequence("teff_sort", keys, ORDERED, &items));
  return radix_sort(&items, NULL);
}

teff_status teff_any_sort_order(teff_any_view order, teff_any_view keys) {
  sequence indices, items;
  TRY(take_sequence("teff_sort_order", order, INTEGERS, &indices));
  TRY(take_sequence(indices.who, keys, ORDERED, &items));
  TRY(expect_count(&indices, items.count, "one for each key"));
  TRY(expect_to_hold(&indices, items.origin, items.origin + items.count - 1));
  return radix_sort(&items, &indices);
}

teff_status teff_any_sort_by_key(teff_any_view keys, teff_any_view values) {
  const char *who = "teff_sort_by_key";
  sequence given_keys, given_values;
  TRY(take_sequence(who, keys, ORDERED, &given_keys));
  TRY(take_sequence(who, values, ANY_KIND, &given_values));
  const teff_index count = given_keys.count;
  TRY(expect_count(&given_values, count, "one for each key"));
  if (count == 0) return TEFF_OK;
  given_keys.origin = given_values.origin = 0;

  SCOPED_SEQUENCE order = {0}, old_keys = {0}, old_values = {0};
  TRY(new_sequence(who, teff_element_of(teff_index), count, &order));
  TRY(new_sequence(who, given_keys.element, count, &old_keys));
  TRY(new_sequence(who, given_values.element, count, &old_values));
  TRY(radix_sort(&given_keys, &order));
  TRY(teff_any_copy(old_keys.view, given_keys.view));
  TRY(teff_any_copy(old_values.view, given_values.view));
  return copy_both(&given_values, &old_values, &given_keys, &old_keys, ITEMS_AS(teff_index, &order));
}

teff_status teff_merge_sort_(const char *name, teff_any_view items, teff_merge_pass_ *run_pass) {
  sequence given;
  TRY(take_sequence(name, items, ANY_KIND, &given));
  if (given.count < 2) return TEFF_OK;
  SCOPED_SEQUENCE first = {0}, second = {0}, flag = {0};
  TRY(new_sequence(name, given.element, given.count, &first));
  TRY(new_sequence(name, given.element, given.count, &second));
  TRY(new_sequence(name, teff_element_of(int), 1, &flag));
  const teff_view(int, 1) contradicted = ITEMS_AS(int, &flag);
  TRY(teff_fill(contradicted, 0));
  TRY(teff_any_copy(first.view, given.view));
  /* After a contradiction, later passes compare whatever the gaps hold, which should be items. */
  TRY(teff_any_copy(second.view, given.view));

  const teff_any_view buffers[] = {first.view, second.view};
  teff_merging_ pass = {given.count, 1, launches_on_gpu() ? GPU_MERGE_GRAIN : CPU_MERGE_GRAIN};
  const teff_range parts = teff_range(0, divide_up(pass.count_, pass.grain_));
  int held = 0, failed;
  for (; pass.width_ < pass.count_; pass.width_ *= 2, held = !held)
    TRY(run_pass(parts, buffers[!held], buffers[held], pass, contradicted));
  TRY(teff_any_get(flag.view, teff_extents(0), &failed));
  if (!failed) return teff_any_copy(given.view, buffers[held]);
  return teff_raise(
      TEFF_ERROR_ARGUMENT,
      "%s: the comparison gives no consistent order for \"%s\"; make it strict, like <, and give "
      "NaNs a place",
      name, sequence_label(&given));
}
