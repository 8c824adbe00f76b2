#include "checks.h"

#include <limits.h>

teff_status teff_mpi_check_call_(MPI_Comm comm, const char *who) {
  int started, ended;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (!started || ended)
    return teff_raise(TEFF_ERROR_CONFLICT,
                      "%s: MPI is not running; call it between MPI_Init and MPI_Finalize", who);
  if (comm == MPI_COMM_NULL)
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "%s: the communicator is MPI_COMM_NULL; ranks that are not in one must skip the call",
                      who);
  TRY(teff_check_may_wait_(who));
  /* Deferred launches on the CPU must run while messages travel, and not after the wait for those. */
  return teff_has_device_memory() ? TEFF_OK : teff_wait();
}

teff_status teff_mpi_checked_(int result, const char *who) {
  if (result == MPI_SUCCESS) return TEFF_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(result, text, &length);
  return teff_raise(TEFF_ERROR_BACKEND, "%s: MPI failed: %s", who, text);
}

teff_status teff_mpi_element_(const teff_any_view *view, teff_element *element) {
  *element = teff_any_element(*view);
  return element->size || !view->handle_.allocation ? TEFF_OK : TEFF_ERROR_STALE;
}

teff_status teff_mpi_lowest_rank_with_(bool holds, MPI_Comm comm, int *rank, const char *who) {
  *rank = INT_MAX;
  if (holds) MPI_Comm_rank(comm, rank);
  return teff_mpi_checked_(MPI_Allreduce(MPI_IN_PLACE, rank, 1, MPI_INT, MPI_MIN, comm), who);
}

teff_status teff_mpi_fail_together_(teff_status own, MPI_Comm comm, const char *who) {
  int failed;
  TRY(teff_mpi_lowest_rank_with_(own != TEFF_OK, comm, &failed, who));
  return own != TEFF_OK || failed == INT_MAX ? own : teff_mpi_failed_on_(failed, who);
}

teff_status teff_mpi_failed_on_(int rank, const char *who) {
  return teff_raise(TEFF_ERROR_BACKEND, "%s: the call failed on rank %d; see the error there", who, rank);
}

teff_status teff_mpi_out_of_memory_(const char *who) {
  return teff_raise(TEFF_ERROR_MEMORY, "%s: the host is out of memory; release some views", who);
}
