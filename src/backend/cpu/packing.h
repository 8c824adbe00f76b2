/* Packing lets a launch use its vector loops although some each_in roles are strided, are transposed relative
 * to the loops, or share their elements with an output. Their elements are copied to small contiguous buffers
 * first. */
#ifndef CPU_PACKING_H
#define CPU_PACKING_H

#include "backend/cpu/code.h"
#include "backend/cpu/streaming.h"

enum { MAX_PACKED = 8 };

/* All that workers need to know, so that they do not read the launch from the caller's cache. */
typedef struct {
  uint8_t count, widest;
  bool transposes; /* some input is transposed relative to the loops */
  uint8_t sizes[MAX_PACKED];
  uint16_t places[MAX_PACKED];
} pack_plan;

/* Gives the layout, TEFF_ROW_ or TEFF_COLUMN_, whose loop a strided launch can use after packing. Gives
 * TEFF_STRIDED_ if packing is impossible or would not pay. */
uint8_t plan_packing(const launch *work, pack_plan *plan);

/* Runs a tile with the layout that plan_packing gave. With `streams`, it also streams the outputs. */
void run_packed(const teff_kernel_ *kernel, tile_loop *loop, const pack_plan *plan,
                const stream_plan *streams, const char *arguments, const teff_tile_ *tile, void *partial);

#endif
