/* Sharing views with NumPy, PyTorch and others through DLPack, with no copy. Each call has a form for the
 * versioned tensors of DLPack 1. Only code that looks inside a tensor needs DLPack's own header. */
#ifndef TEFF_DLPACK_H
#define TEFF_DLPACK_H

#include "detail/lib/hide_macros.h"

#include "detail/abi/import.h"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

TEFF_BEGIN_C_

/* teff_to_dlpack(view, side, access) opens the view, as teff_any_open does, and gives a tensor that owns it.
 * The tensor's deleter closes and releases it. Index origins are dropped. NULL after an error. */
#define teff_to_dlpack(view, side, access) teff_any_to_dlpack(teff_any(view), side, access)
#define teff_to_dlpack_versioned(view, side, access) \
  teff_any_to_dlpack_versioned(teff_any(view), side, access)

TEFF_API_ struct DLManagedTensor *teff_any_to_dlpack(teff_any_view view, teff_side side, teff_access access);
TEFF_API_ struct DLManagedTensorVersioned *teff_any_to_dlpack_versioned(teff_any_view view, teff_side side,
                                                                        teff_access access);

/* teff_from_dlpack(T, rank, label, tensor) wraps the tensor's memory, as teff_wrap does, and takes the tensor
 * over: the last release brings it up to date and calls its deleter. Pending work on a CUDA tensor must be
 * ordered before the current queue's. After an error the tensor is still the caller's. */
#define teff_from_dlpack(T, rank, label, tensor) \
  TEFF_IMPORT_(teff_import_dlpack_, "teff_from_dlpack", T, rank, label, tensor)
#define teff_from_dlpack_versioned(T, rank, label, tensor) \
  TEFF_IMPORT_(teff_import_dlpack_versioned_, "teff_from_dlpack_versioned", T, rank, label, tensor)

/* The same, for a tensor of any type and rank. */
#define teff_any_from_dlpack(label, tensor) \
  TEFF_IMPORT_ANY_(teff_import_dlpack_, "teff_any_from_dlpack", label, tensor)
#define teff_any_from_dlpack_versioned(label, tensor) \
  TEFF_IMPORT_ANY_(teff_import_dlpack_versioned_, "teff_any_from_dlpack_versioned", label, tensor)

TEFF_API_ teff_any_view teff_import_dlpack_(teff_import_ wanted, struct DLManagedTensor *tensor);
TEFF_API_ teff_any_view teff_import_dlpack_versioned_(teff_import_ wanted,
                                                      struct DLManagedTensorVersioned *tensor);

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
