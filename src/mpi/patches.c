#include "patches.h"

#include "base/shape.h"
#include <stdlib.h>
#include <string.h>

/* A patch is long enough to hide a team's start, and short enough to give every processor some. A GPU's
 * thread gets one word, since each may take a round trip to the host's memory. */
enum { PATCH_WORDS = 1024, DEVICE_PATCH_WORDS = 128, WORTH_A_MEMCPY = 32, BATCH = 4 };

typedef struct {
  const patch_list *list;
  void *buffer;
} errand;

TEFF_INLINE_ teff_index offset_in(patch_end end, teff_index row, teff_index column) {
  return row * end.row_step + column * end.column_step;
}

/* One thread goes row by row. A team numbers the words, so that narrow rows coalesce too. */
#define DEFINE_COPY(T)                                                                                       \
  TEFF_INLINE_ void copy_rows_##T(const patch own, T *to, const T *from, teff_index to_step,                 \
                                  teff_index from_step) {                                                    \
    for (int row = 0; row < own.rows; row++, to += own.to.row_step, from += own.from.row_step) {             \
      teff_index column = 0;                                                                                 \
      for (; column + BATCH <= own.columns; column += BATCH) {                                               \
        T words[BATCH];                                                                                      \
        _Pragma("GCC unroll 4") for (int k = 0; k < BATCH; k++) words[k] = from[(column + k) * from_step];   \
        _Pragma("GCC unroll 4") for (int k = 0; k < BATCH; k++) to[(column + k) * to_step] = words[k];       \
      }                                                                                                      \
      for (; column < own.columns; column++) to[column * to_step] = from[column * from_step];                \
    }                                                                                                        \
  }                                                                                                          \
                                                                                                             \
  TEFF_INLINE_ void copy_alone_##T(const patch own, T *field, T *buffer) {                                   \
    T *to = (own.to_field ? field : buffer) + own.to.first;                                                  \
    const T *from = (own.from_field ? field : buffer) + own.from.first;                                      \
    if (own.to.column_step != 1 || own.from.column_step != 1)                                                \
      copy_rows_##T(own, to, from, own.to.column_step, own.from.column_step);                                \
    else if (own.columns < WORTH_A_MEMCPY)                                                                   \
      copy_rows_##T(own, to, from, 1, 1);                                                                    \
    else                                                                                                     \
      for (teff_index row = 0; row < own.rows; row++)                                                        \
        memcpy(to + row * own.to.row_step, from + row * own.from.row_step, (size_t)own.columns * sizeof(T)); \
  }                                                                                                          \
                                                                                                             \
  TEFF_TEAM_KERNEL(teff_halo_##T, (number), in_array(patch, patches), inout_array(T, field),                 \
                   inout_array(T, buffer)) {                                                                 \
    const patch own = patches[number];                                                                       \
    if (teff_this_team.size == 1) {                                                                          \
      copy_alone_##T(own, field, buffer);                                                                    \
      return;                                                                                                \
    }                                                                                                        \
    T *to = (own.to_field ? field : buffer) + own.to.first;                                                  \
    const T *from = (own.from_field ? field : buffer) + own.from.first;                                      \
    teff_team_for (word, 0, (teff_index)own.rows * own.columns) {                                            \
      const int row = (int)word / own.columns, column = (int)word % own.columns;                             \
      to[offset_in(own.to, row, column)] = from[offset_in(own.from, row, column)];                           \
    }                                                                                                        \
  }                                                                                                          \
                                                                                                             \
  static teff_status launch_##T(const patch_list *list, const teff_word_row_ *field,                         \
                                const teff_word_row_ *buffer) {                                              \
    return teff_halo_##T(teff_over(list->view), list->view, TEFF_TYPED_(teff_view(T, 1), teff_any(*field)),  \
                         TEFF_TYPED_(teff_view(T, 1), teff_any(*buffer)));                                   \
  }                                                                                                          \
                                                                                                             \
  static void copy_all_##T(void *field, void *context) {                                                     \
    const errand *job = context;                                                                             \
    for (teff_index k = 0; k < job->list->count; k++)                                                        \
      copy_alone_##T(job->list->items[k], field, job->buffer);                                               \
  }

