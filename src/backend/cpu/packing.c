#include "backend/cpu/packing.h"

#include "backend/cpu/traversal.h"
#include "base/transpose_block.h"
#include <string.h>
#include <teff/detail/cpu/rectangles.h>
#include <teff/span.h>

enum { PACK_BYTES = 8192, MAX_ELEMENT = 128, MAX_STEP = 4, SHORTEST_ROW = 16 };

/* Views with longer rows than this are seldom in a core's own cache. */
enum { LONG_ROW = 768 };

/* A part of a view: `rows` runs of `length` elements. The distances are in elements. */
typedef struct {
  teff_index rows, length, step, pitch;
} patch;

/* Constant steps let the compiler load whole vectors and pick from them. */
#define DEFINE_PACK(T)                                                                                      \
  typedef T any_##T __attribute__((aligned(1), may_alias));                                                 \
  TEFF_INLINE_ void pack_rows_##T(any_##T *restrict to, const any_##T *from, patch part, teff_index step) { \
    for (teff_index row = 0; row < part.rows; row++, to += part.length, from += part.pitch)                 \
      for (teff_index k = 0; k < part.length; k++) to[k] = from[k * step];                                  \
  }                                                                                                         \
  TEFF_INLINE_ void pack_##T(void *to, const void *from, patch part) {                                      \
    switch (part.step) {                                                                                    \
    case -1: pack_rows_##T(to, from, part, -1); break;                                                      \
    case 2: pack_rows_##T(to, from, part, 2); break;                                                        \
    case 3: pack_rows_##T(to, from, part, 3); break;                                                        \
    case 4: pack_rows_##T(to, from, part, 4); break;                                                        \
    default: pack_rows_##T(to, from, part, part.step);                                                      \
    }                                                                                                       \
  }

DEFINE_PACK(uint8_t)
DEFINE_PACK(uint16_t)
DEFINE_PACK(uint32_t)
DEFINE_PACK(uint64_t)

/* For some kilobytes memcpy uses string instructions, which are slower. The barrier keeps this a loop. */
TEFF_INLINE_ void copy_row(char *to, const char *from, size_t bytes) {
  typedef char line __attribute__((vector_size(64), aligned(1), may_alias));
  for (; bytes >= sizeof(line); bytes -= sizeof(line), to += sizeof(line), from += sizeof(line)) {
    *(line *)to = *(const line *)from;
    __asm__("" ::: "memory");
  }
  if (bytes) memcpy(to, from, bytes);
}

TEFF_INLINE_ void pack_inline(void *to, const void *from, patch part, size_t size) {
  if (part.step == 1)
    for (teff_index row = 0; row < part.rows; row++)
      copy_row((char *)to + row * part.length * size,
               (const char *)from + row * part.pitch * (teff_index)size, part.length * size);
  else if (part.pitch == 1 && size == 8)
    transpose_block_uint64_t(to, from, part.rows, part.length, part.step, part.step > LONG_ROW);
  else if (part.pitch == 1 && size == 4)
    transpose_block_uint32_t(to, from, part.rows, part.length, part.step, part.step > LONG_ROW);
  else if (size == 8)
    pack_uint64_t(to, from, part);
  else if (size == 4)
    pack_uint32_t(to, from, part);
  else if (size == 2)
    pack_uint16_t(to, from, part);
  else
    pack_uint8_t(to, from, part);
}

#ifdef __x86_64__
__attribute__((target("avx512f,avx512vl,avx512bw,avx512dq"))) static void
pack_avx512(void *to, const void *from, patch part, size_t size) {
  pack_inline(to, from, part, size);
}

__attribute__((target("avx2"))) static void pack_avx2(void *to, const void *from, patch part, size_t size) {
  pack_inline(to, from, part, size);
}

static void pack(void *to, const void *from, patch part, size_t size, uint8_t instructions) {
  (instructions == TEFF_AVX512_ ? pack_avx512 : pack_avx2)(to, from, part, size);
}
#else
static void pack(void *to, const void *from, patch part, size_t size, uint8_t instructions TEFF_UNUSED_) {
  pack_inline(to, from, part, size);
}
#endif

static bool has_written_twin(const launch *work, const launch_view *view) {
  for (const launch_view *other = work->views; other < work->views + work->view_count; other++)
    if (other != view && other->access != TEFF_READ && same_elements(view, other, &work->range)) return true;
  return false;
}

/* Whether the view keeps the launch from the loop with `layout`. */
static bool is_in_the_way(const launch *work, const launch_view *view, uint8_t layout) {
  return view->box.rank > 0 && (!suits_layout(view->box, layout) || has_written_twin(work, view));
}

static bool crosses(const launch *work, const launch_view *view) {
  return view->box.rank > 1 && view->box.stride[work->order[0]] != 1 && view->box.stride[work->order[1]] == 1;
}

/* Any other view would be packed element by element, which costs as much as the general loop. */
static bool packs_quickly(const launch *work, const launch_view *view) {
  if (view->role->kind != TEFF_EACH_ || view->access != TEFF_READ || view->place > UINT16_MAX) return false;
  const teff_index step = view->box.stride[work->order[0]], size = view->role->size;
  if (step == 1) return size <= MAX_ELEMENT;
  if (crosses(work, view)) return size == 4 || size == 8;
  return step >= -1 && step <= MAX_STEP && size <= 8 && !(size & (size - 1));
}

