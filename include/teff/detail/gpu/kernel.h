/* A kernel as teffcc's device pass sees it: one iteration, which the compiler puts into loops of its own. */
#ifndef TEFF_DETAIL_GPU_KERNEL_H
#define TEFF_DETAIL_GPU_KERNEL_H

#include "../lib/roles.h"
#include "copies.h"
#include "warp.h"

#define TEFF_MARKED_(pointer, access)                                              \
  ((access) == TEFF_READ && (teff_c_.layout_ != TEFF_STRIDED_ || teff_c_.chained_) \
       ? (__typeof__(pointer))teff_gpu_read_only_(pointer)                         \
       : (pointer))
#define TEFF_SCRATCH_AT_(data) (void *)(teff_c_.scratch_ + (uintptr_t)(data))
#define TEFF_EACH_OFFSET_(K, span)     \
  (teff_c_.merged_ ? teff_c_.distance_ \
                   : TEFF_OFFSET_AT_(K, span, teff_each_) + (teff_c_.start_ ? teff_c_.distance_ : 0))
#define TEFF_BEGIN_STEP_ \
  const teff_point_ *teff_each_ TEFF_UNUSED_ = teff_c_.start_ ? teff_c_.start_ : teff_p_;
#define TEFF_LENT_(cell, role, writable) (&(cell))
#define TEFF_RECLAIM_() (void)0

/* In a fused chain, an element that an earlier link holds comes from its cell. */
#define TEFF_CHAIN_TAKES_(place, cell)               \
  (TEFF_USES_CELL_(place, cell, TEFF_CELL_TAKEN_) && \
   (__builtin_memcpy(&cell, TEFF_CELL_AT_(place, cell), sizeof cell), 1))
#define TEFF_CHAIN_GIVES_(place, cell)                \
  if (TEFF_USES_CELL_(place, cell, TEFF_CELL_GIVEN_)) \
  __builtin_memcpy(TEFF_CELL_AT_(place, cell), &cell, sizeof cell)
#define TEFF_USES_CELL_(place, cell, use) \
  (sizeof cell <= TEFF_GPU_CHAIN_BYTES_ && (teff_gpu_cell_(place) & use))
/* The type keeps the alignment, which an access that the optimizer merges with this one would otherwise lose.
 */
#define TEFF_CELL_AT_(place, cell)             \
  (__typeof__(&cell))(void *)(teff_c_.cells_ + \
                              (teff_gpu_cell_(place) >> TEFF_CELL_NUMBER_SHIFT_) * TEFF_GPU_CHAIN_BYTES_)

TEFF_INLINE_ int teff_stores_(teff_context_ context, uint32_t place) {
  return !(teff_gpu_cell_(place) & TEFF_CELL_UNSTORED_) && context.final_ && context.team_.rank == 0 &&
         context.team_.lane == 0;
}

/* The block's threads visit the elements of a target's copy in shared memory, if it has one. */
#define TEFF_FOR_SHARED_(target, statement)                                                             \
  if (target.route_.strategy_ == TEFF_SCATTER_PRIVATE) TEFF_FOR_BLOCK_(teff_k_, target.route_.count_) { \
      const TEFF_AUTO_ teff_shared_ =                                                                   \
          (__typeof__(target.span_.data_))teff_shared_copy_(&target.route_) + teff_k_;                  \
      statement                                                                                         \
    }
#define TEFF_FLUSH_(op, T, target)                                                                 \
  TEFF_FOR_SCALARS_(T, if (TEFF_CONTRIBUTES_(op, TEFF_SCALAR_AT_(teff_shared_))) TEFF_SCATTER_TO_( \
                           teff_into_, teff_scatter_##op##_,                                       \
                           &TEFF_SCALAR_AT_(target.span_.data_ + target.route_.first_ + teff_k_),  \
                           TEFF_SCALAR_AT_(teff_shared_)))

/* clang-format off */
#define TEFF_DEFINE_LOOPS_(name, kind, K, ...) \
  static const teff_kernel_ TEFF_OWN_(kernel, name) = {0}; \
  TEFF_UNLESS_HOST_(kind)(TEFF_DEFINE_PARTS_(name, K, __VA_ARGS__))

#define TEFF_DEFINE_PARTS_(name, K, ...) \
  static void TEFF_OWN_(gpu_step_, name)(const void *teff_arguments_, const teff_point_ *teff_p_, void *teff_partial_, \
                                        const teff_context_ *teff_c_) { \
    TEFF_OWN_(step, name)(teff_arguments_, teff_p_, teff_partial_, *teff_c_); \
  } \
  static void TEFF_OWN_(open_, name)(const TEFF_OWN_(arguments, name) *teff_a_) { TEFF_ROLES_(open, K, __VA_ARGS__) } \
  static void TEFF_OWN_(flush_, name)(const TEFF_OWN_(arguments, name) *teff_a_) { TEFF_ROLES_(flush, K, __VA_ARGS__) } \
  static void TEFF_OWN_(deliver_, name)(const TEFF_OWN_(arguments, name) *teff_a_, const TEFF_OWN_(partial, name) *teff_r_) { \
    TEFF_ROLES_(deliver, K, __VA_ARGS__) \
  } \
  TEFF_EXPORT_KERNEL_(name, \
      (offsetof(TEFF_OWN_(block, name), arguments_), TEFF_OWN_(traits, name), TEFF_SECOND_ K, sizeof(TEFF_OWN_(partial, name)), \
       {TEFF_AS_PART_ TEFF_OWN_(gpu_step_, name), TEFF_AS_PART_ TEFF_OWN_(join, name), TEFF_AS_PART_ TEFF_OWN_(open_, name), \
        TEFF_AS_PART_ TEFF_OWN_(flush_, name), TEFF_AS_PART_ TEFF_OWN_(deliver_, name)}), \
      K, __VA_ARGS__)
#define TEFF_AS_PART_ (void (*)(void))
/* clang-format on */

#endif
