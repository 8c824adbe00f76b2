/* Allreduce in place, after a check that all ranks pass the same kind of view. */
#include "message.h"

#include <inttypes.h>
#include <string.h>
#include <teff/span.h>

static bool is_on_device(const message *content) {
  return content->buffer.open && content->buffer.side == TEFF_DEVICE;
}

/* What must be the same on every rank, as numbers. */
enum { FAILED_RANK, ON_DEVICE, KIND, SIZE, RANK, FIRST_EXTENT, FACTS = FIRST_EXTENT + TEFF_MAX_RANK };

/* One reduction finds the maximum of each number and of its negative, which is to say its maximum and
 * minimum. That tells every rank whether all agree, and whether all are `ready`. Ranks that differ only in
 * the side of their buffers are no error, but set `sides_differ`. */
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
  TRY(teff_mpi_place_of_(content, &place));
  if (needs_host && place == IN_DEVICE_MEMORY) place = IN_PINNED_MEMORY;
  return teff_mpi_expose_in_(content, place, TEFF_WRITE,
                             !teff_has_device_memory() || teff_has_plain_memory_(content->view));
}

static teff_status prepare_to_reduce(message *content, teff_any_view view, MPI_Op op, const char *who) {
  TRY(teff_mpi_describe_(content, view, who));
  TRY(check_operation(content, op));
  TRY(teff_mpi_check_writable_(content));
  /* Two more cases need host memory. Views of rank 0 skip the check that the ranks agree, and a user-defined
   * operation is a function that runs on the host. */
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
  return teff_mpi_deliver_(content);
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
  return teff_mpi_discard_(&content, status == TEFF_OK ? reduce(&content, op, comm) : status);
}
