/* The GPU side of a kernel, which only teffcc's device pass sees. */
#ifndef TEFF_DETAIL_GPU_KERNEL_H
#define TEFF_DETAIL_GPU_KERNEL_H

#include "../lib/roles.h"
#include "loops.h"

#define TEFF_MARKED_(pointer, access)                                              \
  ((access) == TEFF_READ && (teff_c_.layout_ != TEFF_STRIDED_ || teff_c_.chained_) \
       ? (__typeof__(pointer))teff_gpu_read_only_(pointer)                         \
       : (pointer))
#define TEFF_SCRATCH_AT_(data) (void *)(teff_c_.scratch_ + (uintptr_t)(data))
#define TEFF_EACH_OFFSET_(K, span) (teff_c_.merged_ ? teff_c_.distance_ : TEFF_OFFSET_AT_POINT_(K, span))
#define TEFF_CHAIN_TAKES_(place, cell) teff_chain_takes_(teff_c_, place, &cell, sizeof cell)
#define TEFF_CHAIN_GIVES_(place, cell) teff_chain_gives_(teff_c_, place, &cell, sizeof cell)
#define TEFF_LENT_(cell, role, writable) (&(cell))
#define TEFF_RECLAIM_() (void)0

/* In a fused chain, an element that an earlier link holds comes from registers. */
TEFF_INLINE_ int teff_chain_takes_(teff_context_ context, size_t place, void *cell, size_t size) {
  if (!context.chained_ || size > TEFF_GPU_CHAIN_BYTES_) return 0;
  if (!(teff_gpu_chain_flags_((int)place) & TEFF_CHAIN_TAKE_)) return 0;
  TEFF_FOR_WORDS_(word, size)
  teff_set_word_(cell, size, word, teff_gpu_chain_take_((int)TEFF_GPU_CHAIN_WORD_(place, word)));
  return 1;
}

TEFF_INLINE_ void teff_chain_gives_(teff_context_ context, size_t place, const void *cell, size_t size) {
  if (!context.chained_ || size > TEFF_GPU_CHAIN_BYTES_) return;
  TEFF_FOR_WORDS_(word, size)
  teff_gpu_chain_give_((int)TEFF_GPU_CHAIN_WORD_(place, word), teff_word_of_(cell, size, word));
}

TEFF_INLINE_ int teff_stores_(teff_context_ context, size_t place) {
  if (context.chained_) return teff_gpu_chain_flags_((int)place) & TEFF_CHAIN_STORE_;
  return context.final_ && context.team_.rank == 0 && context.team_.lane == 0;
}

/* The block's threads visit the elements of a target's copy in shared memory, if it has one. */
#define TEFF_FOR_SHARED_(target, statement)                                                     \
  if (target.route_.strategy_ == TEFF_SCATTER_PRIVATE)                                          \
    TEFF_ROLLED_ for (teff_index teff_k_ = teff_gpu_thread_(0); teff_k_ < target.route_.count_; \
                      teff_k_ += teff_gpu_threads_(0)) {                                        \
      const TEFF_AUTO_ teff_shared_ =                                                           \
          (__typeof__(target.span_.data_))teff_shared_copy_(&target.route_) + teff_k_;          \
      statement                                                                                 \
    }
#define TEFF_FLUSH_(op, T, target)                                                                 \
  TEFF_FOR_SCALARS_(T, if (TEFF_CONTRIBUTES_(op, TEFF_SCALAR_AT_(teff_shared_))) TEFF_SCATTER_TO_( \
                           teff_into_, teff_scatter_##op##_,                                       \
                           &TEFF_SCALAR_AT_(target.span_.data_ + target.route_.first_ + teff_k_),  \
                           TEFF_SCALAR_AT_(teff_shared_)))

/* clang-format off */
#define TEFF_DEFINE_LOOPS_(name, kind, K, ...) \
  static const teff_kernel_ TEFF_OWN_(kernel, name) = {0}; \
  TEFF_UNLESS_HOST_(kind)(TEFF_DEFINE_ENTRIES_(name, K, __VA_ARGS__))

#define TEFF_DEFINE_ENTRIES_(name, K, ...) \
  TEFF_GPU_HOOK_(open_, name, , TEFF_ROLES_(open, K, __VA_ARGS__)) \
  TEFF_GPU_HOOK_(flush_, name, , TEFF_ROLES_(flush, K, __VA_ARGS__)) \
  TEFF_GPU_HOOK_(deliver_, name, TEFF_AND_PARTIAL_, \
                 const TEFF_OWN_(partial, name) *teff_r_ = teff_partial_; TEFF_ROLES_(deliver, K, __VA_ARGS__)) \
  static const teff_shape_ TEFF_OWN_(shape, name) = { \
      TEFF_OWN_(traits, name), TEFF_SECOND_ K, sizeof(TEFF_OWN_(partial, name)), TEFF_OWN_(step, name), \
      TEFF_OWN_(join, name), TEFF_OWN_(open_, name), TEFF_OWN_(flush_, name), TEFF_OWN_(deliver_, name)}; \
  TEFF_GPU_ENTRY_(row_, name, TEFF_ROW_, 0) \
  TEFF_GPU_ENTRY_(column_, name, TEFF_COLUMN_, 0) \
  TEFF_GPU_ENTRY_(strided_, name, TEFF_STRIDED_, 0) \
  TEFF_GPU_ENTRY_(fused_, name, TEFF_STRIDED_, 1) \
  TEFF_EXPORT_KERNEL_(name, \
      (TEFF_OWN_(row_, name), TEFF_OWN_(traits, name) & TEFF_HAS_COLUMNS_ ? TEFF_OWN_(column_, name) : 0, \
       TEFF_OWN_(strided_, name), TEFF_IS_FUSABLE_(TEFF_OWN_(traits, name)) ? TEFF_OWN_(fused_, name) : 0), \
      K, __VA_ARGS__)

#define TEFF_AND_PARTIAL_ , const void *teff_partial_
#define TEFF_GPU_HOOK_(hook, name, more, ...) \
  TEFF_INLINE_ void TEFF_OWN_(hook, name)(const void *teff_arguments_ more) { \
    const TEFF_OWN_(arguments, name) *teff_a_ = teff_arguments_; \
    __VA_ARGS__ \
  }

#define TEFF_GPU_ENTRY_(variant, name, layout, chained) \
  static void TEFF_OWN_(variant, name)(const void *teff_given_) { \
    const TEFF_OWN_(block, name) *teff_block_ = teff_given_; \
    TEFF_OWN_(partial, name) teff_room_[TEFF_GPU_TEMPORARIES_]; \
    const teff_job_ teff_j_ = {&TEFF_OWN_(shape, name), &teff_block_->head_, &teff_block_->arguments_, (char *)teff_room_}; \
    teff_gpu_run_(teff_j_, TEFF_OWN_(traits, name), layout, chained); \
  }
/* clang-format on */

#endif
