#include "core/deferred_arrays.h"

#include "core/guard.h"
#include "tools/hooks.h"

/* The shares of a GPU's memory that released arrays may keep, and up to which arrays get second buffers. */
#define MOST_RELEASED (1.0 / 16)
#define MOST_WITH_SPARES (3.0 / 4)

enum { MOST_SPARES = 64 };

static struct {
  teff_queue *queue;
  int count;
  deferred_array arrays[MAX_DEFERRED_ARRAYS];
  use uses[MAX_DEFERRED_ARRAYS];        /* with no record once it is released */
  block *released[MAX_DEFERRED_ARRAYS]; /* then its memory */
  size_t released_bytes;

  /* What arrays have moved out of. The pool may free a block, so they join it only once their work is issued.
   */
  block *spares[MOST_SPARES];
  int spare_count;
} all;

static bool is_dense(const allocation *record) {
  return record->bytes == (size_t)record->count * record->element.size && record->whole.handle_.offset == 0;
}

bool is_out_of_reach(use wanted, const teff_queue *queue) {
  const allocation *record = wanted.record;
  /* A launch that must be refused takes the usual way. */
  if (record->is_const && wanted.access != TEFF_READ) return false;
  const bool is_copy = queue->stream && record->home == TEFF_HOST && is_dense(record) &&
                       (record->guard ? !has_ends(record->guard) : record->is_unguarded && !record->is_freed);
  return (!record->wrapped || is_copy) && !(record->flags & (TEFF_MANAGED | TEFF_PINNED)) && !record->opens &&
         !record->graphs && !record->readers && !record->written;
}

bool has_room_for_arrays(int count) { return all.count + count <= MAX_DEFERRED_ARRAYS; }

void add_deferred_use(use added, teff_queue *queue) {
  allocation *record = added.record;
  all.queue = queue;
  if (added.access != TEFF_READ) mark_written(record, queue->side);
  if (record->deferred) {
    all.uses[record->deferred->number].access |= added.access;
    return;
  }
  all.uses[all.count] = added;
  record->deferred = &all.arrays[all.count];
  *record->deferred = (deferred_array){record->whole, record->element.size,
                                       (*copy_on(record, queue->side))->data, all.count++, false};
}

static double share_of_device(size_t bytes) { return (double)bytes / (double)all.queue->runs->capacity(); }

bool keep_released(allocation *record) {
  /* A callback may count on the launches' having been issued. */
  if (!all.queue->stream || record->wrapped || record->graphs || record->callbacks ||
      share_of_device(all.released_bytes + record->bytes) > MOST_RELEASED)
    return false;
  const int number = record->deferred->number;
  all.arrays[number].is_released = true;
  all.uses[number].record = NULL;
  all.released[number] = record->copies[TEFF_DEVICE];
  all.released[number]->holder = NULL;
  all.released_bytes += record->bytes;
  record->copies[TEFF_DEVICE] = NULL;
  record->deferred = NULL;
  return true;
}

bool holds_released_memory(void) { return all.released_bytes > 0; }

static block **memory_of(const deferred_array *array) {
  allocation *record = all.uses[array->number].record;
  return record ? &record->copies[TEFF_DEVICE] : &all.released[array->number];
}

/* Leaves a spare of that size at `place` in the list, behind those that are already chosen. */
static bool choose_spare(size_t bytes, int place) {
  int found = place;
  while (found < all.spare_count && all.spares[found]->bytes != bytes) found++;
  if (found == all.spare_count) {
    if (found == MOST_SPARES || share_of_device(bytes_in_use(TEFF_DEVICE) + bytes) > MOST_WITH_SPARES ||
        !(all.spares[found] = take_block(MEMORY_DEVICE, bytes, NULL)))
      return false;
    if (order_after(all.queue, &all.spares[found]->past, TEFF_WRITE, false) != TEFF_OK) {
      give_block(all.spares[found]);
      return false;
    }
    all.spare_count++;
  }
  block *chosen = all.spares[found];
  all.spares[found] = all.spares[place];
  all.spares[place] = chosen;
  return true;
}

static bool move_arrays(deferred_array *const *arrays, int count) {
  for (int k = 0; k < count; k++)
    if (!choose_spare((*memory_of(arrays[k]))->bytes, k)) return false;
  for (int k = 0; k < count; k++) {
    block **home = memory_of(arrays[k]), *old = *home, *fresh = all.spares[k];
    fresh->holder = old->holder;
    fresh->observed = old->observed;
    old->holder = NULL;
    old->observed = NULL;
    *home = fresh;
    all.spares[k] = old;
    arrays[k]->data = fresh->data;
  }
  return true;
}

void begin_array_uses(deferred_launches *window) {
  window->arrays = all.arrays;
  window->array_count = all.count;
  window->move_arrays = move_arrays;
  all.released_bytes = 0;
  for (const use *one = all.uses; one < all.uses + all.count; one++) {
    if (!one->record) continue;
    one->record->deferred = NULL;
    one->record->launches++;
    take_holds(one, 1);
  }
}

static void give_back(block *memory, teff_access access) {
  add_to_history(&memory->past, all.queue, access);
  give_block(memory);
}

void end_array_uses(void) {
  for (int k = 0; k < all.count; k++) {
    if (!all.uses[k].record) {
      give_back(all.released[k], all.uses[k].access);
      continue;
    }
    all.uses[k].record->launches--;
    finish_uses(&all.uses[k], 1, all.queue->stream ? all.queue : NULL);
  }
  while (all.spare_count > 0) give_back(all.spares[--all.spare_count], TEFF_WRITE);
  all.count = 0;
}
