/* The CPU side of a kernel: one loop nest, compiled for each instruction set and layout. */
#ifndef TEFF_DETAIL_CPU_KERNEL_H
#define TEFF_DETAIL_CPU_KERNEL_H

#include "../lib/roles.h"
#include "vector_math.h"

#define TEFF_MARKED_(pointer, access) pointer
#define TEFF_SCRATCH_AT_(data) data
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

TEFF_INLINE_ teff_index teff_coordinate_(const teff_index *at, int rank, int axis) {
  teff_index coordinate = at[0];
  _Pragma("GCC unroll 6") for (int other = 1; other < rank; other++) coordinate =
      axis == other ? at[other] : coordinate;
  return coordinate;
}

/* Moves from the end of a plane of the tile's box to the start of the next. */
TEFF_INLINE_ void teff_next_plane_(teff_point_ *point, const teff_tile_ *tile, int rank, int layout) {
  int axis = teff_axis_(layout, rank, tile->order_, 1);
  _Pragma("GCC unroll 4") for (int position = 2; position < rank; position++) {
    if (teff_coordinate_(point->at_, rank, axis) < tile->end_.at_[axis]) break;
    *point = teff_moved_(point, axis, tile->begin_.at_[axis] - tile->end_.at_[axis]);
    axis = teff_axis_(layout, rank, tile->order_, position);
    *point = teff_moved_(point, axis, 1);
  }
}

/* The compiler drops the arithmetic of each index that the body does not use. */
TEFF_INLINE_ teff_point_ teff_merged_point_(const teff_tile_ *tile, int rank, teff_index distance) {
  const uint64_t number = (uint64_t)(tile->number + distance);
  teff_point_ point = {{0}};
  _Pragma("GCC unroll 6") for (int axis = 0; axis < rank; axis++) {
    const teff_merged_axis_ merged = tile->merged[axis];
    point.at_[axis] = merged.base + (teff_index)(number * merged.per_period >> TEFF_RECIPROCAL_BITS_) -
                      (teff_index)(number * merged.per_next_period >> TEFF_RECIPROCAL_BITS_) * merged.extent;
  }
  return point;
}

/* gcc does not see that the sum over a point's indices changes by little from one row to the next. So the
 * loops keep a copy of each each_ span in which `data` is the start of the row, stride[0] leads along the
 * row, and `shift_` to the next one. */
#define TEFF_PIN_(K, n)                                                                          \
  teff_a_->n.data_ = teff_given_->n.data_ + TEFF_PINNED_OFFSET_(K, teff_given_->n);              \
  teff_a_->n.stride_[0] = teff_coordinate_(teff_given_->n.stride_, TEFF_SECOND_ K, teff_inner_); \
  teff_a_->n.shift_ = teff_coordinate_(teff_given_->n.stride_, TEFF_SECOND_ K, teff_outer_);
#define TEFF_PINNED_OFFSET_(K, span)                                  \
  TEFF_CAT_(teff_offset_, TEFF_COUNT_(~TEFF_POINT_(TEFF_SECOND_ K)))( \
      0, span.shift_, span.stride_ TEFF_POINT_(TEFF_SECOND_ K), 0)
#define TEFF_EACH_OFFSET_(K, span)      \
  (teff_c_.layout_ == TEFF_CHECKED_     \
       ? TEFF_OFFSET_AT_POINT_(K, span) \
       : teff_c_.distance_ * (teff_c_.layout_ == TEFF_STRIDED_ ? span.stride_[0] : 1))

/* Iterations take turns on this many partial results, which lets a reduction vectorize with no change to
 * the compiler's rules of arithmetic. */
#define TEFF_LANES_(traits, size)                                                     \
  (!((traits) & (TEFF_REDUCES_ | TEFF_SCANS_)) ||                                     \
           ((traits) & (TEFF_ORDERED_ | TEFF_TEAMS_ | TEFF_SCATTERS_)) || (size) > 64 \
       ? 1                                                                            \
   : (size) > 24 ? 16                                                                 \
                 : 32)

