/* The roles of a kernel. TEFF_KERNEL walks its roles once per aspect, and each role's macro lists what it
 * adds to each aspect, as TEFF_IN_(A, aspect)(code). A is the aspect being built, and K is (kernel name,
 * rank).
 *
 *   trait     bits of teff_kernel_.traits           layout    the types that both compilers must agree on
 *   caller    a parameter of the launch function    address   its address, for teff_launch_
 *   field     a member of the arguments             entry     a teff_role_
 *   parameter a parameter of the body               before, pass, after    one iteration around the body
 *   pointer, point, enter    a restrict parameter of the CPU loops, its argument, and set-up before the loop
 *   pin, advance             where an each_ role's row starts: set for each plane, and moved for each row
 *   partial, identity, join, lanes, take, put, deliver    partial results
 *   merge, open, flush       private copies of a scatter target
 *   scatters, uncopied       whether there is such a target, and what partial results then ask of gcc */
#ifndef TEFF_DETAIL_ROLES_H
#define TEFF_DETAIL_ROLES_H

#include "../reducer.h"
#include "../scatter.h"
#include "abi.h"

/* clang-format off */

#define TEFF_ROLE_value(...)              ~, (TEFF_VALUE_ROLE_, __VA_ARGS__)
#define TEFF_ROLE_in(T, ...)              TEFF_OF_TYPE_(T, TEFF_SPAN_ROLE_, TEFF_READ, teff_const_span, T, __VA_ARGS__)
#define TEFF_ROLE_inout(T, ...)           TEFF_OF_TYPE_(T, TEFF_SPAN_ROLE_, TEFF_WRITE, teff_span, T, __VA_ARGS__)
#define TEFF_ROLE_in_array(T, ...)        TEFF_OF_TYPE_(T, TEFF_ARRAY_ROLE_, TEFF_READ, const, T, __VA_ARGS__)
#define TEFF_ROLE_inout_array(T, ...)     TEFF_OF_TYPE_(T, TEFF_ARRAY_ROLE_, TEFF_WRITE, , T, __VA_ARGS__)
#define TEFF_ROLE_each_in(T, ...)         TEFF_OF_TYPE_(T, TEFF_EACH_IN_ROLE_, T, __VA_ARGS__)
#define TEFF_ROLE_each_out(T, ...)        TEFF_OF_TYPE_(T, TEFF_EACH_OUT_ROLE_, TEFF_OVERWRITE, T, __VA_ARGS__)
#define TEFF_ROLE_each_inout(T, ...)      TEFF_OF_TYPE_(T, TEFF_EACH_OUT_ROLE_, TEFF_WRITE, T, __VA_ARGS__)
#define TEFF_ROLE_reduce(...)             ~, (TEFF_RESULT_ROLE_, 0, __VA_ARGS__)
#define TEFF_ROLE_scan(...)               ~, (TEFF_RESULT_ROLE_, 1, __VA_ARGS__)
#define TEFF_ROLE_reduce_into(op, T, ...) TEFF_OF_TYPE_(T, TEFF_RESULT_VIEW_ROLE_, op, T, __VA_ARGS__)
#define TEFF_ROLE_scatter(op, T, ...)     TEFF_OF_TYPE_(T, TEFF_SCATTER_ROLE_, op, T, __VA_ARGS__)
#define TEFF_ROLE_scratch(T, ...)         TEFF_OF_TYPE_(T, TEFF_SCRATCH_ROLE_, T, __VA_ARGS__)
#define TEFF_ROLE_in_bundle(...)          ~, (TEFF_BUNDLE_ROLE_, TEFF_READ, teff_const_spans, __VA_ARGS__)
#define TEFF_ROLE_inout_bundle(...)       ~, (TEFF_BUNDLE_ROLE_, TEFF_WRITE, teff_spans, __VA_ARGS__)

#define TEFF_UNKNOWN_ROLE_(A, K, text) \
  TEFF_IN_(A, field)(_Static_assert(0, "this is not a role: " text);)

