/* The functions of teff/detail/cpu/vector_math.h, under the names that the x86 vector ABI gives their forms.
 * glibc's forms for different widths round differently, so all of these use its one for AVX2. */
#define TEFF_SCALAR_MATH
#include <math.h>
#include <teff/detail/cpu/vector_math.h>

int teff_vector_math_(void) { return 1; }

#ifdef __x86_64__
#include <immintrin.h>

#define FOR(features) __attribute__((target(features)))

#if defined __GLIBC__ && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#define DEFINE_SOURCE(V, lanes, name) FOR("avx2") V source_##name(V x) __asm__("_ZGVdN" #lanes "v_" #name);
#else
#define DEFINE_SOURCE(V, lanes, name)                  \
  FOR("avx2") static V source_##name(V x) {            \
    for (int k = 0; k < lanes; k++) x[k] = name(x[k]); \
    return x;                                          \
  }
#endif

#define DEFINE_FORM(features, V, prefix, name)                        \
  TEFF_API_ FOR(features)                                             \
  V name##_##prefix(V x) __asm__("_ZGV" #prefix "v_teff_" #name "_"); \
  FOR(features) V name##_##prefix(V x)

/* Lanes with no argument get 1/2, which takes no function's slow path. The exponential of an argument below
 * `zero_below` is 0, and such lanes are kept from the slow path too: the tail of a Gaussian is full of them.
 */
#define DEFINE_FORMS(T, tag, suffix, half, lanes, twice, name, zero_below)                                \
  DEFINE_SOURCE(__m256##tag, lanes, name)                                                                 \
  FOR("avx2") TEFF_INLINE_ __m256##tag name##_of(__m256##tag x) {                                         \
    if (!(zero_below)) return source_##name(x);                                                           \
    const __m256##tag vanishes = _mm256_cmp_##suffix(x, _mm256_set1_##suffix(zero_below), _CMP_LT_OQ);    \
    return _mm256_andnot_##suffix(vanishes, source_##name(_mm256_andnot_##suffix(vanishes, x)));          \
  }                                                                                                       \
  TEFF_API_ T teff_##name##_(T x);                                                                        \
  FOR("avx2") T teff_##name##_(T x) {                                                                     \
    __m256##tag all = _mm256_set1_##suffix(0.5F);                                                         \
    all[0] = x;                                                                                           \
    return name##_of(all)[0];                                                                             \
  }                                                                                                       \
  DEFINE_FORM("avx2", __m128##tag, bN##half, name) {                                                      \
    return _mm256_cast##suffix##256_##suffix##128(                                                        \
        name##_of(_mm256_insertf128_##suffix(_mm256_set1_##suffix(0.5F), x, 0)));                         \
  }                                                                                                       \
  DEFINE_FORM("avx2", __m256##tag, cN##lanes, name) { return name##_of(x); }                              \
  DEFINE_FORM("avx2", __m256##tag, dN##lanes, name) { return name##_of(x); }                              \
  DEFINE_FORM("avx512f,avx512dq", __m512##tag, eN##twice, name) {                                         \
    const __m256##tag low = name##_of(_mm512_cast##suffix##512_##suffix##256(x));                         \
    return JOIN_##suffix(_mm512_cast##suffix##256_##suffix##512(low), name##_of(HIGH_##suffix(x, 1)), 1); \
  }

#define HIGH_pd _mm512_extractf64x4_pd
#define HIGH_ps _mm512_extractf32x8_ps
#define JOIN_pd _mm512_insertf64x4
#define JOIN_ps _mm512_insertf32x8

#define IS_EXP(name) (__builtin_strcmp(#name, "exp") == 0)
#define DEFINE_BOTH(name)                                             \
  DEFINE_FORMS(double, d, pd, 2, 4, 8, name, IS_EXP(name) ? -746 : 0) \
  DEFINE_FORMS(float, , ps, 4, 8, 16, name##f, IS_EXP(name) ? -104 : 0)

TEFF_VECTOR_FUNCTIONS_(DEFINE_BOTH)
#endif
