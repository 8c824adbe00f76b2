/* How a GPU's threads cover a range. */
#ifndef TEFF_DETAIL_GPU_LOOPS_H
#define TEFF_DETAIL_GPU_LOOPS_H

#include "fold.h"

/* Costs nothing, and in most launches lets the compiler drop the arithmetic on a number's upper half. */
TEFF_INLINE_ uint64_t teff_narrowed_(uint64_t number) {
  return teff_gpu_mode_() & TEFF_GPU_HUGE_ ? number : (uint32_t)number;
}

/* Replaces `number` by the quotient, and gives the remainder. */
TEFF_INLINE_ uint64_t teff_divide_(uint64_t *number, teff_divisor_ divisor) {
  if (!(teff_gpu_mode_() & TEFF_GPU_HUGE_)) {
    const uint32_t whole = (uint32_t)*number;
    *number = (uint32_t)((uint64_t)whole * (uint32_t)divisor.magic >> (divisor.magic >> 32));
    return whole - (uint32_t)*number * (uint32_t)divisor.value;
  }
  if (divisor.value == 1) return 0;
  /* This is at most one too large. */
  const uint64_t estimate = (uint64_t)(__extension__(unsigned __int128) * number * divisor.magic >> 64);
  const int64_t remainder = (int64_t)(*number - estimate * divisor.value);
  *number = estimate - (remainder < 0);
  return (uint64_t)remainder + (remainder < 0 ? divisor.value : 0);
}

TEFF_INLINE_ int teff_gpu_axis_(teff_job_ job, teff_context_ context, int position) {
  return teff_axis_(context.layout_, job.shape->rank, job.head->order, position);
}

/* How far each position is from its begin, at `column` of `row`. */
TEFF_INLINE_ teff_point_ teff_distances_(teff_job_ job, uint64_t column, uint64_t row) {
  teff_point_ distances = {{(teff_index)column}};
  TEFF_UNROLL_ for (int position = 1; position < job.shape->rank; position++) distances.at_[position] =
      (teff_index)(position == job.shape->rank - 1 ? row
                                                   : teff_divide_(&row, job.head->position[position].extent));
  return distances;
}

TEFF_INLINE_ teff_point_ teff_locate_(teff_job_ job, teff_context_ context, teff_point_ distances) {
  teff_point_ point = {{0}};
  TEFF_UNROLL_ for (int position = 0; position < job.shape->rank; position++) point =
      teff_moved_(&point, teff_gpu_axis_(job, context, position),
                  job.head->position[position].begin + distances.at_[position]);
  return point;
}

TEFF_INLINE_ void teff_iterate_(teff_job_ job, teff_context_ context, teff_point_ point, void *partial) {
  if (context.chained_) {
    TEFF_UNROLL_ for (int axis = 0; axis < job.shape->rank; axis++)
        teff_gpu_chain_set_index_(axis, (uint64_t)point.at_[axis]);
    teff_gpu_chain_run_();
  }
  job.shape->step(job.arguments, &point, partial, context);
}

/* Turns a place among groups and single iterations into that of its first iteration. Says whether it is a
 * group. */
TEFF_INLINE_ int teff_ungroup_(teff_job_ job, teff_context_ context, uint32_t repeat, uint64_t *place) {
  if (context.chained_ || !(teff_gpu_mode_() & TEFF_GPU_GROUPS_)) return 0;
  const uint64_t groups = teff_narrowed_(job.head->groups);
  const int grouped = *place < groups;
  *place += (grouped ? *place : groups) * (repeat - 1);
  return grouped;
}

/* Makes no instruction. Without it, the optimizer shares a group's last iteration with the code for a single
 * one, and that iteration's loads wait for all the others. */
