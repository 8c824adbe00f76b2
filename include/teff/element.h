/* Element types, and the view and span types that each one has. */
#ifndef TEFF_ELEMENT_H
#define TEFF_ELEMENT_H

#include <stddef.h>
#include <stdint.h>

#include "detail/lib/hide_macros.h"

#include "detail/lib/pointers.h"

typedef int64_t teff_index;
__extension__ typedef double _Complex teff_complex;
__extension__ typedef float _Complex teff_complexf;

enum { TEFF_MAX_RANK = 8, TEFF_MAX_INDICES = 6, TEFF_MAX_ALIGNMENT = 256 };

typedef enum { TEFF_HOST, TEFF_DEVICE } teff_side;

typedef enum { TEFF_OPAQUE = 1, TEFF_BOOL, TEFF_SIGNED, TEFF_UNSIGNED, TEFF_REAL, TEFF_COMPLEX } teff_kind;

typedef struct {
  teff_kind kind;
  size_t size;
} teff_element;

/* A handle to a window on an allocation. Its public members are extent[], stride[] and origin[]. */
#define teff_view(T, rank) TEFF_TYPE_(teff_view_, T, rank)

/* Memory that can be touched here and now. It has the same members, and `data`. */
#define teff_span(T, rank) TEFF_TYPE_(teff_span_, T, rank)
#define teff_const_span(T, rank) TEFF_TYPE_(teff_const_span_, T, rank)

/* What a scatter role gives its kernel. */
#define teff_target(T, rank) TEFF_TYPE_(teff_target_, T, rank)

/* The partial results of minloc and maxloc, and of a compensated sum. */
#define teff_located(T) TEFF_CAT_(teff_located_, T)
#define teff_compensated(T) TEFF_CAT_(teff_compensated_, T)

#define teff_element_of(T) teff_describe_(TEFF_KIND_(T), sizeof(T))

/* Makes the type with the one-word name T usable in views. Use it once, at file scope. */
#define TEFF_ELEMENT(T) TEFF_ELEMENT_(T, TEFF_OPAQUE)

/* Makes `name` another name for T, if it is not one already, and lets their views mix. */
#define TEFF_ALIAS(name, T) \
  typedef T name;           \
  TEFF_ALIAS_(name, T)

typedef struct {
  struct teff_allocation_ *allocation;
  uint64_t generation;
  uint64_t owner;    /* the ticket of an owner; zero in a window */
  teff_index offset; /* of the first element, in elements */
} teff_handle_;

/* How one thread's scatters reach their target. */
typedef struct {
  int32_t op_, strategy_;
  void *const *blocks_;
  void *state_;
  teff_index first_, count_; /* the target's footprint, in elements from its `data` */
} teff_route_;

TEFF_INLINE_ teff_element teff_describe_(teff_kind kind, size_t size) {
  teff_element element = {kind, size};
  return element;
}

#define TEFF_TYPE_(family, T, rank) family##T##_##rank
#define TEFF_FAMILY_(T) TEFF_CAT_(teff_family_, T)
#define TEFF_KIND_(T) ((teff_kind)sizeof(((TEFF_FAMILY_(T) *)0)->kind_))
#define TEFF_RANK_(v) ((int)sizeof *(v).rank_ - 1)

/* A public member has a second name for Teff's macros, since the program may have a macro of the first. */
#define TEFF_AXES_(R) TEFF_AXIS_LIST_(R, extent) TEFF_AXIS_LIST_(R, stride) TEFF_AXIS_LIST_(R, origin)
#define TEFF_AXIS_LIST_(R, name)                          \
  union {                                                 \
    teff_index name[R + (R == 0)], name##_[R + (R == 0)]; \
  };

#define TEFF_EACH_RANK_(f, ...)                                                             \
  f(0, __VA_ARGS__) f(1, __VA_ARGS__) f(2, __VA_ARGS__) f(3, __VA_ARGS__) f(4, __VA_ARGS__) \
      f(5, __VA_ARGS__) f(6, __VA_ARGS__) f(7, __VA_ARGS__) f(8, __VA_ARGS__)

/* The unions' extra members take no space and are never read: macros find related types through them. */
#define TEFF_RANK_TYPES_(R, T)                       \
  typedef struct teff_const_span_##T##_##R {         \
    union {                                          \
      const T *data, *data_, *element_;              \
      char (*rank_)[R + 1];                          \
      struct teff_const_span_##T##_##R *const_span_; \
    };                                               \
    teff_index shift_;                               \
    uint64_t check_;                                 \
    TEFF_AXES_(R)                                    \
  } teff_const_span_##T##_##R;                       \
  typedef struct teff_span_##T##_##R {               \
    union {                                          \
      T *data, *data_, *element_;                    \
      char (*rank_)[R + 1];                          \
      teff_const_span_##T##_##R *const_span_;        \
    };                                               \
    teff_index shift_;                               \
    uint64_t check_;                                 \
    TEFF_AXES_(R)                                    \
  } teff_span_##T##_##R;                             \
  typedef struct teff_view_##T##_##R {               \
    union {                                          \
      teff_handle_ handle_;                          \
      T *element_;                                   \
      char (*rank_)[R + 1];                          \
      teff_span_##T##_##R *span_;                    \
      struct TEFF_BELOW_##R(T) * lower_;             \
      struct teff_family_##T *family_;               \
    };                                               \
    TEFF_AXES_(R)                                    \
  } teff_view_##T##_##R;                             \
  typedef struct {                                   \
    teff_span_##T##_##R span_;                       \
    teff_route_ route_;                              \
  } teff_target_##T##_##R;

