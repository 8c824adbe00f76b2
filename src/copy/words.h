/* Teff's own kernels, which move elements as words of 1, 2, 4 or 8 bytes. They run on the current queue, and
 * take the lock and report errors themselves. */
#ifndef COPY_WORDS_H
#define COPY_WORDS_H

#include <stdbool.h>
#include <teff/any.h>

/* The views have the same extents, have elements, and do not overlap. */
teff_status copy_words(const teff_any_view *to, const teff_any_view *from, size_t element_size, bool on_gpu);
teff_status fill_words(const teff_any_view *to, const void *value, size_t element_size);

#endif
