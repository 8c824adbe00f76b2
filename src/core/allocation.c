#include "core/allocation.h"

#include "core/guard.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

/* A retired record is not reused until this many more have been retired, so that the message about a stale
 * view usually still finds its label. */
enum { RESTING_RECORDS = 32 };

typedef TAILQ_HEAD(record_list, teff_allocation_) record_list;
static record_list live = TAILQ_HEAD_INITIALIZER(live), retired = TAILQ_HEAD_INITIALIZER(retired);
static size_t retired_count;

allocation *first_allocation(void) { return TAILQ_FIRST(&live); }

static bool holds_part_of(const interval *addresses, const void *wanted) {
  const allocation *record = block_with(addresses)->holder;
  if (!record) return false;
  const teff_index size = (teff_index)record->element.size;
  const teff_index first = (teff_index)addresses->begin + record->whole.handle_.offset * size;
  return regions_overlap(*(const region *)wanted, (region){shape_of(&record->whole), first, size});
}

allocation *find_allocation(region wanted, bool wrapped) {
  if (shape_count(wanted.box) == 0) return NULL;
  const footprint covered = shape_footprint(wanted.box);
  const uintptr_t start = (uintptr_t)wanted.start;
  const interval *found =
      find_interval(block_addresses(wrapped), start + (uintptr_t)(covered.low * wanted.element_size),
                    start + (uintptr_t)(covered.high * wanted.element_size), holds_part_of, &wanted);
  return found ? block_with(found)->holder : NULL;
}

teff_status resolve(const teff_handle_ *handle, const char *who, allocation **record) {
  allocation *found = *record = handle->allocation;
  if (!found || found->generation == handle->generation) return TEFF_OK;
  if (found->generation != handle->generation + 1)
    return fail(TEFF_ERROR_STALE,
                "%s: the view was released or resized long ago; keep an owner with teff_retain", who);
  return fail(TEFF_ERROR_STALE,
              "%s: \"%s\" was already released or resized; keep an owner with teff_retain, and take windows "
              "again after a resize",
              who, found->label);
}

teff_status resolve_existing(const teff_handle_ *handle, const char *who, allocation **record) {
  TRY(resolve(handle, who, record));
  return *record ? TEFF_OK
                 : fail(TEFF_ERROR_ARGUMENT,
                        "%s: the view is empty: it is {0}, or was released; make one with teff_new", who);
}

teff_status lay_out_axes(teff_index *axes, ptrdiff_t length, const teff_tuple *extents, size_t element_size,
                         bool column_major, const char *label) {
  const int rank = extents->rank;
  if (rank < 0 || rank > TEFF_MAX_RANK || element_size == 0)
    return fail(TEFF_ERROR_ARGUMENT, "\"%s\" needs a rank from 0 to 8, and elements that have a size", label);
  teff_index stride = 1, bytes = (teff_index)element_size;
  for (int place = 0; place < rank; place++) {
    const int axis = column_major ? place : rank - 1 - place;
    const teff_index extent = axes[axis] = extents->at[axis];
    if (extent < 0 || __builtin_mul_overflow(bytes, teff_max(extent, 1), &bytes) || bytes > MAX_COUNT)
      return fail(TEFF_ERROR_ARGUMENT, "\"%s\" has extents %s, %s", label,
                  describe_numbers(extents->at, rank, " x ").text,
                  extent < 0 ? "but none may be negative"
                             : "whose size in bytes overflows; check the extents");
    axes[length + axis] = stride;
    axes[2 * length + axis] = 0;
    stride *= teff_max(extent, 1);
  }
  return TEFF_OK;
}

teff_status lay_out(teff_any_view *view, teff_tuple extents, size_t element_size, bool column_major,
                    const char *label) {
  *view = (teff_any_view){.rank = extents.rank};
  return lay_out_axes(axes_of(view), TEFF_MAX_RANK, &extents, element_size, column_major, label);
}

