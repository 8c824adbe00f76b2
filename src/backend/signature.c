#include "backend/signature.h"

#include "backend/footprints.h"
#include <string.h>

static uint64_t add_numbers(uint64_t hash, const teff_index *numbers, int count) {
  for (int k = 0; k < count; k++) hash = add_to_hash(hash, (uint64_t)numbers[k]);
  return hash;
}

/* Its parts are hashed apart, so that the processor can overlap them. */
static uint64_t hash_of_view(const launch_view *view) {
  static const teff_any_view none;
  const teff_any_view *whole = view->array ? &view->array->whole : &none;
  const shape box = view->box;
  const uint64_t own = add_numbers(add_numbers(0, box.extent, box.rank), box.stride, box.rank),
                 place = add_numbers(add_to_hash(1, (uint64_t)view->handle.offset), box.origin, box.rank),
                 all = add_numbers(add_numbers(2, whole->extent, whole->rank), whole->stride, whole->rank);
  return add_to_hash(add_to_hash(own, place << 1 | place >> 63), all);
}

uint64_t signature_of(const launch *work) {
  const teff_gpu_code_ *code = work->kernel->gpu;
  uint64_t hash = add_to_hash(add_to_hash(0, code->bitcode_digest[0]), code->bitcode_digest[1]);
  hash =
      add_numbers(add_numbers(hash, work->range.begin, work->range.rank), work->range.end, work->range.rank);
  for (int k = 0; k < work->view_count; k++) hash = add_to_hash(hash, hash_of_view(&work->views[k]));
  for (const teff_footprint_ *box = code->footprints; box < code->footprints + code->footprint_count; box++)
    for (int axis = 0; axis < packed_axes(box->rank); axis++) {
      if (!box->axes[axis].factor) continue;
      const int32_t place = box->axes[axis].value_place;
      uint64_t value = 0;
      memcpy(&value, work->arguments + place, bytes_of_integer(work->kernel, place));
      hash = add_to_hash(hash, value);
    }
  return hash;
}

uint64_t add_launch_to_hash(uint64_t hash, const launch *work, array_numbering *numbering) {
  hash = add_to_hash(hash, work->signature);
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->array) hash = add_to_hash(hash, (uint64_t)renumber(numbering, view->array));
  return hash;
}
