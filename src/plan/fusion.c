#include "plan/fusion.h"

#include "core/launch.h"
#include <string.h>

static bool same_range(const teff_range *a, const teff_range *b) {
  const size_t bytes = (size_t)a->rank * sizeof(teff_index);
  return a->rank == b->rank && memcmp(a->begin, b->begin, bytes) == 0 && memcmp(a->end, b->end, bytes) == 0 &&
         a->threads == b->threads && a->grain == b->grain &&
         memcmp(a->tile, b->tile, (size_t)a->rank * sizeof *a->tile) == 0;
}

/* In a chain, an iteration can rely only on what the same iteration of an earlier link has read or written.
 */
static bool shares_data_across_iterations(const launch *earlier, const launch *later) {
  for (const launch_view *a = earlier->views; a < earlier->views + earlier->view_count; a++)
    for (const launch_view *b = later->views; b < later->views + later->view_count; b++)
      if ((a->access != TEFF_READ || b->access != TEFF_READ) && !same_elements(a, b, &later->range) &&
          views_overlap(a, b, &later->range))
        return true;
  return false;
}

/* Fused GPU code assumes that a whole view that a kernel only reads does not change while it runs. */
static bool writes_what_it_reads(const launch *work) {
  for (const launch_view *a = work->views; a < work->views + work->view_count; a++)
    for (const launch_view *b = work->views; b < work->views + work->view_count; b++)
      if (a->access == TEFF_READ && b->access != TEFF_READ && a->role->kind != TEFF_EACH_ &&
          views_overlap(a, b, &work->range))
        return true;
  return false;
}

static const char *why_never_fused(const launch *work) {
  const int traits = work->kernel->traits;
  if (traits & TEFF_ON_HOST_) return "is a host kernel";
  if (traits & (TEFF_SCANS_ | TEFF_SCATTERS_ | TEFF_TEAMS_)) return "has a scan, a scatter or teams";
  if (!TEFF_IS_FUSABLE_(traits)) return "has no each_ role";
  return writes_what_it_reads(work) ? "has overlapping in and inout roles" : NULL;
}

static const char *why_apart(const launch_chain *chain, const launch *next, teff_side side,
                             const char *objection) {
  const char *never = why_never_fused(next);
  if (never) return never;
  const launch *last = chain->count > 0 ? chain->links[chain->count - 1] : NULL;
  if (!last || why_never_fused(last)) return "follows a node that cannot be fused";
  if (side != chain->side) return "runs on the other side";
  if (last->kernel->join) return "follows a reduction";
  if (!same_range(&last->range, &next->range) || next->count == 0) return "has another range";
  if (memcmp(last->order, next->order, (size_t)next->range.rank) != 0) return "has another memory layout";
  if (objection) return objection;
  size_t bytes = sizeof(teff_gpu_head_) + next->kernel->block_size; /* an upper bound */
  for (int k = 0; k < chain->count; k++) {
    if (shares_data_across_iterations(chain->links[k], next))
      return "shares written data other than by each_ roles on one window";
    bytes += chain->links[k]->kernel->block_size;
  }
  return chain->count == MAX_CHAIN || bytes > MAX_CHAIN_BYTES ? "would make the chain too long" : NULL;
}

const char *add_to_chain(launch_chain *chain, const launch *next, teff_side side, const char *objection) {
  const char *reason = why_apart(chain, next, side, objection);
  if (reason) chain->count = 0;
  chain->links[chain->count++] = next;
  chain->side = side;
  return reason;
}
