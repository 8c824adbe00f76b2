/* Preprocessor tools for the public headers. Names that end in an underscore are not for users. */
#ifndef TEFF_DETAIL_LIB_MACROS_H
#define TEFF_DETAIL_LIB_MACROS_H

#ifdef __cplusplus
#define TEFF_BEGIN_C_ extern "C" {
#define TEFF_END_C_ }
#define TEFF_AUTO_ auto
#define TEFF_ASSERT_ static_assert
extern "C++" template <typename T_> T_ teff_unqualified_(const volatile T_ &);
#define TEFF_UNQUALIFIED_(...) __typeof__(teff_unqualified_(__VA_ARGS__))
#else
#define TEFF_BEGIN_C_
#define TEFF_END_C_
#define TEFF_AUTO_ __auto_type
#define TEFF_ASSERT_ _Static_assert
#if __GNUC__ >= 11 || defined __clang__
#define TEFF_UNQUALIFIED_(...) __typeof__((void)0, __VA_ARGS__)
#else
/* Before gcc 11, only a cast drops qualifiers. Neither a comma nor __auto_type does. */
#define TEFF_UNQUALIFIED_(...) __typeof__(__extension__(__typeof__((void)0, __VA_ARGS__))(__VA_ARGS__))
#endif
#endif

#define TEFF_API_ __attribute__((__visibility__("default")))
#define TEFF_UNUSED_ __attribute__((__unused__))
#define TEFF_INLINE_ static inline __attribute__((__always_inline__, __unused__))
#define TEFF_RARELY_(condition) __builtin_expect(!!(condition), 0)

/* Both compilers number their type classes alike. */
#define TEFF_IS_KIND_(T, kind) (__builtin_classify_type(*(T *)0) == TEFF_CLASS_##kind##_)
enum { TEFF_CLASS_INTEGER_ = 1, TEFF_CLASS_POINTER_ = 5, TEFF_CLASS_REAL_ = 8, TEFF_CLASS_COMPLEX_ = 9 };

/* For a macro that may stand in another's argument, where gcc before 11 would move the pragma out of its
 * place. */
#if __GNUC__ >= 11 || defined __clang__
#define TEFF_INNER_PRAGMA_(text) _Pragma(text)
#else
#define TEFF_INNER_PRAGMA_(text)
#endif

#define TEFF_CAT_(a, b) TEFF_PASTE_(a, b)
#define TEFF_PASTE_(a, b) a##b
#define TEFF_STRING_(...) TEFF_QUOTE_(__VA_ARGS__)
#define TEFF_QUOTE_(...) #__VA_ARGS__
#define TEFF_SPLAT_(...) __VA_ARGS__
#define TEFF_DROP_(...)
#define TEFF_FIRST_(...) TEFF_FIRST_OF_(__VA_ARGS__, ~)
#define TEFF_FIRST_OF_(first, ...) first
#define TEFF_SECOND_(...) TEFF_SECOND_OF_(__VA_ARGS__, ~)
#define TEFF_SECOND_OF_(first, second, ...) second

/* Calls `macro` with a fresh name first, so that nested statement expressions shadow nothing. */
#define TEFF_FRESH_(macro, ...) TEFF_FRESH_AS_(macro, TEFF_CAT_(teff_local_, __COUNTER__), __VA_ARGS__)
#define TEFF_FRESH_AS_(macro, ...) macro(__VA_ARGS__)

/* The number of arguments, from 1 to 34. */
#define TEFF_COUNT_(...)                                                                                     \
  TEFF_NTH_(__VA_ARGS__, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, \
            13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define TEFF_NTH_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, \
                  a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, count, ...)          \
  count

/* The number of arguments after the first, as one token: up to 8, then one that names the mistake. */
#define TEFF_COUNT_REST_(...) TEFF_TWELFTH_(__VA_ARGS__, over_8, over_8, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define TEFF_TWELFTH_(a, b, c, d, e, f, g, h, i, j, k, count, ...) count

