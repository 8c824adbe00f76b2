/* The launches' arguments in a kernel that runs them in tiles. Their shapes are compiled into it, and only
 * their values and the arrays' addresses travel in its block. */
#ifndef OVERLAP_ARGUMENTS_H
#define OVERLAP_ARGUMENTS_H

#include "backend/overlap/steps.h"

/* Fills in a zeroed plan, but for the launches' links. Gives the size of the block, or 0 if the arguments are
 * too many. */
size_t write_plan(const tile_group *group, const tile_steps *made, tile_plan *plan);

static inline tile_memory *memories_in(char *block) {
  return (tile_memory *)(block + sizeof(teff_gpu_head_));
}

/* Copies the values of launches like those that the plan was written for. */
void copy_values(const tile_launch *planned, const tile_patch *patches, launch *const *launches, int count,
                 char *block);

#endif