/* The lanes of a built-in pair, such as a value and its index, are two arrays, which need no shuffling. */
#define TEFF_MEMBERS_(op, f, n) TEFF_SECOND_(TEFF_MEMBERS_OF_##op, TEFF_ONE_MEMBER_)(f, n)
#define TEFF_MEMBERS_OF_minloc ~, TEFF_LOCATED_MEMBERS_
#define TEFF_MEMBERS_OF_maxloc ~, TEFF_LOCATED_MEMBERS_
#define TEFF_MEMBERS_OF_fminloc ~, TEFF_LOCATED_MEMBERS_
#define TEFF_MEMBERS_OF_fmaxloc ~, TEFF_LOCATED_MEMBERS_
#define TEFF_MEMBERS_OF_compensated ~, TEFF_COMPENSATED_MEMBERS_
#define TEFF_ONE_MEMBER_(f, n) f(n, first_, )
#define TEFF_LOCATED_MEMBERS_(f, n) f(n, first_, .value) f(n, second_, .index)
#define TEFF_COMPENSATED_MEMBERS_(f, n) f(n, first_, .sum) f(n, second_, .error)
#define TEFF_DECLARE_LANES_(T, array, member) __typeof__((*(T *)0)member) array[teff_lanes_];
#define TEFF_TAKE_LANE_(n, array, member) TEFF_ASSIGN_(teff_r_->n member, teff_all_.n.array[teff_lane_]);
#define TEFF_PUT_LANE_(n, array, member) TEFF_ASSIGN_(teff_all_.n.array[teff_lane_], teff_r_->n member);

#ifdef __OPTIMIZE__
#define TEFF_FLATTEN_ __attribute__((__flatten__))
#else
#define TEFF_FLATTEN_
#endif

/* gcc vectorizes a loop of unknown length only at -O3. The passes that are off cost a fifth of the build
 * time. A loop over the lanes has a constant length, from which gcc would conclude, with a warning, that a
 * body runs past the end of a short table. */
#ifdef __clang__
#define TEFF_LOOP_FUNCTION_(K, ...) static __attribute__((__noinline__))
#define TEFF_KEEP_LOOP_
/* With four vectors to a step, short rows would run in scalar code. */
#define TEFF_SINGLE_VECTORS_ _Pragma("clang loop interleave_count(1)")
#else
#define TEFF_LOOP_FUNCTION_(K, ...)                                                                          \
  static __attribute__((__noinline__, __noclone__,                                                           \
                        __optimize__("O3", "no-loop-unroll-and-jam", "no-split-loops", "no-schedule-insns2", \
                                     "no-tree-partial-pre", "no-gcse-after-reload", "no-split-paths",        \
                                     "no-predictive-commoning",                                              \
                                     "no-aggressive-loop-optimizations" TEFF_ONE_BODY_(K, __VA_ARGS__))))
/* For TEFF_FOLDS_AND_SCATTERS_: gcc must not copy the body for each strategy either. */
#define TEFF_ONE_BODY_(K, ...) \
  TEFF_FIRST_(TEFF_ROLES_(scatters, K, __VA_ARGS__) TEFF_DROP_, ~)(TEFF_ROLES_(uncopied, K, __VA_ARGS__))
#define TEFF_KEEP_LOOP_ _Pragma("GCC unroll 4")
#define TEFF_SINGLE_VECTORS_
#endif

/* clang-format off */
#define TEFF_DEFINE_LOOPS_(name, kind, K, ...) \
  TEFF_DEFINE_WALK_(name, K, __VA_ARGS__) \
  TEFF_DEFINE_VECTOR_LOOPS_(name, K, __VA_ARGS__) \
  \
  static TEFF_FLATTEN_ void TEFF_OWN_(run, name)(const void *teff_arguments_, const teff_tile_ *teff_t_, void *teff_total_) { \
    const TEFF_OWN_(arguments, name) *teff_a_ = teff_arguments_; \
    if (teff_t_->layout_ == TEFF_CHECKED_) { \
      teff_context_ teff_c_ = teff_context_of_(TEFF_CHECKED_, !(TEFF_OWN_(traits, name) & TEFF_SCANS_) || teff_t_->final_); \
      if (TEFF_OWN_(traits, name) & TEFF_TEAMS_) teff_c_.team_ = teff_t_->team_; \
      TEFF_OWN_(step, name)(teff_a_, &teff_t_->start_, teff_total_, teff_c_); \
    } TEFF_RUN_VECTOR_LOOPS_(name, K, __VA_ARGS__) else { \
      if ((TEFF_OWN_(traits, name) & TEFF_SCANS_) && !teff_t_->final_) \
        TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, TEFF_STRIDED_, 0, 0); \
      else TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, TEFF_STRIDED_, 1, 0); \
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

