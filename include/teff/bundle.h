/* Bundles: structs of views and values that reach a kernel as one argument. */
#ifndef TEFF_BUNDLE_H
#define TEFF_BUNDLE_H

#include "detail/lib/hide_macros.h"

#include "detail/lib/roles.h"

/* TEFF_BUNDLE(B, fields...); declares the struct B. A field is one of:
 *   view(T, rank, name)   views(T, rank, name, count)   value(T, name)   bundle(Other, name)
 * Unused entries of an array stay {0}. A launch takes at most 256 views in all. */
#define TEFF_BUNDLE(...) \
  TEFF_NORMAL_BUNDLE_(TEFF_FIRST_(__VA_ARGS__), ~TEFF_MAP_(TEFF_NORMAL_FIELD_, ~, __VA_ARGS__))

/* What inout_bundle and in_bundle give a kernel: the same struct, with spans in place of views. */
#define teff_spans(B) TEFF_CAT_(teff_spans_, B)
#define teff_const_spans(B) TEFF_CAT_(teff_const_spans_, B)

/* clang-format off */
#define TEFF_FIELD_view(T, R, n)         ~, (TEFF_VIEW_FIELD_, T, R, n, , 1)
#define TEFF_FIELD_views(T, R, n, count) ~, (TEFF_VIEW_FIELD_, T, R, n, [count], count)
#define TEFF_FIELD_value(...)            ~, (TEFF_VALUE_FIELD_, __VA_ARGS__)
#define TEFF_FIELD_bundle(...)           ~, (TEFF_BUNDLE_FIELD_, __VA_ARGS__)

/* For Teff's own macros. */
#define TEFF_FIELD_view_ TEFF_FIELD_view

#define TEFF_VIEW_FIELD_(A, B, T, R, n, brackets, count) \
  TEFF_MEMBER_(A, n brackets, teff_view(T, R), teff_span(T, R), teff_const_span(T, R)) \
  TEFF_IN_(A, entry)(TEFF_FIELD_ENTRY_(B, n, TEFF_SPAN_, R, T, count, 0)) \
  TEFF_IN_(A, layout)(TEFF_LAYOUT_(n, T))

#define TEFF_VALUE_FIELD_(A, B, T, n) \
  TEFF_MEMBER_(A, n, T, T, T) \
  TEFF_IN_(A, layout)(TEFF_VALUE_LAYOUT_(n, T, offsetof(teff_spans(B), n))) \
  TEFF_IN_(A, entry)(TEFF_FIELD_ENTRY_(B, n, TEFF_VALUE_, 0, T, 1, 0))

#define TEFF_BUNDLE_FIELD_(A, B, Other, n) \
  TEFF_MEMBER_(A, n, Other, teff_spans(Other), teff_const_spans(Other)) \
  TEFF_IN_(A, layout)(TEFF_NESTED_LAYOUTS_(n, TEFF_CAT_(teff_bundle_layouts_, Other), offsetof(teff_spans(B), n))) \
  TEFF_IN_(A, entry)(TEFF_FIELD_ENTRY_(B, n, TEFF_BUNDLE_, 0, Other, 1, TEFF_CAT_(teff_fields_, Other)))

#define TEFF_MEMBER_(A, declarator, held, written, read) \
  TEFF_IN_(A, field)(held declarator;) \
  TEFF_IN_(A, spans)(written declarator;) \
  TEFF_IN_(A, constant)(read declarator;)

#define TEFF_DEFINE_BUNDLE_(B, ...) \
  typedef struct B { TEFF_ROLES_(field, B, __VA_ARGS__) } B; \
  typedef struct { TEFF_ROLES_(spans, B, __VA_ARGS__) } teff_spans_##B; \
  typedef struct { TEFF_ROLES_(constant, B, __VA_ARGS__) } teff_const_spans_##B; \
  TEFF_DEFINE_LAYOUTS_(teff_bundle_layouts_##B, TEFF_ROLES_(layout, B, __VA_ARGS__)) \
  static const teff_role_ teff_fields_##B[] TEFF_UNUSED_ = {TEFF_ROLES_(entry, B, __VA_ARGS__) {0, 0, 0, 0, 0, 0, 0, 0, 0, {0, 0, 0}}}
/* clang-format on */

#define TEFF_NORMAL_FIELD_(unused, field) , TEFF_SECOND_(TEFF_FIELD_##field, (TEFF_UNKNOWN_ROLE_, #field))
#define TEFF_NORMAL_BUNDLE_(B, ...) TEFF_DEFINE_BUNDLE_(B, __VA_ARGS__)
#define TEFF_FIELD_ENTRY_(B, n, kind, rank, T, count, fields) \
  {#n, kind, 0, rank, sizeof(T), offsetof(teff_spans_##B, n), offsetof(B, n), count, fields, {0, 0, 0}},

#include "detail/lib/restore_macros.h"
#endif
