/* Letting a launch use its vector loops although some each_in roles are strided, lie across the others, or
 * share their elements with an output. Their elements are copied to small buffers first. */
#ifndef CPU_PACKING_H
#define CPU_PACKING_H

#include "backend/backend.h"

/* TEFF_ROW_ or TEFF_COLUMN_ if packing gives a strided launch that loop and pays, and else TEFF_STRIDED_. */
uint8_t layout_when_packed(const launch *work);

/* Runs a tile whose layout is that one. */
void run_packed(const launch *work, const char *arguments, const teff_tile_ *tile, void *partial);

#endif
