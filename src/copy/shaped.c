#include "copy/shaped.h"

#include "core/allocation.h"
#include <string.h>
#include <teff/kernel.h>
#include <teff/view.h>

static teff_any_view from_zero(teff_any_view view) {
  memset(view.origin, 0, sizeof view.origin);
  return view;
}

#define DEFINE_SHAPED(T, R, indices)                                                            \
  TEFF_KERNEL(teff_copy_##R##d_##T, indices, each_out(T, to), each_in(T, from)) { *to = from; } \
  TEFF_KERNEL(teff_fill_##R##d_##T, indices, each_out(T, to), value(T, word)) { *to = word; }   \
  static teff_status copy_##R##d_##T(const teff_any_view *to, const teff_any_view *from) {      \
    const teff_view(T, R) target = teff_as(T, R, from_zero(*to));                               \
    return teff_copy_##R##d_##T(teff_over(target), target, teff_as(T, R, from_zero(*from)));    \
  }                                                                                             \
  static teff_status fill_##R##d_##T(const teff_any_view *to, const void *value) {              \
    const teff_view(T, R) target = teff_as(T, R, from_zero(*to));                               \
    T word;                                                                                     \
    memcpy(&word, value, sizeof word);                                                          \
    return teff_fill_##R##d_##T(teff_over(target), target, word);                               \
  }

DEFINE_SHAPED(uint32_t, 2, (i, j))
DEFINE_SHAPED(uint32_t, 3, (i, j, k))
DEFINE_SHAPED(uint64_t, 2, (i, j))
DEFINE_SHAPED(uint64_t, 3, (i, j, k))

/* By whether the element has 8 bytes, and by whether the rank is 3. */
static const struct {
  teff_status (*copy)(const teff_any_view *to, const teff_any_view *from);
  teff_status (*fill)(const teff_any_view *to, const void *value);
} kernels[2][2] = {{{copy_2d_uint32_t, fill_2d_uint32_t}, {copy_3d_uint32_t, fill_3d_uint32_t}},
                   {{copy_2d_uint64_t, fill_2d_uint64_t}, {copy_3d_uint64_t, fill_3d_uint64_t}}};

/* A wrapped array is only as aligned as its type needs. */
static bool is_aligned(const teff_any_view *view, size_t element_size) {
  allocation *record = view->handle_.allocation;
  return !record->wrapped || (uintptr_t)(*copy_on(record, record->home))->data % element_size == 0;
}

bool can_keep_shape(const teff_any_view *to, const teff_any_view *from, size_t element_size) {
  if (to->rank < 2 || to->rank > 3 || (element_size != sizeof(uint32_t) && element_size != sizeof(uint64_t)))
    return false;
  uint8_t orders[2][TEFF_MAX_RANK];
  order_axes(shape_of(to), orders[0]);
  order_axes(shape_of(from), orders[1]);
  return memcmp(orders[0], orders[1], (size_t)to->rank) == 0 && is_aligned(to, element_size) &&
         is_aligned(from, element_size);
}

teff_status copy_shaped(const teff_any_view *to, const teff_any_view *from, size_t element_size) {
  return kernels[element_size == sizeof(uint64_t)][to->rank == 3].copy(to, from);
}

teff_status fill_shaped(const teff_any_view *to, const void *value, size_t element_size) {
  return kernels[element_size == sizeof(uint64_t)][to->rank == 3].fill(to, value);
}
