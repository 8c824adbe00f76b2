/* What every call of this layer checks first. The layer stands on Teff's public calls, so a function that
 * fails has already reported why. Its own names end in an underscore, since a static library shares the
 * program's name space. */
#ifndef MPI_CHECKS_H
#define MPI_CHECKS_H

#include "base/shape.h"
#include "base/try.h"
#include <stdbool.h>
#include <teff.h>
#include <teff/detail/abi/layers.h>
#include <teff/mpi.h>

/* MPI runs, `comm` is not null, and this thread may wait. It also runs the CPU's deferred launches. */
teff_status teff_mpi_check_call_(MPI_Comm comm, const char *who);

/* Turns the result of an MPI call into a status. */
teff_status teff_mpi_checked_(int result, const char *who);

/* Gives the element, which is all zero for a {0} view, or refuses a stale view. */
teff_status teff_mpi_element_(const teff_any_view *view, teff_element *element);

/* Collective. Gives the lowest rank for which `holds` is true, or INT_MAX. */
teff_status teff_mpi_lowest_rank_with_(bool holds, MPI_Comm comm, int *rank, const char *who);

/* Collective. Makes the failure of one rank, which has reported it, a failure on all. */
teff_status teff_mpi_fail_together_(teff_status own, MPI_Comm comm, const char *who);

/* Reports the failure of another rank. */
teff_status teff_mpi_failed_on_(int rank, const char *who);

teff_status teff_mpi_out_of_memory_(const char *who);

static inline teff_index count_of(const teff_any_view *view) {
  return view->handle_.allocation ? shape_count(shape_of(view)) : 0;
}

#endif
