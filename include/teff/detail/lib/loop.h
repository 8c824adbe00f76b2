/* What the kernels that teffcc writes for loops in place need. They follow the user's whole file, so the
 * user's macros have done their work. */
#ifndef TEFF_DETAIL_LIB_LOOP_H
#define TEFF_DETAIL_LIB_LOOP_H

#include "../../kernel.h"
#include "../../view.h"

#undef value
#undef in
#undef inout
#undef reduce
#undef reduce_array
#undef sum
#undef prod
#undef min
#undef max

/* The values of a loop are a struct that teffcc has laid out itself, so there are no members to compare. */
#undef TEFF_HAS_MEMBERS_
#define TEFF_HAS_MEMBERS_(T) 0

#define TEFF_LOOP_(name, traits, ...) \
  TEFF_KERNEL_(name, TEFF_IN_PLACE_ | (traits), teff_no_team_, __VA_ARGS__)

#define TEFF_DEFINE_XOR_(op, T) \
  TEFF_REDUCER(op, T, (teff_total_, teff_part_), 0) { *teff_total_ ^= *teff_part_; }

/* clang-format off */
#ifdef TEFF_DEVICE_PASS
#define TEFF_DEFINE_RUN_(...)
#else
#define TEFF_DEFINE_RUN_(name, place, rank, roles, variables, before, addresses, after) \
  static int teff_takes_##name(void) { return teff_takes_loop_(&TEFF_OWN_(kernel, name)); } \
  static int teff_run_##name(const void *teff_values_, const long *teff_numbers_, const struct teff_place_ *teff_places_) { \
    TEFF_SPLAT_ before \
    const void *const teff_addresses_[] = {teff_values_ TEFF_SPLAT_ addresses}; \
    const teff_loop_ teff_loop_facts_ = {place, teff_numbers_, (const teff_loop_variable_ *)(teff_places_ + roles), variables}; \
    const teff_loop_outcome_ teff_outcome_ = teff_launch_loop_(&TEFF_OWN_(kernel, name), teff_addresses_, &teff_loop_facts_); \
    TEFF_SPLAT_ after \
    return teff_outcome_ != TEFF_LOOP_STAYS_; \
  }
#endif

/* Each role has its place at position k. A reduction adds to what the variable holds, as in OpenMP. */
#define TEFF_BEFORE_VIEW_(op, T, k) const void *const teff_argument_##k##_ = teff_places_[k].address_;

#define TEFF_BEFORE_RESULT_(op, T, k) \
  T teff_total_##k##_, *const teff_pointer_##k##_ = &teff_total_##k##_; \
  const void *const teff_argument_##k##_ = &teff_pointer_##k##_;
#define TEFF_AFTER_RESULT_(op, T, k) \
  if (teff_outcome_ == TEFF_LOOP_RAN_) { TEFF_JOIN_ALL_(op, T, (*(T *)teff_places_[k].address_), teff_total_##k##_) }

#define TEFF_BEFORE_SECTION_(op, T, k) \
  teff_view(T, 1) teff_totals_##k##_ = teff_new(T, "an array reduction", (teff_index)teff_places_[k].size_ / (teff_index)sizeof(T)); \
  const void *const teff_argument_##k##_ = &teff_totals_##k##_;
#define TEFF_AFTER_SECTION_(op, T, k) \
  if (teff_outcome_ == TEFF_LOOP_RAN_) { \
    const teff_const_span(T, 1) teff_span_ = teff_open_read(teff_totals_##k##_, TEFF_HOST); \
    T *const teff_section_ = (T *)teff_places_[k].address_; \
    for (teff_index teff_n_ = 0; teff_n_ < teff_span_.extent_[0]; teff_n_++) { \
      TEFF_JOIN_ALL_(op, T, teff_section_[teff_n_], teff_span_.data_[teff_n_]) \
    } \
    teff_close(teff_totals_##k##_); \
  } \
  teff_release(&teff_totals_##k##_);
/* clang-format on */

#endif
