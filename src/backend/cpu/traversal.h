/* The order in which CPU threads visit a range: tile by tile, and row by row within a tile. Any interval of
 * that order is a unit of work. */
#ifndef CPU_TRAVERSAL_H
#define CPU_TRAVERSAL_H

#include "backend/backend.h"

typedef struct {
  int rank;
  bool tiled;
  uint8_t granule; /* every tile has a multiple of this many iterations */
  uint8_t merged;  /* how many positions, from the fastest, run as one loop; or 0 */
  uint8_t order[TEFF_MAX_INDICES];
  teff_index count;
  struct {
    teff_index begin, extent, tile;
  } position[TEFF_MAX_INDICES]; /* fastest first */
} traversal;

/* The order depends on the range and the layouts, never on the threads. A launch that is `packed` needs no
 * tiles for transposed inputs. */
void plan_traversal(traversal *path, const launch *work, bool packed);

/* Changes the links' `layouts` to TEFF_MERGED_, TEFF_TRIPLES_ or TEFF_COUPLES_ where short rows can run as
 * one loop. */
void join_short_rows(traversal *path, launch *const *links, int link_count, uint8_t *layouts);

/* Once for each tile that will be located on a merged path. */
void prepare_merged(const traversal *path, teff_tile_ *tile);

/* Sets the tile's box and start to iteration `first`, and its count to reach `last` or the end of that box.
 */
void locate(const traversal *path, teff_index first, teff_index last, teff_tile_ *tile);

/* Makes an each_ role's span find the elements of a tile's iterations one after another in `buffer`. */
void point_at_buffer(packed_span *span, const teff_tile_ *tile, int rank, void *buffer);

/* `count` things in `parts` nearly equal parts. */
typedef struct {
  teff_index count, parts, each, left_over;
} partition;

static inline partition partition_of(teff_index count, teff_index parts) {
  return (partition){count, parts, count / parts, count % parts};
}

static inline teff_index part_start(const partition *cut, teff_index part) {
  if (part >= cut->parts) return cut->count;
  const teff_index start = part * cut->each + (part < cut->left_over ? part : cut->left_over);
  /* Parts start at whole vectors and cache lines, if they are long enough that this hardly unbalances them.
   */
  return cut->each >= 48 ? (start + 16) & ~(teff_index)31 : start;
}

#endif
