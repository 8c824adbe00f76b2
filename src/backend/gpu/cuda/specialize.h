/* The last changes to an image's text before the driver compiles it. */
#ifndef CUDA_SPECIALIZE_H
#define CUDA_SPECIALIZE_H

#include <stdbool.h>

/* Fills in the mode. With `overlaps`, the kernel first waits for the one before it, so that it may be started
 * early. The caller frees the text. NULL if memory runs out. */
char *specialize_ptx(const char *image, unsigned mode, bool overlaps);

#endif
