/* The private copies of a reduce_array role on a GPU. A block joins its threads' copies into its result. The
 * blocks' results then join as a tree, in which the last block of a group to arrive joins that group. So no
 * block waits for another, and the order of the joins is fixed. */
#ifndef TEFF_DETAIL_GPU_COPIES_H
#define TEFF_DETAIL_GPU_COPIES_H

#include "../abi/gpu_launch.h"
#include "primitives.h"

enum { TEFF_BLOCKS_IN_GROUP_ = 8 };

/* One step towards the total: `count_` arrays, `stride_` bytes apart, join into the one at `to_`. That then
 * stands for `reach_` blocks from `first_` on. */
typedef struct {
  char *to_;
  const char *from_;
  uint64_t stride_;
  uint32_t count_, first_, reach_;
} teff_joining_;

TEFF_INLINE_ char *teff_block_result_(const teff_copies_ *copies, uint32_t block) {
  return copies->results_ + block * copies->block_stride_;
}

TEFF_INLINE_ char *teff_copy_of_(const teff_copies_ *copies, uint32_t thread) {
  char *first = (teff_gpu_mode_() & TEFF_GPU_SHARES_) && copies->shared_offset_
                    ? (char *)teff_gpu_shared_() + copies->shared_offset_
                    : teff_block_result_(copies, teff_gpu_block_(0));
  return first + thread * copies->stride_;
}

TEFF_INLINE_ char *teff_place_of_join_(const teff_copies_ *copies, void *total, uint32_t first,
                                       uint32_t reach) {
  return reach >= teff_gpu_blocks_(0) ? (char *)total : teff_block_result_(copies, first);
}

TEFF_INLINE_ teff_joining_ teff_first_joining_(const teff_copies_ *copies, void *total) {
  const uint32_t block = teff_gpu_block_(0);
  return (teff_joining_){teff_place_of_join_(copies, total, block, 1),
                         teff_copy_of_(copies, 0),
                         copies->stride_,
                         copies->owners_,
                         block,
                         1};
}

/* Says whether this block is the last of `expected` to get here, and then sees what the others have written.
 * It leaves the counter at 0 for the next launch. */
TEFF_INLINE_ int teff_arrives_last_(const teff_copies_ *copies, uint32_t counter, uint32_t expected) {
  uint32_t *is_last = (uint32_t *)(void *)((char *)teff_gpu_shared_() + copies->flag_offset_);
  teff_gpu_barrier_();
  if (teff_gpu_thread_(0) == 0) {
    __atomic_thread_fence(__ATOMIC_RELEASE);
    *is_last = __atomic_add_fetch(copies->arrivals_ + counter, 1, __ATOMIC_RELAXED) == expected;
    if (*is_last) __atomic_store_n(copies->arrivals_ + counter, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
  }
  teff_gpu_barrier_();
  return (int)*is_last;
}

/* Moves one level up the tree, and says whether this block has work there. */
TEFF_INLINE_ int teff_next_joining_(const teff_copies_ *copies, void *total, teff_joining_ *step) {
  const uint32_t blocks = teff_gpu_blocks_(0), apart = step->reach_, reach = apart * TEFF_BLOCKS_IN_GROUP_;
  if (apart >= blocks) return 0;
  const uint32_t first = step->first_ & ~(reach - 1), left = (blocks - first + apart - 1) / apart;
  const uint32_t count = left < TEFF_BLOCKS_IN_GROUP_ ? left : TEFF_BLOCKS_IN_GROUP_;
  *step = (teff_joining_){teff_place_of_join_(copies, total, first, reach),
                          teff_block_result_(copies, first),
                          apart * copies->block_stride_,
                          count,
                          first,
                          reach};
  /* A group has the counter of its second member, which is second in no other group. */
  return count == 1 || teff_arrives_last_(copies, first + apart, count);
}

#define TEFF_OWN_COPY_(array)       \
  (teff_is_for_cpu_() ? array.data_ \
                      : (__typeof__(array.data_))(void *)teff_copy_of_(&array.copies_, teff_gpu_thread_(0)))

/* The block's threads share out the numbers below `count`. */
#define TEFF_FOR_BLOCK_(k, count) \
  TEFF_ROLLED_ for (teff_index k = teff_gpu_thread_(0); k < (teff_index)(count); k += teff_gpu_threads_(0))

#define TEFF_OPEN_COPIES_(op, T, array)                                                        \
  TEFF_FOR_BLOCK_(teff_k_, array.copies_.owners_ *array.copies_.stride_ / sizeof *array.data_) \
  TEFF_RESET_ALL_(op, T, ((__typeof__(array.data_))(void *)teff_copy_of_(&array.copies_, 0))[teff_k_])

#define TEFF_JOIN_COPIES_(op, T, array)                                                                   \
  if (array.copies_.length_) {                                                                            \
    typedef __typeof__(*array.data_) teff_item_;                                                          \
    teff_joining_ teff_step_ = teff_first_joining_(&array.copies_, array.data_);                          \
    do {                                                                                                  \
      TEFF_FOR_BLOCK_(teff_k_, array.copies_.length_) {                                                   \
        teff_item_ teff_all_;                                                                             \
        TEFF_RESET_ALL_(op, T, teff_all_)                                                                 \
        for (uint32_t teff_j_ = 0; teff_j_ < teff_step_.count_; teff_j_++) {                              \
          const teff_item_ *teff_from_ = (const void *)(teff_step_.from_ + teff_j_ * teff_step_.stride_); \
          TEFF_JOIN_ALL_(op, T, teff_all_, teff_from_[teff_k_])                                           \
        }                                                                                                 \
        TEFF_ASSIGN_(((teff_item_ *)(void *)teff_step_.to_)[teff_k_], teff_all_);                         \
      }                                                                                                   \
    } while (teff_next_joining_(&array.copies_, array.data_, &teff_step_));                               \
  }

#endif
