/* An exchange has three steps: one launch packs every border, the buffers travel to the other ranks, and one
 * launch unpacks. A GPU packs straight into pinned memory, so no transfer is needed. */
#include "links.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Borders that fit one core's cache are packed faster by it than by threads that pass the lines around. */
enum { WORTH_THREADS_BYTES = 1 << 20 };

/* How to pack and unpack the views that have these strides and words. */
typedef struct {
  size_t word_size;
  teff_index stride[TEFF_MAX_RANK];
  patch_list patches[2];
  teff_word_row_ buffer_words[2][2]; /* by parity and way */
} halo_plan;

struct teff_halo {
  MPI_Comm comm; /* its own, so that its messages meet no others */
  halo_layout layout;
  halo_plan plan;
  halo_links links;
  bool direct; /* the caller packs, with no launch */
  bool under_way;
  teff_word_row_ field_words;
  teff_any_view held; /* between teff_halo_begin and teff_halo_end */
};

static void forget_plan(halo_plan *plan) {
  teff_mpi_free_patches_(&plan->patches[INCOMING]);
  teff_mpi_free_patches_(&plan->patches[OUTGOING]);
  plan->word_size = 0;
}

static void dismantle(teff_halo *halo) {
  forget_plan(&halo->plan);
  teff_halo_free_links_(&halo->links);
  teff_halo_free_layout_(&halo->layout);
  teff_any_release(&halo->held);
  /* Messages that a failure left unmatched could reach whichever communicator took this one's place. */
  if (!halo->links.failed) MPI_Comm_free(&halo->comm);
}

/* Every rank takes the same steps, whatever goes wrong on one, so that none is left waiting. */
static teff_status assemble(teff_halo *halo, bool has_home, unsigned flags, teff_any_view view,
                            teff_tuple widths) {
  const char *who = "teff_halo_new";
  const halo_layout *layout = &halo->layout;
  TRY(teff_halo_lay_out_(&halo->layout, flags, halo->comm, view, widths));
  halo->direct = !teff_has_device_memory() &&
                 (teff_halo_cache_bytes_(layout) < WORTH_THREADS_BYTES || teff_thread_count() == 1);
  const teff_status made = has_home ? teff_halo_make_links_(&halo->links, layout, halo->comm, !halo->direct)
                                    : teff_mpi_out_of_memory_(who);
  TRY(teff_mpi_fail_together_(made, halo->comm, who));
  return teff_mpi_fail_together_(teff_halo_connect_(&halo->links, layout), halo->comm, who);
}

teff_halo *teff_any_halo_new(unsigned flags, MPI_Comm grid, teff_any_view view, teff_tuple widths) {
  if (teff_mpi_check_call_(grid, "teff_halo_new") != TEFF_OK) return NULL;
  int topology;
  MPI_Topo_test(grid, &topology);
  if (topology != MPI_CART) {
    teff_raise(TEFF_ERROR_ARGUMENT,
               "teff_halo_new: the communicator is no grid; make one with MPI_Cart_create");
    return NULL;
  }
  teff_halo made = {0};
  if (teff_mpi_checked_(MPI_Comm_dup(grid, &made.comm), "teff_halo_new") != TEFF_OK) return NULL;
  teff_halo *halo = malloc(sizeof *halo);
  if (assemble(&made, halo != NULL, flags, view, widths) == TEFF_OK && halo) {
    *halo = made;
    return halo;
  }
  dismantle(&made);
  free(halo);
  return NULL;
}

static teff_status check_exists(const teff_halo *halo, const char *who) {
  if (halo) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT, "%s: the halo is NULL; pass one that teff_halo_new gave", who);
}

static teff_status check_state(const teff_halo *halo, bool under_way, const char *who) {
  TRY(check_exists(halo, who));
  TRY(teff_mpi_check_call_(halo->comm, who));
  if (halo->links.failed)
    return teff_raise(TEFF_ERROR_BACKEND, "%s: MPI failed in an earlier exchange; free this halo", who);
  if (halo->under_way == under_way) return TEFF_OK;
  if (under_way)
    return teff_raise(TEFF_ERROR_CONFLICT, "%s: no exchange is under way; call teff_halo_begin first", who);
  return teff_raise(
      TEFF_ERROR_CONFLICT,
      "%s: the exchange of \"%s\" is still under way; call teff_halo_end first, or make a halo for each "
      "view",
      who, teff_any_label(halo->held));
}

teff_status teff_halo_free(teff_halo *halo) {
  if (!halo) return TEFF_OK;
  TRY(halo->links.failed ? teff_mpi_check_call_(halo->comm, "teff_halo_free")
                         : check_state(halo, false, "teff_halo_free"));
  dismantle(halo);
  free(halo);
  return TEFF_OK;
}

