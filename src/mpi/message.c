/* Sends, receives and allreduce. */
#include "buffer.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

/* After the elements of a staged message: see post_receive. */
enum { SPARE_ELEMENTS = 2 };

/* A view on its way to or from MPI. */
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

struct teff_mpi_request {
  message content;
  MPI_Request pending;
  MPI_Comm comm; /* MPI_COMM_NULL once the program has freed it, if `watch` is set */
  int watch;     /* the key of an attribute of `comm`, or MPI_KEYVAL_INVALID */
  bool receives, arrived;
  int result;
  MPI_Status status;
};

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

static teff_status check_peer(int peer, int tag, MPI_Comm comm, bool receives, const char *who) {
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

/* After this, whether it fails or not, the message must be discarded. */
static teff_status describe(message *content, teff_any_view view, const char *who) {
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

static teff_status discard(message *content, teff_status status) {
  if (content->made_type) MPI_Type_free(&content->type);
  teff_mpi_free_buffer_(&content->buffer);
  teff_any_release(&content->view);
  return status;
}

/* Makes `buffer.data` ready for MPI, in `place`. It is the view's own memory if that fits and it `may_lend`.
 */
static teff_status expose_in(message *content, buffer_place place, teff_access access, bool may_lend) {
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

static teff_status place_of(const message *content, buffer_place *place) {
  return teff_mpi_choose_place_(!teff_any_is_current(content->view, TEFF_DEVICE), place);
}

/* The two ends of a message may have any kinds of memory. A call that `blocks` can lend MPI the view's own.
 */
static teff_status expose(message *content, teff_access access, bool blocks) {
  if (content->count == 0) return TEFF_OK;
  buffer_place place;
  TRY(place_of(content, &place));
  return expose_in(content, place, access, blocks);
}

static teff_status deliver(message *content) {
  teff_mpi_close_buffer_(&content->buffer);
  return content->staged ? teff_any_copy(content->view, content->staging) : TEFF_OK;
}

/* A copy onto itself moves nothing, but is refused as any other write would be. */
static teff_status check_writable(const message *content) {
  return teff_any_copy(content->view, content->view);
}

static int64_t bytes_of(const MPI_Status *status) {
  MPI_Count bytes;
  MPI_Get_elements_x(status, MPI_BYTE, &bytes);
  return bytes;
}

static int64_t room_in(const message *content) { return content->count * (int64_t)content->element.size; }

static teff_status check_size(const message *content, const MPI_Status *status, bool truncated) {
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

static teff_status send_whole(message *content, int to, int tag, MPI_Comm comm) {
  if (to == MPI_PROC_NULL) return TEFF_OK;
  TRY(expose(content, TEFF_READ, true));
  return teff_mpi_checked_(MPI_Send(content->buffer.data, content->count, content->type, to, tag, comm),
                           content->who);
}

teff_status teff_any_mpi_send(teff_any_view view, int to, int tag, MPI_Comm comm) {
  TRY(check_peer(to, tag, comm, false, "teff_mpi_send"));
  message content;
  const teff_status status = describe(&content, view, "teff_mpi_send");
  return discard(&content, status == TEFF_OK ? send_whole(&content, to, tag, comm) : status);
}

/* A message that has been claimed must be received, though it fits no view. */
static teff_status drop(const message *content, MPI_Message *claimed, const MPI_Status *status) {
  int bytes;
  MPI_Get_count(status, MPI_BYTE, &bytes);
  void *room = bytes == MPI_UNDEFINED ? NULL : malloc((size_t)bytes + 1);
  if (room) MPI_Mrecv(room, bytes, MPI_BYTE, claimed, MPI_STATUS_IGNORE);
  free(room);
  return check_size(content, status, false);
}

/* It looks before it claims, so that a message of the wrong size stays. Another thread may take the message
 * between the two, and then this one looks again. */
static teff_status receive(message *content, int from, int tag, MPI_Comm comm, MPI_Status *status) {
  TRY(check_writable(content));
  MPI_Message claimed;
  for (int found = 0; !found;) {
    TRY(teff_mpi_checked_(MPI_Probe(from, tag, comm, status), content->who));
    if (from == MPI_PROC_NULL) return TEFF_OK;
    TRY(check_size(content, status, false));
    if (!content->buffer.open) TRY(expose(content, TEFF_OVERWRITE, true));
    TRY(teff_mpi_checked_(MPI_Improbe(status->MPI_SOURCE, status->MPI_TAG, comm, &found, &claimed, status),
                          content->who));
  }
  if (bytes_of(status) != room_in(content)) return drop(content, &claimed, status);
  TRY(teff_mpi_checked_(MPI_Mrecv(content->buffer.data, content->count, content->type, &claimed, status),
                        content->who));
  return deliver(content);
}

teff_status teff_any_mpi_recv(teff_any_view view, int from, int tag, MPI_Comm comm, MPI_Status *status) {
  TRY(check_peer(from, tag, comm, true, "teff_mpi_recv"));
  message content;
  MPI_Status own;
  MPI_Status *seen = status && status != MPI_STATUS_IGNORE ? status : &own;
  const teff_status described = describe(&content, view, "teff_mpi_recv");
  return discard(&content, described == TEFF_OK ? receive(&content, from, tag, comm, seen) : described);
}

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
  TRY(describe(content, view, who));
  if (peer == MPI_PROC_NULL) content->count = 0;
  TRY(expose(content, request->receives ? TEFF_OVERWRITE : TEFF_READ, false));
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
  discard(&(*request)->content, status);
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
  TRY(check_peer(peer, tag, comm, receives, who));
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
  return request->receives ? check_size(&request->content, &request->status, kind == MPI_ERR_TRUNCATE)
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
  if (outcome == TEFF_OK && request->receives) TRY(deliver(&request->content));
  return end_request(handle, outcome);
}

teff_status teff_mpi_wait(teff_mpi_request **request, MPI_Status *status) {
  return advance(request, status, true, "teff_mpi_wait");
}

teff_status teff_mpi_test(teff_mpi_request **request, MPI_Status *status) {
  return advance(request, status, false, "teff_mpi_test");
}

static bool is_on_device(const message *content) {
  return content->buffer.open && content->buffer.side == TEFF_DEVICE;
}

/* What must be the same on every rank, as numbers. */
enum { FAILED_RANK, ON_DEVICE, KIND, SIZE, RANK, FIRST_EXTENT, FACTS = FIRST_EXTENT + TEFF_MAX_RANK };

/* The greatest of each number and of its negative tell every rank whether all agree, and whether all are
 * `ready`. Ranks that differ only in the side of their buffers are no error, but set `sides_differ`. */
static teff_status check_agreement(const message *content, teff_status ready, MPI_Comm comm,
                                   bool *sides_differ) {
  int failed = -1;
  if (ready != TEFF_OK) MPI_Comm_rank(comm, &failed);
  int64_t facts[2][FACTS] = {{failed, is_on_device(content), content->element.kind,
                              (int64_t)content->element.size, content->view.rank}};
  memcpy(&facts[0][FIRST_EXTENT], content->view.extent, (size_t)content->view.rank * sizeof(teff_index));
  for (int k = 0; k < FACTS; k++) facts[1][k] = -facts[0][k];
  TRY(teff_mpi_checked_(MPI_Allreduce(MPI_IN_PLACE, facts, 2 * FACTS, MPI_INT64_T, MPI_MAX, comm),
                        content->who));
  TRY(ready);
  if (facts[0][FAILED_RANK] >= 0) return teff_mpi_failed_on_((int)facts[0][FAILED_RANK], content->who);
  *sides_differ = facts[0][ON_DEVICE] != -facts[1][ON_DEVICE];
  for (int k = KIND; k < FACTS; k++) {
    if (facts[0][k] == -facts[1][k]) continue;
    if (k < FIRST_EXTENT)
      return teff_raise(
          TEFF_ERROR_ARGUMENT, "%s: the ranks' views, here \"%s\", have different %s; give them all the same",
          content->who, teff_any_label(content->view), k == RANK ? "numbers of axes" : "element types");
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "%s: axis %d of \"%s\" has %" PRId64 " elements on one rank and %" PRId64
                      " on another; give them all the same extents",
                      content->who, k - FIRST_EXTENT, teff_any_label(content->view), -facts[1][k],
                      facts[0][k]);
  }
  return TEFF_OK;
}

static teff_status check_operation(const message *content, MPI_Op op) {
  const teff_kind kind = content->made_type ? TEFF_OPAQUE : content->element.kind;
  const bool whole = kind == TEFF_SIGNED || kind == TEFF_UNSIGNED, real = kind == TEFF_REAL;
  bool fits =
      op != MPI_OP_NULL && op != MPI_MINLOC && op != MPI_MAXLOC && op != MPI_REPLACE && op != MPI_NO_OP;
  if (op == MPI_SUM || op == MPI_PROD) fits = whole || real || kind == TEFF_COMPLEX;
  if (op == MPI_MIN || op == MPI_MAX) fits = whole || real;
  if (op == MPI_LAND || op == MPI_LOR || op == MPI_LXOR) fits = whole || kind == TEFF_BOOL;
  if (op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR) fits = whole;
  if (fits || content->count == 0) return TEFF_OK;
  return teff_raise(
      TEFF_ERROR_ARGUMENT,
      "%s: MPI does not define this operation for the elements of \"%s\"; make one with MPI_Op_create",
      content->who, teff_any_label(content->view));
}

static bool is_predefined(MPI_Op op) {
  const MPI_Op all[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_LAND,
                        MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR};
  for (size_t k = 0; k < sizeof all / sizeof(MPI_Op); k++)
    if (op == all[k]) return true;
  return false;
}

/* MPI leaves open what MPI_MIN and MPI_MAX do with a NaN, and Open MPI drops it on some ranks. */
static bool may_lose_nan(const message *content, MPI_Op op) {
  return (op == MPI_MIN || op == MPI_MAX) && content->element.kind == TEFF_REAL;
}

#define JOIN_REALS(T, extreme) \
  for (int k = 0; k < *count; k++) ((T *)totals)[k] = extreme(((T *)parts)[k], ((T *)totals)[k])
#define DEFINE_EXTREME(name, extreme)                                           \
  static void name(void *parts, void *totals, int *count, MPI_Datatype *type) { \
    if (*type == MPI_FLOAT)                                                     \
      JOIN_REALS(float, extreme);                                               \
    else                                                                        \
      JOIN_REALS(double, extreme);                                              \
  }
DEFINE_EXTREME(join_minima, teff_min)
DEFINE_EXTREME(join_maxima, teff_max)

/* MPI picks a collective's algorithm by what it finds the buffer to be, and ranks that pick differently hang.
 * So every rank passes device memory or every rank passes host memory, and none passes managed memory. */
static teff_status expose_to_collective(message *content, bool needs_host) {
  if (content->count == 0) return TEFF_OK;
  buffer_place place;
  TRY(place_of(content, &place));
  if (needs_host && place == IN_DEVICE_MEMORY) place = IN_PINNED_MEMORY;
  return expose_in(content, place, TEFF_WRITE,
                   !teff_has_device_memory() || teff_has_plain_memory_(content->view));
}

static teff_status prepare_to_reduce(message *content, teff_any_view view, MPI_Op op, const char *who) {
  TRY(describe(content, view, who));
  TRY(check_operation(content, op));
  TRY(check_writable(content));
  /* Views of rank 0 skip the agreement, and an operation that is not MPI's own is a function of the host's.
   */
  return expose_to_collective(content, view.rank == 0 || !is_predefined(op) || may_lose_nan(content, op));
}

static teff_status move_to_host(message *content) {
  if (!is_on_device(content)) return TEFF_OK;
  teff_mpi_free_buffer_(&content->buffer);
  return expose_to_collective(content, true);
}

/* Every rank can use host memory, so that serves wherever they differ. */
static teff_status agree_to_reduce(message *content, teff_status ready, MPI_Comm comm) {
  bool sides_differ = false;
  TRY(check_agreement(content, ready, comm, &sides_differ));
  return sides_differ ? teff_mpi_fail_together_(move_to_host(content), comm, content->who) : TEFF_OK;
}

static teff_status reduce(message *content, MPI_Op op, MPI_Comm comm) {
  if (content->count == 0) return TEFF_OK;
  const bool uses_own = may_lose_nan(content, op);
  if (uses_own)
    TRY(teff_mpi_checked_(MPI_Op_create(op == MPI_MIN ? join_minima : join_maxima, 1, &op), content->who));
  const int result =
      MPI_Allreduce(MPI_IN_PLACE, content->buffer.data, content->count, content->type, op, comm);
  if (uses_own) MPI_Op_free(&op);
  TRY(teff_mpi_checked_(result, content->who));
  return deliver(content);
}

teff_status teff_any_mpi_allreduce(teff_any_view view, MPI_Op op, MPI_Comm comm) {
  const char *who = "teff_mpi_allreduce";
  TRY(teff_mpi_check_call_(comm, who));
  int between_groups;
  MPI_Comm_test_inter(comm, &between_groups);
  if (between_groups)
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "%s: MPI cannot reduce in place between two groups; join them with MPI_Intercomm_merge",
                      who);
  message content;
  teff_status status = prepare_to_reduce(&content, view, op, who);
  if (view.rank > 0) status = agree_to_reduce(&content, status, comm);
  return discard(&content, status == TEFF_OK ? reduce(&content, op, comm) : status);
}
