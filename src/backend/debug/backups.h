/* Copies of a launch's views as they were before it, which undo it and show writes through read-only roles.
 */
#ifndef DEBUG_BACKUPS_H
#define DEBUG_BACKUPS_H

#include "backend/backend.h"
#include "base/list.h"

typedef struct {
  const launch_view *view;
  char *low, *copy;
  size_t bytes;
} backup;

typedef LIST_OF(backup) backup_list;

teff_status keep_backup(backup_list *backups, const launch_view *view);
void restore_backups(const backup_list *backups);
void free_backups(backup_list *backups);

/* Fails if an element of a view that the launch only reads differs from its backup. */
teff_status check_read_only(const backup_list *backups, const launch *work);

/* Whether two whole views of one allocation share an element, and at least one of them is written. */
bool meets_written(const launch_view *a, const launch_view *b);

#endif
