/* Comparing elements of any type, and packing chosen ones together. */
#include "algorithms/ordering.h"
#include "algorithms/sequence.h"
#include <teff/algorithm.h>

/* An element is compared in parts: a number whole, a complex number in two, and any other type by bytes. */
typedef struct {
  ordering part;
  teff_index part_size, size;
  bool nans_are_equal;
} equality;

static equality equality_of(teff_element element, bool nans_are_equal) {
  const teff_element part = element.kind == TEFF_OPAQUE    ? teff_element_of(uint8_t)
                            : element.kind == TEFF_COMPLEX ? (teff_element){TEFF_REAL, element.size / 2}
                                                           : element;
  return (equality){ordering_of(part), (teff_index)part.size, (teff_index)element.size, nans_are_equal};
}

/* The mask of a struct's members, or an empty view to compare all bytes. */
static teff_status wrap_members(void *members, teff_element element, teff_view(uint8_t, 1) * view) {
  if (!members || element.kind != TEFF_OPAQUE) return TEFF_OK;
  *view = teff_wrap(uint8_t, "members", (uint8_t *)members, (teff_index)element.size);
  return view->extent[0] ? TEFF_OK : TEFF_ERROR_MEMORY;
}

static inline bool are_equal(equality type, teff_const_span(uint8_t, 1) members, const uint8_t *a,
                             const uint8_t *b) {
  for (teff_index done = 0; done < members.extent[0]; done++)
    if ((a[done] ^ b[done]) & teff_at(members, done)) return false;
  for (teff_index done = members.extent[0]; done < type.size; done += type.part_size) {
    const uint64_t left = load_bits(a + done, type.part_size), right = load_bits(b + done, type.part_size);
    if (rank_of_bits(type.part, left) != rank_of_bits(type.part, right)) return false;
    if (!type.nans_are_equal && is_nan_bits(type.part, left)) return false;
  }
  return true;
}

TEFF_KERNEL(teff_compare, (i), in(uint8_t, 2, a), in(uint8_t, 2, b), value(equality, type),
            in(uint8_t, 1, members), reduce(bor, int, differ)) {
  *differ |= !are_equal(type, members, &teff_at(a, i, 0), &teff_at(b, i, 0));
}

static teff_status compare(teff_any_view a, teff_any_view b, void *members, int *differ) {
  SCOPED_SEQUENCE left = {0}, right = {0};
  TRY(take_flattened("teff_equal", a, ANY_KIND, &left));
  TRY(take_flattened(left.who, b, ANY_KIND, &right));
  TRY(expect_same_type(&left, &right));
  *differ = a.rank != b.rank || left.count != right.count;
  for (int axis = 0; axis < a.rank; axis++) *differ |= a.extent[axis] != b.extent[axis];
  if (*differ) return TEFF_OK;
  TEFF_SCOPED teff_view(uint8_t, 1) kept = { 0 };
  TRY(wrap_members(members, left.element, &kept));
  return teff_compare(teff_range(0, left.count), item_bytes(&left), item_bytes(&right),
                      equality_of(left.element, false), kept, differ);
}

int teff_equal_(teff_any_view a, teff_any_view b, void *members) {
  int differ;
  return compare(a, b, members, &differ) == TEFF_OK && !differ;
}

void teff_refuse_padding_(teff_any_view view) {
  teff_raise(TEFF_ERROR_ARGUMENT,
             "the elements of \"%s\" have padding, which clang cannot leave out of a comparison; name the "
             "gaps as members, or compare all bytes with teff_any_equal or teff_any_unique",
             teff_any_label(view));
}

int teff_any_equal(teff_any_view a, teff_any_view b) { return teff_equal_(a, b, NULL); }

enum { DROP_OTHERS = -1 };

/* With no mask it chooses the first of each run, and with no target it only counts. */
TEFF_KERNEL(teff_compact, (i), inout(uint8_t, 2, to), in(uint8_t, 2, from), in(uint8_t, 2, mask),
            value(equality, type), in(uint8_t, 1, members), value(teff_index, first_other),
            scan(sum, teff_index, chosen)) {
  const uint8_t *item = &teff_at(from, i, 0);
  const bool is_chosen = mask.extent[0] ? BITS_AT(mask, i) != 0
                                        : i == 0 || !are_equal(type, members, item, &teff_at(from, i - 1, 0));
  if (teff_final && to.extent[0] && (is_chosen || first_other != DROP_OTHERS))
    copy_item(&teff_at(to, is_chosen ? *chosen : first_other + i - *chosen, 0), item, type.size);
  *chosen += is_chosen;
}

static teff_status compact(const char *who, teff_any_view to, teff_any_view from, const teff_any_view *mask,
                           bool keeps_others, void *members, teff_index *chosen) {
  SCOPED_SEQUENCE target = {0}, source = {0}, flags = {0};
  TRY(take_sequence(who, to, ANY_KIND, &target));
  TRY(take_sequence(who, from, ANY_KIND, &source));
  TRY(take_sequence(who, mask ? *mask : (teff_any_view){0}, INTEGERS, &flags));
  TRY(expect_same_type(&target, &source));
  if (mask) TRY(expect_count(&flags, source.count, "one for each element"));
  if (keeps_others) TRY(expect_count(&target, source.count, "one for each element"));
  TRY(keep_apart(&source, &target));
  TRY(keep_apart(&flags, &target));

  const teff_range all = teff_range(0, source.count);
  const equality type = equality_of(source.element, true);
  TEFF_SCOPED teff_view(uint8_t, 1) kept = { 0 };
  TRY(wrap_members(members, source.element, &kept));
  if (keeps_others || target.count < source.count) {
    TRY(teff_compact(all, (teff_view(uint8_t, 2)){0}, item_bytes(&source), item_bytes(&flags), type, kept, 0,
                     chosen));
    if (target.count < *chosen) return expect_count(&target, *chosen, "one for each that is chosen");
  }
  return teff_compact(all, item_bytes(&target), item_bytes(&source), item_bytes(&flags), type, kept,
                      keeps_others ? *chosen : DROP_OTHERS, chosen);
}

teff_index teff_any_select(teff_any_view to, teff_any_view from, teff_any_view mask) {
  teff_index chosen;
  return compact("teff_select", to, from, &mask, false, NULL, &chosen) == TEFF_OK ? chosen : -1;
}

teff_index teff_unique_(teff_any_view to, teff_any_view from, void *members) {
  teff_index chosen;
  return compact("teff_unique", to, from, NULL, false, members, &chosen) == TEFF_OK ? chosen : -1;
}

teff_index teff_any_unique(teff_any_view to, teff_any_view from) { return teff_unique_(to, from, NULL); }

teff_index teff_any_partition(teff_any_view to, teff_any_view from, teff_any_view mask) {
  teff_index chosen;
  return compact("teff_partition", to, from, &mask, true, NULL, &chosen) == TEFF_OK ? chosen : -1;
}
