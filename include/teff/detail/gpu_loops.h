/* How a GPU's threads cover a range. */
#ifndef TEFF_DETAIL_GPU_LOOPS_H
#define TEFF_DETAIL_GPU_LOOPS_H

#include "gpu_fold.h"

/* Replaces `number` by the quotient, and gives the remainder. The estimate is at most one too large. */
TEFF_INLINE_ uint64_t teff_divide_(uint64_t *number, teff_divisor_ divisor) {
  if (divisor.value == 1) return 0;
  const uint64_t estimate = (uint64_t)(__extension__(unsigned __int128) * number * divisor.magic >> 64);
  const int64_t remainder = (int64_t)(*number - estimate * divisor.value);
  *number = estimate - (remainder < 0);
  return (uint64_t)remainder + (remainder < 0 ? divisor.value : 0);
}

TEFF_INLINE_ int teff_gpu_axis_(teff_job_ job, teff_context_ context, int position) {
  return teff_axis_(context.layout, job.shape->rank, job.head->order, position);
}

/* The point at `column` of `row`, and in `along` its distance along the repeated position. */
TEFF_INLINE_ teff_point_ teff_locate_(teff_job_ job, teff_context_ context, uint64_t column, uint64_t row,
                                      uint64_t *along) {
  const int rank = job.shape->rank;
  teff_point_ point = {{0}};
  TEFF_UNROLL_ for (int position = 0; position < rank; position++) {
    uint64_t distance = position == 0          ? column
                        : position == rank - 1 ? row
                                               : teff_divide_(&row, job.head->extent[position]);
    if (position > 0 && position == TEFF_GPU_REPEATED_(rank)) *along = distance *= job.head->repeat;
    point = teff_moved_(&point, teff_gpu_axis_(job, context, position),
                        job.head->begin[position] + (teff_index)distance);
  }
  return point;
}

TEFF_INLINE_ void teff_iterate_(teff_job_ job, teff_context_ context, teff_point_ point, void *partial) {
  if (context.chained) {
    TEFF_UNROLL_ for (int axis = 0; axis < job.shape->rank; axis++)
        teff_gpu_chain_set_index_(axis, (uint64_t)point.at[axis]);
    teff_gpu_chain_run_();
  }
  job.shape->step(job.arguments, &point, partial, context);
}

TEFF_INLINE_ void teff_run_tile_(teff_job_ job, teff_context_ context, uint64_t tile, int repeats,
                                 void *partial) {
  const teff_gpu_head_ *head = job.head;
  const int flat = job.shape->rank == 1;
  const uint64_t stride = flat ? TEFF_GPU_THREADS_ : 1;
  uint64_t column, row = 0, along = 0;
  if (flat) {
    along = column = tile * TEFF_GPU_THREADS_ * head->repeat + teff_gpu_thread_(0);
  } else {
    uint64_t down = teff_gpu_thread_(0);
    column = teff_divide_(&down, head->width);
    column += teff_divide_(&tile, head->tiles_across) * head->width.value - head->lead;
    row = tile * head->height + down;
    if (down >= head->height || row >= head->rows) return;
  }
  if (column >= head->extent[0].value) return;

  const teff_point_ first = teff_locate_(job, context, column, row, &along);
  const int axis = teff_gpu_axis_(job, context, TEFF_GPU_REPEATED_(job.shape->rank));
  if (!repeats) {
    teff_iterate_(job, context, first, partial);
    return;
  }
  /* With no test between iterations, the compiler unrolls a small body and issues its loads together. */
  const uint64_t farthest =
      (flat ? along | (teff_gpu_warp_width_() - 1) : along) + (TEFF_GPU_REPEAT_ - 1) * stride;
  if (context.layout != TEFF_STRIDED_ && head->repeat == TEFF_GPU_REPEAT_ &&
      farthest < head->repeated_extent) {
    for (uint64_t k = 0; k < TEFF_GPU_REPEAT_; k++)
      teff_iterate_(job, context, teff_moved_(&first, axis, (teff_index)(k * stride)), partial);
  } else if (flat && context.layout != TEFF_STRIDED_ && (job.shape->traits & TEFF_REDUCES_)) {
    /* The host waits for a small reduction, so its ragged end must not load one element after another. */
    for (uint64_t k = 0; k < TEFF_GPU_REPEAT_; k++)
      if (k < head->repeat && along + k * stride < head->repeated_extent)
        teff_iterate_(job, context, teff_moved_(&first, axis, (teff_index)(k * stride)), partial);
  } else {
    TEFF_ROLLED_ for (uint64_t k = 0; k < head->repeat && along + k * stride < head->repeated_extent; k++)
        teff_iterate_(job, context, teff_moved_(&first, axis, (teff_index)(k * stride)), partial);
  }
}

