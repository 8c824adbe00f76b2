/* Moving values of any size between the lanes of a warp. Sizes are constants once these are inlined. */
#ifndef TEFF_DETAIL_GPU_WARP_H
#define TEFF_DETAIL_GPU_WARP_H

#include "../abi/gpu_launch.h"
#include "primitives.h"

#define TEFF_UNROLL_ _Pragma("clang loop unroll(full)")
#define TEFF_ROLLED_ _Pragma("nounroll")
#define TEFF_FOR_WORDS_(word, size) TEFF_UNROLL_ for (size_t word = 0; 4 * word < (size); word++)

TEFF_INLINE_ uint32_t teff_word_of_(const void *value, size_t size, size_t word) {
  uint32_t bits = 0;
  __builtin_memcpy(&bits, (const char *)value + 4 * word, size - 4 * word < 4 ? size - 4 * word : 4);
  return bits;
}

TEFF_INLINE_ void teff_set_word_(void *value, size_t size, size_t word, uint32_t bits) {
  __builtin_memcpy((char *)value + 4 * word, &bits, size - 4 * word < 4 ? size - 4 * word : 4);
}

TEFF_INLINE_ uint64_t teff_lowest_lanes_(uint32_t count) {
  return ~0ull >> (64 - (count < teff_gpu_warp_width_() ? count : teff_gpu_warp_width_()));
}

TEFF_INLINE_ uint64_t teff_all_lanes_(void) { return teff_lowest_lanes_(teff_gpu_warp_width_()); }

/* The lanes that exist in this thread's warp: a team's last warp may be short. */
TEFF_INLINE_ uint64_t teff_existing_lanes_(void) {
  return teff_lowest_lanes_(teff_gpu_threads_(0) - (teff_gpu_thread_(0) - teff_gpu_lane_()));
}

TEFF_INLINE_ void teff_shuffle_(uint64_t lanes, void *to, const void *from, size_t size, uint32_t source) {
  TEFF_FOR_WORDS_(word, size)
  teff_set_word_(to, size, word, teff_gpu_shuffle_(lanes, teff_word_of_(from, size, word), source));
}

#endif
