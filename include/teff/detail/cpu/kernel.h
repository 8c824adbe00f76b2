/* A kernel as the host's compiler sees it: one plain loop. Most kernels run the compiler's code instead. */
#ifndef TEFF_DETAIL_CPU_KERNEL_H
#define TEFF_DETAIL_CPU_KERNEL_H

#include "../lib/roles.h"
#include "rectangles.h"

#define TEFF_BEGIN_STEP_
#define TEFF_EACH_OFFSET_(K, span) TEFF_OFFSET_AT_(K, span, teff_p_)
#define TEFF_MARKED_(pointer, access) pointer
#define TEFF_SCRATCH_AT_(data) data
#define TEFF_OWN_COPY_(array) array.data_
#define TEFF_CHAIN_TAKES_(place, cell) 0
#define TEFF_CHAIN_GIVES_(place, cell) (void)0
#define TEFF_LENT_(cell, role, writable)                                         \
  (teff_c_.layout_ == TEFF_CHECKED_                                              \
       ? (__typeof__(&(cell)))teff_lend_(&(cell), sizeof(cell), #role, writable) \
       : &(cell))
#define TEFF_RECLAIM_() (teff_c_.layout_ == TEFF_CHECKED_ ? teff_reclaim_() : (void)0)

TEFF_INLINE_ int teff_stores_(teff_context_ context, size_t place TEFF_UNUSED_) {
  return context.final_ && context.team_.rank == 0 && context.team_.lane == 0;
}

#ifdef __OPTIMIZE__
#define TEFF_FLATTEN_ __attribute__((__flatten__))
#else
#define TEFF_FLATTEN_
#endif

/* The compiler takes few kernels with scatters, none with teams, no host kernel, and none whose file it sees
 * differently or not at all. Those get a second loop here, for row-major views. It fuses no more than the
 * user's options do. */
#if defined TEFF_UNIT_ && !defined TEFF_TESTS_PASS_
#define TEFF_NEEDS_WIDE_(traits) ((traits) & (TEFF_TEAMS_ | TEFF_SCATTERS_ | TEFF_ON_HOST_))
#else
#define TEFF_NEEDS_WIDE_(traits) 1
#endif
#if defined __OPTIMIZE__ && !defined __clang__
#ifdef __FP_FAST_FMA
#define TEFF_UNFUSED_
#else
#define TEFF_UNFUSED_ , "fp-contract=off"
#endif
/* Copies of a body for each scatter strategy might round differently. A loop of constant length would draw
 * warnings that the body runs past the end of a short table. */
#define TEFF_VECTORIZED_ \
  __optimize__("O3", "no-unswitch-loops", "no-thread-jumps", "no-aggressive-loop-optimizations" TEFF_UNFUSED_)
#define TEFF_WITH_FMA_ ",fma"
#else
#define TEFF_VECTORIZED_
#define TEFF_WITH_FMA_
#endif
#if defined __OPTIMIZE__ && defined __x86_64__
#define TEFF_WIDE_ __attribute__((__target__("avx2,bmi,bmi2,popcnt" TEFF_WITH_FMA_), TEFF_VECTORIZED_))
#define TEFF_TAKES_WIDE_(tile) ((tile)->layout_ == TEFF_ROW_ && (tile)->instructions_ != TEFF_BASELINE_)
#elif defined __OPTIMIZE__
#define TEFF_WIDE_ __attribute__((TEFF_VECTORIZED_))
#define TEFF_TAKES_WIDE_(tile) ((tile)->layout_ == TEFF_ROW_)
#else
#define TEFF_WIDE_
#define TEFF_TAKES_WIDE_(tile) 0
#endif

/* clang-format off */
#define TEFF_DEFINE_LOOPS_(name, kind, K, ...) \
  TEFF_PART_ void TEFF_OWN_(walk, name)(const void *teff_given_, const teff_tile_ *teff_t_, void *teff_total_, \
                                        const int teff_layout_, const int teff_strategy_) { \
    enum { teff_folds_ = (TEFF_OWN_(traits, name) & (TEFF_REDUCES_ | TEFF_SCANS_)) != 0, teff_rank_ = TEFF_SECOND_ K }; \
    const TEFF_OWN_(arguments, name) teff_copy_ = *(const TEFF_OWN_(arguments, name) *)teff_given_; \
    TEFF_OWN_(partial, name) teff_own_; \
    teff_context_ teff_c_ = teff_context_of_(teff_layout_, !(TEFF_OWN_(traits, name) & TEFF_SCANS_) || teff_t_->final_); \
    teff_c_.strategy_ = teff_strategy_; \
    if (teff_folds_ && teff_t_->fresh_) TEFF_OWN_(join, name)(&teff_own_, 0); \
    else if (teff_folds_) teff_own_ = *(TEFF_OWN_(partial, name) *)teff_total_; \
    teff_point_ teff_row_ = teff_t_->start_; \
    for (teff_index teff_left_ = teff_t_->count_; teff_left_ > 0;) { \
      const teff_rectangle_ teff_cut_ = {1, teff_rectangle_at_(teff_t_, teff_layout_, teff_rank_, &teff_row_, teff_left_).length_}; \
      const int teff_inner_ = teff_axis_(teff_layout_, teff_rank_, teff_t_->order_, 0); \
      for (teff_index teff_k_ = 0; teff_k_ < teff_cut_.length_; teff_k_++) { \
        const teff_point_ teff_p_ = teff_moved_(&teff_row_, teff_inner_, teff_k_); \
        TEFF_OWN_(step, name)(&teff_copy_, &teff_p_, &teff_own_, teff_c_); \
      } \
      teff_pass_rectangle_(teff_t_, teff_layout_, teff_rank_, &teff_row_, teff_cut_); \
      teff_left_ = teff_rank_ > 1 ? teff_left_ - teff_cut_.length_ : 0; \
    } \
    if (teff_folds_) *(TEFF_OWN_(partial, name) *)teff_total_ = teff_own_; \
  } \
  \
  static TEFF_UNUSED_ __attribute__((__noinline__)) TEFF_FLATTEN_ TEFF_WIDE_ \
  void TEFF_OWN_(wide, name)(const void *teff_a_, const teff_tile_ *teff_t_, void *teff_total_) { \
    if (!TEFF_NEEDS_WIDE_(TEFF_OWN_(traits, name))) return; \
    if (!(TEFF_OWN_(traits, name) & TEFF_SCATTERS_) || TEFF_FOLDS_AND_SCATTERS_(TEFF_OWN_(traits, name))) \
      TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, TEFF_ROW_, TEFF_SCATTER_AUTO); \
    else if (teff_t_->strategy_ == TEFF_SCATTER_PRIVATE) \
      TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, TEFF_ROW_, TEFF_SCATTER_PRIVATE); \
    else TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, TEFF_ROW_, TEFF_SCATTER_PLAIN); \
  } \
  \
  static TEFF_FLATTEN_ void TEFF_OWN_(run, name)(const void *teff_a_, const teff_tile_ *teff_t_, void *teff_total_) { \
    if (teff_t_->layout_ == TEFF_CHECKED_) { \
      teff_context_ teff_c_ = teff_context_of_(TEFF_CHECKED_, !(TEFF_OWN_(traits, name) & TEFF_SCANS_) || teff_t_->final_); \
      if (TEFF_OWN_(traits, name) & TEFF_TEAMS_) teff_c_.team_ = teff_t_->team_; \
      TEFF_OWN_(step, name)(teff_a_, &teff_t_->start_, teff_total_, teff_c_); \
    } else if (TEFF_NEEDS_WIDE_(TEFF_OWN_(traits, name)) && TEFF_TAKES_WIDE_(teff_t_)) { \
      TEFF_OWN_(wide, name)(teff_a_, teff_t_, teff_total_); \
    } else { \
      TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, TEFF_STRIDED_, TEFF_SCATTER_AUTO); \
    } \
  } \
  \
  static inline void TEFF_OWN_(merge, name)(size_t teff_offset_ TEFF_UNUSED_, void *teff_total_ TEFF_UNUSED_, \
                                            const void *teff_part_ TEFF_UNUSED_, teff_index teff_count_ TEFF_UNUSED_) { \
    TEFF_ROLES_(merge, K, __VA_ARGS__) \
  } \
  \
  TEFF_UNLESS_HOST_(kind)(TEFF_EXPORT_KERNEL_(name, (), K, __VA_ARGS__)) \
  static const teff_role_ TEFF_OWN_(roles, name)[] = {TEFF_ROLES_(entry, K, __VA_ARGS__) {0}}; \
  static teff_memo_ TEFF_OWN_(memo, name); \
  static const teff_kernel_ TEFF_OWN_(kernel, name) = { \
      #name, TEFF_ABI_, TEFF_OWN_(traits, name), TEFF_SECOND_ K, TEFF_OWN_(roles, name), \
      sizeof(TEFF_OWN_(block, name)), offsetof(TEFF_OWN_(block, name), arguments_), sizeof(TEFF_OWN_(partial, name)), \
      TEFF_OWN_(run, name), \
      TEFF_OWN_(traits, name) & (TEFF_REDUCES_ | TEFF_SCANS_) ? TEFF_OWN_(join, name) : 0, \
      TEFF_OWN_(traits, name) & TEFF_SCATTERS_ ? TEFF_OWN_(merge, name) : 0, \
      TEFF_FIRST_(TEFF_UNLESS_HOST_(kind)(TEFF_GPU_CODE_(name),) 0), &TEFF_OWN_(memo, name)};