/* Turns `indices..., value` into `value, indices..., 0`. */
#define TEFF_SPLIT_LAST_(...) TEFF_CAT_(TEFF_SPLIT_, TEFF_COUNT_(__VA_ARGS__))(__VA_ARGS__)
#define TEFF_SPLIT_1(last) last, 0
#define TEFF_SPLIT_2(a, last) last, a, 0
#define TEFF_SPLIT_3(a, b, last) last, a, b, 0
#define TEFF_SPLIT_4(a, b, c, last) last, a, b, c, 0
#define TEFF_SPLIT_5(a, b, c, d, last) last, a, b, c, d, 0
#define TEFF_SPLIT_6(a, b, c, d, e, last) last, a, b, c, d, e, 0
#define TEFF_SPLIT_7(a, b, c, d, e, f, last) last, a, b, c, d, e, f, 0
#define TEFF_SPLIT_8(a, b, c, d, e, f, g, last) last, a, b, c, d, e, f, g, 0
#define TEFF_SPLIT_9(a, b, c, d, e, f, g, h, last) last, a, b, c, d, e, f, g, h, 0

/* `f(context, item)` for each item after the first, which lets the list be empty in ISO C. */
#define TEFF_MAP_(f, context, ...) TEFF_CAT_(TEFF_MAP_, TEFF_COUNT_(__VA_ARGS__))(f, context, __VA_ARGS__)
#define TEFF_MAP_1(f, c, skip)
#define TEFF_MAP_2(f, c, skip, x) f(c, x)
#define TEFF_MAP_3(f, c, skip, x, ...) f(c, x) TEFF_MAP_2(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_4(f, c, skip, x, ...) f(c, x) TEFF_MAP_3(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_5(f, c, skip, x, ...) f(c, x) TEFF_MAP_4(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_6(f, c, skip, x, ...) f(c, x) TEFF_MAP_5(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_7(f, c, skip, x, ...) f(c, x) TEFF_MAP_6(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_8(f, c, skip, x, ...) f(c, x) TEFF_MAP_7(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_9(f, c, skip, x, ...) f(c, x) TEFF_MAP_8(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_10(f, c, skip, x, ...) f(c, x) TEFF_MAP_9(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_11(f, c, skip, x, ...) f(c, x) TEFF_MAP_10(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_12(f, c, skip, x, ...) f(c, x) TEFF_MAP_11(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_13(f, c, skip, x, ...) f(c, x) TEFF_MAP_12(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_14(f, c, skip, x, ...) f(c, x) TEFF_MAP_13(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_15(f, c, skip, x, ...) f(c, x) TEFF_MAP_14(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_16(f, c, skip, x, ...) f(c, x) TEFF_MAP_15(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_17(f, c, skip, x, ...) f(c, x) TEFF_MAP_16(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_18(f, c, skip, x, ...) f(c, x) TEFF_MAP_17(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_19(f, c, skip, x, ...) f(c, x) TEFF_MAP_18(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_20(f, c, skip, x, ...) f(c, x) TEFF_MAP_19(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_21(f, c, skip, x, ...) f(c, x) TEFF_MAP_20(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_22(f, c, skip, x, ...) f(c, x) TEFF_MAP_21(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_23(f, c, skip, x, ...) f(c, x) TEFF_MAP_22(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_24(f, c, skip, x, ...) f(c, x) TEFF_MAP_23(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_25(f, c, skip, x, ...) f(c, x) TEFF_MAP_24(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_26(f, c, skip, x, ...) f(c, x) TEFF_MAP_25(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_27(f, c, skip, x, ...) f(c, x) TEFF_MAP_26(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_28(f, c, skip, x, ...) f(c, x) TEFF_MAP_27(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_29(f, c, skip, x, ...) f(c, x) TEFF_MAP_28(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_30(f, c, skip, x, ...) f(c, x) TEFF_MAP_29(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_31(f, c, skip, x, ...) f(c, x) TEFF_MAP_30(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_32(f, c, skip, x, ...) f(c, x) TEFF_MAP_31(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_33(f, c, skip, x, ...) f(c, x) TEFF_MAP_32(f, c, ~, __VA_ARGS__)
#define TEFF_MAP_34(...) TEFF_AT_MOST_32_ROLES_

#endif
