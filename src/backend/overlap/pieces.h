/* A launch as tiles see it. Each iteration belongs to a cell, and touches elements at fixed offsets from it.
 *
 * A kernel that sets several walls in one iteration has no one cell for it. It is cut into pieces, one for
 * each wall, which must not depend on one another. */
#ifndef OVERLAP_PIECES_H
#define OVERLAP_PIECES_H

#include "backend/overlap/boxes.h"
#include "backend/window.h"

enum { MOST_PIECES = 8, MOST_ACCESSES = 64 };

/* An axis of an array with at most this many elements holds components, and a range that is so short along an
 * index is thin there. */
enum { MOST_COMPONENTS = 8 };

/* How an array's axes lie in a tile. Its rank is 0 if they cannot. */
typedef struct {
  int rank;
  int axis[TEFF_MAX_RANK]; /* the tile's for each of the array's: COMPONENT_AXIS, or NO_AXIS for one element
                            */
  tile_box elements;
  tile_array layout; /* with no slot yet */
} array_form;

array_form form_of(const deferred_array *array);

typedef struct {
  const deferred_array *array;
  bool writes;
  bool is_near;    /* the offsets hold, so the array can be staged */
  bool is_certain; /* all components at all the offsets are stored */
  int count;       /* of loads or stores */
  tile_box offsets;
} piece_access;

typedef struct {
  tile_step step; /* with its kind, and all that does not depend on the tile */
  int access_count;
  piece_access *accesses;
} piece;

typedef struct {
  const launch *work;
  break_reason obstacle; /* if there is one, the rest is not set */
  int rank, piece_count;
  piece pieces[MOST_PIECES];
  piece_access accesses[MOST_ACCESSES];
} cut_launch;

void cut_into_pieces(const launch *work, cut_launch *cut);

bool uses_array(const launch *work, const deferred_array *array);

/* The elements of the array that the launch overwrites, if it reads none of it. */
tile_box overwritten_by(const cut_launch *cut, const deferred_array *array);

/* Whether the view can be pointed at a tile. */
bool can_stage(const cut_launch *cut, const launch_view *view);

#endif
