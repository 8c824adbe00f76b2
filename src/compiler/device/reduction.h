/* Reductions across a GPU's blocks. Every join has a place fixed before the launch, so bits repeat. */
#ifndef COMPILER_DEVICE_REDUCTION_H
#define COMPILER_DEVICE_REDUCTION_H

#include "compiler/device/variant.h"
#include <teff/detail/gpu/warp.h>

typedef struct {
  const teff_gpu_head_ *head;
  char *room; /* for TEMPORARY_PARTIALS partials */
} launch_state;

TEFF_INLINE_ void *temporary(launch_state state, size_t number) {
  return state.room + number * variant.partial_size;
}

TEFF_INLINE_ void put_slot(uint32_t slot, const void *partial) {
  uint32_t *words = (uint32_t *)teff_gpu_shared_() + slot * (variant.partial_size / 4);
  TEFF_FOR_WORDS_(word, variant.partial_size)
  words[word] = teff_word_of_(partial, variant.partial_size, word);
}

TEFF_INLINE_ void get_slot(uint32_t slot, void *partial) {
  const uint32_t *words = (uint32_t *)teff_gpu_shared_() + slot * (variant.partial_size / 4);
  TEFF_FOR_WORDS_(word, variant.partial_size)
  teff_set_word_(partial, variant.partial_size, word, words[word]);
}

/* Each 32 bits of a partial travel in one word with the launch's ticket. A reader that finds the ticket has
 * the data too, so the words need no fence, and no reset between launches. */
TEFF_INLINE_ void publish(uint64_t *words, const void *partial, uint32_t ticket) {
  TEFF_FOR_WORDS_(word, variant.partial_size)
  __atomic_store_n(words + word, (uint64_t)ticket << 32 | teff_word_of_(partial, variant.partial_size, word),
                   __ATOMIC_RELAXED);
}

TEFF_INLINE_ void await_published(const uint64_t *words, void *partial, uint32_t ticket) {
  for (int arrived = 0; !arrived;) {
    arrived = 1;
    TEFF_FOR_WORDS_(word, variant.partial_size) {
      const uint64_t bits = __atomic_load_n(words + word, __ATOMIC_RELAXED);
      arrived &= bits >> 32 == ticket;
      teff_set_word_(partial, variant.partial_size, word, (uint32_t)bits);
    }
  }
}

TEFF_INLINE_ uint64_t *published(launch_state state, uint64_t number) {
  return state.head->workspace + 2 + number * (variant.partial_size / 4);
}

/* The ticket comes from device memory, so that a graph can replay the launch unchanged.  */
TEFF_INLINE_ uint32_t draw_ticket(launch_state state) {
  return (uint32_t)__atomic_load_n(state.head->workspace, __ATOMIC_RELAXED) + 1;
}

/* For one thread of the last block. It has heard from every block, so all have drawn their ticket. */
TEFF_INLINE_ void deliver(launch_state state, const void *total, uint32_t ticket) {
  if (state.head->mailbox) publish(state.head->mailbox, total, state.head->ticket);
  kernel_deliver(state.head, total);
  __atomic_store_n(state.head->workspace, ticket, __ATOMIC_RELAXED);
}

/* Leaves in lane 0 the join of the first `count` lanes, in order. Uses temporary 0. */
TEFF_INLINE_ void fold_warp(launch_state state, uint64_t lanes, void *partial, uint32_t count) {
  void *other = temporary(state, 0);
  for (uint32_t distance = 1; distance < count; distance *= 2) {
    teff_shuffle_(lanes, other, partial, variant.partial_size, teff_gpu_lane_() + distance);
    if (teff_gpu_lane_() + distance < count) kernel_join(partial, other);
  }
}

/* Leaves the block's join in thread 0. */
TEFF_INLINE_ void fold_block(launch_state state, void *partial) {
  const uint32_t width = teff_gpu_warp_width_(), thread = teff_gpu_thread_(0);
  const int teams = variant.traits & TEFF_TEAMS_;
  const uint32_t warps = ((teams ? teff_gpu_threads_(0) : TEFF_GPU_THREADS_) + width - 1) / width;
  const uint64_t lanes = teams ? teff_existing_lanes_() : teff_all_lanes_();
  fold_warp(state, lanes, partial, (uint32_t)__builtin_popcountll(lanes));
  if (teff_gpu_lane_() == 0) put_slot(thread / width, partial);
  teff_gpu_barrier_();
  if (thread >= width) return;
  if (thread < warps) get_slot(thread, partial);
  fold_warp(state, lanes, partial, warps);
}

/* The last block waits for the others, which wait for nothing. */
TEFF_INLINE_ void finish_reduction(launch_state state, void *partial, uint32_t ticket) {
  const uint32_t thread = teff_gpu_thread_(0), last = teff_gpu_blocks_(0) - 1;
  if (teff_gpu_block_(0) == last) {
    TEFF_ROLLED_ for (uint32_t block = thread; block < last; block += teff_gpu_threads_(0)) {
      await_published(published(state, block), temporary(state, 0), ticket);
      kernel_join(partial, temporary(state, 0));
    }
  }
  fold_block(state, partial);
  if (thread != 0) return;
  if (teff_gpu_block_(0) == last)
    deliver(state, partial, ticket);
  else
    publish(published(state, teff_gpu_block_(0)), partial, ticket);
}

#endif
