/* Reductions and scans across a GPU's blocks. Every join has a place fixed before the launch, so bits repeat.
 */
#ifndef TEFF_DETAIL_GPU_FOLD_H
#define TEFF_DETAIL_GPU_FOLD_H

#include "warp.h"

/* One kernel, as the device loops see it. It is a constant, so they specialize as templates would. */
typedef struct {
  int traits, rank;
  size_t size; /* of a partial: a multiple of 4 */
  void (*step)(const void *arguments, const teff_point_ *point, void *partial, teff_context_ context);
  void (*join)(void *total, const void *part);
  void (*open)(const void *arguments);
  void (*flush)(const void *arguments);
  void (*deliver)(const void *arguments, const void *partial);
} teff_shape_;

typedef struct {
  const teff_shape_ *shape;
  const teff_gpu_head_ *head;
  const void *arguments;
  char *room; /* for TEFF_GPU_TEMPORARIES_ partials */
} teff_job_;

enum { TEFF_GPU_TEMPORARIES_ = 4 };

TEFF_INLINE_ void *teff_temporary_(teff_job_ job, size_t number) {
  return job.room + number * job.shape->size;
}

TEFF_INLINE_ void teff_put_slot_(teff_job_ job, uint32_t slot, const void *partial) {
  uint32_t *words = (uint32_t *)teff_gpu_shared_() + slot * (job.shape->size / 4);
  TEFF_FOR_WORDS_(word, job.shape->size) words[word] = teff_word_of_(partial, job.shape->size, word);
}

TEFF_INLINE_ void teff_get_slot_(teff_job_ job, uint32_t slot, void *partial) {
  const uint32_t *words = (uint32_t *)teff_gpu_shared_() + slot * (job.shape->size / 4);
  TEFF_FOR_WORDS_(word, job.shape->size) teff_set_word_(partial, job.shape->size, word, words[word]);
}

TEFF_INLINE_ void teff_send_(teff_job_ job, uint64_t *words, const void *partial, uint32_t ticket) {
  TEFF_FOR_WORDS_(word, job.shape->size)
  __atomic_store_n(words + word, (uint64_t)ticket << 32 | teff_word_of_(partial, job.shape->size, word),
                   __ATOMIC_RELAXED);
}

TEFF_INLINE_ void teff_receive_(teff_job_ job, const uint64_t *words, void *partial, uint32_t ticket) {
  for (int arrived = 0; !arrived;) {
    arrived = 1;
    TEFF_FOR_WORDS_(word, job.shape->size) {
      const uint64_t bits = __atomic_load_n(words + word, __ATOMIC_RELAXED);
      arrived &= bits >> 32 == ticket;
      teff_set_word_(partial, job.shape->size, word, (uint32_t)bits);
    }
  }
}

TEFF_INLINE_ uint64_t *teff_letter_(teff_job_ job, uint64_t number) {
  return job.head->workspace + 2 + number * (job.shape->size / 4);
}

/* The ticket comes from device memory, so that a graph can replay the launch unchanged.  */
TEFF_INLINE_ uint32_t teff_draw_ticket_(teff_job_ job) {
  return (uint32_t)__atomic_load_n(job.head->workspace, __ATOMIC_RELAXED) + 1;
}

/* For one thread of the last block. It has heard from every block, so all have drawn their ticket. */
TEFF_INLINE_ void teff_deliver_(teff_job_ job, const void *total, uint32_t ticket) {
  if (job.head->mailbox) teff_send_(job, job.head->mailbox, total, job.head->ticket);
  job.shape->deliver(job.arguments, total);
  __atomic_store_n(job.head->workspace, ticket, __ATOMIC_RELAXED);
}

/* Leaves in lane 0 the join of the first `count` lanes, in order. Uses temporary 0. */
TEFF_INLINE_ void teff_fold_warp_(teff_job_ job, uint64_t lanes, void *partial, uint32_t count) {
  void *other = teff_temporary_(job, 0);
  for (uint32_t distance = 1; distance < count; distance *= 2) {
    teff_shuffle_(lanes, other, partial, job.shape->size, teff_gpu_lane_() + distance);
    if (teff_gpu_lane_() + distance < count) job.shape->join(partial, other);
  }
}

