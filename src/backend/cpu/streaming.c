#include "backend/cpu/streaming.h"

#include "backend/cpu/topology.h"
#include "base/stream_store.h"
#include <string.h>
#include <teff/detail/cpu/rectangles.h>
#include <teff/span.h>

enum { MAX_ELEMENT = 128, MIN_ROW_BYTES = 1024, MIN_COUNT = 1 << 16 };

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx512f"))) static void stream_wide(char *to, const char *from, size_t bytes) {
  for (size_t k = 0; k < bytes; k += sizeof(__m512i))
    _mm512_stream_si512((void *)(to + k), _mm512_loadu_si512(from + k));
}
#endif

static void stream_lines(char *to, const char *from, size_t bytes, uint8_t instructions) {
#ifdef __x86_64__
  if (instructions == TEFF_AVX512_) stream_wide(to, from, bytes);
#endif
  for (size_t k = 0; k < bytes && instructions != TEFF_AVX512_; k += CACHE_LINE)
    stream_line(to + k, from + k);
}

static bool can_stream(const traversal *path, const launch *work, const launch_view *view) {
  const teff_index size = view->role->size;
  return view->role->kind == TEFF_EACH_ && view->access == TEFF_OVERWRITE && size <= MAX_ELEMENT &&
         (path->merged
              ? contiguous_positions(work, view->box) >= path->merged
              : view->box.stride[path->order[0]] == 1 &&
                    teff_min(path->position[0].extent, path->position[0].tile) * size >= MIN_ROW_BYTES);
}

/* Whether a role of an earlier link, or another one of this link, has the view's elements. */
static bool is_shared(launch *const *links, int link, const launch_view *view, bool with_later_roles) {
  for (int k = 0; k <= link; k++)
    for (const launch_view *other = links[k]->views; other < links[k]->views + links[k]->view_count;
         other++) {
      if (other == view && !with_later_roles) return false;
      if (other != view && same_elements(view, other, &links[k]->range)) return true;
    }
  return false;
}

bool plan_streams(launch *const *links, int link_count, const traversal *path, stream_plan *plan) {
  if (!CAN_STREAM || links[0]->count < MIN_COUNT || (links[0]->kernel->traits & TEFF_TEAMS_)) return false;
  plan->stream_count = plan->staged_count = plan->read_count = 0;
  plan->widest = NULL;
  plan->merged = path->merged;
  plan->granule = path->granule;
  double bytes = 0;
  for (int link = 0; link < link_count; link++) {
    const launch *work = links[link];
    for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
      const bool is_new = !is_shared(links, link, view, false);
      if (is_new) bytes += (double)teff_min(work->count, shape_count(view->box)) * view->role->size;
      if (is_new && view->role->kind == TEFF_EACH_ && view->access != TEFF_OVERWRITE &&
          view->box.stride[work->order[0]] == 1 && plan->read_count < MAX_STREAMS)
        plan->reads[plan->read_count++] = view;
      int stream = 0;
      while (stream < plan->stream_count && !same_elements(plan->streams[stream], view, &work->range))
        stream++;
      if (stream == plan->stream_count) {
        if (stream == MAX_STREAMS || !can_stream(path, work, view) || is_shared(links, link, view, true))
          continue;
        plan->streams[plan->stream_count++] = view;
        if (!plan->widest || view->role->size > plan->widest->role->size) plan->widest = view;
      }
      if (plan->staged_count == MAX_STAGED) return false;
      plan->staged[plan->staged_count++] = (__typeof__(*plan->staged)){link, stream, view->place};
    }
  }
  if (!plan->widest) return false;
  const int traits = links[link_count - 1]->kernel->traits;
  plan->skew = (uint8_t)(start_of_lines(plan->widest, traits) % CACHE_LINE);
  /* Streaming cuts tiles, which changes a reduction's bits. So that choice must not depend on the cores. */
  return traits & TEFF_REDUCES_ ? exceeds_one_cache(bytes) : exceeds_cache(bytes);
}

static char *first_element(const launch_view *view, const teff_tile_ *tile) {
  teff_index offset = 0;
  for (int axis = 0; axis < view->box.rank; axis++)
    offset += (tile->start_.at_[axis] - view->box.origin[axis]) * view->box.stride[axis];
  return view->data + offset * (teff_index)view->role->size;
}

void stage_tile(const stream_plan *plan, char *const *arguments, teff_tile_ *tile, stage_buffers *buffers) {
  const int rank = plan->widest->box.rank;
  const uint32_t size = plan->widest->role->size, room = STAGE_BYTES / size;

  /* Several whole rows if they are short, or else a part of one that ends with a cache line. */
  teff_rectangle_ cut = plan->merged ? (teff_rectangle_){1, tile->count_}
                                     : teff_rectangle_at_(tile, TEFF_STRIDED_, rank, &tile->start_,
                                                          teff_min(room + 1L, tile->count_));
  if (cut.rows_ > 1 && cut.rows_ * cut.length_ > room) cut.rows_--;
  if (cut.length_ > room) {
    cut.length_ =
        room - (uint32_t)(((uintptr_t)first_element(plan->widest, tile) - plan->skew) % CACHE_LINE) / size;
    for (int tries = 1; tries < plan->granule && cut.length_ % plan->granule; tries++)
      cut.length_ -= CACHE_LINE % size ? 1 : CACHE_LINE / size;
    if (plan->granule > 1) cut.length_ -= cut.length_ % plan->granule;
  }
  tile->count_ = cut.rows_ * cut.length_;
  buffers->rows = cut.rows_;
  buffers->length = cut.length_;
  for (int k = 0; k < plan->staged_count; k++)
    point_at_buffer(span_at(arguments[plan->staged[k].link], plan->staged[k].place), tile, rank,
                    buffers->bytes[plan->staged[k].stream]);
}

/* Only whole lines stream: a part of one would cost a read in the memory controller. */
static void stream_row(char *to, const char *from, size_t bytes, uint8_t instructions) {
  const size_t head = teff_min(-(uintptr_t)to % CACHE_LINE, bytes),
               lines = (bytes - head) / CACHE_LINE * CACHE_LINE;
  if (head) memcpy(to, from, head);
  stream_lines(to + head, from + head, lines, instructions);
  if (head + lines < bytes) memcpy(to + head + lines, from + head + lines, bytes - head - lines);
}

void stream_tile(const stream_plan *plan, const teff_tile_ *tile, const stage_buffers *buffers) {
  /* Asking for the next inputs now keeps memory reading while it writes. */
  for (int k = 0; k < plan->read_count && buffers->rows == 1; k++) {
    const teff_index bytes = buffers->length * plan->reads[k]->role->size;
    const char *next = first_element(plan->reads[k], tile) + bytes;
    for (teff_index offset = 0; offset < bytes; offset += CACHE_LINE) __builtin_prefetch(next + offset, 0, 2);
  }
  for (int k = 0; k < plan->stream_count; k++) {
    const launch_view *view = plan->streams[k];
    const teff_index size = view->role->size, row_bytes = buffers->length * size;
    const teff_index pitch = view->box.stride[tile->order_[view->box.rank > 1]] * size;
    char *to = first_element(view, tile);
    for (teff_index row = 0; row < buffers->rows; row++)
      stream_row(to + row * pitch, buffers->bytes[k] + row * row_bytes, (size_t)row_bytes,
                 tile->instructions_);
  }
}