static allocation *take_record(const char *label) {
  const size_t length = strlen(label) + 1;
  char *long_label = length > sizeof((allocation *)0)->short_label ? malloc(length) : NULL;
  if (length > sizeof((allocation *)0)->short_label && !long_label) return NULL;
  allocation *record = retired_count > RESTING_RECORDS ? TAILQ_FIRST(&retired) : calloc(1, sizeof *record);
  if (!record) {
    free(long_label);
    return NULL;
  }
  if (record->label) {
    TAILQ_REMOVE(&retired, record, in_order);
    retired_count--;
    if (record->label != record->short_label) free(record->label);
  }
  memset((char *)record + offsetof(allocation, copies), 0,
         offsetof(allocation, in_order) - offsetof(allocation, copies));
  record->label = memcpy(long_label ? long_label : record->short_label, label, length);
  record->generation++;
  TAILQ_INSERT_TAIL(&live, record, in_order);
  return record;
}

teff_status create_allocation(teff_handle_ *owner, shape box, teff_element element, const char *label,
                              unsigned flags) {
  allocation *record = take_record(label);
  if (!record) return out_of_memory();
  record->element = element;
  record->flags = flags;
  record->blank = true;
  record->count = shape_count(box);
  const footprint covered = record->count ? shape_footprint(box) : (footprint){0, 0};
  record->bytes = (size_t)(covered.high - covered.low) * element.size;
  teff_any_view *whole = &record->whole;
  for (int axis = 0; axis < teff_max(whole->rank, box.rank); axis++) {
    whole->extent[axis] = axis < box.rank ? box.extent[axis] : 0;
    whole->stride[axis] = axis < box.rank ? box.stride[axis] : 0;
  }
  whole->rank = box.rank;
  whole->handle_ = (teff_handle_){record, record->generation, 0, -covered.low};
  *owner = (teff_handle_){record, record->generation, add_owner(&record->owners), -covered.low};
  return TEFF_OK;
}

callback *destroy_allocation(allocation *record) {
  if (record->guard) end_guard(record);
  give_block(record->copies[TEFF_HOST]);
  give_block(record->copies[TEFF_DEVICE]);
  if (record->owners.slots != record->owners.inline_slots) free(record->owners.slots);
  if (record->cache.bytes) free(record->cache.bytes);
  if (record->expected) free(record->expected);
  record->generation++;
  TAILQ_REMOVE(&live, record, in_order);
  TAILQ_INSERT_TAIL(&retired, record, in_order);
  retired_count++;
  return record->callbacks;
}

void run_callbacks(callback *first) {
  for (callback *next; first; first = next) {
    next = first->next;
    first->function(first->context);
    free(first);
  }
}

/* A ticket has a serial number in its high 32 bits, and its slot's index plus one in the low 32. A slot in
 * use holds its ticket. A free slot holds the next free slot's index plus one. */
uint64_t add_owner(owner_set *owners) {
  if (!owners->slots) {
    owners->slots = owners->inline_slots;
    owners->capacity = sizeof owners->inline_slots / sizeof *owners->slots;
  }
  if (!owners->first_free && owners->used == owners->capacity) {
    uint64_t *slots = owners->capacity < INT32_MAX ? malloc(2 * sizeof *slots * owners->capacity) : NULL;
    if (!slots) return 0;
    memcpy(slots, owners->slots, sizeof *slots * owners->capacity);
    if (owners->slots != owners->inline_slots) free(owners->slots);
    owners->slots = slots;
    owners->capacity *= 2;
  }
  const uint32_t number = owners->first_free ? owners->first_free : ++owners->used;
  if (owners->first_free) owners->first_free = (uint32_t)owners->slots[number - 1];
  owners->serial = owners->serial % UINT32_MAX + 1;
  owners->count++;
  return owners->slots[number - 1] = (uint64_t)owners->serial << 32 | number;
}

bool is_owner(const owner_set *owners, uint64_t ticket) {
  return (uint32_t)ticket - 1 < owners->used && owners->slots[(uint32_t)ticket - 1] == ticket;
}

void remove_owner(owner_set *owners, uint64_t ticket) {
  owners->slots[(uint32_t)ticket - 1] = owners->first_free;
  owners->first_free = (uint32_t)ticket;
  owners->count--;
}