/* Leaves the block's join in thread 0. */
TEFF_INLINE_ void teff_fold_block_(teff_job_ job, void *partial) {
  const uint32_t width = teff_gpu_warp_width_(), thread = teff_gpu_thread_(0);
  const int teams = job.shape->traits & TEFF_TEAMS_;
  const uint32_t warps = ((teams ? teff_gpu_threads_(0) : TEFF_GPU_THREADS_) + width - 1) / width;
  const uint64_t lanes = teams ? teff_existing_lanes_() : teff_all_lanes_();
  teff_fold_warp_(job, lanes, partial, (uint32_t)__builtin_popcountll(lanes));
  if (teff_gpu_lane_() == 0) teff_put_slot_(job, thread / width, partial);
  teff_gpu_barrier_();
  if (thread >= width) return;
  if (thread < warps) teff_get_slot_(job, thread, partial);
  teff_fold_warp_(job, lanes, partial, warps);
}

/* The last block waits for the others, which wait for nothing. */
TEFF_INLINE_ void teff_finish_reduction_(teff_job_ job, void *partial, uint32_t ticket) {
  const uint32_t thread = teff_gpu_thread_(0), last = teff_gpu_blocks_(0) - 1;
  if (teff_gpu_block_(0) == last) {
    TEFF_ROLLED_ for (uint32_t block = thread; block < last; block += teff_gpu_threads_(0)) {
      teff_receive_(job, teff_letter_(job, block), teff_temporary_(job, 0), ticket);
      job.shape->join(partial, teff_temporary_(job, 0));
    }
  }
  teff_fold_block_(job, partial);
  if (thread != 0) return;
  if (teff_gpu_block_(0) == last)
    teff_deliver_(job, partial, ticket);
  else
    teff_send_(job, teff_letter_(job, teff_gpu_block_(0)), partial, ticket);
}

/* A scan's blocks form a tree as wide as a warp. A block needs, on each level, the totals of its ancestor's
 * earlier siblings, and a node's last block publishes its total. So no block waits on a long chain. Like
 * every single-pass scan, this counts on blocks starting in order. */
typedef struct {
  uint32_t node, nodes; /* this block's ancestor on a level, and the level's size */
  uint64_t first;       /* the level's first letter */
} teff_level_;

TEFF_INLINE_ teff_level_ teff_level_above_(teff_level_ level) {
  const teff_level_ above = {level.node / teff_gpu_warp_width_(), level.nodes / teff_gpu_warp_width_() + 1,
                             level.first + level.nodes};
  return above;
}

/* For a whole warp. Leaves the result in lane 0. */
TEFF_INLINE_ void teff_fold_siblings_(teff_job_ job, teff_level_ level, void *partial, uint32_t ticket) {
  const uint32_t earlier = level.node % teff_gpu_warp_width_();
  job.shape->join(partial, 0);
  if (teff_gpu_lane_() < earlier)
    teff_receive_(job, teff_letter_(job, level.first + level.node - earlier + teff_gpu_lane_()), partial,
                  ticket);
  teff_fold_warp_(job, teff_all_lanes_(), partial, earlier);
}

/* Takes each warp's total, and gives the join of everything before the warp. Uses temporaries 0 to 2. */
TEFF_INLINE_ void teff_look_back_(teff_job_ job, void *partial, uint32_t ticket) {
  const teff_shape_ *shape = job.shape;
  const uint32_t width = teff_gpu_warp_width_(), warps = TEFF_GPU_THREADS_ / width;
  const uint32_t warp = teff_gpu_thread_(0) / width, lane = teff_gpu_lane_();
  void *total = teff_temporary_(job, 1), *siblings = teff_temporary_(job, 2);
  if (lane == 0) teff_put_slot_(job, warp, partial);
  teff_gpu_barrier_();

  teff_level_ level = {teff_gpu_block_(0), teff_gpu_blocks_(0), 0};
  if (warp == 0) {
    teff_get_slot_(job, lane % warps, total);
    teff_fold_warp_(job, teff_all_lanes_(), total, warps);
    if (lane == 0) teff_send_(job, teff_letter_(job, level.node), total, ticket);
  }
  TEFF_ROLLED_ for (uint32_t above = 0; above < warp; above++) level = teff_level_above_(level);
  TEFF_ROLLED_ for (int own = 1;; own = 0) {
    teff_fold_siblings_(job, level, siblings, ticket);
    if (own && lane == 0) teff_put_slot_(job, warps + warp, siblings);
    if (warp != 0 || level.node % width != width - 1) break;
    level = teff_level_above_(level);
    shape->join(siblings, total);
    __builtin_memcpy(total, siblings, shape->size);
    if (lane == 0) teff_send_(job, teff_letter_(job, level.first + level.node), total, ticket);
    if (level.node % width != width - 1) break;
  }
  teff_gpu_barrier_();

  /* The levels from the top down, and then this block's earlier warps. */
  teff_get_slot_(job, lane < warps ? 2 * warps - 1 - lane : (lane - warps) % warps, total);
  teff_fold_warp_(job, teff_all_lanes_(), total, warps + warp);
  teff_shuffle_(teff_all_lanes_(), partial, total, shape->size, 0);
}

