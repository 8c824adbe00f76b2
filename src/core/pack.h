/* One piece of device memory for a launch's small blocks and its table of blocks. The host's blocks are
 * compared with the pack before each launch, and what the kernel changed is brought back after it. */
#ifndef CORE_PACK_H
#define CORE_PACK_H

#include "core/reach_plan.h"

/* Blocks that overlap share a piece. */
typedef struct {
  uintptr_t begin, end;
  size_t offset;
  bool is_written;
} pack_piece;

typedef struct {
  LIST_OF(pack_piece) pieces;
  size_t entry_count, hashed_count;
  size_t written_begin, bytes; /* the pieces that are written come last */
  block *image, *device, *result;
  bool is_sent, has_overlap;
} pack;

/* A pack must be freed even if this fails. */
teff_status lay_out_pack(pack *made, const reach_plan *plan, const char *who);
void free_pack(pack *one);

/* Once the plan's large blocks are on the device. Fills in `translation`, with its fixed pointers. */
teff_status send_pack(pack *one, reach_plan *plan, teff_queue *queue, teff_translation_ *translation);

/* After the launch. It waits if the kernel writes any piece. */
teff_status receive_pack(pack *one, teff_queue *queue);

#endif
