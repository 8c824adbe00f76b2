/* Which code runs a kernel's tiles: what the compiler made of it, or the host compiler's plain loop. */
#ifndef CPU_CODE_H
#define CPU_CODE_H

#include "backend/launch.h"

typedef void tile_loop(const void *arguments, const teff_tile_ *tile, void *partial);

/* With `keeps_plain_loops`, none of the compiler's code runs. A `forced_width` other than 0 is for tests. */
void configure_code(bool keeps_plain_loops, int forced_width);

static inline bool has_cpu_code(const teff_kernel_ *kernel) { return kernel->gpu && kernel->gpu->cpu.ready; }

/* `mode` has the instruction set, and may have CPU_TRAPS and CPU_FIRST_PASS. A kernel starts on its ready
 * code, and waits for the compiler once its launches of this kind have enough work. Both give the same bits.
 */
tile_loop *choose_loop(const launch *work, int layout, const uint8_t *order, unsigned mode);

#endif