TEFF_INLINE_ void teff_end_group_(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

TEFF_INLINE_ void teff_iterate_number_(teff_job_ job, teff_context_ context, uint64_t number, void *partial) {
  uint64_t row = number;
  const uint64_t column = job.shape->rank == 1 ? number : teff_divide_(&row, job.head->position[0].extent);
  context.distance_ = job.head->first + (teff_index)number;
  teff_iterate_(job, context, teff_locate_(job, context, teff_distances_(job, column, row)), partial);
}

/* For a range of rank 1, or a merged one. A group's iterations are a block's width apart, or a warp's if the
 * elements are so narrow that warps would share lines of memory. With no test between them, the compiler
 * unrolls a small body and issues its loads together. */
TEFF_INLINE_ void teff_run_stretch_(teff_job_ job, teff_context_ context, uint64_t tile, void *partial) {
  const teff_gpu_head_ *head = job.head;
  const uint32_t repeat = TEFF_GPU_REPEAT_(job.shape->traits, 1), thread = teff_gpu_thread_(0);
  const uint32_t stride = repeat > 4 ? teff_gpu_warp_width_() : TEFF_GPU_THREADS_;
  uint64_t place = teff_narrowed_(tile);
  const uint64_t count = teff_narrowed_(context.merged_ ? head->rows : head->position[0].extent.value);
  const int grouped = teff_ungroup_(job, context, repeat, &place);
  const uint32_t offset = grouped ? thread / stride * stride * repeat + thread % stride : thread;
  const uint64_t first = teff_narrowed_(place * TEFF_GPU_THREADS_ + offset);
  if (first >= count) return;

  const uint64_t room = teff_narrowed_(grouped ? count - first : 1), turns = teff_gpu_late_(repeat);
  const int may_be_short = (job.shape->traits & TEFF_REDUCES_) && !context.chained_;
  if (context.layout_ == TEFF_STRIDED_ && !context.chained_) {
    TEFF_ROLLED_ for (uint32_t k = 0; k < repeat * stride && k < room; k += stride)
        teff_iterate_number_(job, context, first + k, partial);
  } else if (grouped && (!may_be_short || room >= repeat * TEFF_GPU_THREADS_ - offset)) {
    for (uint64_t k = 0; k < turns; k++) teff_iterate_number_(job, context, first + k * stride, partial);
    teff_end_group_();
  } else if (may_be_short) {
    /* The host waits for a small reduction, so its ragged end must not load one element after another. */
    for (uint64_t k = 0; k < turns; k++)
      if (k * stride < room) teff_iterate_number_(job, context, first + k * stride, partial);
  } else {
    teff_iterate_number_(job, context, first, partial);
  }
}

/* For any other range. A group's iterations are neighbours, so the compiler shares a stencil's loads. */
TEFF_INLINE_ void teff_run_rows_(teff_job_ job, teff_context_ context, uint64_t tile, void *partial) {
  const teff_gpu_head_ *head = job.head;
  uint64_t down = tile * head->run + teff_gpu_thread_(0), column = teff_divide_(&down, head->width);
  column = teff_narrowed_(column + teff_divide_(&tile, head->tiles_across) * head->width.value - head->lead);
  const uint64_t row = teff_narrowed_(tile * head->height + down);
  if (row >= teff_narrowed_(head->rows) || column >= teff_narrowed_(head->position[0].extent.value)) return;

  const int repeated = TEFF_GPU_REPEATED_(job.shape->rank), axis = teff_gpu_axis_(job, context, repeated);
  const uint32_t repeat = TEFF_GPU_REPEAT_(job.shape->traits, job.shape->rank);
  teff_point_ distances = teff_distances_(job, column, row);
  uint64_t place = teff_narrowed_((uint64_t)distances.at_[repeated]);
  const int grouped = teff_ungroup_(job, context, repeat, &place);
  distances.at_[repeated] = (teff_index)teff_narrowed_(place);

  const teff_point_ first = teff_locate_(job, context, distances);
  if (context.layout_ == TEFF_STRIDED_ && !context.chained_) {
    TEFF_ROLLED_ for (uint32_t k = 0; k < (grouped ? repeat : 1); k++)
        teff_iterate_(job, context, teff_moved_(&first, axis, k), partial);
  } else if (grouped) {
    const teff_index turns = teff_gpu_late_(repeat);
    for (teff_index k = 0; k < turns; k++) teff_iterate_(job, context, teff_moved_(&first, axis, k), partial);
    teff_end_group_();
  } else {
    teff_iterate_(job, context, first, partial);
  }
}

TEFF_INLINE_ void teff_run_tile_(teff_job_ job, teff_context_ context, uint64_t tile, void *partial) {
  if (job.shape->rank == 1) {
    teff_run_stretch_(job, context, tile, partial);
  } else if (TEFF_GPU_CAN_MERGE_(job.shape->traits, job.shape->rank, context.layout_) &&
             (teff_gpu_mode_() & TEFF_GPU_MERGED_)) {
    context.merged_ = 1;
    teff_run_stretch_(job, context, tile, partial);
  } else {
    teff_run_rows_(job, context, tile, partial);
  }
}

/* A block is a team, and a tile one index of the league. */
TEFF_INLINE_ void teff_run_team_(teff_job_ job, teff_context_ context, uint64_t tile, void *partial) {
  const teff_gpu_head_ *head = job.head;
  const uint32_t bits = teff_gpu_mode_() & TEFF_GPU_LANE_BITS_, lanes = 1u << bits;
  const teff_team team = {(int)(teff_gpu_thread_(0) >> bits), (int)(teff_gpu_threads_(0) >> bits),
                          (int)(teff_gpu_thread_(0) & (lanes - 1)), (int)lanes, teff_gpu_shared_()};
  context.team_ = team;
  context.scratch_ = (char *)teff_gpu_shared_() + head->scratch_offset;
  if (context.layout_ == TEFF_STRIDED_ && head->spill)
    context.scratch_ = head->spill + teff_gpu_block_(0) * head->scratch_bytes;
  teff_iterate_number_(job, context, tile, partial);
  /* The next team of this block, or its reduction, reuses the shared memory. */
  const int reuses = (job.shape->traits & TEFF_HAS_SCRATCH_) && tile + teff_gpu_blocks_(0) < head->tiles;
  if (reuses || (job.shape->traits & TEFF_REDUCES_)) teff_gpu_barrier_();
}

TEFF_INLINE_ void teff_signal_end_(const teff_gpu_head_ *head) {
  teff_gpu_barrier_();
  if (teff_gpu_thread_(0) != 0) return;
  __atomic_thread_fence(__ATOMIC_RELEASE);
  size_t word = teff_gpu_block_(0);
  if (teff_gpu_blocks_(0) > TEFF_GPU_SIGNALS_MOST_) {
    if (__atomic_add_fetch(head->workspace + 1, 1, __ATOMIC_RELAXED) != teff_gpu_blocks_(0)) return;
    __atomic_store_n(head->workspace + 1, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
    word = 0;
  }
  __atomic_store_n(head->signal + word * TEFF_GPU_SIGNAL_STEP_, head->signal_value, __ATOMIC_RELAXED);
}

/* `traits` is the shape's. As an argument, it lets teffcc drop the other loops before it inlines. */
TEFF_INLINE_ void teff_gpu_run_(teff_job_ job, int traits, int layout, int chained) {
  const teff_gpu_head_ *head = job.head;
  teff_context_ context = teff_context_of_(layout, 1);
  context.chained_ = chained;
  void *partial = teff_temporary_(job, 1);

  /* A link of a fused chain gets its indices from the kernel that it is spliced into. */
  if (chained && !(traits & (TEFF_REDUCES_ | TEFF_ENDS_CHAIN_))) {
    teff_point_ point = {{0}};
    TEFF_UNROLL_ for (int axis = 0; axis < job.shape->rank; axis++) point.at_[axis] =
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
        teff_run_tile_(job, context, tile, partial);
    }
    if (shares) {
      teff_gpu_barrier_();
      job.shape->flush(job.arguments);
    }
    if (traits & TEFF_REDUCES_) teff_finish_reduction_(job, partial, ticket);
  } else {
    teff_run_tile_(
        job, context,
        (teff_gpu_mode_() & TEFF_GPU_HUGE_ ? (uint64_t)teff_gpu_block_(1) * teff_gpu_blocks_(0) : 0) +
            teff_gpu_block_(0),
        partial);
  }
  if (!(traits & TEFF_SCANS_) && (teff_gpu_mode_() & TEFF_GPU_SIGNALS_) && head->signal)
    teff_signal_end_(head);
}

#endif
