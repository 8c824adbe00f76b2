/* Consecutive launches that could share overlapped tiles, and what they do to their arrays. */
#ifndef OVERLAP_GROUP_H
#define OVERLAP_GROUP_H

#include "backend/overlap/pieces.h"
#include "backend/signature.h"

typedef struct {
  deferred_array *array;
  array_form form;
  int first_use, last_use, last_write; /* launches of the group; the last is -1 if none writes it */
  bool is_far;                         /* some access keeps it from being staged */
  tile_box written;                    /* around all elements that may be */
  tile_box overwritten;                /* by its first use, so they need not be fetched */
} group_array;

typedef struct {
  const cut_launch *launches;
  int count, piece_count, rank;
  bool has_walls;
  uint64_t hash;
  array_numbering numbering; /* gives the place in `arrays` */
  group_array arrays[MOST_TILED_ARRAYS];
} tile_group;

void start_group(tile_group *group, const cut_launch *first);

/* Takes in the next launch. After an obstacle, the group is of no further use. */
break_reason extend_group(tile_group *group);

static inline int place_in_group(const tile_group *group, const deferred_array *array) {
  return group->numbering.ordinal[array->number] - 1;
}

/* Arrays that are written live in shared memory. A march stages the others too where it can, since it fetches
 * planes ahead of their use. */
static inline bool is_staged(const tile_group *group, const group_array *one) {
  return one->last_write >= 0 || (group->rank == TILE_AXES && !one->is_far);
}

/* The elements of an array that no launch up to `end` reads after the group, nor anything after the window.
 */
tile_box dead_after(const tile_group *group, const group_array *one, const cut_launch *end);

#endif
