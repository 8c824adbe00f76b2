/* Non-blocking sends and receives. */
#include "message.h"

#include <stdlib.h>

struct teff_mpi_request {
  message content;
  MPI_Request pending;
  MPI_Comm comm; /* MPI_COMM_NULL once the program has freed it, if `watch` is set */
  int watch;     /* the key of an attribute of `comm`, or MPI_KEYVAL_INVALID */
  bool receives, arrived;
  int result;
  MPI_Status status;
};

/* Open MPI 4.1 writes all of a long message into a contiguous buffer that is too short for it, before it
 * reports the truncation. It respects a buffer that has a gap, so this one ends in a gap and a spare element.
 */
static int post_receive(teff_mpi_request *request, int from, int tag) {
  const message *content = &request->content;
  void *data = content->buffer.data;
#ifdef OPEN_MPI
  if (content->count > 0) {
    const MPI_Aint places[] = {0, (content->count + 1L) * (MPI_Aint)content->element.size};
    MPI_Datatype with_gap;
    MPI_Type_create_hindexed(2, (int[]){content->count, 1}, places, content->type, &with_gap);
    MPI_Type_commit(&with_gap);
    const int result = MPI_Irecv(data, 1, with_gap, from, tag, request->comm, &request->pending);
    MPI_Type_free(&with_gap);
    return result;
  }
#endif
  return MPI_Irecv(data, content->count, content->type, from, tag, request->comm, &request->pending);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
static int forget_communicator(MPI_Comm comm, int key, void *request, void *context) {
  (void)comm, (void)key, (void)context;
  ((teff_mpi_request *)request)->comm = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

/* A request outlives its communicator's handle. MPI tells of that handle's end by deleting its attributes.
 * Where threads may call MPI together, a request never uses the handle again: see poll_request. */
static teff_status watch_communicator(teff_mpi_request *request, const char *who) {
  int threading, key;
  MPI_Query_thread(&threading);
  if (threading == MPI_THREAD_MULTIPLE) return TEFF_OK;
  TRY(teff_mpi_checked_(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_communicator, &key, NULL), who));
  const int result = MPI_Comm_set_attr(request->comm, key, request);
  if (result == MPI_SUCCESS)
    request->watch = key;
  else
    MPI_Comm_free_keyval(&key);
  return teff_mpi_checked_(result, who);
}

static void end_watch(teff_mpi_request *request) {
  if (request->watch == MPI_KEYVAL_INVALID) return;
  if (request->comm != MPI_COMM_NULL) MPI_Comm_delete_attr(request->comm, request->watch);
  MPI_Comm_free_keyval(&request->watch);
}

static teff_status post(teff_mpi_request *request, teff_any_view view, int peer, int tag, const char *who) {
  message *content = &request->content;
  TRY(teff_mpi_describe_(content, view, who));
  if (peer == MPI_PROC_NULL) content->count = 0;
  TRY(teff_mpi_expose_(content, request->receives ? TEFF_OVERWRITE : TEFF_READ, false));
  if (request->receives) {
    TRY(watch_communicator(request, who));
    return teff_mpi_checked_(post_receive(request, peer, tag), who);
  }
  teff_any_release(&content->view);
  return teff_mpi_checked_(MPI_Isend(content->buffer.data, content->count, content->type, peer, tag,
                                     request->comm, &request->pending),
                           who);
}

static teff_status end_request(teff_mpi_request **request, teff_status status) {
  end_watch(*request);
  teff_mpi_discard_(&(*request)->content, status);
  free(*request);
  *request = NULL;
  return status;
}

static teff_status check_request(teff_mpi_request *const *request, const char *who) {
  if (request) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT, "%s: `request` is NULL; pass the address of a teff_mpi_request *",
                    who);
}

static teff_status start(teff_any_view view, int peer, int tag, MPI_Comm comm, bool receives,
                         teff_mpi_request **request) {
  const char *who = receives ? "teff_mpi_irecv" : "teff_mpi_isend";
  TRY(check_request(request, who));
  *request = NULL;
  TRY(teff_mpi_check_peer_(peer, tag, comm, receives, who));
  if (!(*request = malloc(sizeof **request))) return teff_mpi_out_of_memory_(who);
  **request = (teff_mpi_request){.comm = comm, .watch = MPI_KEYVAL_INVALID, .receives = receives};
  const teff_status status = post(*request, view, peer, tag, who);
  return status == TEFF_OK ? status : end_request(request, status);
}