/* Runs a tile plane by plane. A merged loop is one long row, and so is a loop over triples or couples. */
#define TEFF_DEFINE_WALK_(name, K, ...) \
  TEFF_PART_ void TEFF_OWN_(walk, name)(const TEFF_OWN_(arguments, name) *teff_given_, const teff_tile_ *teff_t_, void *teff_total_, \
                                          const int teff_layout_, const int teff_final_, const int teff_strategy_) { \
    enum { teff_lanes_ = TEFF_LANES_(TEFF_OWN_(traits, name), sizeof(TEFF_OWN_(partial, name))) }; \
    enum { teff_folds_ = TEFF_OWN_(traits, name) & (TEFF_REDUCES_ | TEFF_SCANS_), teff_rank_ = TEFF_SECOND_ K }; \
    struct { TEFF_ROLES_(lanes, K, __VA_ARGS__) char teff_end_; } teff_all_ TEFF_UNUSED_; \
    TEFF_OWN_(arguments, name) teff_pinned_ = *teff_given_, *const teff_a_ = &teff_pinned_; \
    TEFF_OWN_(partial, name) teff_one_, teff_two_, *teff_r_ = &teff_one_; \
    const int teff_laned_ = teff_lanes_ > 1 && teff_layout_ != TEFF_STRIDED_; \
    const int teff_has_rows_ = teff_rank_ > 1 && teff_layout_ != TEFF_MERGED_ && !TEFF_WIDTH_OF_(teff_layout_); \
    const int teff_width_ = teff_rank_ > 1 && TEFF_WIDTH_OF_(teff_layout_) ? TEFF_WIDTH_OF_(teff_layout_) : 1; \
    const int teff_inner_ = teff_has_rows_ ? teff_axis_(teff_layout_, teff_rank_, teff_t_->order_, 0) : 0; \
    const int teff_outer_ = teff_has_rows_ ? teff_axis_(teff_layout_, teff_rank_, teff_t_->order_, 1) : 0; \
    teff_context_ teff_c_ = teff_context_of_(teff_layout_, teff_final_); \
    teff_c_.strategy_ = teff_strategy_; \
    teff_point_ teff_row_ = teff_t_->start_; \
    teff_index teff_left_ = teff_t_->count_ / teff_width_; \
    if (teff_width_ > 1) teff_row_.at_[1] = 0; \
    if (teff_laned_) { \
      TEFF_OWN_(join, name)(teff_r_, 0); \
      for (int teff_lane_ = 0; teff_lane_ < teff_lanes_; teff_lane_++) { TEFF_ROLES_(put, K, __VA_ARGS__) } \
    } else if (teff_folds_) { \
      if (teff_t_->fresh_) TEFF_OWN_(join, name)(teff_r_, 0); \
      else teff_one_ = *(TEFF_OWN_(partial, name) *)teff_total_; \
    } \
    do { \
      /* The rest of a plane if that is whole rows, or else one row or a part of it. */ \
      teff_index teff_n_ = teff_left_, teff_rows_ = 1; \
      const teff_index teff_skipped_ = teff_coordinate_(teff_row_.at_, teff_rank_, teff_inner_) - teff_t_->begin_.at_[teff_inner_]; \
      if (teff_has_rows_) { \
        teff_n_ = teff_min(teff_t_->end_.at_[teff_inner_] - teff_t_->begin_.at_[teff_inner_] - teff_skipped_, teff_left_); \
        if (!teff_skipped_) teff_rows_ = teff_t_->end_.at_[teff_outer_] - teff_coordinate_(teff_row_.at_, teff_rank_, teff_outer_); \
        if (TEFF_RARELY_(teff_rows_ * teff_n_ > teff_left_)) teff_rows_ = teff_left_ / teff_n_; \
        if (teff_n_ < 1) __builtin_unreachable(); \
      } \
      teff_left_ -= teff_rows_ * teff_n_; \
      { \
        const teff_point_ *const teff_p_ TEFF_UNUSED_ = &teff_row_; \
        TEFF_ROLES_(pin, K, __VA_ARGS__) \
      } \
      for (;;) { \
        teff_index teff_k_ = 0; \
        if (teff_laned_) { \
          for (; teff_k_ + teff_lanes_ <= teff_n_; teff_k_ += teff_lanes_) { \
            TEFF_KEEP_LOOP_ TEFF_LANE_LOOP_(name, teff_lanes_, K, __VA_ARGS__) \
          } \
          _Pragma("GCC unroll 1") TEFF_LANE_LOOP_(name, teff_n_ - teff_k_, K, __VA_ARGS__) \
        } else if ((TEFF_OWN_(traits, name) & TEFF_SCATTERS_) && teff_strategy_) { \
          /* A scatter cannot vectorize, so the loop's own instructions count. */ \
          _Pragma("GCC unroll 4") for (; teff_k_ < teff_n_; teff_k_++) TEFF_STEP_AT_(name, teff_k_) \
        } else { \
          TEFF_SINGLE_VECTORS_ for (; teff_k_ < teff_n_; teff_k_++) TEFF_STEP_AT_(name, teff_k_) \
        } \
        teff_row_ = teff_moved_(&teff_row_, teff_outer_, 1); \
        if (!teff_has_rows_ || --teff_rows_ == 0) break; \
        TEFF_ROLES_(advance, K, __VA_ARGS__) \
      } \
      teff_row_ = teff_moved_(&teff_row_, teff_inner_, -teff_skipped_); \
      teff_next_plane_(&teff_row_, teff_t_, teff_rank_, teff_layout_); \
    } while (teff_has_rows_ && teff_left_ > 0); \
    if (teff_laned_) { \
      _Pragma("GCC unroll 3") for (int teff_half_ = teff_lanes_ / 2; teff_half_ > 2; teff_half_ /= 2) { \
        TEFF_KEEP_LOOP_ for (int teff_low_ = 0; teff_low_ < teff_half_; teff_low_++) \
          TEFF_JOIN_LANES_(name, teff_low_, teff_low_ + teff_half_, K, __VA_ARGS__) \
      } \
      /* 0 with 2, 1 with 3, and 0 with 1. gcc would not keep the loops for these in registers. */ \
      _Pragma("GCC unroll 3") for (int teff_pair_ = 0; teff_pair_ < 3; teff_pair_++) \
        TEFF_JOIN_LANES_(name, teff_pair_ % 2, (teff_pair_ + 1) % 3 + 1, K, __VA_ARGS__) \
    } \
    if (teff_laned_ && !teff_t_->fresh_) TEFF_OWN_(join, name)(teff_total_, &teff_one_); \
    else if (teff_folds_) *(TEFF_OWN_(partial, name) *)teff_total_ = teff_one_; \
  }

