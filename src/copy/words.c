#include "copy/words.h"

#include "copy/transpose.h"
#include "core/allocation.h"
#include <string.h>
#include <teff/detail/abi/layers.h>
#include <teff/kernel.h>
#include <teff/view.h>

enum { PATTERN_BYTES = 256 };

/* A box of words, slowest axis first, in the form of a rank-6 view. */
typedef struct {
  teff_handle_ handle;
  teff_index extent[TEFF_MAX_INDICES], stride[TEFF_MAX_INDICES], origin[TEFF_MAX_INDICES];
} words;

#define AS(T, R, box)               \
  __extension__({                   \
    teff_view(T, R) typed;          \
    narrow(&typed.handle_, R, box); \
    typed;                          \
  })

/* The box's last `rank` axes, as a typed view. */
static void narrow(teff_handle_ *view, int rank, const words *box) {
  teff_index *axes = (teff_index *)(view + 1);
  *view = box->handle;
  for (int axis = 0; axis < rank; axis++) {
    axes[axis] = box->extent[TEFF_MAX_INDICES - rank + axis];
    axes[rank + axis] = box->stride[TEFF_MAX_INDICES - rank + axis];
    axes[2 * rank + axis] = 0;
  }
}

typedef enum { RUN, PLANE, BOX, TRANSPOSED } form;

