/* Checks another language's description of an array, and wraps the array. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <teff/detail/abi/import.h>

typedef struct {
  char text[64];
} type_name;

static type_name name_of(teff_element element) {
  static const char *const kinds[] = {
      [TEFF_OPAQUE] = "structs or other data", [TEFF_BOOL] = "booleans", [TEFF_SIGNED] = "signed integers",
      [TEFF_UNSIGNED] = "unsigned integers",   [TEFF_REAL] = "reals",    [TEFF_COMPLEX] = "complex numbers"};
  type_name name;
  snprintf(name.text, sizeof name.text, "%zu-bit %s", 8 * element.size, kinds[element.kind]);
  return name;
}

/* A struct's is unknown. */
static size_t alignment_of(teff_element element) {
  return element.kind == TEFF_OPAQUE ? 1 : element.kind == TEFF_COMPLEX ? element.size / 2 : element.size;
}

#define REFUSE(format, ...) \
  return teff_raise(TEFF_ERROR_ARGUMENT, "%s: \"%s\" " format, wanted->who, wanted->label, __VA_ARGS__)

static teff_status check_array(const teff_import_ *wanted, const teff_foreign_array_ *array,
                               teff_index *strides) {
  const teff_element element = array->element;
  const int rank = array->extents.rank;
  if (array->fault) REFUSE("%s", array->fault);
  if (rank < 0 || rank > TEFF_MAX_RANK) REFUSE("has rank %d, but a view has 0 to 8 axes; reshape it", rank);
  if (element.size == 0) REFUSE("%s", "has elements of no size, which a view cannot hold");
  if (wanted->element.size &&
      (rank != wanted->rank || element.kind != wanted->element.kind || element.size != wanted->element.size))
    REFUSE("has rank %d and holds %s, but the view has rank %d and holds %s; convert it, or ask for its own "
           "type",
           rank, name_of(element).text, wanted->rank, name_of(wanted->element).text);
  bool empty = false;
  for (int axis = 0; axis < rank; axis++) empty |= array->extents.at[axis] == 0;
  if (!empty && (uintptr_t)array->data % alignment_of(element))
    REFUSE("is not aligned to %zu bytes; pass a copy", alignment_of(element));
  for (int axis = 0; axis < rank; axis++) {
    /* Producers put anything in a stride that no index uses. */
    const teff_index size = (teff_index)element.size;
    const teff_index bytes = empty || array->extents.at[axis] == 1 ? size : array->byte_strides[axis];
    if (bytes == 0)
      REFUSE("repeats one element along axis %d, as a broadcast does; pass a contiguous copy", axis);
    if (bytes % size)
      REFUSE("steps by %" PRId64 " bytes on axis %d, which is no multiple of its %zu-byte elements; pass a "
             "contiguous copy",
             bytes, axis, element.size);
    strides[axis] = bytes / size;
  }
  return TEFF_OK;
}

teff_any_view teff_wrap_foreign_(teff_import_ wanted, const teff_foreign_array_ *array) {
  teff_index strides[TEFF_MAX_RANK];
  if (check_array(&wanted, array, strides) != TEFF_OK) return (teff_any_view){.rank = wanted.rank};
  return teff_any_wrap(array->side, array->element, wanted.label, array->data, array->extents, strides);
}
