/* Blocking sends and receives. */
#include "message.h"

#include <stdlib.h>

static teff_status send_whole(message *content, int to, int tag, MPI_Comm comm) {
  if (to == MPI_PROC_NULL) return TEFF_OK;
  TRY(teff_mpi_expose_(content, TEFF_READ, true));
  return teff_mpi_checked_(MPI_Send(content->buffer.data, content->count, content->type, to, tag, comm),
                           content->who);
}

teff_status teff_any_mpi_send(teff_any_view view, int to, int tag, MPI_Comm comm) {
  TRY(teff_mpi_check_peer_(to, tag, comm, false, "teff_mpi_send"));
  message content;
  const teff_status status = teff_mpi_describe_(&content, view, "teff_mpi_send");
  return teff_mpi_discard_(&content, status == TEFF_OK ? send_whole(&content, to, tag, comm) : status);
}

/* A message that has been claimed must be received, though it fits no view. */
static teff_status drop(const message *content, MPI_Message *claimed, const MPI_Status *status) {
  int bytes;
  MPI_Get_count(status, MPI_BYTE, &bytes);
  void *room = bytes == MPI_UNDEFINED ? NULL : malloc((size_t)bytes + 1);
  if (room) MPI_Mrecv(room, bytes, MPI_BYTE, claimed, MPI_STATUS_IGNORE);
  free(room);
  return teff_mpi_check_size_(content, status, false);
}

/* This probes a message before it claims it, so that one of the wrong size stays in the queue. Another thread
 * may take the message between the two steps, and then this one probes again. */
static teff_status receive(message *content, int from, int tag, MPI_Comm comm, MPI_Status *status) {
  TRY(teff_mpi_check_writable_(content));
  MPI_Message claimed;
  for (int found = 0; !found;) {
    TRY(teff_mpi_checked_(MPI_Probe(from, tag, comm, status), content->who));
    if (from == MPI_PROC_NULL) return TEFF_OK;
    TRY(teff_mpi_check_size_(content, status, false));
    if (!content->buffer.open) TRY(teff_mpi_expose_(content, TEFF_OVERWRITE, true));
    TRY(teff_mpi_checked_(MPI_Improbe(status->MPI_SOURCE, status->MPI_TAG, comm, &found, &claimed, status),
                          content->who));
  }
  if (bytes_of(status) != room_in(content)) return drop(content, &claimed, status);
  TRY(teff_mpi_checked_(MPI_Mrecv(content->buffer.data, content->count, content->type, &claimed, status),
                        content->who));
  return teff_mpi_deliver_(content);
}

teff_status teff_any_mpi_recv(teff_any_view view, int from, int tag, MPI_Comm comm, MPI_Status *status) {
  TRY(teff_mpi_check_peer_(from, tag, comm, true, "teff_mpi_recv"));
  message content;
  MPI_Status own;
  MPI_Status *seen = status && status != MPI_STATUS_IGNORE ? status : &own;
  const teff_status described = teff_mpi_describe_(&content, view, "teff_mpi_recv");
  return teff_mpi_discard_(&content,
                           described == TEFF_OK ? receive(&content, from, tag, comm, seen) : described);
}
