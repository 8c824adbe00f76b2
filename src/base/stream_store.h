/* Stores that go to memory past the caches. */
#ifndef BASE_STREAM_STORE_H
#define BASE_STREAM_STORE_H

#include "cache.h"
#include <teff/detail/lib/macros.h>

#ifdef __x86_64__
#include <emmintrin.h>

enum { CAN_STREAM = 1 };

/* `to` is the start of a cache line. */
TEFF_INLINE_ void stream_line(void *to, const void *from) {
  _Pragma("GCC unroll 4") for (int k = 0; k < CACHE_LINE / 16; k++)
      _mm_stream_si128((__m128i *)to + k, _mm_loadu_si128((const __m128i *)from + k));
}

/* Before another thread may read them. */
TEFF_INLINE_ void finish_streaming(void) { _mm_sfence(); }
#else
/* Other processors notice whole-line stores by themselves. */
enum { CAN_STREAM = 0 };

TEFF_INLINE_ void stream_line(void *to, const void *from) { __builtin_memcpy(to, from, CACHE_LINE); }
TEFF_INLINE_ void finish_streaming(void) {}
#endif

#endif