#define TEFF_JOIN_LANES_(name, low, high, K, ...) \
  { \
    int teff_lane_ TEFF_UNUSED_ = high; \
    teff_r_ = &teff_two_; \
    TEFF_ROLES_(take, K, __VA_ARGS__) \
    teff_lane_ = low; \
    teff_r_ = &teff_one_; \
    TEFF_ROLES_(take, K, __VA_ARGS__) \
    TEFF_OWN_(join, name)(&teff_one_, &teff_two_); \
    TEFF_ROLES_(put, K, __VA_ARGS__) \
  }

#define TEFF_LANE_LOOP_(name, count, K, ...) \
  for (teff_index teff_lane_ = 0; teff_lane_ < count; teff_lane_++) { \
    TEFF_ROLES_(take, K, __VA_ARGS__) \
    TEFF_STEP_AT_(name, teff_k_ + teff_lane_) \
    TEFF_ROLES_(put, K, __VA_ARGS__) \
  }

#define TEFF_STEP_AT_(name, steps) \
  if (teff_width_ > 1) { \
    _Pragma("GCC unroll 3") for (int teff_column_ = 0; teff_column_ < teff_width_; teff_column_++) { \
      const teff_point_ teff_p_ = {{teff_row_.at_[0] + (steps), teff_column_}}; \
      teff_c_.distance_ = teff_width_ * (steps) + teff_column_; \
      TEFF_OWN_(step, name)(teff_a_, &teff_p_, teff_r_, teff_c_); \
    } \
  } else { \
    const teff_point_ teff_p_ = teff_layout_ == TEFF_MERGED_ ? teff_merged_point_(teff_t_, teff_rank_, steps) \
                                                             : teff_moved_(&teff_row_, teff_inner_, steps); \
    teff_c_.distance_ = steps; \
    TEFF_OWN_(step, name)(teff_a_, &teff_p_, teff_r_, teff_c_); \
  }

/* The last pass of a scan is serial by nature, but is here so that it rounds as the first does: the two must
 * agree on which elements pass a test. */
