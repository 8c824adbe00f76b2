/* Memory that two ranks on one node both map. MPI's shared windows would not do: they are made by all of a
 * node's ranks at once, at addresses of MPI's choice, and a failure to make one cannot be survived. */
#ifndef MPI_SHARED_PAGES_H
#define MPI_SHARED_PAGES_H

#include "checks.h"

/* Two pairs of places, each of `bytes`, in whole pages that the caller has mapped. */
typedef struct {
  char *sent[2], *received[2];
  size_t bytes;
} page_places;

/* Makes each rank's sent[k] the same zeroed memory as the other's received[k] and its own received[1 - k], if
 * they are on one node, both offer places, and there is room. `*shared` is the same on both. Each calls it
 * for its peers in rising order, with NULL if it has no places to offer. TEFF_ERROR_MEMORY, which is not
 * reported, means that the places are no longer mapped. */
teff_status teff_mpi_share_pages_(MPI_Comm comm, int peer, const page_places *places, bool *shared,
                                  const char *who);

#endif