/* clang-format on */

#define TEFF_MERGE_(op, T)                                                        \
  {                                                                               \
    TEFF_DECLARE_SCALAR_(teff_scalar_, T);                                        \
    const teff_index teff_scalars_ =                                              \
        teff_count_ * ((teff_index)sizeof(T) / (teff_index)sizeof(teff_scalar_)); \
    teff_scalar_ *teff_to_ = teff_total_;                                         \
    const teff_scalar_ *teff_from_ = teff_part_;                                  \
    if (!teff_from_)                                                              \
      for (teff_index teff_k_ = 0; teff_k_ < teff_scalars_; teff_k_++)            \
        teff_to_[teff_k_] = TEFF_IDENTITY_(op, teff_scalar_);                     \
    else                                                                          \
      for (teff_index teff_k_ = 0; teff_k_ < teff_scalars_; teff_k_++)            \
        if (TEFF_CONTRIBUTES_(op, teff_from_[teff_k_]))                           \
          TEFF_JOIN_(op, teff_scalar_, teff_to_[teff_k_], teff_from_[teff_k_]);   \
  }

/* Unlike a scatter's target, the array has no gaps that must stay untouched, and may hold any type. */
#define TEFF_MERGE_ARRAY_(op, T)                                                               \
  {                                                                                            \
    TEFF_PARTIAL_(op, T) *teff_to_ = teff_total_;                                              \
    const TEFF_PARTIAL_(op, T) *teff_from_ = __extension__(__typeof__(teff_from_)) teff_part_; \
    for (teff_index teff_k_ = 0; !teff_from_ && teff_k_ < teff_count_; teff_k_++) {            \
      TEFF_RESET_ALL_(op, T, teff_to_[teff_k_])                                                \
    }                                                                                          \
    for (teff_index teff_k_ = 0; teff_from_ && teff_k_ < teff_count_; teff_k_++) {             \
      TEFF_JOIN_ALL_(op, T, teff_to_[teff_k_], teff_from_[teff_k_])                            \
    }                                                                                          \
  }

#endif
