/* Tells AddressSanitizer which of Teff's memory a program may touch. The program may be sanitized when this
 * library is not, so these are looked up when it is loaded, and are NULL without the sanitizer. */
#ifndef BASE_POISON_H
#define BASE_POISON_H

#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *memory, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