/* A block is a team, and a tile one index of the league. */
TEFF_INLINE_ void teff_run_team_(teff_job_ job, teff_context_ context, uint64_t tile, void *partial) {
  const teff_gpu_head_ *head = job.head;
  const uint32_t bits = teff_gpu_mode_() & TEFF_GPU_LANE_BITS_, lanes = 1u << bits;
  const teff_team team = {(int)(teff_gpu_thread_(0) >> bits), (int)(teff_gpu_threads_(0) >> bits),
                          (int)(teff_gpu_thread_(0) & (lanes - 1)), (int)lanes, teff_gpu_shared_()};
  context.team = team;
  context.scratch = (char *)teff_gpu_shared_() + head->scratch_offset;
  if (context.layout == TEFF_STRIDED_ && head->spill)
    context.scratch = head->spill + teff_gpu_block_(0) * head->scratch_bytes;
  uint64_t along, row = tile;
  const uint64_t column = job.shape->rank == 1 ? tile : teff_divide_(&row, head->extent[0]);
  teff_iterate_(job, context, teff_locate_(job, context, column, row, &along), partial);
  /* The next team of this block, or its reduction, reuses the shared memory. */
  const int reuses = (job.shape->traits & TEFF_HAS_SCRATCH_) && tile + teff_gpu_blocks_(0) < head->tiles;
  if (reuses || (job.shape->traits & TEFF_REDUCES_)) teff_gpu_barrier_();
}

TEFF_INLINE_ void teff_signal_end_(const teff_gpu_head_ *head) {
  teff_gpu_barrier_();
  if (teff_gpu_thread_(0) != 0) return;
  __atomic_thread_fence(__ATOMIC_RELEASE);
  __atomic_store_n(head->signal + teff_gpu_block_(0), head->signal_value, __ATOMIC_RELAXED);
}

/* `traits` is the shape's. As an argument, it lets teffcc drop the other loops before it inlines. */
TEFF_INLINE_ void teff_gpu_run_(teff_job_ job, int traits, int layout, int chained) {
  const teff_gpu_head_ *head = job.head;
  teff_context_ context = teff_context_of_(layout, 1);
  context.chained = chained;
  void *partial = teff_temporary_(job, 1);

  /* A link of a fused chain gets its indices from the kernel that it is spliced into. */
  if (chained && !(traits & (TEFF_REDUCES_ | TEFF_ENDS_CHAIN_))) {
    teff_point_ point = {{0}};
    TEFF_UNROLL_ for (int axis = 0; axis < job.shape->rank; axis++) point.at[axis] =
        (teff_index)teff_gpu_chain_index_(axis);
    job.shape->step(job.arguments, &point, partial, context);
    return;
  }

  if (head->breadcrumb && (teff_gpu_thread_(0) | teff_gpu_block_(0)) == 0)
    __atomic_store_n(head->breadcrumb, head->id, __ATOMIC_RELAXED);
  if (traits & TEFF_SCANS_) {
    teff_gpu_scan_(job, context);
  } else if (traits & (TEFF_REDUCES_ | TEFF_SCATTERS_ | TEFF_TEAMS_)) {
    const uint32_t ticket = traits & TEFF_REDUCES_ ? teff_draw_ticket_(job) : 0;
    job.shape->join(partial, 0);
    const int shares = (traits & TEFF_SCATTERS_) && (teff_gpu_mode_() & TEFF_GPU_SHARES_);
    if (shares) {
      job.shape->open(job.arguments);
      teff_gpu_barrier_();
    }
    TEFF_ROLLED_ for (uint64_t tile = teff_gpu_block_(0); tile < head->tiles; tile += teff_gpu_blocks_(0)) {
      if (traits & TEFF_TEAMS_)
        teff_run_team_(job, context, tile, partial);
      else
        teff_run_tile_(job, context, tile, 1, partial);
    }
    if (shares) {
      teff_gpu_barrier_();
      job.shape->flush(job.arguments);
    }
    if (traits & TEFF_REDUCES_) teff_finish_reduction_(job, partial, ticket);
  } else if (teff_gpu_mode_() & TEFF_GPU_SMALL_) {
    teff_run_tile_(job, context, teff_gpu_block_(0), 0, partial);
    if (head->signal) teff_signal_end_(head);
  } else {
    teff_run_tile_(job, context, (uint64_t)teff_gpu_block_(1) * teff_gpu_blocks_(0) + teff_gpu_block_(0),
                   !chained, partial);
  }
}

#endif
