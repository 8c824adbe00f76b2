/* The roles of a kernel. TEFF_KERNEL walks its roles once per aspect, and each role's macro lists what it
 * adds to each aspect, as TEFF_IN_(A, aspect)(code). A is the aspect being built, and K is (kernel name,
 * rank).
 *
 *   trait     bits of teff_kernel_.traits           layout    the types that both compilers must agree on
 *   declare   types at file scope
 *   caller    a parameter of the launch function    address   its address, for teff_launch_
 *   field     a member of the arguments             entry     a teff_role_
 *   parameter a parameter of the body               before, pass, after    one iteration around the body
 *   partial, identity, join, deliver    partial results
 *   merge, open, flush       private copies of a scatter target or a reduced array */
#ifndef TEFF_DETAIL_LIB_ROLES_H
#define TEFF_DETAIL_LIB_ROLES_H

#include "../../reducer.h"
#include "../../scatter.h"
#include "../abi/gpu_launch.h"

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
#define TEFF_ROLE_reduce_array(op, T, ...) TEFF_OF_TYPE_(T, TEFF_RESULT_ARRAY_ROLE_, op, T, __VA_ARGS__)
#define TEFF_ROLE_scatter(op, T, ...)     TEFF_OF_TYPE_(T, TEFF_SCATTER_ROLE_, op, T, __VA_ARGS__)
#define TEFF_ROLE_scratch(T, ...)         TEFF_OF_TYPE_(T, TEFF_SCRATCH_ROLE_, T, __VA_ARGS__)
#define TEFF_ROLE_in_bundle(...)          ~, (TEFF_BUNDLE_ROLE_, TEFF_READ, teff_const_spans, __VA_ARGS__)
#define TEFF_ROLE_inout_bundle(...)       ~, (TEFF_BUNDLE_ROLE_, TEFF_WRITE, teff_spans, __VA_ARGS__)

/* For Teff's own macros. */
#define TEFF_ROLE_value_ TEFF_ROLE_value
#define TEFF_ROLE_in_array_ TEFF_ROLE_in_array
#define TEFF_ROLE_inout_array_ TEFF_ROLE_inout_array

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
  TEFF_IN_(A, caller)(, const __typeof__(T) teff_given_##n##_) \
  TEFF_IN_(A, address)(TEFF_HELD_(teff_given_##n##_, T),) \
  TEFF_IN_(A, field)(__typeof__(T) n;) \
  TEFF_SEEN_(A, n, T, TEFF_READ_ONLY_CELL_(teff_a_->n, T, n)) \
  TEFF_IN_(A, layout)(TEFF_VALUE_LAYOUT_(n, T, offsetof(TEFF_OWN_(block, TEFF_FIRST_ K), arguments_.n))) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_VALUE_, TEFF_READ, 0, T))

#define TEFF_SPAN_ROLE_(A, K, access, span, T, R, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, R), span(T, R), span(T, R), teff_span_##n##_) \
  TEFF_IN_(A, trait)(| (R > 0 ? TEFF_HAS_SPANS_ : 0) | (R > 1 ? TEFF_HAS_COLUMNS_ : 0) | (R == 2 ? TEFF_HAS_MATRIX_ : R > 2 ? TEFF_HAS_BOX_ : 0)) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_SPAN_, access, R, T)) \
  TEFF_IN_(A, before)(TEFF_SPECIALIZE_(teff_span_##n##_, teff_a_->n, access))

#define TEFF_ARRAY_ROLE_(A, K, access, qualifier, T, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, 1), qualifier T *, qualifier T *, TEFF_MARKED_(teff_a_->n, access)) \
  TEFF_IN_(A, trait)(| TEFF_HAS_SPANS_) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_ARRAY_, access, 1, T))

