/* teff_resize and teff_realloc. The first copies the elements that the old and the new extents have in
 * common. */
#include "core/allocation.h"

#include <teff/view.h>

static teff_status copy_common_box(teff_any_view to, teff_any_view from) {
  for (int axis = 0; axis < to.rank; axis++)
    to.extent[axis] = from.extent[axis] = teff_min(to.extent[axis], from.extent[axis]);
  return teff_any_copy(to, from);
}

teff_status teff_any_resize(teff_any_view *view, teff_tuple extents, int keep) {
  teff_any_view fresh;
  TRY(LOCKED(begin_resize(view, &extents, keep ? "teff_resize" : "teff_realloc", &fresh)));
  const teff_status status = keep ? copy_common_box(fresh, *view) : TEFF_OK;
  if (status != TEFF_OK) {
    teff_any_release(&fresh);
    return status;
  }
  lock_core();
  fresh.handle_.allocation->callbacks = view->handle_.allocation->callbacks;
  view->handle_.allocation->callbacks = NULL;
  unlock_core();
  teff_any_release(view);
  *view = fresh;
  return TEFF_OK;
}
