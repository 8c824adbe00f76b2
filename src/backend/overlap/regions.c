#include "backend/overlap/regions.h"

enum { MOST_TRIES = 5 };

/* How cores cover the arrays along one axis. */
typedef struct {
  int32_t extent, core, count, start;
} core_row;

static core_row cover(int32_t extent, int32_t core, bool has_walls) {
  const int32_t count = (int32_t)divide_up(extent, teff_max(core, 1));
  /* A wall reads inwards, which costs no halo if the last core has enough elements. */
  const int32_t slack = count * core - extent;
  return (core_row){extent, core, count, has_walls ? -(slack / 2) : 0};
}

/* Where global cells lie from the start of a core, in any of the tiles. */
static tile_bounds seen_from_cores(core_row row, tile_bounds cells) {
  return (tile_bounds){cells.low - row.start - (row.count - 1) * row.core, cells.high - row.start};
}

/* Leaves those of the `wanted` cells that some tile has in `inside`. */
static tile_bounds keep_inside(core_row row, tile_bounds wanted, tile_bounds inside) {
  wanted = overlap_of_bounds(wanted, seen_from_cores(row, inside));
  if (width_of(inside) > 1 || !width_of(wanted)) return wanted;
  const int32_t from_first = inside.low - row.start;
  return (tile_bounds){wanted.low + (from_first - wanted.low) % row.core,
                       from_first - (int32_t)divide_up(from_first - wanted.high, row.core) * row.core};
}

static tile_box region_of(const tile_group *group, const piece *part, const core_row *rows,
                          const tile_box *needed) {
  tile_box wanted = NO_BOX;
  for (const piece_access *access = part->accesses; access < part->accesses + part->access_count; access++)
    if (access->writes)
      wanted =
          hull_of(wanted, spread(needed[place_in_group(group, access->array)], negated(access->offsets)));
  for (int axis = 0; axis < TILE_AXES && !is_empty_box(wanted); axis++)
    wanted.along[axis] = keep_inside(rows[axis], wanted.along[axis], part->step.inside.along[axis]);
  return is_empty_box(wanted) ? NO_BOX : wanted;
}

/* Works backwards from the core, and counts from its start. Gives a box around all that a tile touches. */
static tile_box propagate(const tile_group *group, const core_row *rows, tile_regions *regions) {
  tile_box possible;
  for (int axis = 0; axis < TILE_AXES; axis++) {
    regions->core.along[axis] = (tile_bounds){0, rows[axis].core - 1};
    possible.along[axis] = seen_from_cores(rows[axis], (tile_bounds){0, rows[axis].extent - 1});
  }
  tile_box held = regions->core, *needed = regions->of_arrays;
  for (int k = 0; k < group->numbering.count; k++)
    needed[k] = group->arrays[k].last_write >= 0 ? regions->core : NO_BOX;
  int number = group->piece_count;
  for (const cut_launch *cut = group->launches + group->count; cut-- > group->launches;) {
    number -= cut->piece_count;
    tile_box *own = regions->of_pieces + number;
    for (int k = 0; k < cut->piece_count; k++) own[k] = region_of(group, &cut->pieces[k], rows, needed);
    for (int k = 0; k < cut->piece_count; k++) {
      const piece *part = &cut->pieces[k];
      held = hull_of(held, own[k]);
      for (const piece_access *access = part->accesses; access < part->accesses + part->access_count;
           access++) {
        const int place = place_in_group(group, access->array);
        if (!is_staged(group, &group->arrays[place])) continue;
        const tile_box touched = overlap_of(spread(own[k], access->offsets), possible);
        held = hull_of(held, touched);
        if (!access->writes) needed[place] = hull_of(needed[place], touched);
      }
    }
  }
  return held;
}

static void make_local(const tile_group *group, tile_box held, tile_regions *regions) {
  tile_box to_corner;
  for (int axis = 0; axis < TILE_AXES; axis++)
    to_corner.along[axis] = (tile_bounds){-held.along[axis].low, -held.along[axis].low};
  regions->core = spread(regions->core, to_corner);
  for (int k = 0; k < group->piece_count; k++)
    regions->of_pieces[k] = spread(regions->of_pieces[k], to_corner);
  for (int k = 0; k < group->numbering.count; k++)
    regions->of_arrays[k] = spread(regions->of_arrays[k], to_corner);
}

bool find_regions(const tile_group *group, int chunks, tile_shape *tile, tile_regions *regions) {
  if (group->piece_count > MOST_TILE_STEPS) return false;
  tile_box all = NO_BOX;
  for (const group_array *one = group->arrays; one < group->arrays + group->numbering.count; one++)
    if (is_staged(group, one)) all = hull_of(all, one->form.elements);
  core_row rows[TILE_AXES];
  for (int axis = 0; axis < TILE_AXES; axis++) {
    const int32_t extent = width_of(all.along[axis]);
    rows[axis] =
        cover(extent,
              axis == MARCHED_AXIS ? (int32_t)divide_up(extent, chunks) : teff_min(tile->size[axis], extent),
              group->has_walls);
  }
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    const tile_box held = propagate(group, rows, regions);
    bool fits = true;
    for (int axis = 0; axis < MARCHED_AXIS; axis++) {
      const int32_t excess = width_of(held.along[axis]) - tile->size[axis];
      if (excess <= 0) continue;
      if (4 * (rows[axis].core - excess) < tile->size[axis]) return false;
      rows[axis] = cover(rows[axis].extent, rows[axis].core - excess, group->has_walls);
      fits = false;
    }
    if (!fits) continue;
    tile->size[MARCHED_AXIS] = width_of(held.along[MARCHED_AXIS]);
    for (int axis = 0; axis < TILE_AXES; axis++) {
      tile->core[axis] = rows[axis].core;
      tile->count[axis] = rows[axis].count;
      tile->first[axis] = rows[axis].start + held.along[axis].low;
    }
    make_local(group, held, regions);
    return (double)rows[0].count * rows[1].count * rows[2].count < INT32_MAX;
  }
  return false;
}
