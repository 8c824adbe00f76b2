#ifndef ALGORITHMS_PLACEMENT_H
#define ALGORITHMS_PLACEMENT_H

#include <stdbool.h>
#include <teff/runtime.h>

/* Whether this thread's next kernel runs the GPU's code. teff_stream cannot tell,
 * because a wrapped stream may be NULL. */
static inline bool launches_on_gpu(void) { return teff_device().id >= 0 && teff_queue_side() == TEFF_DEVICE; }

#endif
