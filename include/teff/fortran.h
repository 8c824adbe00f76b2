/* Views of Fortran arrays. A descriptor's layout belongs to one Fortran compiler, so it is read here, in the
 * user's own build, with the ISO_Fortran_binding.h that is on the include path. */
#ifndef TEFF_FORTRAN_H
#define TEFF_FORTRAN_H

#include <ISO_Fortran_binding.h>

#include "detail/lib/hide_macros.h"

#include "detail/abi/import.h"

/* teff_from_fortran(T, rank, label, descriptor) wraps an array or a section, as teff_wrap does. The axes keep
 * their order, and each starts at index 0, whatever its lower bound. */
#define teff_from_fortran(T, rank, label, descriptor) \
  TEFF_IMPORT_(teff_import_fortran_, "teff_from_fortran", T, rank, label, descriptor)
#define teff_any_from_fortran(label, descriptor) \
  TEFF_IMPORT_ANY_(teff_import_fortran_, "teff_any_from_fortran", label, descriptor)

#define TEFF_IS_FORTRAN_(type, name) ((type) == (CFI_type_t)CFI_type_##name)

/* gfortran's code for a logical names a type that C++ lacks. */
#ifdef __cplusplus
#pragma push_macro("_Bool")
#undef _Bool
#define _Bool bool
#endif

TEFF_INLINE_ teff_kind teff_fortran_kind_(CFI_type_t type, size_t size) {
  if (TEFF_IS_FORTRAN_(type, float) || TEFF_IS_FORTRAN_(type, double)) return TEFF_REAL;
  if (TEFF_IS_FORTRAN_(type, float_Complex) || TEFF_IS_FORTRAN_(type, double_Complex)) return TEFF_COMPLEX;
  if (TEFF_IS_FORTRAN_(type, Bool)) return TEFF_BOOL;
  if (TEFF_IS_FORTRAN_(type, char) && size == 1) return teff_element_of(char).kind;
  if (TEFF_IS_FORTRAN_(type, int8_t) || TEFF_IS_FORTRAN_(type, int16_t) || TEFF_IS_FORTRAN_(type, int32_t) ||
      TEFF_IS_FORTRAN_(type, int64_t))
    return TEFF_SIGNED;
  return TEFF_OPAQUE;
}

#ifdef __cplusplus
#pragma pop_macro("_Bool")
#endif

TEFF_INLINE_ teff_any_view teff_import_fortran_(teff_import_ wanted, const CFI_cdesc_t *descriptor) {
  teff_foreign_array_ array;
  __builtin_memset(&array, 0, sizeof array);
  if (!descriptor) {
    array.fault = "is absent; check an optional argument for NULL first";
  } else if (!descriptor->base_addr && descriptor->attribute != CFI_attribute_other) {
    array.fault = "is not allocated or associated; allocate it first";
  } else {
    array.side = TEFF_HOST;
    array.element =
        teff_describe_(teff_fortran_kind_(descriptor->type, descriptor->elem_len), descriptor->elem_len);
    array.data = descriptor->base_addr;
    array.extents.rank = descriptor->rank;
    for (int axis = 0; axis < descriptor->rank && axis < TEFF_MAX_RANK; axis++) {
      array.extents.at[axis] = descriptor->dim[axis].extent;
      array.byte_strides[axis] = descriptor->dim[axis].sm;
      if (descriptor->dim[axis].extent >= 0) continue;
      /* gfortran gives an empty array with bounds such as (5:1) a negative extent too. */
      if (descriptor->attribute == CFI_attribute_other && descriptor->dim[axis].extent == -1 &&
          axis == descriptor->rank - 1)
        array.fault = "has an assumed size; pass a section with an upper bound";
      array.extents.at[axis] = 0;
    }
  }
  return teff_wrap_foreign_(wanted, &array);
}

#include "detail/lib/restore_macros.h"
#endif
