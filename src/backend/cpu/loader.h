/* Makes the compiler's images runnable. */
#ifndef CPU_LOADER_H
#define CPU_LOADER_H

#include "backend/cpu/code.h"

/* Takes the form of jit/cpu_image.h. Gives false if memory is short. Otherwise sets `*loop`, to NULL if the
 * machine lacks a function that the code calls, or allows no new code. The code stays until the process ends.
 */
bool load_image(const char *image, tile_loop **loop);

#endif
