#include "message.h"

#include <inttypes.h>
#include <limits.h>

/* A staged message has room for this many elements after its own. post_receive in request.c needs them. */
enum { SPARE_ELEMENTS = 2 };

static MPI_Datatype type_of(teff_element element) {
  const struct {
    teff_element element;
    MPI_Datatype type;
  } types[] = {{{TEFF_REAL, 8}, MPI_DOUBLE},
               {{TEFF_REAL, 4}, MPI_FLOAT},
               {{TEFF_COMPLEX, 16}, MPI_C_DOUBLE_COMPLEX},
               {{TEFF_COMPLEX, 8}, MPI_C_FLOAT_COMPLEX},
               {{TEFF_SIGNED, 1}, MPI_INT8_T},
               {{TEFF_SIGNED, 2}, MPI_INT16_T},
               {{TEFF_SIGNED, 4}, MPI_INT},
               {{TEFF_SIGNED, 8}, MPI_INT64_T},
               {{TEFF_UNSIGNED, 1}, MPI_UINT8_T},
               {{TEFF_UNSIGNED, 2}, MPI_UINT16_T},
               {{TEFF_UNSIGNED, 4}, MPI_UNSIGNED},
               {{TEFF_UNSIGNED, 8}, MPI_UINT64_T},
               {{TEFF_BOOL, 1}, MPI_C_BOOL},
               {{0, 0}, MPI_INT} /* of a {0} view */};
  for (size_t k = 0; k < sizeof types / sizeof *types; k++)
    if (types[k].element.kind == element.kind && types[k].element.size == element.size) return types[k].type;
  return MPI_DATATYPE_NULL;
}

/* Every MPI takes the tags up to this one. */
enum { SURE_TAG = 32767 };

static int greatest_tag(void) {
  const int *greatest;
  int is_set = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&greatest, &is_set);
  return is_set ? *greatest : SURE_TAG;
}

teff_status teff_mpi_check_peer_(int peer, int tag, MPI_Comm comm, bool receives, const char *who) {
  TRY(teff_mpi_check_call_(comm, who));
  int between_groups, size;
  MPI_Comm_test_inter(comm, &between_groups);
  (between_groups ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &size);
  if ((peer < 0 || peer >= size) && peer != MPI_PROC_NULL && !(receives && peer == MPI_ANY_SOURCE))
    return teff_raise(TEFF_ERROR_ARGUMENT, "%s: there is no rank %d; the communicator has ranks 0 to %d", who,
                      peer, size - 1);
  if (receives && tag == MPI_ANY_TAG) return TEFF_OK;
  if (tag >= 0 && (tag <= SURE_TAG || tag <= greatest_tag())) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT, "%s: the tag is %d; use one from 0 to %d", who, tag, greatest_tag());
}

teff_status teff_mpi_describe_(message *content, teff_any_view view, const char *who) {
  *content = (message){.who = who};
  TRY(teff_mpi_element_(&view, &content->element));
  if (count_of(&view) > INT_MAX)
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "%s: \"%s\" has %" PRId64
                      " elements, but a message holds at most %d; pass it in slices",
                      who, teff_any_label(view), count_of(&view), INT_MAX);
  content->count = (int)count_of(&view);
  content->view = teff_any_retain(view);
  if (content->count && !content->view.handle_.allocation) return TEFF_ERROR_MEMORY;
  content->type = type_of(content->element);
  if (content->type != MPI_DATATYPE_NULL) return TEFF_OK;
  TRY(teff_mpi_checked_(MPI_Type_contiguous((int)content->element.size, MPI_BYTE, &content->type), who));
  content->made_type = true;
  return teff_mpi_checked_(MPI_Type_commit(&content->type), who);
}

teff_status teff_mpi_discard_(message *content, teff_status status) {
  if (content->made_type) MPI_Type_free(&content->type);
  teff_mpi_free_buffer_(&content->buffer);
  teff_any_release(&content->view);
  return status;
}

teff_status teff_mpi_expose_in_(message *content, buffer_place place, teff_access access, bool may_lend) {
  const teff_any_view view = content->view;
  content->staged = !may_lend || place == IN_PINNED_MEMORY || !is_row_major(shape_of(&view)) ||
                    !teff_any_is_current(view, side_of(place));
  if (content->staged) {
    TRY(teff_mpi_new_buffer_(&content->buffer, place, content->element, "MPI message",
                             teff_extents((teff_index)content->count + SPARE_ELEMENTS)));
    content->staging = teff_any_reshape(teff_any_slice(content->buffer.view, 0, 0, content->count),
                                        extents_of(shape_of(&view)));
    if (access & TEFF_READ) TRY(teff_any_copy(content->staging, view));
  } else {
    content->buffer = (mpi_buffer){.view = teff_any_retain(view), .side = side_of(place)};
  }
  return teff_mpi_open_buffer_(&content->buffer, access);
}

teff_status teff_mpi_place_of_(const message *content, buffer_place *place) {
  return teff_mpi_choose_place_(!teff_any_is_current(content->view, TEFF_DEVICE), place);
}

teff_status teff_mpi_expose_(message *content, teff_access access, bool blocks) {
  if (content->count == 0) return TEFF_OK;
  buffer_place place;
  TRY(teff_mpi_place_of_(content, &place));
  return teff_mpi_expose_in_(content, place, access, blocks);
}

teff_status teff_mpi_deliver_(message *content) {
  teff_mpi_close_buffer_(&content->buffer);
  return content->staged ? teff_any_copy(content->view, content->staging) : TEFF_OK;
}

/* A copy onto itself moves nothing, but is refused as any other write would be. */
teff_status teff_mpi_check_writable_(const message *content) {
  return teff_any_copy(content->view, content->view);
}

teff_status teff_mpi_check_size_(const message *content, const MPI_Status *status, bool truncated) {
  const int64_t bytes = bytes_of(status), room = room_in(content);
  if (bytes == room && !truncated) return TEFF_OK;
  /* Not every MPI tells how long a truncated message was. */
  const bool unknown = truncated && bytes <= room;
  return teff_raise(
      TEFF_ERROR_ARGUMENT,
      "%s: the message from rank %d with tag %d has %s%" PRId64 " bytes, but \"%s\" takes %" PRId64
      ", as %d elements of %zu; send and receive views of the same size",
      content->who, status->MPI_SOURCE, status->MPI_TAG, unknown ? "more than " : "", unknown ? room : bytes,
      teff_any_label(content->view), room, content->count, content->element.size);
}
