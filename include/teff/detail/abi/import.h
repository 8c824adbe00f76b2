/* Wrapping an array that another language describes. */
#ifndef TEFF_DETAIL_ABI_IMPORT_H
#define TEFF_DETAIL_ABI_IMPORT_H

#include "../../any.h"

TEFF_BEGIN_C_

typedef struct {
  const char *who, *label;
  teff_element element; /* with `rank`, what the caller expects; a size of zero for anything */
  int rank;
} teff_import_;

typedef struct {
  const char *fault; /* why it cannot be wrapped, or NULL */
  teff_side side;
  teff_element element;
  void *data;
  teff_tuple extents; /* its rank may be past the limit */
  teff_index byte_strides[TEFF_MAX_RANK];
} teff_foreign_array_;

TEFF_API_ teff_any_view teff_wrap_foreign_(teff_import_ wanted, const teff_foreign_array_ *array);

TEFF_INLINE_ teff_import_ teff_import_of_(const char *who, const char *label, teff_element element,
                                          int rank) {
  teff_import_ wanted = {who, label ? label : "", element, rank};
  return wanted;
}

#define TEFF_IMPORT_(function, who, T, rank, label, source) \
  TEFF_TYPED_(teff_view(T, rank), function(teff_import_of_(who, label, teff_element_of(T), rank), source))
#define TEFF_IMPORT_ANY_(function, who, label, source) \
  function(teff_import_of_(who, label, teff_describe_(TEFF_OPAQUE, 0), 0), source)

TEFF_END_C_
#endif
