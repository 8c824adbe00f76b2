/* Carries a halo's outgoing buffer to its neighbours, and theirs to its incoming one. */
#ifndef MPI_LINKS_H
#define MPI_LINKS_H

#include "buffer.h"
#include "halo_layout.h"

enum { INCOMING, OUTGOING };

/* A message that goes to a rank, and one of the same size that comes back. */
typedef struct {
  int rank, tag, bytes;
  teff_index offset; /* in both buffers */
} parcel;

typedef struct {
  MPI_Comm comm;
  /* With no device, the buffers lie in `pages`, and have views only if kernels pack them. */
  char *pages;
  size_t page_bytes;
  bool may_share;
  /* By parity and way. The parity alternates from one exchange to the next only if some memory is shared. */
  mpi_buffer buffers[2][2];
  int parity;
  uint64_t exchanges;
  teff_index *shared_slots;
  int shared_count;
  parcel *parcels;
  int parcel_count;
  /* Persistent requests, which start sooner than plain ones, by parity, way and parcel. `bound` has the
   * addresses of the buffers that they were made for. */
  MPI_Request *requests;
  const void *bound[2][2];
  bool failed; /* in MPI, which may still hold some of the requests */
} halo_links;

/* Makes the buffers, by itself. The links must be zero before, and freed even after a failure. */
teff_status teff_halo_make_links_(halo_links *links, const halo_layout *layout, MPI_Comm comm,
                                  bool has_views);

/* Settles with each neighbour how the data will travel. Every rank calls it. */
teff_status teff_halo_connect_(halo_links *links, const halo_layout *layout);

void teff_halo_free_links_(halo_links *links);

/* An exchange packs the outgoing buffer, and calls the first. After the second, which may be repeated, it
 * unpacks the incoming buffer. The third ends it. */
teff_status teff_halo_send_(halo_links *links, const char *who);
teff_status teff_halo_await_incoming_(halo_links *links, const char *who);
teff_status teff_halo_await_outgoing_(halo_links *links, const char *who);

/* The parity of the next exchange. `links->parity` is that of the last. */
static inline int next_parity(const halo_links *links) { return links->shared_count ? !links->parity : 0; }

#endif