static teff_status check_view(const halo_layout *layout, const teff_any_view *view, const char *who) {
  teff_element element;
  TRY(teff_mpi_element_(view, &element));
  if (element.kind != layout->element.kind || element.size != layout->element.size ||
      view->rank != layout->rank)
    return teff_raise(
        TEFF_ERROR_ARGUMENT,
        "%s: \"%s\" has another element type or rank than the halo was made for; make a halo for it", who,
        teff_any_label(*view));
  for (int axis = 0; axis < view->rank; axis++)
    if (view->extent[axis] != layout->extent[axis])
      return teff_raise(TEFF_ERROR_ARGUMENT,
                        "%s: axis %d of \"%s\" has %" PRId64 " cells, but the halo was made for %" PRId64
                        "; make a halo for it",
                        who, axis, teff_any_label(*view), view->extent[axis], layout->extent[axis]);
  return TEFF_OK;
}

static teff_status update_plan(teff_halo *halo, const teff_any_view *view) {
  halo_plan *plan = &halo->plan;
  const size_t word_size = teff_find_words_(view, sizeof(uint64_t), &halo->field_words);
  const size_t stride_bytes = (size_t)view->rank * sizeof *view->stride;
  if (word_size == plan->word_size && memcmp(view->stride, plan->stride, stride_bytes) == 0) return TEFF_OK;
  forget_plan(plan);
  for (int way = 0; way < 2; way++) {
    TRY(teff_halo_plan_(&halo->layout, view, word_size, way == OUTGOING, &plan->patches[way]));
    for (int parity = 0; parity < 2; parity++) {
      const teff_any_view *buffer = &halo->links.buffers[parity][way].view;
      if (buffer->handle_.allocation) teff_find_words_(buffer, word_size, &plan->buffer_words[parity][way]);
    }
  }
  memcpy(plan->stride, view->stride, stride_bytes);
  plan->word_size = word_size;
  return TEFF_OK;
}

static teff_status move_patches(teff_halo *halo, int parity, int way, const char *who) {
  patch_list *patches = &halo->plan.patches[way];
  /* A halo that was made before a restart on a GPU still has its buffers in the host's memory. */
  if (halo->direct || (halo->links.pages && teff_has_device_memory()))
    return teff_mpi_copy_patches_(patches, &halo->field_words, halo->links.buffers[parity][way].data, who);
  return teff_mpi_launch_patches_(patches, &halo->field_words, &halo->plan.buffer_words[parity][way]);
}

static teff_status begin(teff_halo *halo, const teff_any_view *view, const char *who) {
  TRY(check_state(halo, false, who));
  TRY(check_view(&halo->layout, view, who));
  TRY(update_plan(halo, view));
  TRY(move_patches(halo, next_parity(&halo->links), OUTGOING, who));
  return teff_halo_send_(&halo->links, who);
}

/* If unpacking is refused, the data stays in its buffer for another try. */
static teff_status finish(teff_halo *halo, const char *who) {
  TRY(teff_halo_await_incoming_(&halo->links, who));
  const teff_status unpacked = move_patches(halo, halo->links.parity, INCOMING, who);
  TRY(teff_halo_await_outgoing_(&halo->links, who));
  return unpacked;
}

teff_status teff_any_halo_exchange(teff_halo *halo, teff_any_view view) {
  TRY(begin(halo, &view, "teff_halo_exchange"));
  return finish(halo, "teff_halo_exchange");
}

teff_status teff_any_halo_begin(teff_halo *halo, teff_any_view view) {
  TRY(begin(halo, &view, "teff_halo_begin"));
  halo->held = teff_any_retain(view);
  halo->under_way = true;
  return TEFF_OK;
}

teff_status teff_halo_end(teff_halo *halo) {
  TRY(check_state(halo, true, "teff_halo_end"));
  TRY(finish(halo, "teff_halo_end"));
  halo->under_way = false;
  return teff_any_release(&halo->held);
}

teff_range teff_halo_owned(const teff_halo *halo) {
  return check_exists(halo, "teff_halo_owned") == TEFF_OK ? halo->layout.owned : (teff_range){0};
}

teff_range teff_halo_core(const teff_halo *halo) {
  return check_exists(halo, "teff_halo_core") == TEFF_OK ? halo->layout.core : (teff_range){0};
}

int teff_halo_rim_count(const teff_halo *halo) {
  return check_exists(halo, "teff_halo_rim_count") == TEFF_OK ? halo->layout.rim_count : 0;
}

teff_range teff_halo_rim(const teff_halo *halo, int number) {
  if (check_exists(halo, "teff_halo_rim") != TEFF_OK) return (teff_range){0};
  if (number >= 0 && number < halo->layout.rim_count) return halo->layout.rims[number];
  teff_raise(TEFF_ERROR_ARGUMENT,
             "teff_halo_rim: there is no rim %d, as this block has %d; they count from 0", number,
             halo->layout.rim_count);
  return (teff_range){.rank = halo->layout.dimensions};
}