/* Takes one contribution from each lane. Gives each lane the join of `running` and of the earlier lanes'
 * contributions, and adds them all to `running`. Only lane 0's `running` counts. Uses temporaries 0 and 1. */
TEFF_INLINE_ void teff_scan_warp_(teff_job_ job, void *own, void *running) {
  const size_t size = job.shape->size;
  const uint32_t width = teff_gpu_warp_width_(), lane = teff_gpu_lane_();
  void *other = teff_temporary_(job, 0), *joined = teff_temporary_(job, 1);
  TEFF_UNROLL_ for (uint32_t distance = 1; distance < width; distance *= 2) {
    teff_shuffle_(teff_all_lanes_(), other, own, size, lane - distance);
    job.shape->join(other, own);
    if (lane >= distance) __builtin_memcpy(own, other, size);
  }
  /* One rotation gives each lane its predecessor's value, and lane 0 the total. */
  teff_shuffle_(teff_all_lanes_(), other, own, size, (lane - 1) % width);
  teff_shuffle_(teff_all_lanes_(), own, running, size, 0);
  __builtin_memcpy(joined, own, size);
  job.shape->join(joined, other);
  __builtin_memcpy(running, joined, size);
  if (lane != 0) __builtin_memcpy(own, joined, size);
}

/* One item of each lane, in the first pass or the final one. It leaves the item's own
 * partial in temporary 2, and uses those below. */
TEFF_INLINE_ void teff_scan_item_(teff_job_ job, teff_context_ context, uint64_t position, int exists,
                                  void *running) {
  const int final = context.final_;
  const teff_point_ point = {{job.head->position[0].begin + (teff_index)position}};
  void *own = teff_temporary_(job, 2);
  context.final_ = 0;
  job.shape->join(own, 0);
  if (exists) job.shape->step(job.arguments, &point, own, context);
  if (!final && !(job.shape->traits & TEFF_ORDERED_)) {
    job.shape->join(running, own);
    return;
  }
  teff_scan_warp_(job, own, running);
  context.final_ = 1;
  if (final && exists) job.shape->step(job.arguments, &point, own, context);
}

/* A warp takes consecutive runs of one item per lane, so that its loads coalesce. Only the last block may be
 * short, so the others test nothing. The final pass finds the inputs still in the cache. */
TEFF_INLINE_ void teff_scan_block_(teff_job_ job, teff_context_ context, int is_last) {
  const size_t items = TEFF_GPU_SCAN_ITEMS_(job.shape->size);
  const uint32_t width = teff_gpu_warp_width_(), lane = teff_gpu_lane_(), ticket = teff_draw_ticket_(job);
  const uint64_t first =
      ((uint64_t)teff_gpu_block_(0) * TEFF_GPU_THREADS_ + teff_gpu_thread_(0) - lane) * items + lane;
  void *running = teff_temporary_(job, 3);
  job.shape->join(running, 0);
  TEFF_UNROLL_ for (context.final_ = 0; context.final_ < 2; context.final_++) {
    /* Eight at a time keep enough loads in flight, and leave registers for four blocks on a processor. */
    _Pragma("unroll 8") for (size_t item = 0; item < items; item++) {
      const uint64_t position = first + item * width;
      teff_scan_item_(job, context, position, !is_last || position < job.head->position[0].extent.value,
                      running);
      if (is_last && context.final_ && position == job.head->position[0].extent.value - 1)
        teff_deliver_(job, teff_temporary_(job, 2), ticket);
    }
    if (context.final_) break;
    if (!(job.shape->traits & TEFF_ORDERED_)) teff_fold_warp_(job, teff_all_lanes_(), running, width);
    teff_look_back_(job, running, ticket);
  }
}

TEFF_INLINE_ void teff_gpu_scan_(teff_job_ job, teff_context_ context) {
  if (teff_gpu_block_(0) == teff_gpu_blocks_(0) - 1)
    teff_scan_block_(job, context, 1);
  else
    teff_scan_block_(job, context, 0);
}

#endif
