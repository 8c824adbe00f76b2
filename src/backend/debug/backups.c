#include "backend/debug/backups.h"

#include <string.h>

teff_status keep_backup(backup_list *backups, const launch_view *view) {
  const footprint covered = shape_footprint(view->box);
  const size_t bytes = (size_t)(covered.high - covered.low) * view->role->size;
  char *low = view->data + covered.low * view->role->size;
  char *copy = list_reserve(backups, 1) ? malloc(bytes) : NULL;
  if (!copy) return out_of_memory();
  list_put(backups, (backup){view, low, memcpy(copy, low, bytes), bytes});
  return TEFF_OK;
}

void restore_backups(const backup_list *backups) {
  for (size_t k = 0; k < backups->count; k++) {
    const backup *kept = &backups->items[k];
    if (memcmp(kept->low, kept->copy, kept->bytes) == 0) continue;
    /* Only the bytes that changed are written back, since the gaps of a wrapped array may hold the user's
     * other data. */
    for (size_t byte = 0; byte < kept->bytes; byte++)
      if (kept->low[byte] != kept->copy[byte]) kept->low[byte] = kept->copy[byte];
  }
}

void free_backups(backup_list *backups) {
  for (size_t k = 0; k < backups->count; k++) free(backups->items[k].copy);
  free(backups->items);
}

static region region_of(const launch_view *view) {
  return (region){view->box, view->handle.offset * view->role->size, view->role->size};
}

bool meets_written(const launch_view *a, const launch_view *b) {
  return (a->access != TEFF_READ || b->access != TEFF_READ) && regions_overlap(region_of(a), region_of(b));
}

static bool may_change(const launch *work, const launch_view *view) {
  for (const launch_view *other = work->views; other < work->views + work->view_count; other++)
    if (other->handle.allocation == view->handle.allocation && meets_written(view, other)) return true;
  return false;
}

teff_status check_read_only(const backup_list *backups, const launch *work) {
  for (size_t k = 0; k < backups->count; k++) {
    const backup *kept = &backups->items[k];
    const launch_view *view = kept->view;
    teff_index indices[TEFF_MAX_RANK];
    if (view->access == TEFF_READ && memcmp(kept->low, kept->copy, kept->bytes) != 0 &&
        !may_change(work, view) &&
        find_difference(view->box, view->role->size, view->data, kept->copy + (view->data - kept->low),
                        indices))
      return fail(TEFF_ERROR_ARGUMENT,
                  "kernel %s: it writes element (%s) of \"%s\" through %s, which is read-only; remove the "
                  "cast, or use "
                  "a role that writes",
                  work->kernel->name, describe_numbers(indices, view->box.rank, ", ").text, view->label,
                  view->role->name);
  }
  return TEFF_OK;
}