/* T is pasted into names, so one that goes on after a keyword is reported before that can go wrong. */
#define TEFF_OF_TYPE_(T, ...) \
  ~, TEFF_SECOND_(TEFF_SECOND_(TEFF_CAT_(TEFF_LEADS_, T), TEFF_ALONE_)((__VA_ARGS__)), (TEFF_WORDY_ROLE_, #T))
#define TEFF_ALONE_(role) ~, role
#define TEFF_LEADS_unsigned ~, TEFF_ALONE_
#define TEFF_LEADS_signed ~, TEFF_ALONE_
#define TEFF_LEADS_long ~, TEFF_ALONE_
#define TEFF_LEADS_short ~, TEFF_ALONE_
#define TEFF_LEADS_float ~, TEFF_ALONE_
#define TEFF_LEADS_double ~, TEFF_ALONE_
#define TEFF_LEADS_const ~, TEFF_ALONE_
#define TEFF_LEADS_struct ~, TEFF_ALONE_
#define TEFF_WORDY_ROLE_(A, K, text) \
  TEFF_IN_(A, field)(_Static_assert(0, "an element type must be one word, such as a typedef: " text);)

#define TEFF_VALUE_ROLE_(A, K, T, n) \
  TEFF_PASSED_(A, n, T, T, T, teff_a_->n) \
  TEFF_IN_(A, layout)(TEFF_VALUE_LAYOUT_(n, T, offsetof(TEFF_OWN_(block, TEFF_FIRST_ K), arguments.n))) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_VALUE_, TEFF_READ, 0, T))

#define TEFF_SPAN_ROLE_(A, K, access, span, T, R, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, R), span(T, R), span(T, R), teff_span_##n##_) \
  TEFF_RESTRICTED_(A, n, n.data) \
  TEFF_IN_(A, trait)(| (R > 0 ? TEFF_HAS_SPANS_ : 0) | (R > 1 ? TEFF_HAS_COLUMNS_ : 0) | (R == 2 ? TEFF_HAS_MATRIX_ : R > 2 ? TEFF_HAS_BOX_ : 0)) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_SPAN_, access, R, T)) \
  TEFF_IN_(A, before)(TEFF_SPECIALIZE_(teff_span_##n##_, teff_a_->n, access))

#define TEFF_ARRAY_ROLE_(A, K, access, qualifier, T, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, 1), qualifier T *, qualifier T *, TEFF_MARKED_(teff_a_->n, access)) \
  TEFF_RESTRICTED_(A, n, n) \
  TEFF_IN_(A, trait)(| TEFF_HAS_SPANS_) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_ARRAY_, access, 1, T))

