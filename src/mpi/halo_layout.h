/* Which cells of a block go to which neighbour. */
#ifndef MPI_HALO_LAYOUT_H
#define MPI_HALO_LAYOUT_H

#include "patches.h"

/* The cells that go to the rank in one direction. As many come back from it. */
typedef struct {
  int peer, direction;
  teff_index elements;
  teff_index offset; /* in both buffers, in bytes */
} border;

/* Another rank's part of the buffers is a slot of whole pages. Its borders follow a head of this size. */
enum { SLOT_HEAD_BYTES = 128 };

typedef struct {
  int rank;
  teff_index bytes, slot, slot_bytes;
} neighbour;

typedef struct {
  teff_element element;
  int rank, dimensions, own_rank;
  teff_index extent[TEFF_MAX_RANK], origin[TEFF_MAX_RANK], width[TEFF_MAX_RANK];
  int order[TEFF_MAX_RANK]; /* of the axes in a message, fastest first; the same on every rank */
  border *borders;          /* by peer, and then by direction */
  neighbour *neighbours;    /* by rank */
  int border_count, neighbour_count;
  teff_index buffer_bytes;
  teff_range owned, core, rims[2 * TEFF_MAX_INDICES];
  int rim_count;
} halo_layout;

/* Collective. It fails on every rank or on none. The caller frees the layout, also after a failure. */
teff_status teff_halo_lay_out_(halo_layout *layout, unsigned flags, MPI_Comm grid, teff_any_view view,
                               teff_tuple widths);

void teff_halo_free_layout_(halo_layout *layout);

/* About how much cache the owned cells of all borders take. */
teff_index teff_halo_cache_bytes_(const halo_layout *layout);

/* The patches that pack the outgoing buffer and wrap around within the block, or else those that unpack the
 * incoming one. */
teff_status teff_halo_plan_(const halo_layout *layout, const teff_any_view *view, size_t word_size,
                            bool outgoing, patch_list *patches);

#endif
