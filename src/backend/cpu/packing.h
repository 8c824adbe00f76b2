/* Letting a launch use its vector loops although some each_in roles are strided, lie across the others, or
 * share their elements with an output. Their elements are copied to small buffers first. */
#ifndef CPU_PACKING_H
#define CPU_PACKING_H

#include "backend/cpu/streaming.h"

enum { MAX_PACKED = 8 };

/* All that workers need to know, so that they do not read the launch from the caller's cache. */
typedef struct {
  uint8_t count, widest;
  bool transposes; /* some input lies across the others */
  uint8_t sizes[MAX_PACKED];
  uint16_t places[MAX_PACKED];
} pack_plan;

/* Gives TEFF_ROW_ or TEFF_COLUMN_ if packing gives a strided launch that loop and pays, and else
 * TEFF_STRIDED_. */
uint8_t plan_packing(const launch *work, pack_plan *plan);

/* Runs a tile whose layout is that one. With `streams`, it also streams the outputs. */
void run_packed(const teff_kernel_ *kernel, const pack_plan *plan, const stream_plan *streams,
                const char *arguments, const teff_tile_ *tile, void *partial);

#endif
