/* Scans in one pass over memory, with a fixed order of joins. */
#ifndef COMPILER_DEVICE_SCAN_H
#define COMPILER_DEVICE_SCAN_H

#include "compiler/device/reduction.h"

/* A scan's blocks form a tree as wide as a warp. A block needs, on each level, the totals of its ancestor's
 * earlier siblings, and a node's last block publishes its total. So no block waits on a long chain. Like
 * every single-pass scan, this counts on blocks starting in order. */
typedef struct {
  uint32_t node, nodes; /* this block's ancestor on a level, and the level's size */
  uint64_t first;       /* the number of the level's first published partial */
} tree_level;

TEFF_INLINE_ tree_level level_above(tree_level level) {
  const tree_level above = {level.node / teff_gpu_warp_width_(), level.nodes / teff_gpu_warp_width_() + 1,
                            level.first + level.nodes};
  return above;
}

/* For a whole warp. Leaves the result in lane 0. */
TEFF_INLINE_ void fold_siblings(launch_state state, tree_level level, void *partial, uint32_t ticket) {
  const uint32_t earlier = level.node % teff_gpu_warp_width_();
  kernel_join(partial, 0);
  if (teff_gpu_lane_() < earlier)
    await_published(published(state, level.first + level.node - earlier + teff_gpu_lane_()), partial, ticket);
  fold_warp(state, teff_all_lanes_(), partial, earlier);
}

/* Takes each warp's total, and gives the join of everything before the warp. Uses temporaries 0 to 2. */
TEFF_INLINE_ void look_back(launch_state state, void *partial, uint32_t ticket) {
  const uint32_t width = teff_gpu_warp_width_(), warps = TEFF_GPU_THREADS_ / width;
  const uint32_t warp = teff_gpu_thread_(0) / width, lane = teff_gpu_lane_();
  void *total = temporary(state, 1), *siblings = temporary(state, 2);
  if (lane == 0) put_slot(warp, partial);
  teff_gpu_barrier_();

  tree_level level = {teff_gpu_block_(0), teff_gpu_blocks_(0), 0};
  if (warp == 0) {
    get_slot(lane % warps, total);
    fold_warp(state, teff_all_lanes_(), total, warps);
    if (lane == 0) publish(published(state, level.node), total, ticket);
  }
  TEFF_ROLLED_ for (uint32_t above = 0; above < warp; above++) level = level_above(level);
  TEFF_ROLLED_ for (int own = 1;; own = 0) {
    fold_siblings(state, level, siblings, ticket);
    if (own && lane == 0) put_slot(warps + warp, siblings);
    if (warp != 0 || level.node % width != width - 1) break;
    level = level_above(level);
    kernel_join(siblings, total);
    __builtin_memcpy(total, siblings, variant.partial_size);
    if (lane == 0) publish(published(state, level.first + level.node), total, ticket);
    if (level.node % width != width - 1) break;
  }
  teff_gpu_barrier_();

  /* The levels from the top down, and then this block's earlier warps. */
  get_slot(lane < warps ? 2 * warps - 1 - lane : (lane - warps) % warps, total);
  fold_warp(state, teff_all_lanes_(), total, warps + warp);
  teff_shuffle_(teff_all_lanes_(), partial, total, variant.partial_size, 0);
}

/* Takes one contribution from each lane. Gives each lane the join of `running` and of the earlier lanes'
 * contributions, and adds them all to `running`. Only lane 0's `running` counts. Uses temporaries 0 and 1. */
TEFF_INLINE_ void scan_warp(launch_state state, void *own, void *running) {
  const size_t size = variant.partial_size;
  const uint32_t width = teff_gpu_warp_width_(), lane = teff_gpu_lane_();
  void *other = temporary(state, 0), *joined = temporary(state, 1);
  TEFF_UNROLL_ for (uint32_t distance = 1; distance < width; distance *= 2) {
    teff_shuffle_(teff_all_lanes_(), other, own, size, lane - distance);
    kernel_join(other, own);
    /* A conditional copy would draw the join into a branch. */
    TEFF_FOR_WORDS_(word, size) {
      const uint32_t kept = teff_word_of_(own, size, word), taken = teff_word_of_(other, size, word);
      teff_set_word_(own, size, word, lane >= distance ? taken : kept);
    }
  }
  /* One rotation gives each lane its predecessor's value, and lane 0 the total. */
  teff_shuffle_(teff_all_lanes_(), other, own, size, (lane - 1) % width);
  teff_shuffle_(teff_all_lanes_(), own, running, size, 0);
  __builtin_memcpy(joined, own, size);
  kernel_join(joined, other);
  __builtin_memcpy(running, joined, size);
  if (lane != 0) __builtin_memcpy(own, joined, size);
}

/* One item of each lane, in the first pass or the final one. It leaves the item's own
 * partial in temporary 2, and uses those below. */
TEFF_INLINE_ void scan_item(launch_state state, teff_context_ context, uint64_t position, int exists,
                            void *running) {
  const int final = context.final_;
  const teff_point_ point = {{state.head->position[0].begin + (teff_index)position}};
  void *own = temporary(state, 2);
  context.final_ = 0;
  kernel_join(own, 0);
  if (exists) kernel_step(state.head, &point, own, &context);
  if (!final && !(variant.traits & TEFF_ORDERED_)) {
    kernel_join(running, own);
    return;
  }
  scan_warp(state, own, running);
  context.final_ = 1;
  if (final && exists) kernel_step(state.head, &point, own, &context);
}

/* A warp takes consecutive runs of one item per lane, so that its loads coalesce. Only the last block may be
 * short, so the others test nothing. The final pass finds the inputs still in the cache. */
TEFF_INLINE_ void scan_block(launch_state state, teff_context_ context, int is_last) {
  const size_t items = TEFF_GPU_SCAN_ITEMS_(variant.partial_size);
  const uint32_t width = teff_gpu_warp_width_(), lane = teff_gpu_lane_(), ticket = draw_ticket(state);
  const uint64_t first =
      ((uint64_t)teff_gpu_block_(0) * TEFF_GPU_THREADS_ + teff_gpu_thread_(0) - lane) * items + lane;
  void *running = temporary(state, 3);
  kernel_join(running, 0);
  TEFF_UNROLL_ for (context.final_ = 0; context.final_ < 2; context.final_++) {
    /* Eight at a time keep enough loads in flight, and leave registers for four blocks on a processor. */
    _Pragma("unroll 8") for (size_t item = 0; item < items; item++) {
      const uint64_t position = first + item * width;
      scan_item(state, context, position, !is_last || position < state.head->position[0].extent.value,
                running);
      if (is_last && context.final_ && position == state.head->position[0].extent.value - 1)
        deliver(state, temporary(state, 2), ticket);
    }
    if (context.final_) break;
    if (!(variant.traits & TEFF_ORDERED_)) fold_warp(state, teff_all_lanes_(), running, width);
    look_back(state, running, ticket);
  }
}

TEFF_INLINE_ void run_scan(launch_state state, teff_context_ context) {
  if (teff_gpu_block_(0) == teff_gpu_blocks_(0) - 1)
    scan_block(state, context, 1);
  else
    scan_block(state, context, 0);
}

#endif
