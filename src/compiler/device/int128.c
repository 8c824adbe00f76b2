/* Conversions between floating types and 128-bit integers. These pass the integer in halves, since hosts'
 * ABIs differ on how it is passed whole. */
#include <stdint.h>

__extension__ typedef unsigned __int128 wide;

/* The top 64 bits round as the whole number does, if the lowest of them says whether any below are set. */
#define FROM_HALVES(T)                                                           \
  T teff_device_int128_to_##T(uint64_t low, uint64_t high, uint64_t is_signed);  \
  T teff_device_int128_to_##T(uint64_t low, uint64_t high, uint64_t is_signed) { \
    int negative = is_signed && (int64_t)high < 0;                               \
    wide size = (wide)high << 64 | low;                                          \
    if (negative) size = -size;                                                  \
    int shift = size >> 64 ? 64 - __builtin_clzll((uint64_t)(size >> 64)) : 0;   \
    uint64_t top = (uint64_t)(size >> shift) | (size >> shift << shift != size); \
    T result = shift ? (T)top * (T)((uint64_t)1 << (shift - 1)) * 2 : (T)top;    \
    return negative ? -result : result;                                          \
  }
FROM_HALVES(double)
FROM_HALVES(float)

uint64_t teff_device_int128_half(double x, uint64_t shift);
uint64_t teff_device_int128_half(double x, uint64_t shift) {
  double size = x < 0 ? -x : x;
  uint64_t high = (uint64_t)(size * 0x1p-64);
  wide whole = (wide)high << 64 | (uint64_t)(size - (double)high * 0x1p64);
  return (uint64_t)((x < 0 ? -whole : whole) >> shift);
}