#define TEFF_EACH_IN_ROLE_(A, K, T, n) \
  TEFF_EACH_ROLE_(A, K, TEFF_READ, teff_const_span, T, n, T, teff_cell_##n##_)

#define TEFF_EACH_OUT_ROLE_(A, K, access, T, n) \
  TEFF_EACH_ROLE_(A, K, access, teff_span, T, n, T *, &teff_cell_##n##_) \
  TEFF_IN_(A, after)(if (teff_stores_(teff_c_, TEFF_PLACE_(K, n))) TEFF_ELEMENT_AT_(K, n) = teff_cell_##n##_;)

#define TEFF_EACH_ROLE_(A, K, access, span, T, n, seen, argument) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, TEFF_SECOND_ K), span(T, TEFF_SECOND_ K), seen, argument) \
  TEFF_RESTRICTED_(A, n, n.data) \
  TEFF_IN_(A, trait)(| TEFF_HAS_EACH_ | (sizeof(T) > 2 ? TEFF_HAS_WORDS_ : 0)) \
  TEFF_IN_(A, pin)(TEFF_PIN_(K, n)) \
  TEFF_IN_(A, advance)(teff_a_->n.data += teff_a_->n.shift_;) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_EACH_, access, TEFF_SECOND_ K, T)) \
  TEFF_IN_(A, before)( \
    TEFF_SPECIALIZE_(teff_span_##n##_, teff_a_->n, teff_c_.chained ? TEFF_WRITE : access) \
    T teff_cell_##n##_; \
    if (access == TEFF_OVERWRITE) __builtin_memset(&teff_cell_##n##_, 0, sizeof(T)); \
    else if (!TEFF_CHAIN_TAKES_(TEFF_PLACE_(K, n), teff_cell_##n##_)) teff_cell_##n##_ = TEFF_ELEMENT_AT_(K, n);) \
  TEFF_IN_(A, after)(TEFF_CHAIN_GIVES_(TEFF_PLACE_(K, n), teff_cell_##n##_);)

#define TEFF_RESULT_ROLE_(A, K, scans, op, T, n) \
  TEFF_PARTIAL_ROLE_(A, op, T, n, TEFF_PARTIAL_(op, T) *) \
  TEFF_IN_(A, trait)(| (!scans ? TEFF_REDUCES_ : TEFF_SCANS_ | (TEFF_COMMUTES_(op) ? 0 : TEFF_ORDERED_))) \
  TEFF_IN_(A, entry)(TEFF_RESULT_ENTRY_(K, n, TEFF_RESULT_, 0))

#define TEFF_RESULT_VIEW_ROLE_(A, K, op, T, n) \
  TEFF_PARTIAL_ROLE_(A, op, T, n, teff_view(TEFF_PARTIAL_(op, T), 0)) \
  TEFF_IN_(A, trait)(| TEFF_REDUCES_) \
  TEFF_IN_(A, field)(TEFF_PARTIAL_(op, T) *n;) \
  TEFF_IN_(A, entry)(TEFF_RESULT_ENTRY_(K, n, TEFF_RESULT_VIEW_, TEFF_PLACE_(K, n))) \
  TEFF_IN_(A, deliver)(*teff_a_->n = teff_r_->n;)

#define TEFF_PARTIAL_ROLE_(A, op, T, n, passed) \
  TEFF_CALLED_(A, n, passed, TEFF_PARTIAL_(op, T) *, &teff_r_->n) \
  TEFF_IN_(A, layout)(TEFF_LAYOUT_(n, T)) \
  TEFF_IN_(A, partial)(TEFF_PARTIAL_(op, T) n;) \
  TEFF_IN_(A, uncopied)(, "no-unswitch-loops", "no-thread-jumps") \
  TEFF_IN_(A, identity)(teff_r_->n = TEFF_IDENTITY_(op, T);) \
  TEFF_IN_(A, join)(TEFF_JOIN_(op, T, teff_r_->n, teff_part_->n);) \
  TEFF_IN_(A, lanes)(struct { TEFF_MEMBERS_(op, TEFF_DECLARE_LANES_, TEFF_PARTIAL_(op, T)) } n;) \
  TEFF_IN_(A, take)(TEFF_MEMBERS_(op, TEFF_TAKE_LANE_, n)) \
  TEFF_IN_(A, put)(TEFF_MEMBERS_(op, TEFF_PUT_LANE_, n))

#define TEFF_SCATTER_ROLE_(A, K, operation, T, R, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, R), teff_target(T, R), teff_target(T, R), teff_target_##n##_) \
  TEFF_IN_(A, trait)(| TEFF_SCATTERS_ | (R > 1 ? TEFF_HAS_COLUMNS_ : 0)) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_TARGET_, TEFF_WRITE, R, T)) \
  TEFF_IN_(A, before)( \
    teff_target(T, R) teff_target_##n##_ = teff_a_->n; \
    teff_target_##n##_.route_.op = teff_scatter_##operation##_; \
    if (teff_c_.strategy) teff_target_##n##_.route_.strategy = teff_c_.strategy; \
    TEFF_ASSUME_(teff_target_##n##_.span_)) \
  TEFF_IN_(A, scatters)(TEFF_IF_SCATTERS_,) \
  TEFF_IN_(A, merge)(if (teff_offset_ == TEFF_PLACE_(K, n)) TEFF_MERGE_(operation, T)) \
  TEFF_IN_(A, open)(TEFF_FOR_SHARED_(teff_a_->n, *teff_shared_ = TEFF_IDENTITY_(operation, T))) \
  TEFF_IN_(A, flush)(TEFF_FOR_SHARED_(teff_a_->n, TEFF_FLUSH_(operation, T, teff_a_->n)))

/* Not TEFF_SPLAT_, which cannot expand to itself. */
#define TEFF_IF_SCATTERS_(...) __VA_ARGS__

/* On a GPU, `data` arrives as an offset into the team's scratch. */
#define TEFF_SCRATCH_ROLE_(A, K, T, R, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_tuple, teff_span(T, R), teff_span(T, R), teff_span_##n##_) \
  TEFF_IN_(A, trait)(| TEFF_HAS_SCRATCH_) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_SCRATCH_, TEFF_WRITE, R, T)) \
  TEFF_IN_(A, before)( \
    teff_span(T, R) teff_span_##n##_ = teff_a_->n; \
    teff_span_##n##_.data = TEFF_SCRATCH_AT_(teff_span_##n##_.data); \
    teff_span_##n##_.stride[R ? R - 1 : 0] = 1; \
    if (teff_c_.layout != TEFF_CHECKED_) teff_span_##n##_.check_ = 0;)

#define TEFF_BUNDLE_ROLE_(A, K, access, spans, B, n) \
  TEFF_TYPED_ROLE_(A, n, spans(B), B, spans(B), spans(B), teff_a_->n) \
  TEFF_IN_(A, trait)(| TEFF_HAS_SPANS_) \
  TEFF_IN_(A, entry)({#n, TEFF_BUNDLE_, access, 0, sizeof(B), TEFF_PLACE_(K, n), 0, 1, TEFF_CAT_(teff_fields_, B)},) \
  TEFF_IN_(A, layout)(TEFF_NESTED_LAYOUTS_(n, TEFF_CAT_(teff_bundle_layouts_, B), offsetof(TEFF_OWN_(block, TEFF_FIRST_ K), arguments.n))) \
  TEFF_IN_(A, enter)(TEFF_CAT_(teff_uncheck_, spans(B))(&teff_a_->n);)

/* Aspects that most roles share. */

#define TEFF_CALLED_(A, n, passed, seen, argument) \
  TEFF_IN_(A, caller)(, passed teff_given_##n##_) \
  TEFF_IN_(A, address)(&teff_given_##n##_,) \
  TEFF_IN_(A, parameter)(, seen n TEFF_UNUSED_) \
  TEFF_IN_(A, pass)(, argument)

#define TEFF_PASSED_(A, n, passed, kept, seen, argument) \
  TEFF_CALLED_(A, n, passed, seen, argument) \
  TEFF_IN_(A, field)(kept n;)

#define TEFF_TYPED_ROLE_(A, n, T, ...) \
  TEFF_PASSED_(A, n, __VA_ARGS__) \
  TEFF_IN_(A, layout)(TEFF_LAYOUT_(n, T))

/* Both compilers trust `restrict` only on a parameter. */
#define TEFF_RESTRICTED_(A, n, member) \
  TEFF_IN_(A, pointer)(, void *__restrict teff_data_##n##_) \
  TEFF_IN_(A, point)(, (void *)(uintptr_t)teff_a_->member) \
  TEFF_IN_(A, enter)(teff_a_->member = teff_data_##n##_;)

/* clang-format on */

#define TEFF_PLACE_(K, n) offsetof(TEFF_OWN_(arguments, TEFF_FIRST_ K), n)
#define TEFF_ENTRY_(K, n, kind, access, rank, T) \
  {#n, kind, access, rank, sizeof(T), TEFF_PLACE_(K, n), 0, 1, 0},
#define TEFF_RESULT_ENTRY_(K, n, kind, place)           \
  {#n,                                                  \
   kind,                                                \
   TEFF_OVERWRITE,                                      \
   0,                                                   \
   sizeof(((TEFF_OWN_(partial, TEFF_FIRST_ K) *)0)->n), \
   place,                                               \
   offsetof(TEFF_OWN_(partial, TEFF_FIRST_ K), n),      \
   1,                                                   \
   0},

/* A copy of a span in which what the layout promises is a constant. */
#define TEFF_SPECIALIZE_(copy, span, access)   \
  __typeof__((void)0, span) copy = span;       \
  copy.data = TEFF_MARKED_(copy.data, access); \
  TEFF_ASSUME_(copy)
#define TEFF_ASSUME_(span)                                                                                   \
  if (teff_c_.layout == TEFF_ROW_ || TEFF_WIDTH_OF_(teff_c_.layout)) span.stride[TEFF_LAST_AXIS_(span)] = 1; \
  if (TEFF_WIDTH_OF_(teff_c_.layout) && TEFF_LAST_AXIS_(span) == 1)                                          \
    span.stride[0] = span.extent[TEFF_LAST_AXIS_(span)] = TEFF_WIDTH_OF_(teff_c_.layout);                    \
  if (teff_c_.layout == TEFF_COLUMN_) span.stride[0] = 1;                                                    \
  if (teff_c_.layout != TEFF_CHECKED_) span.check_ = 0;

#define TEFF_LAST_AXIS_(span) (sizeof span.stride / sizeof(teff_index) - 1)

#define TEFF_ELEMENT_AT_(K, n) teff_span_##n##_.data[TEFF_EACH_OFFSET_(K, teff_span_##n##_)]
#define TEFF_OFFSET_AT_POINT_(K, span) TEFF_OFFSET_OF_(span TEFF_POINT_(TEFF_SECOND_ K), 0)
#define TEFF_OFFSET_OF_(...) TEFF_OFFSET_(__VA_ARGS__)

#define TEFF_POINT_(rank) TEFF_CAT_(TEFF_POINT_, rank)
#define TEFF_POINT_1 , teff_p_->at[0]
#define TEFF_POINT_2 TEFF_POINT_1, teff_p_->at[1]
#define TEFF_POINT_3 TEFF_POINT_2, teff_p_->at[2]
#define TEFF_POINT_4 TEFF_POINT_3, teff_p_->at[3]
#define TEFF_POINT_5 TEFF_POINT_4, teff_p_->at[4]
#define TEFF_POINT_6 TEFF_POINT_5, teff_p_->at[5]

/* The name of one of the definitions that belong to a kernel. */
#define TEFF_OWN_(what, name) TEFF_CAT_(teff_##what##_of_, name)

/* Walking the roles. They are checked and put in one form once, by TEFF_NORMAL_ROLE_. */
#define TEFF_NORMAL_ROLE_(unused, role) , TEFF_SECOND_(TEFF_ROLE_##role, (TEFF_UNKNOWN_ROLE_, #role))
#define TEFF_ROLES_(aspect, K, ...) TEFF_MAP_(TEFF_VISIT_, (teff_##aspect##_aspect_, K), __VA_ARGS__)
#define TEFF_VISIT_(context, role) TEFF_VISIT_SPLIT_(TEFF_SPLAT_ context, TEFF_SPLAT_ role)
#define TEFF_VISIT_SPLIT_(...) TEFF_VISIT_ROLE_(__VA_ARGS__)
#define TEFF_VISIT_ROLE_(A, K, macro, ...) macro(A, K, __VA_ARGS__)

/* Gives TEFF_SPLAT_ if the aspects match, and TEFF_DROP_ if not. */
#define TEFF_IN_(A, aspect) TEFF_SECOND_(A##aspect, TEFF_DROP_)
#define teff_trait_aspect_trait ~, TEFF_SPLAT_
#define teff_layout_aspect_layout ~, TEFF_SPLAT_
#define teff_caller_aspect_caller ~, TEFF_SPLAT_
#define teff_address_aspect_address ~, TEFF_SPLAT_
#define teff_field_aspect_field ~, TEFF_SPLAT_
#define teff_entry_aspect_entry ~, TEFF_SPLAT_
#define teff_parameter_aspect_parameter ~, TEFF_SPLAT_
#define teff_before_aspect_before ~, TEFF_SPLAT_
#define teff_pass_aspect_pass ~, TEFF_SPLAT_
#define teff_after_aspect_after ~, TEFF_SPLAT_
#define teff_pointer_aspect_pointer ~, TEFF_SPLAT_
#define teff_point_aspect_point ~, TEFF_SPLAT_
#define teff_enter_aspect_enter ~, TEFF_SPLAT_
#define teff_pin_aspect_pin ~, TEFF_SPLAT_
#define teff_advance_aspect_advance ~, TEFF_SPLAT_
#define teff_partial_aspect_partial ~, TEFF_SPLAT_
#define teff_identity_aspect_identity ~, TEFF_SPLAT_
#define teff_join_aspect_join ~, TEFF_SPLAT_
#define teff_lanes_aspect_lanes ~, TEFF_SPLAT_
#define teff_take_aspect_take ~, TEFF_SPLAT_
#define teff_put_aspect_put ~, TEFF_SPLAT_
#define teff_deliver_aspect_deliver ~, TEFF_SPLAT_
#define teff_merge_aspect_merge ~, TEFF_SPLAT_
#define teff_open_aspect_open ~, TEFF_SPLAT_
#define teff_flush_aspect_flush ~, TEFF_SPLAT_
#define teff_scatters_aspect_scatters ~, TEFF_SPLAT_
#define teff_uncopied_aspect_uncopied ~, TEFF_SPLAT_
#define teff_spans_aspect_spans ~, TEFF_SPLAT_
#define teff_constant_aspect_constant ~, TEFF_SPLAT_
#define teff_uncheck_aspect_uncheck ~, TEFF_SPLAT_

#endif
