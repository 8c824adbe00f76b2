/* Inside TEFF_TEAM_KERNEL. Every lane of every thread of the team runs the body; `teff_this_team` has its
 * rank, size, lane and lanes. A team call must be reached by the whole team, and a vector call by all the
 * lanes of one thread. On the CPU a team is one thread with one lane, unless the range sets a team size. */
#ifndef TEFF_TEAM_H
#define TEFF_TEAM_H

#include "detail/lib/hide_macros.h"

#include "detail/abi/kernel.h"
#include "reducer.h"

/* Loops that declare `i` and share out its values: among the threads, among one thread's lanes, and among all
 * lanes of the team. No barrier follows them. */
#define teff_team_for(i, begin, end) \
  TEFF_SHARED_FOR_(i, begin, end, teff_rank_in_(teff_this_team), teff_size_in_(teff_this_team))
#define teff_vector_for(i, begin, end) \
  TEFF_LANES_FOR_(i, begin, end, teff_lane_in_(teff_this_team), teff_lanes_in_(teff_this_team))
#define teff_team_vector_for(i, begin, end)                                                     \
  TEFF_SHARED_FOR_(i, begin, end,                                                               \
                   (teff_index)teff_rank_in_(teff_this_team) * teff_lanes_in_(teff_this_team) + \
                       teff_lane_in_(teff_this_team),                                           \
                   (teff_index)teff_size_in_(teff_this_team) * teff_lanes_in_(teff_this_team))

/* The statement that follows runs once per team, or once per thread. No barrier follows it. */
#define teff_team_single                                                          \
  if (teff_rank_in_(teff_this_team) != 0 || teff_lane_in_(teff_this_team) != 0) { \
  } else
#define teff_vector_single                  \
  if (teff_lane_in_(teff_this_team) != 0) { \
  } else

/* Wait, and make earlier writes visible: to the team, or to this thread's lanes. */
#define teff_team_barrier() teff_team_barrier_(teff_this_team)
#define teff_vector_barrier() teff_vector_barrier_(teff_this_team)

/* Collectives take values of up to 128 bytes. In a team call, the lanes of a thread pass the same value. */

/* The value that thread `rank`, or lane `lane`, passed. */
#define teff_team_broadcast(value, rank) TEFF_FRESH_(TEFF_TEAM_BROADCAST_, value, rank)
#define teff_vector_broadcast(value, lane) TEFF_FRESH_(TEFF_VECTOR_BROADCAST_, value, lane)

/* A uint64_t with bit `lane` set for each lane of this thread where the condition holds. */
#define teff_vector_ballot(condition) teff_vector_ballot_(teff_this_team, !!(condition))

/* The join of all values, given to all. */
#define teff_team_reduce(op, T, value) TEFF_FRESH_(TEFF_TEAM_REDUCE_, op, T, value)
#define teff_vector_reduce(op, T, value) TEFF_FRESH_(TEFF_VECTOR_REDUCE_, op, T, value)

/* The join of `expression` over the values of `i`, given to all the thread's lanes. It is faster than a loop
 * and teff_vector_reduce on the CPU, where it keeps several partial results. */
#define teff_vector_fold(op, T, i, begin, end, expression) \
  TEFF_FRESH_(TEFF_VECTOR_FOLD_, op, T, i, begin, end, expression)

/* The join of the values of lower ranks, or lanes. `total` is NULL or gets the join of all. */
#define teff_team_scan(op, T, value, total) TEFF_FRESH_(TEFF_TEAM_SCAN_, op, T, value, total)
#define teff_vector_scan(op, T, value, total) TEFF_FRESH_(TEFF_VECTOR_SCAN_, op, T, value, total)

/* The macros use these in place of the members, whose names the program may have given to macros. */
TEFF_INLINE_ int teff_rank_in_(teff_team team) { return team.rank; }
TEFF_INLINE_ int teff_size_in_(teff_team team) { return team.size; }
TEFF_INLINE_ int teff_lane_in_(teff_team team) { return team.lane; }
TEFF_INLINE_ int teff_lanes_in_(teff_team team) { return team.lanes; }

#define TEFF_SHARED_FOR_(i, begin, end, first, step)                                               \
  for (teff_index i = (begin) + (teff_index)(first), teff_end_of_##i = (end); i < teff_end_of_##i; \
       i += (step))