#define TEFF_VECTOR_LOOP_(set, attributes, has_couples, name, K, ...) \
  TEFF_LOOP_FUNCTION_(K, __VA_ARGS__) TEFF_FLATTEN_ attributes void TEFF_OWN_(set, name)(const TEFF_OWN_(arguments, name) *teff_given_, \
      const teff_tile_ *__restrict teff_t_, void *teff_total_ TEFF_ROLES_(pointer, K, __VA_ARGS__)) { \
    TEFF_OWN_(arguments, name) teff_copy_ = *teff_given_, *const teff_a_ = &teff_copy_; \
    const int teff_final_ = !(TEFF_OWN_(traits, name) & TEFF_SCANS_); \
    if (!(TEFF_OWN_(traits, name) & (TEFF_SCATTERS_ | TEFF_ON_HOST_))) TEFF_USE_VECTOR_MATH_(); \
    TEFF_ROLES_(enter, K, __VA_ARGS__) \
    if (!teff_final_ && teff_t_->final_) TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, TEFF_STRIDED_, 1, 0); \
    else if (TEFF_TAKES_TRIPLES_(TEFF_OWN_(traits, name), TEFF_SECOND_ K) && teff_t_->layout_ == TEFF_TRIPLES_) \
      TEFF_WALK_(name, TEFF_TRIPLES_) \
    else if (has_couples && TEFF_TAKES_COUPLES_(TEFF_OWN_(traits, name), TEFF_SECOND_ K) && teff_t_->layout_ == TEFF_COUPLES_) \
      TEFF_WALK_(name, TEFF_COUPLES_) \
    else if (TEFF_CAN_MERGE_(TEFF_OWN_(traits, name), TEFF_SECOND_ K) && teff_t_->layout_ == TEFF_MERGED_) \
      TEFF_WALK_(name, TEFF_MERGED_) \
    else if ((TEFF_OWN_(traits, name) & TEFF_HAS_COLUMNS_) && teff_t_->layout_ == TEFF_COLUMN_) \
      TEFF_WALK_(name, TEFF_COLUMN_) \
    else TEFF_WALK_(name, TEFF_ROW_) \
  }

#define TEFF_WALK_(name, layout) \
  { \
    if (TEFF_FOLDS_AND_SCATTERS_(TEFF_OWN_(traits, name))) \
      TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, layout, teff_final_, TEFF_SCATTER_AUTO); \
    else if ((TEFF_OWN_(traits, name) & TEFF_SCATTERS_) && teff_t_->strategy_ == TEFF_SCATTER_PRIVATE) \
      TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, layout, teff_final_, TEFF_SCATTER_PRIVATE); \
    else TEFF_OWN_(walk, name)(teff_a_, teff_t_, teff_total_, layout, teff_final_, TEFF_SCATTER_PLAIN); \
  }

#define TEFF_RUN_VECTOR_LOOP_(set, condition, name, K, ...) \
  else if (teff_t_->layout_ != TEFF_STRIDED_ && condition) { \
    TEFF_OWN_(set, name)(teff_a_, teff_t_, teff_total_ TEFF_ROLES_(point, K, __VA_ARGS__)); \
  }

/* A table of `target` functions stands in for target_clones, whose resolver crashes under ThreadSanitizer. */
#if !defined __OPTIMIZE__
#define TEFF_DEFINE_VECTOR_LOOPS_(...)
#define TEFF_RUN_VECTOR_LOOPS_(...)
#elif defined __x86_64__
#define TEFF_FOR_X86_(features) __attribute__((__target__("avx2,fma,bmi,bmi2,f16c,popcnt" features)))
#define TEFF_DEFINE_VECTOR_LOOPS_(...) \
  TEFF_VECTOR_LOOP_(avx512_, TEFF_FOR_X86_(",avx512f,avx512vl,avx512dq,avx512bw,avx512cd"), 0, __VA_ARGS__) \
  TEFF_VECTOR_LOOP_(avx2_, TEFF_FOR_X86_(""), 1, __VA_ARGS__)
#define TEFF_RUN_VECTOR_LOOPS_(...) \
  TEFF_RUN_VECTOR_LOOP_(avx512_, teff_t_->instructions_ == TEFF_AVX512_ && teff_t_->layout_ != TEFF_COUPLES_, __VA_ARGS__) \
  TEFF_RUN_VECTOR_LOOP_(avx2_, teff_t_->instructions_ != TEFF_BASELINE_, __VA_ARGS__)
#else
#define TEFF_DEFINE_VECTOR_LOOPS_(...) TEFF_VECTOR_LOOP_(baseline_, , 1, __VA_ARGS__)
#define TEFF_RUN_VECTOR_LOOPS_(...) TEFF_RUN_VECTOR_LOOP_(baseline_, 1, __VA_ARGS__)
#endif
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

#endif
