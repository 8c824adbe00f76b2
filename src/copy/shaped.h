/* Fills and copies that keep their views' own axes, where the others merge them. Only so can they share tiles
 * with the stencils around them. They run on the current queue, and take the lock and report errors
 * themselves. */
#ifndef COPY_SHAPED_H
#define COPY_SHAPED_H

#include <stdbool.h>
#include <teff/any.h>

/* For a fill, pass the view twice. */
bool can_keep_shape(const teff_any_view *to, const teff_any_view *from, size_t element_size);

teff_status copy_shaped(const teff_any_view *to, const teff_any_view *from, size_t element_size);
teff_status fill_shaped(const teff_any_view *to, const void *value, size_t element_size);

#endif