DEFINE_COPY(uint8_t)
DEFINE_COPY(uint16_t)
DEFINE_COPY(uint32_t)
DEFINE_COPY(uint64_t)

/* By the logarithm of the word's size. */
static const struct {
  teff_status (*launch)(const patch_list *list, const teff_word_row_ *field, const teff_word_row_ *buffer);
  void (*copy_all)(void *field, void *context);
} copiers[] = {{launch_uint8_t, copy_all_uint8_t},
               {launch_uint16_t, copy_all_uint16_t},
               {launch_uint32_t, copy_all_uint32_t},
               {launch_uint64_t, copy_all_uint64_t}};

teff_status teff_mpi_launch_patches_(patch_list *list, const teff_word_row_ *field,
                                     const teff_word_row_ *buffer) {
  if (list->count == 0) return TEFF_OK;
  if (list->view.extent[0] == 0) list->view = teff_wrap(patch, "halo plan", list->items, list->count);
  if (list->view.extent[0] == 0) return TEFF_ERROR_MEMORY;
  return copiers[__builtin_ctzll(list->word_size)].launch(list, field, buffer);
}

teff_status teff_mpi_copy_patches_(const patch_list *list, const teff_word_row_ *field, void *buffer,
                                   const char *who) {
  if (list->count == 0) return TEFF_OK;
  return teff_write_on_host_(field, list->word_size, copiers[__builtin_ctzll(list->word_size)].copy_all,
                             &(errand){list, buffer}, who);
}

/* The fewest axes, but at least two. The first box is the one that is written. */
static shape_pair simplify(const box_copy *copy) {
  shape_pair pair = {.shift = {copy->to.first, copy->from.first}};
  for (int axis = 0; axis < copy->rank; axis++)
    append_axis(&pair, copy->extent[axis], copy->to.stride[axis], copy->from.stride[axis]);
  while (pair.rank < 2) pair.extent[pair.rank++] = 1;
  return pair;
}

static patch_end end_at(const shape_pair *pair, int side, const teff_index *corner) {
  patch_end end = {pair->shift[side], pair->stride[side][1], pair->stride[side][0]};
  for (int axis = 0; axis < pair->rank; axis++) end.first += corner[axis] * pair->stride[side][axis];
  return end;
}

/* Gives the number of patches, and stores them unless `patches` is NULL. No extent may be zero. */
static teff_index cut(const box_copy *whole, teff_index words, patch *patches) {
  const shape_pair copy = simplify(whole);
  const teff_index columns = teff_min(copy.extent[0], words), rows = words / columns;
  teff_index corner[TEFF_MAX_RANK + 1] = {0}, count = 0;
  for (int axis = 0; axis < copy.rank; count++) {
    if (patches)
      patches[count] = (patch){end_at(&copy, 0, corner),
                               end_at(&copy, 1, corner),
                               (int)teff_min(rows, copy.extent[1] - corner[1]),
                               (int)teff_min(columns, copy.extent[0] - corner[0]),
                               whole->to.in_field,
                               whole->from.in_field};
    for (axis = 0; axis < copy.rank; corner[axis++] = 0)
      if ((corner[axis] += axis == 0 ? columns : axis == 1 ? rows : 1) < copy.extent[axis]) break;
  }
  return count;
}

teff_status teff_mpi_cut_patches_(patch_list *list, const box_copy *copies, int count, size_t word_size) {
  const teff_index words = teff_has_device_memory() ? DEVICE_PATCH_WORDS : PATCH_WORDS;
  teff_index total = 0;
  for (int k = 0; k < count; k++) total += cut(&copies[k], words, NULL);
  if (!(list->items = calloc((size_t)total + 1, sizeof(patch))))
    return teff_mpi_out_of_memory_("a halo exchange");
  for (int k = 0; k < count; k++) list->count += cut(&copies[k], words, list->items + list->count);
  list->word_size = word_size;
  return TEFF_OK;
}

void teff_mpi_free_patches_(patch_list *list) {
  teff_release(&list->view);
  free(list->items);
  *list = (patch_list){0};
}
