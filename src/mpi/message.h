/* A view on its way to or from MPI: what sends, receives and allreduce share. */
#ifndef MPI_MESSAGE_H
#define MPI_MESSAGE_H

#include "buffer.h"

typedef struct {
  const char *who;
  teff_any_view view; /* an owner */
  teff_element element;
  int count;
  MPI_Datatype type;
  bool made_type, staged;
  mpi_buffer buffer;     /* the view itself, unless it is staged */
  teff_any_view staging; /* the part of the buffer that stands for the view */
} message;

/* Makes the checks of teff_mpi_check_call_, and refuses a rank or a tag that `comm` does not have. */
teff_status teff_mpi_check_peer_(int peer, int tag, MPI_Comm comm, bool receives, const char *who);

/* After this, whether it fails or not, the message must be discarded. */
teff_status teff_mpi_describe_(message *content, teff_any_view view, const char *who);

/* Frees what the message holds, and passes `status` through. */
teff_status teff_mpi_discard_(message *content, teff_status status);

/* Chooses the kind of memory in which MPI should see the elements. */
teff_status teff_mpi_place_of_(const message *content, buffer_place *place);

/* Makes `buffer.data` ready for MPI, in `place`. With `may_lend`, that is the view's own memory if it is
 * contiguous and current there. Otherwise the elements are staged in a buffer. */
teff_status teff_mpi_expose_in_(message *content, buffer_place place, teff_access access, bool may_lend);

/* Does both for a send or a receive, whose two ends may have any kinds of memory. Only a call that `blocks`
 * can lend MPI the view's own. */
teff_status teff_mpi_expose_(message *content, teff_access access, bool blocks);

/* Takes the buffer back from MPI, and copies staged elements into the view. */
teff_status teff_mpi_deliver_(message *content);

teff_status teff_mpi_check_writable_(const message *content);

/* Refuses a received message that does not exactly fill the view. */
teff_status teff_mpi_check_size_(const message *content, const MPI_Status *status, bool truncated);

static inline int64_t bytes_of(const MPI_Status *status) {
  MPI_Count bytes;
  MPI_Get_elements_x(status, MPI_BYTE, &bytes);
  return bytes;
}

static inline int64_t room_in(const message *content) {
  return content->count * (int64_t)content->element.size;
}

#endif
