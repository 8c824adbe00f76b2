/* What copies and fills become. `alignment` is what the compiler knows of the addresses, and is a constant.
 */
#include <stddef.h>
#include <stdint.h>

/* The declarations below make these external definitions. */
#define INLINED inline __attribute__((always_inline))

typedef uint64_t __attribute__((may_alias)) word;
typedef uint32_t __attribute__((may_alias)) half_word;

void teff_device_memcpy(char *to, const char *from, size_t size, size_t alignment);
void teff_device_memmove(char *to, const char *from, size_t size, size_t alignment);
void teff_device_memset(char *to, word byte, size_t size, size_t alignment);

/* A GPU faults on a misaligned access, so an unknown alignment is tested at run time. */
static INLINED size_t widest_access(const char *to, const char *from, size_t alignment) {
  if (alignment >= sizeof(half_word)) return alignment < sizeof(word) ? alignment : sizeof(word);
  return ((uintptr_t)to | (uintptr_t)from) % sizeof(word) ? 1 : sizeof(word);
}

INLINED void teff_device_memcpy(char *to, const char *from, size_t size, size_t alignment) {
  size_t width = widest_access(to, from, alignment), whole = width == 1 ? 0 : size & ~(width - 1);
  if (width == sizeof(word))
    for (size_t i = 0; i < size / sizeof(word); i++) ((word *)to)[i] = ((const word *)from)[i];
  if (width == sizeof(half_word))
    for (size_t i = 0; i < size / sizeof(half_word); i++) ((half_word *)to)[i] = ((const half_word *)from)[i];
  for (size_t i = whole; i < size; i++) to[i] = from[i];
}

INLINED void teff_device_memmove(char *to, const char *from, size_t size, size_t alignment) {
  if ((uintptr_t)to - (uintptr_t)from >= size) {
    teff_device_memcpy(to, from, size, alignment);
    return;
  }
  size_t words = widest_access(to, from, alignment) == sizeof(word) ? size / sizeof(word) : 0;
  for (size_t i = size; i-- > words * sizeof(word);) to[i] = from[i];
  for (size_t i = words; i--;) ((word *)to)[i] = ((const word *)from)[i];
}

INLINED void teff_device_memset(char *to, word byte, size_t size, size_t alignment) {
  size_t width = widest_access(to, to, alignment), whole = width == 1 ? 0 : size & ~(width - 1);
  word pattern = byte * 0x0101010101010101;
  if (width == sizeof(word))
    for (size_t i = 0; i < size / sizeof(word); i++) ((word *)to)[i] = pattern;
  if (width == sizeof(half_word))
    for (size_t i = 0; i < size / sizeof(half_word); i++) ((half_word *)to)[i] = (half_word)pattern;
  for (size_t i = whole; i < size; i++) to[i] = (char)byte;
}