/* Four turns at a time, each under its own condition, let a GPU issue their loads together. `break` would
 * leave only the inner loop, so the outer one stops unless the inner one ran to its end. The opaque step
 * keeps the optimizer from spending registers on a pointer for each turn and array. */
#ifdef TEFF_DEVICE_PASS
#define TEFF_LANES_FOR_(i, begin, end, first, step)                                                          \
  for (teff_index teff_next_##i = (begin) + (teff_index)(first), teff_end_of_##i = (end), teff_turn_##i = 4; \
       teff_turn_##i == 4 && teff_next_##i < teff_end_of_##i;                                                \
       teff_next_##i = (teff_index)teff_gpu_opaque_((uint64_t)(teff_next_##i + 4 * (teff_index)(step))))     \
    for (teff_index i = (teff_turn_##i = 0, teff_next_##i); teff_turn_##i < 4; teff_turn_##i++, i += (step)) \
      if (i >= teff_end_of_##i) {                                                                            \
      } else
#else
#define TEFF_LANES_FOR_ TEFF_SHARED_FOR_
#endif

/* A group is the threads that exchange values without memory: those of one warp. */
#ifdef TEFF_DEVICE_PASS
#include "detail/gpu/warp.h"

TEFF_INLINE_ uint64_t teff_own_lanes_(teff_team team) {
  if (team.lanes == (int)teff_gpu_warp_width_()) return teff_all_lanes_();
  return teff_lowest_lanes_((uint32_t)team.lanes) << (teff_gpu_lane_() - (uint32_t)team.lane);
}
TEFF_INLINE_ int teff_group_size_(teff_team team) {
  return (int)teff_gpu_warp_width_() >> __builtin_ctz((unsigned)team.lanes);
}
TEFF_INLINE_ void teff_team_barrier_(teff_team team TEFF_UNUSED_) { teff_gpu_barrier_(); }
TEFF_INLINE_ void teff_vector_barrier_(teff_team team) { teff_gpu_warp_barrier_(teff_own_lanes_(team)); }
TEFF_INLINE_ uint64_t teff_vector_ballot_(teff_team team, int holds) {
  const uint64_t own = teff_own_lanes_(team);
  return (teff_gpu_ballot_(own, holds) & own) >> __builtin_ctzll(own);
}
TEFF_INLINE_ void *teff_team_slots_(teff_team team) { return team.state_; }
TEFF_INLINE_ void teff_from_lane_(teff_team team, void *to, const void *from, size_t size, int lane) {
  const uint32_t source = teff_gpu_lane_() + (uint32_t)(lane - team.lane);
  /* A mask that differs within the warp makes the hardware sort the lanes into groups first. */
  if (teff_gpu_active_lanes_() == teff_all_lanes_())
    teff_shuffle_(teff_all_lanes_(), to, from, size, source);
  else
    teff_shuffle_(teff_own_lanes_(team), to, from, size, source);
}
TEFF_INLINE_ void teff_from_group_(teff_team team, void *to, const void *from, size_t size, int distance) {
  teff_shuffle_(teff_existing_lanes_(), to, from, size, teff_gpu_lane_() - (uint32_t)(distance * team.lanes));
}
#else
TEFF_BEGIN_C_
TEFF_API_ void teff_fiber_barrier_(void *state, int whole_team);
TEFF_API_ void *teff_fiber_slots_(void *state);
TEFF_API_ void teff_fiber_from_lane_(void *state, void *to, const void *from, size_t size, int lane);
TEFF_END_C_

TEFF_INLINE_ int teff_group_size_(teff_team team TEFF_UNUSED_) { return 1; }
TEFF_INLINE_ void teff_team_barrier_(teff_team team) {
  if (team.state_) teff_fiber_barrier_(team.state_, 1);
}
TEFF_INLINE_ void teff_vector_barrier_(teff_team team) {
  if (team.state_) teff_fiber_barrier_(team.state_, 0);
}
TEFF_INLINE_ void *teff_team_slots_(teff_team team) { return teff_fiber_slots_(team.state_); }
TEFF_INLINE_ void teff_from_lane_(teff_team team, void *to, const void *from, size_t size, int lane) {
  if (team.lanes > 1)
    teff_fiber_from_lane_(team.state_, to, from, size, lane);
  else
    __builtin_memcpy(to, from, size);
}
TEFF_INLINE_ void teff_from_group_(teff_team team TEFF_UNUSED_, void *to, const void *from, size_t size,
                                   int distance TEFF_UNUSED_) {
  __builtin_memcpy(to, from, size);
}
TEFF_INLINE_ uint64_t teff_vector_ballot_(teff_team team, int holds) {
  uint64_t votes = (uint64_t)holds << team.lane, others;
  for (int bit = 1; bit < team.lanes; bit *= 2, votes |= others)
    teff_from_lane_(team, &others, &votes, sizeof votes, team.lane ^ bit);
  return votes;
}
#endif

#define TEFF_COLLECTIVE_(type, name, value) \
  type name = (value);                      \
  TEFF_ASSERT_(sizeof name <= TEFF_MAX_COLLECTIVE_, "a team collective takes at most 128 bytes")

#define TEFF_BROADCAST_VALUE_(name, value)                                                       \
  TEFF_REFUSE_ARRAY_(__typeof__(value), "a broadcast cannot give an array: put it in a struct"); \
  TEFF_COLLECTIVE_(TEFF_UNQUALIFIED_(value), name, value)

/* Declares `slots`, after the threads for which `posts` holds have each put `value` into slots[slot]. The
 * first barrier lets everyone finish reading the last collective's slots. */
#define TEFF_POST_(slots, posts, slot, value)                             \
  __typeof__(value) *slots = teff_team_slots_(teff_this_team);            \
  teff_team_barrier();                                                    \
  if ((posts) && teff_lane_in_(teff_this_team) == 0) slots[slot] = value; \
  teff_team_barrier()

#define TEFF_TEAM_BROADCAST_(v, value, source)                                  \
  __extension__({                                                               \
    TEFF_BROADCAST_VALUE_(v, value);                                            \
    const int v##source_ = (source);                                            \
    if (teff_size_in_(teff_this_team) * teff_lanes_in_(teff_this_team) > 1) {   \
      TEFF_POST_(v##slots_, teff_rank_in_(teff_this_team) == v##source_, 0, v); \
      v = v##slots_[0];                                                         \
    }                                                                           \
    v;                                                                          \
  })

#define TEFF_VECTOR_BROADCAST_(v, value, source)                     \
  __extension__({                                                    \
    TEFF_BROADCAST_VALUE_(v, value);                                 \
    __typeof__(v) v##got_;                                           \
    teff_from_lane_(teff_this_team, &v##got_, &v, sizeof v, source); \
    v##got_;                                                         \
  })

#define TEFF_VECTOR_REDUCE_(v, op, T, value)                                                              \
  __extension__({                                                                                         \
    TEFF_COLLECTIVE_(TEFF_PARTIAL_(op, T), v, value);                                                     \
    TEFF_INNER_PRAGMA_("GCC unroll 5") for (int v##level_ = 0; v##level_ < 5; v##level_++) {              \
      const int v##bit_ = 1 << v##level_;                                                                 \
      if (v##bit_ >= teff_lanes_in_(teff_this_team)) continue;                                            \
      __typeof__(v) v##other_;                                                                            \
      teff_from_lane_(teff_this_team, &v##other_, &v, sizeof v, teff_lane_in_(teff_this_team) ^ v##bit_); \
      TEFF_JOIN_(op, T, v, v##other_);                                                                    \
    }                                                                                                     \
    v;                                                                                                    \
  })

#ifdef TEFF_DEVICE_PASS
/* Joining after the loads, and testing a 32-bit number, leaves a turn little but its loads. */
#define TEFF_FOLD_LANE_(v, op, T, i, begin, end, expression)                                        \
  const int v##step_ = teff_lanes_in_(teff_this_team);                                              \
  const teff_index v##end_ = (end);                                                                 \
  TEFF_ROLLED_ for (teff_index v##next_ = (begin) + (teff_index)teff_lane_in_(teff_this_team);      \
                    v##next_ < v##end_;                                                             \
                    v##next_ = (teff_index)teff_gpu_opaque_((uint64_t)(v##next_ + 4 * v##step_))) { \
    const int v##left_ = v##end_ - v##next_ < INT32_MAX ? (int)(v##end_ - v##next_) : INT32_MAX;    \
    __typeof__(v) v##terms_[4];                                                                     \
    _Pragma("unroll 4") for (int v##turn_ = 0; v##turn_ < 4; v##turn_++) {                          \
      const teff_index i TEFF_UNUSED_ = v##next_ + v##turn_ * v##step_;                             \
      v##terms_[v##turn_] = TEFF_IDENTITY_(op, T);                                                  \
      if (v##turn_ == 0 || v##turn_ * v##step_ < v##left_) v##terms_[v##turn_] = (expression);      \
    }                                                                                               \
    _Pragma("unroll 4") for (int v##turn_ = 0; v##turn_ < 4; v##turn_++)                            \
        TEFF_JOIN_(op, T, v, v##terms_[v##turn_]);                                                  \
  }

#else
#define TEFF_ADDS_sum ~, 1
#define TEFF_AS_REAL_(value) _Generic(value, float: value, double: value, default: (double)0)

/* clang would fill a vector of four with a gather instruction, which is slow on most processors. */
#ifdef __clang__
#define TEFF_FOLD_WIDTH_ 2
#define TEFF_ADD_FOUR_(sums, V, terms) \
  sums[0] += (V){terms[0], terms[1]}, sums[1] += (V) { terms[2], terms[3] }
#define TEFF_TOTAL_OF_FOUR_(sums) (sums[0] + sums[1])[0] + (sums[0] + sums[1])[1]
#else
#define TEFF_FOLD_WIDTH_ 4
#define TEFF_ADD_FOUR_(sums, V, terms) \
  sums[0] += (V) { terms[0], terms[1], terms[2], terms[3] }
#define TEFF_TOTAL_OF_FOUR_(sums) (sums[0][0] + sums[0][2]) + (sums[0][1] + sums[0][3])
#endif

/* No compiler reorders a floating-point sum, so its four partial results are written as a vector. Other folds
 * keep two. */
#define TEFF_FOLD_LANE_(v, op, T, i, begin, end, expression)                                              \
  typedef __typeof__(TEFF_AS_REAL_(v)) v##real_;                                                          \
  typedef v##real_ v##vector_ __attribute__((__vector_size__(TEFF_FOLD_WIDTH_ * sizeof(v##real_))));      \
  const int v##in_vector_ =                                                                               \
      TEFF_SECOND_(TEFF_ADDS_##op, 0) && __builtin_types_compatible_p(__typeof__(v), v##real_);           \
  const teff_index v##step_ = teff_lanes_in_(teff_this_team), v##end_ = (end),                            \
                   v##first_ = (begin) + (teff_index)teff_lane_in_(teff_this_team);                       \
  const teff_index v##count_ = v##first_ < v##end_ ? (v##end_ - v##first_ + v##step_ - 1) / v##step_ : 0; \
  const teff_index v##stop_ = v##first_ + (v##count_ & ~3) * v##step_;                                    \
  __typeof__(v) v##parts_[2] = {v, v};                                                                    \
  v##vector_ v##sums_[4 / TEFF_FOLD_WIDTH_] = {{0}};                                                      \
  for (teff_index v##next_ = v##first_; v##next_ < v##stop_; v##next_ += 4 * v##step_) {                  \
    v##real_ v##terms_[4];                                                                                \
    TEFF_INNER_PRAGMA_("GCC unroll 4") for (int v##turn_ = 0; v##turn_ < 4; v##turn_++) {                 \
      const teff_index i TEFF_UNUSED_ = v##next_ + v##turn_ * v##step_;                                   \
      const __typeof__(v) v##term_ = (expression);                                                        \
      v##terms_[v##turn_] = TEFF_AS_REAL_(v##term_);                                                      \
      if (!v##in_vector_) TEFF_JOIN_(op, T, v##parts_[v##turn_ % 2], v##term_);                           \
    }                                                                                                     \
    if (v##in_vector_) TEFF_ADD_FOUR_(v##sums_, v##vector_, v##terms_);                                   \
  }                                                                                                       \
  TEFF_INNER_PRAGMA_("GCC unroll 3") for (int v##turn_ = 0; v##turn_ < 3; v##turn_++) {                   \
    const teff_index i = v##stop_ + v##turn_ * v##step_;                                                  \
    if (i >= v##end_) break;                                                                              \
    const __typeof__(v) v##term_ = (expression);                                                          \
    TEFF_JOIN_(op, T, v, v##term_);                                                                       \
  }                                                                                                       \
  const v##real_ v##sum_ = TEFF_TOTAL_OF_FOUR_(v##sums_);                                                 \
  if (v##in_vector_)                                                                                      \
    __builtin_memcpy(&v##parts_[0], &v##sum_, sizeof v < sizeof v##sum_ ? sizeof v : sizeof v##sum_);     \
  else                                                                                                    \
    TEFF_JOIN_(op, T, v##parts_[0], v##parts_[1]);                                                        \
  TEFF_JOIN_(op, T, v, v##parts_[0]);
#endif

#define TEFF_VECTOR_FOLD_(v, op, T, i, begin, end, expression) \
  __extension__({                                              \
    TEFF_PARTIAL_(op, T) v = TEFF_IDENTITY_(op, T);            \
    TEFF_FOLD_LANE_(v, op, T, i, begin, end, expression)       \
    TEFF_VECTOR_REDUCE_(v##all_, op, T, v);                    \
  })

/* Makes `v` inclusive among `count` neighbours, and leaves the predecessor's in `v##other_`. */
#define TEFF_NEIGHBOUR_SCAN_(v, op, T, place, count, fetch, source) \
  __typeof__(v) v##other_;                                          \
  int v##distance_ = 1;                                             \
  for (; v##distance_ < (count); v##distance_ *= 2) {               \
    fetch(teff_this_team, &v##other_, &v, sizeof v, source);        \
    if ((place) >= v##distance_) {                                  \
      TEFF_JOIN_(op, T, v##other_, v);                              \
      v = v##other_;                                                \
    }                                                               \
  }                                                                 \
  v##distance_ = 1;                                                 \
  fetch(teff_this_team, &v##other_, &v, sizeof v, source)

#define TEFF_VECTOR_SCAN_(v, op, T, value, total)                                                 \
  __extension__({                                                                                 \
    TEFF_COLLECTIVE_(TEFF_PARTIAL_(op, T), v, value);                                             \
    TEFF_NEIGHBOUR_SCAN_(                                                                         \
        v, op, T, teff_lane_in_(teff_this_team), teff_lanes_in_(teff_this_team), teff_from_lane_, \
        (teff_lane_in_(teff_this_team) - v##distance_) & (teff_lanes_in_(teff_this_team) - 1));   \
    __typeof__(v) v##all_;                                                                        \
    TEFF_POINTER_TO_(__typeof__(v), v##total_, total);                                            \
    teff_from_lane_(teff_this_team, &v##all_, &v, sizeof v, teff_lanes_in_(teff_this_team) - 1);  \
    if (v##total_) *v##total_ = v##all_;                                                          \
    teff_lane_in_(teff_this_team) > 0 ? v##other_ : TEFF_IDENTITY_(op, T);                        \
  })

#define TEFF_TEAM_SCAN_(v, op, T, value, total)                                                  \
  __extension__({                                                                                \
    TEFF_COLLECTIVE_(TEFF_PARTIAL_(op, T), v, value);                                            \
    __typeof__(v) v##before_ = TEFF_IDENTITY_(op, T);                                            \
    TEFF_POINTER_TO_(__typeof__(v), v##total_, total);                                           \
    if (teff_size_in_(teff_this_team) > 1) {                                                     \
      const int v##group_ = teff_group_size_(teff_this_team),                                    \
                v##place_ = teff_rank_in_(teff_this_team) & (v##group_ - 1);                     \
      const int v##own_ = teff_rank_in_(teff_this_team) / v##group_;                             \
      TEFF_NEIGHBOUR_SCAN_(v, op, T, v##place_, v##group_, teff_from_group_, v##distance_);      \
      TEFF_POST_(v##slots_,                                                                      \
                 v##place_ == v##group_ - 1 ||                                                   \
                     teff_rank_in_(teff_this_team) == teff_size_in_(teff_this_team) - 1,         \
                 v##own_, v);                                                                    \
      v = TEFF_IDENTITY_(op, T);                                                                 \
      for (int v##slot_ = 0; v##slot_ * v##group_ < teff_size_in_(teff_this_team); v##slot_++) { \
        if (v##slot_ == v##own_) v##before_ = v;                                                 \
        TEFF_JOIN_(op, T, v, v##slots_[v##slot_]);                                               \
      }                                                                                          \
      if (v##place_ > 0) TEFF_JOIN_(op, T, v##before_, v##other_);                               \
    }                                                                                            \
    if (v##total_) *v##total_ = v;                                                               \
    v##before_;                                                                                  \
  })

#define TEFF_TEAM_REDUCE_(v, op, T, value)             \
  __extension__({                                      \
    TEFF_PARTIAL_(op, T) v;                            \
    (void)TEFF_TEAM_SCAN_(v##scan_, op, T, value, &v); \
    v;                                                 \
  })

#include "detail/lib/restore_macros.h"
#endif