teff_status teff_any_mpi_isend(teff_any_view view, int to, int tag, MPI_Comm comm,
                               teff_mpi_request **request) {
  return start(view, to, tag, comm, false, request);
}

teff_status teff_any_mpi_irecv(teff_any_view view, int from, int tag, MPI_Comm comm,
                               teff_mpi_request **request) {
  return start(view, from, tag, comm, true, request);
}

static void test_request(teff_mpi_request *request) {
  int done = 0;
  request->result = MPI_Test(&request->pending, &done, &request->status);
  request->arrived = done || request->result != MPI_SUCCESS;
}

/* Open MPI shows the size of a message that is too long without calling an error handler, as long as the
 * request is only looked at. */
static void look_at_receive(teff_mpi_request *request) {
  int done = 0;
  request->result = MPI_Request_get_status(request->pending, &done, &request->status);
  request->arrived = done || request->result != MPI_SUCCESS;
  if (!request->arrived) return;
  if (request->result == MPI_SUCCESS && bytes_of(&request->status) <= room_in(&request->content))
    test_request(request);
  else
    MPI_Request_free(&request->pending);
}

/* MPICH deletes the attributes of a freed communicator only when its last request ends. */
static void test_with_errors_returned(teff_mpi_request *request) {
  MPI_Errhandler own;
  MPI_Comm_get_errhandler(request->comm, &own);
  MPI_Comm_set_errhandler(request->comm, MPI_ERRORS_RETURN);
  test_request(request);
  if (request->comm != MPI_COMM_NULL) MPI_Comm_set_errhandler(request->comm, own);
  MPI_Errhandler_free(&own);
}

/* A message that is too long would go to the communicator's handler, which ends the program without naming
 * the view. So errors are returned for a moment, unless that could hide those of another thread's calls, or
 * the communicator has been freed. */
static void poll_request(teff_mpi_request *request) {
  if (!request->receives)
    test_request(request);
  else if (request->watch != MPI_KEYVAL_INVALID && request->comm != MPI_COMM_NULL)
    test_with_errors_returned(request);
  else
    look_at_receive(request);
}

static teff_status check_outcome(const teff_mpi_request *request) {
  int kind = MPI_SUCCESS;
  MPI_Error_class(request->result, &kind);
  if (kind != MPI_ERR_TRUNCATE) TRY(teff_mpi_checked_(request->result, request->content.who));
  return request->receives
             ? teff_mpi_check_size_(&request->content, &request->status, kind == MPI_ERR_TRUNCATE)
             : TEFF_OK;
}

static teff_status advance(teff_mpi_request **handle, MPI_Status *status, bool waits, const char *who) {
  TRY(check_request(handle, who));
  teff_mpi_request *request = *handle;
  const bool wants_status = status && status != MPI_STATUS_IGNORE;
  if (!request && !wants_status) return TEFF_OK;
  TRY(teff_mpi_check_call_(MPI_COMM_WORLD, who));
  /* MPI gives the empty status for a request that has ended. */
  if (!request) return teff_mpi_checked_(MPI_Test(&(MPI_Request){MPI_REQUEST_NULL}, &(int){0}, status), who);
  if (!request->arrived) poll_request(request);
  while (!request->arrived && waits) poll_request(request);
  if (!request->arrived) return TEFF_OK;
  if (wants_status) *status = request->status;
  const teff_status outcome = check_outcome(request);
  if (outcome == TEFF_OK && request->receives) TRY(teff_mpi_deliver_(&request->content));
  return end_request(handle, outcome);
}

teff_status teff_mpi_wait(teff_mpi_request **request, MPI_Status *status) {
  return advance(request, status, true, "teff_mpi_wait");
}

teff_status teff_mpi_test(teff_mpi_request **request, MPI_Status *status) {
  return advance(request, status, false, "teff_mpi_test");
}
