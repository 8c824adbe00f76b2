/* Kernels on words mix all their inputs, so that one stale element shows in the end. */
#ifndef TESTS_DEFERRAL_WORDS_H
#define TESTS_DEFERRAL_WORDS_H

#include <teff.h>

typedef uint32_t word;
TEFF_ELEMENT(word);

static inline word mix(word a, word b) { return (a * 2654435761U >> 7) + (a << 3) + b; }

#endif
