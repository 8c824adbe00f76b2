/* How a GPU's threads cover a range. The compiler puts a kernel's iteration into these loops. */
#include "compiler/device/scan.h"

/* Costs nothing, and in most launches lets the compiler drop the arithmetic on a number's upper half. */
TEFF_INLINE_ uint64_t narrowed(uint64_t number) {
  return variant.mode & TEFF_GPU_HUGE_ ? number : (uint32_t)number;
}

/* Replaces `number` by the quotient, and gives the remainder. */
TEFF_INLINE_ uint64_t divide(uint64_t *number, teff_divisor_ divisor) {
  if (!(variant.mode & TEFF_GPU_HUGE_)) {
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

TEFF_INLINE_ int axis_at(launch_state state, int position) {
  return teff_axis_(variant.layout, variant.rank, state.head->order, position);
}

/* How far each position is from its begin, at `column` of `row`. */
TEFF_INLINE_ teff_point_ distances_at(launch_state state, uint64_t column, uint64_t row) {
  teff_point_ distances = {{(teff_index)column}};
  TEFF_UNROLL_ for (int position = 1; position < variant.rank; position++) distances.at_[position] =
      (teff_index)(position == variant.rank - 1 ? row : divide(&row, state.head->position[position].extent));
  return distances;
}

TEFF_INLINE_ teff_point_ locate(launch_state state, teff_point_ distances) {
  teff_point_ point = {{0}};
  TEFF_UNROLL_ for (int position = 0; position < variant.rank; position++) point = teff_moved_(
      &point, axis_at(state, position), state.head->position[position].begin + distances.at_[position]);
  return point;
}

TEFF_INLINE_ void iterate(launch_state state, teff_context_ context, teff_point_ point, void *partial) {
  kernel_step(state.head, &point, partial, &context);
}

/* Turns a place among groups and single iterations into that of its first iteration. Says whether it is a
 * group. */
TEFF_INLINE_ int ungroup(launch_state state, uint32_t repeat, uint64_t *place) {
  if (!(variant.mode & TEFF_GPU_GROUPS_)) return 0;
  const uint64_t groups = narrowed(state.head->groups);
  const int grouped = *place < groups;
  *place += (grouped ? *place : groups) * (repeat - 1);
  return grouped;
}

/* Strided code is for rare launches, and so is kept small. */
TEFF_INLINE_ int rolls_groups(void) {
  return variant.layout == TEFF_STRIDED_ && (variant.mode & TEFF_GPU_GROUPS_);
}

/* Makes no instruction. Without it, the optimizer shares a group's last iteration with the code for a single
 * one, and that iteration's loads wait for all the others. */
TEFF_INLINE_ void end_group(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

TEFF_INLINE_ void iterate_number(launch_state state, teff_context_ context, uint64_t number, void *partial) {
  uint64_t row = number;
  const uint64_t column = variant.rank == 1 ? number : divide(&row, state.head->position[0].extent);
  context.distance_ = state.head->first + (teff_index)number;
  iterate(state, context, locate(state, distances_at(state, column, row)), partial);
}

/* For a range of rank 1, or a merged one. A group's iterations are a block's width apart, or a warp's if the
 * elements are so narrow that warps would share lines of memory. With no test between them, the compiler
 * unrolls a small body and issues its loads together. */
TEFF_INLINE_ void run_stretch(launch_state state, teff_context_ context, uint64_t tile, void *partial) {
  const teff_gpu_head_ *head = state.head;
  const uint32_t repeat = TEFF_GPU_REPEAT_(variant.traits, 1), thread = teff_gpu_thread_(0);
  const uint32_t stride = repeat > 4 ? teff_gpu_warp_width_() : TEFF_GPU_THREADS_;
  uint64_t place = narrowed(tile);
  const uint64_t count = narrowed(variant.rank > 1 ? head->rows : head->position[0].extent.value);
  const int grouped = ungroup(state, repeat, &place);
  const uint32_t offset = grouped ? thread / stride * stride * repeat + thread % stride : thread;
  const uint64_t first =
      narrowed(place * (variant.mode & TEFF_GPU_SPREAD_ ? teff_gpu_threads_(0) : TEFF_GPU_THREADS_) + offset);
  if (first >= count) return;

  const uint64_t room = narrowed(grouped ? count - first : 1), turns = teff_gpu_late_(repeat);
  const int may_be_short = variant.traits & TEFF_REDUCES_;
  if (rolls_groups()) {
    TEFF_ROLLED_ for (uint32_t k = 0; k < repeat * stride && k < room; k += stride)
        iterate_number(state, context, first + k, partial);
  } else if (grouped && (!may_be_short || room >= repeat * TEFF_GPU_THREADS_ - offset)) {
    for (uint64_t k = 0; k < turns; k++) iterate_number(state, context, first + k * stride, partial);
    end_group();
  } else if (may_be_short) {
    /* The host waits for a small reduction, so its ragged end must not load one element after another. */
    for (uint64_t k = 0; k < turns; k++)
      if (k * stride < room) iterate_number(state, context, first + k * stride, partial);
  } else {
    iterate_number(state, context, first, partial);
  }
}

/* For any other range. A group's iterations are neighbours, so the compiler shares a stencil's loads. */
TEFF_INLINE_ void run_rows(launch_state state, teff_context_ context, uint64_t tile, void *partial) {
  const teff_gpu_head_ *head = state.head;
  uint64_t down = tile * head->run + teff_gpu_thread_(0), column = divide(&down, head->width);
  column = narrowed(column + divide(&tile, head->tiles_across) * head->width.value - head->lead);
  const uint64_t row = narrowed(tile * head->height + down);
  if (row >= narrowed(head->rows) || column >= narrowed(head->position[0].extent.value)) return;

  const int repeated = TEFF_GPU_REPEATED_(variant.rank), axis = axis_at(state, repeated);
  const uint32_t repeat = TEFF_GPU_REPEAT_(variant.traits, variant.rank);
  teff_point_ distances = distances_at(state, column, row);
  uint64_t place = narrowed((uint64_t)distances.at_[repeated]);
  const int grouped = ungroup(state, repeat, &place);
  distances.at_[repeated] = (teff_index)narrowed(place);

  const teff_point_ first = locate(state, distances);
  if (rolls_groups()) {
    TEFF_ROLLED_ for (uint32_t k = 0; k < (grouped ? repeat : 1); k++)
        iterate(state, context, teff_moved_(&first, axis, k), partial);
  } else if (grouped) {
    const teff_index turns = teff_gpu_late_(repeat);
    for (teff_index k = 0; k < turns; k++) iterate(state, context, teff_moved_(&first, axis, k), partial);
    end_group();
  } else {
    iterate(state, context, first, partial);
  }
}

TEFF_INLINE_ int is_merged(launch_state state) {
  const int ready_can_merge =
      (variant.traits & TEFF_REDUCES_) && TEFF_GPU_CAN_MERGE_(variant.traits, variant.rank);
  return (variant.mode & TEFF_GPU_READY_ && ready_can_merge ? state.head->mode : variant.mode) &
         TEFF_GPU_MERGED_;
}

TEFF_INLINE_ void run_tile(launch_state state, teff_context_ context, uint64_t tile, void *partial) {
  if (variant.rank > 1 && !is_merged(state)) {
    run_rows(state, context, tile, partial);
    return;
  }
  /* The back end has checked the views of a chain's last link only. */
  context.merged_ = (variant.mode & TEFF_GPU_MERGED_) && !variant.is_chain;
  run_stretch(state, context, tile, partial);
}

/* With no loop over teams, the optimizer has nothing to hoist out of one and keep in registers. */
TEFF_INLINE_ int has_block_for_each_team(void) {
  return (variant.traits & (TEFF_TEAMS_ | TEFF_REDUCES_ | TEFF_SCATTERS_)) == TEFF_TEAMS_ &&
         variant.layout != TEFF_STRIDED_ && !(variant.mode & TEFF_GPU_HUGE_);
}

/* A block is a team, and a tile one index of the league. */
TEFF_INLINE_ void run_team(launch_state state, teff_context_ context, uint64_t tile, void *partial) {
  const teff_gpu_head_ *head = state.head;
  const uint32_t bits = (variant.mode & TEFF_GPU_READY_ ? head->mode : variant.mode) & TEFF_GPU_LANE_BITS_,
                 lanes = 1u << bits;
  const teff_team team = {(int)(teff_gpu_thread_(0) >> bits), (int)(teff_gpu_threads_(0) >> bits),
                          (int)(teff_gpu_thread_(0) & (lanes - 1)), (int)lanes, teff_gpu_shared_()};
  context.team_ = team;
  context.scratch_ = (char *)teff_gpu_shared_() + head->scratch_offset;
  if (variant.layout == TEFF_STRIDED_ && head->spill)
    context.scratch_ = head->spill + teff_gpu_block_(0) * head->scratch_bytes;
  iterate_number(state, context, tile, partial);
  /* The next team of this block, or its reduction, reuses the shared memory. */
  const int reuses = (variant.traits & TEFF_HAS_SCRATCH_) && !has_block_for_each_team() &&
                     tile + teff_gpu_blocks_(0) < head->tiles;
  if (reuses || (variant.traits & TEFF_REDUCES_)) teff_gpu_barrier_();
}

/* The threads that have copies of reduced arrays take the iterations in turn. A tile is one iteration. */
TEFF_INLINE_ void run_owners(launch_state state, teff_context_ context, void *partial) {
  const uint32_t owners = state.head->owners, thread = teff_gpu_thread_(0);
  if (thread >= owners) return;
  TEFF_ROLLED_ for (uint64_t number = teff_gpu_block_(0) * owners + thread; number < state.head->tiles;
                    number += (uint64_t)teff_gpu_blocks_(0) * owners)
      iterate_number(state, context, number, partial);
}

TEFF_INLINE_ void run_tiles(launch_state state, teff_context_ context, void *partial) {
  TEFF_ROLLED_ for (uint64_t tile = teff_gpu_block_(0); tile < state.head->tiles;
                    tile += teff_gpu_blocks_(0)) {
    if (variant.traits & TEFF_TEAMS_)
      run_team(state, context, tile, partial);
    else
      run_tile(state, context, tile, partial);
  }
}

TEFF_INLINE_ void signal_end(const teff_gpu_head_ *head) {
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

void teff_device_entry(const teff_gpu_head_ *head) {
  const int traits = variant.traits;
  const launch_state state = {head, room_for_partials()};
  teff_context_ context = teff_context_of_(variant.layout, 1);
  context.chained_ = variant.is_chain;
  context.cells_ = room_for_cells();
  void *partial = temporary(state, 1);

  if (head->breadcrumb && (teff_gpu_thread_(0) | teff_gpu_block_(0)) == 0)
    __atomic_store_n(head->breadcrumb, head->id, __ATOMIC_RELAXED);
  if (traits & TEFF_SCANS_) {
    run_scan(state, context);
  } else if (has_block_for_each_team()) {
    if (teff_gpu_block_(0) < head->tiles) run_team(state, context, teff_gpu_block_(0), partial);
  } else if (traits & (TEFF_REDUCES_ | TEFF_SCATTERS_ | TEFF_TEAMS_)) {
    const uint32_t ticket = traits & TEFF_REDUCES_ ? draw_ticket(state) : 0;
    kernel_join(partial, 0);
    const int has_copies =
        (traits & TEFF_REDUCES_ARRAYS_) || ((traits & TEFF_SCATTERS_) && (variant.mode & TEFF_GPU_SHARES_));
    if (has_copies) {
      kernel_open(state.head);
      teff_gpu_barrier_();
    }
    if (traits & TEFF_REDUCES_ARRAYS_)
      run_owners(state, context, partial);
    else
      run_tiles(state, context, partial);
    if (has_copies) {
      teff_gpu_barrier_();
      kernel_flush(state.head);
    }
    if (traits & TEFF_REDUCES_) finish_reduction(state, partial, ticket);
  } else {
    run_tile(state, context,
             (variant.mode & TEFF_GPU_HUGE_ ? (uint64_t)teff_gpu_block_(1) * teff_gpu_blocks_(0) : 0) +
                 teff_gpu_block_(0),
             partial);
  }
  if (!(traits & TEFF_SCANS_) && (variant.mode & TEFF_GPU_SIGNALS_) && head->signal) signal_end(head);
}