uint8_t plan_packing(const launch *work, pack_plan *plan) {
  const int rank = work->range.rank, inner = work->order[0];
  if (work->whole_views_overlap || !TEFF_IS_PLAIN_(work->kernel->traits) ||
      work->range.end[inner] - work->range.begin[inner] < SHORTEST_ROW)
    return TEFF_STRIDED_;
  const uint8_t layout = inner == rank - 1 ? TEFF_ROW_ : TEFF_COLUMN_;
  for (int position = 0; position < rank; position++)
    if (work->order[position] != teff_axis_(layout, rank, NULL, position)) return TEFF_STRIDED_;
  pack_plan made = {0};
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!is_in_the_way(work, view, layout)) continue;
    if (!packs_quickly(work, view) || made.count == MAX_PACKED) return TEFF_STRIDED_;
    const uint8_t size = (uint8_t)view->role->size;
    made.places[made.count] = (uint16_t)view->place;
    made.sizes[made.count++] = size;
    made.widest = teff_max(made.widest, size);
    made.transposes |= crosses(work, view);
  }
  *plan = made;
  return layout;
}

/* Transposing takes several rows at once, and so cuts each into shorter runs. The larger buffer keeps those
 * runs long enough for the hardware to prefetch the other views. */
static size_t buffer_bytes(const pack_plan *plan) { return plan->transposes ? 2 * PACK_BYTES : PACK_BYTES; }

static void stream_block(const teff_kernel_ *kernel, tile_loop *loop, const stream_plan *streams, char *own,
                         teff_tile_ part, void *partial) {
  stage_buffers buffers;
  for (teff_index left = part.count_; (part.count_ = left) > 0; left -= part.count_, part.fresh_ = false) {
    stage_tile(streams, &own, &part, &buffers);
    loop(own, &part, partial);
    stream_tile(streams, &part, &buffers);
    teff_pass_rectangle_(&part, TEFF_STRIDED_, kernel->rank, &part.start_,
                         (teff_rectangle_){buffers.rows, buffers.length});
  }
}

/* Runs a tile that is one rectangle, which fits the buffers. `own` is a copy of the arguments. */
static void run_block(const teff_kernel_ *kernel, tile_loop *loop, const pack_plan *plan,
                      const stream_plan *streams, const char *arguments, char *own, const teff_tile_ *block,
                      teff_rectangle_ size, void *partial) {
  char *buffer = STACK_BYTES(plan->count * buffer_bytes(plan));
  const int rank = kernel->rank;
  for (int k = 0; k < plan->count; k++, buffer += buffer_bytes(plan)) {
    /* The span, unlike the view, may already lead to a buffer for streaming. */
    const packed_span *span = span_at((char *)arguments, plan->places[k]);
    const teff_index *stride = span->axes + rank;
    teff_index offset = span->shift;
    for (int axis = 0; axis < rank; axis++) offset += block->start_.at_[axis] * stride[axis];
    const patch part = {size.rows_, size.length_, stride[block->order_[0]],
                        rank > 1 ? stride[block->order_[1]] : 0};
    pack(buffer, (const char *)span->data + offset * plan->sizes[k], part, plan->sizes[k],
         block->instructions_);
    point_at_buffer(span_at(own, plan->places[k]), block, rank, buffer);
  }
  if (streams)
    stream_block(kernel, loop, streams, own, *block, partial);
  else
    loop(own, block, partial);
}

void run_packed(const teff_kernel_ *kernel, tile_loop *loop, const pack_plan *plan,
                const stream_plan *streams, const char *arguments, const teff_tile_ *tile, void *partial) {
  char *own = STACK_BYTES(arguments_size(kernel));
  memcpy(own, arguments, arguments_size(kernel));
  const int rank = kernel->rank, inner = tile->order_[0], outer = tile->order_[rank > 1];
  const teff_index room = (teff_index)buffer_bytes(plan) / plan->widest;
  teff_tile_ rest = *tile, block = *tile;
  while (rest.count_ > 0) {
    const teff_rectangle_ whole = teff_rectangle_at_(&rest, TEFF_STRIDED_, rank, &rest.start_, rest.count_);
    const teff_index step = !plan->transposes          ? 1
                            : whole.length_ > LONG_ROW ? TRANSPOSED_SQUARE
                                                       : 2 * TRANSPOSED_SQUARE;
    const teff_index rows = teff_min(teff_max(room / whole.length_ & -step, step), whole.rows_);
    const teff_index length = room / rows;
    block.start_ = rest.start_;
    for (teff_index row = 0; row < whole.rows_; row += rows)
      for (teff_index done = 0; done < whole.length_; done += length) {
        const teff_rectangle_ size = {teff_min(rows, whole.rows_ - row),
                                      teff_min(length, whole.length_ - done)};
        block.start_.at_[outer] = rest.start_.at_[outer] + row;
        block.start_.at_[inner] = block.begin_.at_[inner] = rest.start_.at_[inner] + done;
        block.end_.at_[inner] = block.begin_.at_[inner] + size.length_;
        block.count_ = size.rows_ * size.length_;
        run_block(kernel, loop, plan, streams, arguments, own, &block, size, partial);
        block.fresh_ = false;
      }
    teff_pass_rectangle_(&rest, TEFF_STRIDED_, rank, &rest.start_, whole);
    rest.count_ -= whole.rows_ * whole.length_;
  }
}