#define DEFINE_WORD(T)                                                                                    \
  typedef struct {                                                                                        \
    T word[PATTERN_BYTES / sizeof(T)];                                                                    \
  } pattern_##T;                                                                                          \
  TEFF_KERNEL(teff_copy_##T, (i), each_out(T, to), each_in(T, from)) { *to = from; }                      \
  TEFF_KERNEL(teff_copy_box_##T, (i, j, k, l, m, n), each_out(T, to), each_in(T, from)) { *to = from; }   \
  TEFF_KERNEL(teff_copy_plane_##T, (i, j), each_out(T, to), each_in(T, from)) { *to = from; }             \
  TEFF_KERNEL(teff_fill_##T, (i), each_out(T, to), value(T, word)) { *to = word; }                        \
  TEFF_KERNEL(teff_fill_box_##T, (i, j, k, l, m, n), each_out(T, to), value(pattern_##T, pattern),        \
              value(bool, varies)) {                                                                      \
    *to = varies ? pattern.word[n] : pattern.word[0];                                                     \
  }                                                                                                       \
  static teff_status copy_##T(form kind, const words *to, const words *from) {                            \
    if (kind == RUN) return teff_copy_##T(teff_over(AS(T, 1, to)), AS(T, 1, to), AS(T, 1, from));         \
    if (kind == PLANE) return teff_copy_plane_##T(teff_over(AS(T, 2, to)), AS(T, 2, to), AS(T, 2, from)); \
    return teff_copy_box_##T(teff_over(AS(T, 6, to)), AS(T, 6, to), AS(T, 6, from));                      \
  }                                                                                                       \
  static teff_status fill_##T(form kind, const words *to, const void *value, size_t bytes) {              \
    pattern_##T pattern = {{0}};                                                                          \
    memcpy(&pattern, value, bytes);                                                                       \
    if (kind == RUN) return teff_fill_##T(teff_over(AS(T, 1, to)), AS(T, 1, to), pattern.word[0]);        \
    return teff_fill_box_##T(teff_over(AS(T, 6, to)), AS(T, 6, to), pattern, bytes > sizeof(T));          \
  }

DEFINE_WORD(uint8_t)
DEFINE_WORD(uint16_t)
DEFINE_WORD(uint32_t)
DEFINE_WORD(uint64_t)

static const struct {
  teff_status (*copy)(form kind, const words *to, const words *from);
  teff_status (*fill)(form kind, const words *to, const void *value, size_t bytes);
} kernels[] = {{copy_uint8_t, fill_uint8_t},
               {copy_uint16_t, fill_uint16_t},
               {copy_uint32_t, fill_uint32_t},
               {copy_uint64_t, fill_uint64_t}};

/* A wrapped array is only as aligned as its type needs. Its address never changes, so no lock is needed. */
static uintptr_t alignment_of(const teff_any_view *view) {
  allocation *record = view->handle_.allocation;
  return record->wrapped ? (uintptr_t)(*copy_on(record, record->home))->data : 0;
}

/* The logarithm of the widest word that divides an element and that both arrays are aligned for. */
static int word_shift(size_t element_size, const teff_any_view *to, const teff_any_view *from) {
  return __builtin_ctzll(element_size | alignment_of(to) | alignment_of(from) | 8);
}

size_t teff_find_words_(const teff_any_view *view, size_t widest, teff_word_row_ *result) {
  const size_t element_size = view->handle_.allocation->element.size;
  const int shift = word_shift(element_size | widest, view, view);
  const teff_index parts = (teff_index)(element_size >> shift);
  const footprint used = shape_count(shape_of(view)) ? shape_footprint(shape_of(view)) : (footprint){0, 0};
  const teff_handle_ handle = {view->handle_.allocation, view->handle_.generation, 0,
                               (view->handle_.offset + used.low) * parts};
  *result = (teff_word_row_){.handle_ = handle, .extent = {(used.high - used.low) * parts}, .stride = {1}};
  return (size_t)1 << shift;
}

/* Gives the target (side 0) or the source (side 1) of a pair as a box. A pair can have more axes than a
 * kernel has indices. The caller then loops over the extra axes, and `outer` counts the steps of that loop.
 */
static words side_of(const shape_pair *pair, int side, const teff_any_view *view, teff_index parts,
                     teff_index outer) {
  words box = {.handle = view->handle_};
  box.handle.offset = box.handle.offset * parts + pair->shift[side];
  for (int place = 0; place < TEFF_MAX_INDICES; place++) {
    box.extent[TEFF_MAX_INDICES - 1 - place] = place < pair->rank ? pair->extent[place] : 1;
    box.stride[TEFF_MAX_INDICES - 1 - place] = place < pair->rank ? pair->stride[side][place] : 1;
  }
  for (int place = TEFF_MAX_INDICES; place < pair->rank; outer /= pair->extent[place++])
    box.handle.offset += outer % pair->extent[place] * pair->stride[side][place];
  return box;
}

static teff_index outer_count(const shape_pair *pair) {
  teff_index count = 1;
  for (int place = TEFF_MAX_INDICES; place < pair->rank; place++) count *= pair->extent[place];
  return count;
}

static void swap_places(shape_pair *pair, int a, int b) {
  teff_index *const lists[] = {pair->extent, pair->stride[0], pair->stride[1]};
  for (int k = 0; k < 3; k++) {
    const teff_index kept = lists[k][a];
    lists[k][a] = lists[k][b];
    lists[k][b] = kept;
  }
}

/* If the source is contiguous along another axis than the target, puts that axis second. */
static bool find_transposed_axis(shape_pair *pair) {
  for (int place = 1; place < pair->rank && pair->rank <= 3 && pair->stride[0][0] == 1; place++) {
    if (pair->stride[1][place] != 1 || teff_min(pair->extent[0], pair->extent[place]) < NARROWEST_TRANSPOSE)
      continue;
    swap_places(pair, 1, place);
    return true;
  }
  return false;
}

teff_status copy_words(const teff_any_view *to, const teff_any_view *from, size_t element_size, bool on_gpu) {
  const int shift = word_shift(element_size, to, from);
  const teff_index parts = (teff_index)(element_size >> shift);
  shape_pair pair = simplify_shapes(shape_of(to), shape_of(from), parts);
  const bool may_transpose =
      pair.rank > 1 && shift >= 2 && transpose_pays(on_gpu, (size_t)shape_count(shape_of(to)) * element_size);
  const form kind = pair.rank == 1                                 ? RUN
                    : may_transpose && find_transposed_axis(&pair) ? TRANSPOSED
                    : pair.rank == 2                               ? PLANE
                                                                   : BOX;
  for (teff_index outer = 0; outer < outer_count(&pair); outer++) {
    const words target = side_of(&pair, 0, to, parts, outer), source = side_of(&pair, 1, from, parts, outer);
    if (kind != TRANSPOSED)
      TRY(kernels[shift].copy(kind, &target, &source));
    else if (shift == 2)
      TRY(transpose_uint32_t(AS(uint32_t, 3, &target), AS(uint32_t, 3, &source), on_gpu));
    else
      TRY(transpose_uint64_t(AS(uint64_t, 3, &target), AS(uint64_t, 3, &source), on_gpu));
  }
  return TEFF_OK;
}

teff_status fill_words(const teff_any_view *to, const void *value, size_t element_size) {
  const int shift = word_shift(element_size, to, to);
  const size_t word = (size_t)1 << shift;
  const teff_index parts = (teff_index)(element_size >> shift);
  /* An element whose words are all alike, such as zero, fills as one word does. */
  const bool uniform = memcmp(value, (const char *)value + word, element_size - word) == 0;
  shape_pair pair = simplify_shapes(shape_of(to), shape_of(to), uniform ? parts : 1);
  if (!uniform) {
    for (int place = pair.rank++; place > 0; place--) {
      pair.extent[place] = pair.extent[place - 1];
      pair.stride[0][place] = pair.stride[0][place - 1] * parts;
    }
    pair.stride[0][0] = 1;
    pair.shift[0] *= parts;
  }
  for (size_t done = 0; done < (uniform ? word : element_size); done += PATTERN_BYTES) {
    const size_t bytes = uniform ? word : teff_min(element_size - done, (size_t)PATTERN_BYTES);
    if (!uniform) pair.extent[0] = (teff_index)(bytes >> shift);
    for (teff_index outer = 0; outer < outer_count(&pair); outer++) {
      words target = side_of(&pair, 0, to, parts, outer);
      target.handle.offset += (teff_index)(done >> shift);
      TRY(kernels[shift].fill(pair.rank == 1 ? RUN : BOX, &target, (const char *)value + done, bytes));
    }
  }
  return TEFF_OK;
}