#define TEFF_BELOW_0(T) teff_rank_0_has_no_axis_to_pick
#define TEFF_BELOW_1(T) teff_view_##T##_0
#define TEFF_BELOW_2(T) teff_view_##T##_1
#define TEFF_BELOW_3(T) teff_view_##T##_2
#define TEFF_BELOW_4(T) teff_view_##T##_3
#define TEFF_BELOW_5(T) teff_view_##T##_4
#define TEFF_BELOW_6(T) teff_view_##T##_5
#define TEFF_BELOW_7(T) teff_view_##T##_6
#define TEFF_BELOW_8(T) teff_view_##T##_7
#define TEFF_FAMILY_MEMBER_(R, T) teff_view_##T##_##R *teff_rank_##R;

struct teff_rank_0_has_no_axis_to_pick;

/* These end in a declaration that takes the user's semicolon. */
#define TEFF_FAMILY_TYPES_(T, element_kind)       \
  typedef struct teff_family_##T teff_family_##T; \
  TEFF_EACH_RANK_(TEFF_RANK_TYPES_, T)            \
  struct teff_family_##T {                        \
    char kind_[element_kind];                     \
    TEFF_EACH_RANK_(TEFF_FAMILY_MEMBER_, T)       \
  };                                              \
  TEFF_ASSERT_(__alignof__(T) <= TEFF_MAX_ALIGNMENT, "an element's alignment is at most 256 bytes")
#define TEFF_ELEMENT_(T, element_kind) \
  typedef struct {                     \
    T value;                           \
    teff_index index;                  \
  } teff_located_##T;                  \
  typedef struct {                     \
    T sum, error;                      \
  } teff_compensated_##T;              \
  TEFF_FAMILY_TYPES_(T, element_kind)

#define TEFF_RANK_ALIASES_(R, name, T)                            \
  typedef teff_view_##T##_##R teff_view_##name##_##R;             \
  typedef teff_span_##T##_##R teff_span_##name##_##R;             \
  typedef teff_const_span_##T##_##R teff_const_span_##name##_##R; \
  typedef teff_target_##T##_##R teff_target_##name##_##R;

#define TEFF_ALIAS_(name, T)                            \
  TEFF_EACH_RANK_(TEFF_RANK_ALIASES_, name, T)          \
  typedef teff_located_##T teff_located_##name;         \
  typedef teff_compensated_##T teff_compensated_##name; \
  typedef teff_family_##T teff_family_##name

TEFF_ASSERT_(sizeof(long) == 8 && sizeof(int) == 4, "Teff needs a 64-bit Unix ABI");
TEFF_ASSERT_(sizeof(teff_kind) == 4 && __alignof__(teff_element) == 8,
             "libteff's types need the standard layout: drop -fshort-enums and -fpack-struct");

TEFF_ELEMENT_(float, TEFF_REAL);
TEFF_ELEMENT_(double, TEFF_REAL);
TEFF_ELEMENT_(teff_complexf, TEFF_COMPLEX);
TEFF_ELEMENT_(teff_complex, TEFF_COMPLEX);
TEFF_ELEMENT_(char, (char)-1 < 1 ? TEFF_SIGNED : TEFF_UNSIGNED);
TEFF_ELEMENT_(int8_t, TEFF_SIGNED);
TEFF_ELEMENT_(int16_t, TEFF_SIGNED);
TEFF_ELEMENT_(int, TEFF_SIGNED);
TEFF_ELEMENT_(int64_t, TEFF_SIGNED);
TEFF_ELEMENT_(uint8_t, TEFF_UNSIGNED);
TEFF_ELEMENT_(uint16_t, TEFF_UNSIGNED);
TEFF_ELEMENT_(uint32_t, TEFF_UNSIGNED);
TEFF_ELEMENT_(uint64_t, TEFF_UNSIGNED);
TEFF_ALIAS_(short, int16_t);
TEFF_ALIAS_(signed, int);
TEFF_ALIAS_(int32_t, int);
TEFF_ALIAS_(unsigned, uint32_t);
TEFF_ALIAS_(long, int64_t);
TEFF_ALIAS_(teff_index, int64_t);
TEFF_ALIAS_(ptrdiff_t, int64_t);
TEFF_ALIAS_(intptr_t, int64_t);
TEFF_ALIAS_(intmax_t, int64_t);
TEFF_ALIAS_(size_t, uint64_t);
TEFF_ALIAS_(uintptr_t, uint64_t);
TEFF_ALIAS_(uintmax_t, uint64_t);

#ifdef __cplusplus
TEFF_ELEMENT_(bool, TEFF_BOOL);
#else
TEFF_ELEMENT_(_Bool, TEFF_BOOL);
#if __STDC_VERSION__ > 201710L
#pragma push_macro("bool")
#undef bool
TEFF_ALIAS_(bool, _Bool);
#pragma pop_macro("bool")
#endif
#ifdef __FLT16_MAX__
__extension__ typedef _Float16 teff_half;
TEFF_ELEMENT_(teff_half, TEFF_REAL);
TEFF_ALIAS_(_Float16, teff_half);
#endif
#endif

#include "detail/lib/restore_macros.h"
#endif
