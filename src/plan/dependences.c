#include "plan/dependences.h"

static int current_launch(const dependence_pass *pass) { return (int)pass->last_follower.count - 1; }

static bool follow(dependence_pass *pass, int earlier, number_list *after) {
  if (earlier < 0 || pass->last_follower.items[earlier] == current_launch(pass)) return true;
  pass->last_follower.items[earlier] = current_launch(pass);
  return list_push(after, earlier);
}

/* An allocation's `mark` is its place in the pass's list, plus one. NULL if memory runs out. */
static last_accesses *accesses_of(dependence_pass *pass, allocation *record) {
  if (!record->mark) {
    if (!list_push(&pass->allocations, (last_accesses){.record = record, .writer = -1})) return NULL;
    record->mark = pass->allocations.count;
  }
  return &pass->allocations.items[record->mark - 1];
}

static bool add_use(dependence_pass *pass, use one, number_list *after) {
  last_accesses *past = accesses_of(pass, one.record);
  if (!past) return false;
  if (one.access == TEFF_READ)
    return follow(pass, past->writer, after) && list_push(&past->readers, current_launch(pass));
  /* Each reader already follows the last writer. */
  bool added = past->readers.count > 0 || follow(pass, past->writer, after);
  for (size_t k = 0; k < past->readers.count && added; k++)
    added = follow(pass, past->readers.items[k], after);
  past->writer = current_launch(pass);
  past->readers.count = 0;
  return added;
}

bool find_dependences(dependence_pass *pass, const use *uses, size_t use_count, number_list *after) {
  if (!list_push(&pass->last_follower, -1)) return false;
  for (size_t k = 0; k < after->count; k++) pass->last_follower.items[after->items[k]] = current_launch(pass);
  for (size_t k = 0; k < use_count; k++)
    if (!add_use(pass, uses[k], after)) return false;
  return true;
}

void end_dependence_pass(dependence_pass *pass) {
  for (size_t k = 0; k < pass->allocations.count; k++) {
    pass->allocations.items[k].record->mark = 0;
    free(pass->allocations.items[k].readers.items);
  }
  free(pass->allocations.items);
  free(pass->last_follower.items);
}