#define TEFF_EACH_IN_ROLE_(A, K, T, n) \
  TEFF_EACH_ROLE_(A, K, TEFF_READ, teff_const_span, T, n, T, TEFF_READ_ONLY_CELL_(teff_cell_##n##_, T, n))

#define TEFF_EACH_OUT_ROLE_(A, K, access, T, n) \
  TEFF_EACH_ROLE_(A, K, access, teff_span, T, n, T *, TEFF_LENT_(teff_cell_##n##_, n, 1)) \
  TEFF_IN_(A, after)(if (teff_stores_(teff_c_, TEFF_PLACE_(K, n))) TEFF_ASSIGN_(TEFF_ELEMENT_AT_(K, n), teff_cell_##n##_);)

#define TEFF_EACH_ROLE_(A, K, access, span, T, n, seen, argument) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, TEFF_SECOND_ K), span(T, TEFF_SECOND_ K), seen, argument) \
  TEFF_IN_(A, trait)(| TEFF_HAS_EACH_ | (sizeof(T) > 2 ? TEFF_HAS_WORDS_ : 0)) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_EACH_, access, TEFF_SECOND_ K, T)) \
  TEFF_IN_(A, before)( \
    TEFF_SPECIALIZE_(teff_span_##n##_, teff_a_->n, teff_c_.chained_ ? TEFF_WRITE : access) \
    T teff_cell_##n##_; \
    if (access == TEFF_OVERWRITE) __builtin_memset(&teff_cell_##n##_, 0, sizeof(T)); \
    else if (!TEFF_CHAIN_TAKES_(TEFF_PLACE_(K, n), teff_cell_##n##_)) TEFF_ASSIGN_(teff_cell_##n##_, TEFF_ELEMENT_AT_(K, n));) \
  TEFF_IN_(A, after)(TEFF_CHAIN_GIVES_(TEFF_PLACE_(K, n), teff_cell_##n##_);)

#define TEFF_RESULT_ROLE_(A, K, scans, op, T, n) \
  TEFF_PARTIAL_ROLE_(A, K, op, T, n) \
  TEFF_IN_(A, declare)(TEFF_DECLARE_RESULT_POINTER_(TEFF_OF_ROLE_(pointer, K, n), TEFF_PARTIAL_(op, T));) \
  TEFF_IN_(A, caller)(, TEFF_OF_ROLE_(pointer, K, n) teff_given_##n##_) \
  TEFF_IN_(A, address)(TEFF_HAS_ROOM_(teff_given_##n##_) ? &teff_given_##n##_ : 0,) \
  TEFF_IN_(A, trait)(| (!scans ? TEFF_REDUCES_ : TEFF_SCANS_ | (TEFF_COMMUTES_(op) ? 0 : TEFF_ORDERED_))) \
  TEFF_IN_(A, entry)(TEFF_RESULT_ENTRY_(K, op, T, n, TEFF_RESULT_, 0))

#define TEFF_RESULT_VIEW_ROLE_(A, K, op, T, n) \
  TEFF_PARTIAL_ROLE_(A, K, op, T, n) \
  TEFF_TAKEN_(A, n, teff_view(TEFF_PARTIAL_(op, T), 0)) \
  TEFF_IN_(A, trait)(| TEFF_REDUCES_) \
  TEFF_IN_(A, field)(TEFF_PARTIAL_(op, T) *n;) \
  TEFF_IN_(A, entry)(TEFF_RESULT_ENTRY_(K, op, T, n, TEFF_RESULT_VIEW_, TEFF_PLACE_(K, n))) \
  TEFF_IN_(A, deliver)(TEFF_ASSIGN_(*teff_a_->n, teff_r_->n);)

#define TEFF_PARTIAL_ROLE_(A, K, op, T, n) \
  TEFF_SEEN_(A, n, TEFF_PARTIAL_(op, T) *, TEFF_LENT_(teff_r_->n, n, 1)) \
  TEFF_IN_(A, declare)(TEFF_DECLARE_SCALAR_(TEFF_OF_ROLE_(scalar, K, n), T);) \
  TEFF_IN_(A, layout)(TEFF_LAYOUT_(n, T)) \
  TEFF_IN_(A, partial)(TEFF_PARTIAL_(op, T) n;) \
  TEFF_IN_(A, identity)(TEFF_RESET_ALL_(op, T, teff_r_->n)) \
  TEFF_IN_(A, join)(TEFF_JOIN_ALL_(op, T, teff_r_->n, teff_part_->n))

#define TEFF_SCATTER_ROLE_(A, K, operation, T, R, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_view(T, R), teff_target(T, R), teff_target(T, R), teff_target_##n##_) \
  TEFF_IN_(A, trait)(| TEFF_SCATTERS_ | (R > 1 ? TEFF_HAS_COLUMNS_ : 0)) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_TARGET_, TEFF_WRITE, R, T)) \
  TEFF_IN_(A, before)( \
    teff_target(T, R) teff_target_##n##_ = teff_a_->n; \
    teff_target_##n##_.route_.op_ = teff_scatter_##operation##_; \
    if (teff_c_.strategy_) teff_target_##n##_.route_.strategy_ = teff_c_.strategy_; \
    TEFF_ASSUME_(teff_target_##n##_.span_)) \
  TEFF_IN_(A, merge)(if (teff_offset_ == TEFF_PLACE_(K, n)) TEFF_MERGE_(operation, T)) \
  TEFF_IN_(A, open)(TEFF_FOR_SHARED_(teff_a_->n, TEFF_RESET_SCALARS_(operation, T, *teff_shared_))) \
  TEFF_IN_(A, flush)(TEFF_FOR_SHARED_(teff_a_->n, TEFF_FLUSH_(operation, T, teff_a_->n)))

/* On the CPU, each thread's arguments point to its own copy. */
#define TEFF_RESULT_ARRAY_ROLE_(A, K, op, T, n) \
  TEFF_TAKEN_(A, n, teff_view(TEFF_PARTIAL_(op, T), 1)) \
  TEFF_SEEN_(A, n, TEFF_PARTIAL_(op, T) *__restrict, TEFF_OWN_COPY_(teff_a_->n)) \
  TEFF_IN_(A, field)(struct { TEFF_PARTIAL_(op, T) *data_; teff_copies_ copies_; } n;) \
  TEFF_IN_(A, layout)(TEFF_LAYOUT_(n, T)) \
  TEFF_IN_(A, trait)(| TEFF_SCATTERS_ | TEFF_REDUCES_ARRAYS_) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_RESULT_ARRAY_, TEFF_OVERWRITE, 1, TEFF_PARTIAL_(op, T))) \
  TEFF_IN_(A, merge)(if (teff_offset_ == TEFF_PLACE_(K, n)) TEFF_MERGE_ARRAY_(op, T)) \
  TEFF_IN_(A, open)(TEFF_OPEN_COPIES_(op, T, teff_a_->n)) \
  TEFF_IN_(A, flush)(TEFF_JOIN_COPIES_(op, T, teff_a_->n))

/* On a GPU, `data` arrives as an offset into the team's scratch. */
#define TEFF_SCRATCH_ROLE_(A, K, T, R, n) \
  TEFF_TYPED_ROLE_(A, n, T, teff_tuple, teff_span(T, R), teff_span(T, R), teff_span_##n##_) \
  TEFF_IN_(A, trait)(| TEFF_HAS_SCRATCH_) \
  TEFF_IN_(A, entry)(TEFF_ENTRY_(K, n, TEFF_SCRATCH_, TEFF_WRITE, R, T)) \
  TEFF_IN_(A, before)( \
    teff_span(T, R) teff_span_##n##_ = teff_a_->n; \
    teff_span_##n##_.data_ = TEFF_SCRATCH_AT_(teff_span_##n##_.data_); \
    teff_span_##n##_.stride_[R ? R - 1 : 0] = 1; \
    if (teff_c_.layout_ != TEFF_CHECKED_) teff_span_##n##_.check_ = 0;)

#define TEFF_BUNDLE_ROLE_(A, K, access, spans, B, n) \
  TEFF_TYPED_ROLE_(A, n, spans(B), B, spans(B), spans(B), teff_a_->n) \
  TEFF_IN_(A, trait)(| TEFF_HAS_SPANS_) \
  TEFF_IN_(A, entry)({#n, TEFF_BUNDLE_, access, 0, sizeof(B), TEFF_PLACE_(K, n), 0, 1, TEFF_CAT_(teff_fields_, B), {0, 0, 0}},) \
  TEFF_IN_(A, layout)(TEFF_NESTED_LAYOUTS_(n, TEFF_CAT_(teff_bundle_layouts_, B), offsetof(TEFF_OWN_(block, TEFF_FIRST_ K), arguments_.n)))

/* Aspects that most roles share. */

#define TEFF_TAKEN_(A, n, passed) \
  TEFF_IN_(A, caller)(, passed teff_given_##n##_) \
  TEFF_IN_(A, address)(&teff_given_##n##_,)

/* A change to a parameter would end with the iteration, and is nearly always a `*` that is missing. */
#define TEFF_SEEN_(A, n, seen, argument) \
  TEFF_IN_(A, parameter)(, const __typeof__(seen) n TEFF_UNUSED_) \
  TEFF_IN_(A, pass)(, argument)

#define TEFF_TYPED_ROLE_(A, n, T, passed, kept, seen, argument) \
  TEFF_TAKEN_(A, n, passed) \
  TEFF_SEEN_(A, n, seen, argument) \
  TEFF_IN_(A, field)(kept n;) \
  TEFF_IN_(A, layout)(TEFF_LAYOUT_(n, T))

/* clang-format on */

#define TEFF_PLACE_(K, n) offsetof(TEFF_OWN_(arguments, TEFF_FIRST_ K), n)
#define TEFF_ENTRY_(K, n, kind, access, rank, T) \
  {#n, kind, access, rank, sizeof(T), TEFF_PLACE_(K, n), 0, 1, 0, {0, 0, 0}},
#define TEFF_RESULT_ENTRY_(K, op, T, n, kind, place) \
  {#n,                                               \
   kind,                                             \
   TEFF_OVERWRITE,                                   \
   0,                                                \
   sizeof(TEFF_PARTIAL_(op, T)),                     \
   place,                                            \
   offsetof(TEFF_OWN_(partial, TEFF_FIRST_ K), n),   \
   1,                                                \
   0,                                                \
   TEFF_NUMBERS_(op, T, TEFF_OF_ROLE_(scalar, K, n))},
#define TEFF_NUMBERS_(op, T, S)                            \
  {!TEFF_COMMUTES_(op)                      ? TEFF_OPAQUE  \
   : __builtin_types_compatible_p(S, _Bool) ? TEFF_BOOL    \
   : TEFF_IS_KIND_(S, INTEGER)              ? TEFF_SIGNED  \
   : TEFF_IS_KIND_(S, REAL)                 ? TEFF_REAL    \
   : TEFF_IS_KIND_(S, COMPLEX)              ? TEFF_COMPLEX \
                                            : TEFF_OPAQUE,              \
   (uint8_t)sizeof(S), (int)sizeof(T) / (int)sizeof(S)}

/* A `float *` passed for a `double` result would be overrun, but C asks only for a warning. A transparent
 * union makes it an error under any options. gcc's -Wpedantic objects to each use of one, so under gcc a
 * pragma makes the warning an error, from here to the end of the file. Only -w defeats that. teffcc then
 * defines TEFF_QUIET_, and without teffcc the launch is refused if the optimizer can see the size of the
 * variable. clang's analyzer does not see that a function stores through such a union. */
#if defined TEFF_DEVICE_PASS || defined __clang_analyzer__
#define TEFF_DECLARE_RESULT_POINTER_(Pointer, T) typedef T *Pointer
#define TEFF_HAS_ROOM_(pointer) 1
#elif defined __clang__ || defined TEFF_QUIET_
#define TEFF_DECLARE_RESULT_POINTER_(Pointer, T)         \
  typedef union __attribute__((__transparent_union__)) { \
    T *pointer_;                                         \
  } Pointer
#define TEFF_HAS_ROOM_(pointer) 1
#else
#define TEFF_DECLARE_RESULT_POINTER_(Pointer, T) \
  _Pragma("GCC diagnostic error \"-Wincompatible-pointer-types\"") TEFF_REFUSE_INTEGERS_ typedef T *Pointer
/* Earlier versions convert integers to pointers in padding.h. */
#if __GNUC__ >= 11
#define TEFF_REFUSE_INTEGERS_ _Pragma("GCC diagnostic error \"-Wint-conversion\"")
#else
#define TEFF_REFUSE_INTEGERS_
#endif
#define TEFF_HAS_ROOM_(pointer) (__builtin_object_size(pointer, 0) >= sizeof *pointer)
#endif

/* The body gets a copy of any value but an array. */
#define TEFF_READ_ONLY_CELL_(cell, T, n) \
  TEFF_IF_ARRAY_(T, *(const __typeof__(T) *)TEFF_LENT_(cell, n, 0), cell)

/* A copy of a span in which what the layout promises is a constant. */
#define TEFF_SPECIALIZE_(copy, span, access)     \
  TEFF_UNQUALIFIED_(span) copy = span;           \
  copy.data_ = TEFF_MARKED_(copy.data_, access); \
  TEFF_ASSUME_(copy)
#define TEFF_ASSUME_(span)                                                                   \
  if (teff_c_.layout_ == TEFF_ROW_ || TEFF_WIDTH_OF_(teff_c_.layout_))                       \
    span.stride_[TEFF_LAST_AXIS_(span)] = 1;                                                 \
  if (TEFF_WIDTH_OF_(teff_c_.layout_) && TEFF_LAST_AXIS_(span) == 1)                         \
    span.stride_[0] = span.extent_[TEFF_LAST_AXIS_(span)] = TEFF_WIDTH_OF_(teff_c_.layout_); \
  if (teff_c_.layout_ == TEFF_COLUMN_) span.stride_[0] = 1;                                  \
  if (teff_c_.layout_ != TEFF_CHECKED_) span.check_ = 0;

#define TEFF_LAST_AXIS_(span) (sizeof span.stride_ / sizeof(teff_index) - 1)

#define TEFF_ELEMENT_AT_(K, n) teff_span_##n##_.data_[TEFF_EACH_OFFSET_(K, teff_span_##n##_)]
#define TEFF_OFFSET_AT_(K, span, point) TEFF_OFFSET_OF_(span TEFF_POINT_(TEFF_SECOND_ K, point), 0)
#define TEFF_OFFSET_OF_(...) TEFF_OFFSET_(__VA_ARGS__)

#define TEFF_POINT_(rank, point) TEFF_CAT_(TEFF_POINT_, rank)(point)
#define TEFF_POINT_1(point) , point->at_[0]
#define TEFF_POINT_2(point) TEFF_POINT_1(point), point->at_[1]
#define TEFF_POINT_3(point) TEFF_POINT_2(point), point->at_[2]
#define TEFF_POINT_4(point) TEFF_POINT_3(point), point->at_[3]
#define TEFF_POINT_5(point) TEFF_POINT_4(point), point->at_[4]
#define TEFF_POINT_6(point) TEFF_POINT_5(point), point->at_[5]

/* The name of one of the definitions that belong to a kernel. */
#define TEFF_OWN_(what, name) TEFF_CAT_(teff_##what##_of_, name)

#define TEFF_OF_ROLE_(what, K, n) TEFF_CAT_(teff_##what##_##n##_of_, TEFF_FIRST_ K)

/* Walking the roles. They are checked and put in one form once, by TEFF_NORMAL_ROLE_. */
#define TEFF_NORMAL_ROLE_(unused, role) , TEFF_SECOND_(TEFF_ROLE_##role, (TEFF_UNKNOWN_ROLE_, #role))
#define TEFF_ROLES_(aspect, K, ...) TEFF_MAP_(TEFF_VISIT_, (teff_##aspect##_aspect_, K), __VA_ARGS__)
#define TEFF_VISIT_(context, role) TEFF_VISIT_SPLIT_(TEFF_SPLAT_ context, TEFF_SPLAT_ role)
#define TEFF_VISIT_SPLIT_(...) TEFF_VISIT_ROLE_(__VA_ARGS__)
#define TEFF_VISIT_ROLE_(A, K, macro, ...) macro(A, K, __VA_ARGS__)

/* Gives TEFF_SPLAT_ if the aspects match, and TEFF_DROP_ if not. */
#define TEFF_IN_(A, aspect) TEFF_SECOND_(A##aspect, TEFF_DROP_)
#define teff_trait_aspect_trait ~, TEFF_SPLAT_
#define teff_declare_aspect_declare ~, TEFF_SPLAT_
#define teff_layout_aspect_layout ~, TEFF_SPLAT_
#define teff_caller_aspect_caller ~, TEFF_SPLAT_
#define teff_address_aspect_address ~, TEFF_SPLAT_
#define teff_field_aspect_field ~, TEFF_SPLAT_
#define teff_entry_aspect_entry ~, TEFF_SPLAT_
#define teff_parameter_aspect_parameter ~, TEFF_SPLAT_
#define teff_before_aspect_before ~, TEFF_SPLAT_
#define teff_pass_aspect_pass ~, TEFF_SPLAT_
#define teff_after_aspect_after ~, TEFF_SPLAT_
#define teff_partial_aspect_partial ~, TEFF_SPLAT_
#define teff_identity_aspect_identity ~, TEFF_SPLAT_
#define teff_join_aspect_join ~, TEFF_SPLAT_
#define teff_deliver_aspect_deliver ~, TEFF_SPLAT_
#define teff_merge_aspect_merge ~, TEFF_SPLAT_
#define teff_open_aspect_open ~, TEFF_SPLAT_
#define teff_flush_aspect_flush ~, TEFF_SPLAT_
#define teff_spans_aspect_spans ~, TEFF_SPLAT_
#define teff_constant_aspect_constant ~, TEFF_SPLAT_

#endif
