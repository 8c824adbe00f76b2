/* Copies that change the layout, for elements of 4 or 8 bytes. Both views have rank 3 and the same extents.
 * `to` is contiguous along its last axis, and `from` along the one before. */
#ifndef COPY_TRANSPOSE_H
#define COPY_TRANSPOSE_H

#include <stdbool.h>
#include <teff/any.h>

enum { NARROWEST_TRANSPOSE = 16 };

/* Whether these kernels beat the general copy. On the CPU they do once the data is too large for the cache.
 */
bool transpose_pays(bool on_gpu, size_t bytes);

teff_status transpose_uint32_t(teff_view(uint32_t, 3) to, teff_view(uint32_t, 3) from, bool on_gpu);
teff_status transpose_uint64_t(teff_view(uint64_t, 3) to, teff_view(uint64_t, 3) from, bool on_gpu);

#endif
