/* Views as MPI messages, and halo exchange. Link with Teff::mpi. The program starts MPI itself, with at least
 * MPI_THREAD_FUNNELED, and ends it after the last of these calls. None may be recorded in a graph. */
#ifndef TEFF_MPI_H
#define TEFF_MPI_H

#include <mpi.h>

#include "detail/lib/hide_macros.h"

#include "range.h"

TEFF_BEGIN_C_

/* A message holds a view's elements in row-major order of their indices, whatever its strides, as the
 * matching MPI type; a user's type goes as its bytes. So the other end may be a plain MPI call. It has at
 * most INT_MAX elements. `status` may be MPI_STATUS_IGNORE. */
#define teff_mpi_send(view, to, tag, comm) teff_any_mpi_send(teff_any(view), to, tag, comm)

/* A message that does not fill the view exactly is an error, and stays to be received again. */
#define teff_mpi_recv(view, from, tag, comm, status) \
  teff_any_mpi_recv(teff_any(view), from, tag, comm, status)

/* NULL stands for a request that has ended. */
typedef struct teff_mpi_request teff_mpi_request;

/* Sends what the view holds now. The view is free again as soon as the call returns. */
#define teff_mpi_isend(view, to, tag, comm, request) \
  teff_any_mpi_isend(teff_any(view), to, tag, comm, request)

/* The view keeps its contents, and may be used, until the wait or test that ends the request writes it. That
 * call refuses a message of another size. `comm` may be freed meanwhile. */
#define teff_mpi_irecv(view, from, tag, comm, request) \
  teff_any_mpi_irecv(teff_any(view), from, tag, comm, request)

/* These set `*request` to NULL once it has ended. If the view cannot be written now, because it is open, the
 * request keeps the message for another try. A NULL request gives MPI's empty status. */
TEFF_API_ teff_status teff_mpi_wait(teff_mpi_request **request, MPI_Status *status);
TEFF_API_ teff_status teff_mpi_test(teff_mpi_request **request, MPI_Status *status);

/* Combines the ranks' views element by element, in place. Every rank of the intra-communicator makes this
 * same call. Unless the views have rank 0, it first checks that their extents and types agree, and fails on
 * every rank or on none. */
#define teff_mpi_allreduce(view, op, comm) teff_any_mpi_allreduce(teff_any(view), op, comm)

/* Whether MPI is handed device memory, and not pinned host memory. TEFF_MPI_GPU_AWARE overrides what MPI
 * says of itself. */
TEFF_API_ int teff_mpi_is_gpu_aware(void);

/* The plan and buffers for filling the ghost cells of one block of a Cartesian grid of ranks. */
typedef struct teff_halo teff_halo;

enum {
  TEFF_HALO_FACES_ONLY = 1 /* leaves out edges and corners, which a star-shaped stencil does not read */
};

/* teff_halo_new(grid, view, widths...) takes a communicator from MPI_Cart_create, and one width for each of
 * its dimensions, which are the view's first axes. The view has that many ghost layers at both ends of the
 * axis; its other axes go whole. The halo then serves any view of the same extents and element type.
 * Every rank of the grid calls it, and all get NULL if their blocks do not fit together or one of them fails.
 */
#define teff_halo_new(grid, ...) teff_halo_new_with(0, grid, __VA_ARGS__)
#define teff_halo_new_with(flags, grid, ...) \
  teff_any_halo_new(flags, grid, teff_any(TEFF_FIRST_(__VA_ARGS__)), TEFF_TUPLE_(__VA_ARGS__))

/* Every rank of the grid calls it. NULL is allowed. */
TEFF_API_ teff_status teff_halo_free(teff_halo *halo);

/* Fills the ghost cells from the neighbours that own them. Those outside the grid are left alone. */
#define teff_halo_exchange(halo, view) teff_any_halo_exchange(halo, teff_any(view))

/* The same in two halves. The first sends what the view holds now, and the ghost cells are right after the
 * second. Kernels may use the view between them. A halo carries one exchange at a time. */
#define teff_halo_begin(halo, view) teff_any_halo_begin(halo, teff_any(view))
TEFF_API_ teff_status teff_halo_end(teff_halo *halo);

/* Ranges over the grid's axes, in the indices of the view that the halo was made from. The owned cells are
 * the core and the rims, which do not overlap. A stencil that reaches no further than the widths can run on
 * the core before teff_halo_end. */
TEFF_API_ teff_range teff_halo_owned(const teff_halo *halo);
TEFF_API_ teff_range teff_halo_core(const teff_halo *halo);
TEFF_API_ int teff_halo_rim_count(const teff_halo *halo);
TEFF_API_ teff_range teff_halo_rim(const teff_halo *halo, int number);

TEFF_API_ teff_status teff_any_mpi_send(teff_any_view view, int to, int tag, MPI_Comm comm);
TEFF_API_ teff_status teff_any_mpi_recv(teff_any_view view, int from, int tag, MPI_Comm comm,
                                        MPI_Status *status);
TEFF_API_ teff_status teff_any_mpi_isend(teff_any_view view, int to, int tag, MPI_Comm comm,
                                         teff_mpi_request **request);
TEFF_API_ teff_status teff_any_mpi_irecv(teff_any_view view, int from, int tag, MPI_Comm comm,
                                         teff_mpi_request **request);
TEFF_API_ teff_status teff_any_mpi_allreduce(teff_any_view view, MPI_Op op, MPI_Comm comm);
TEFF_API_ teff_halo *teff_any_halo_new(unsigned flags, MPI_Comm grid, teff_any_view view, teff_tuple widths);
TEFF_API_ teff_status teff_any_halo_exchange(teff_halo *halo, teff_any_view view);
TEFF_API_ teff_status teff_any_halo_begin(teff_halo *halo, teff_any_view view);

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
