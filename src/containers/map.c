/* The host's calls on maps. Their kernels take the table's layout at run time, and so serve every type. */
#include "algorithms/sequence.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <teff/map.h>

/* Refusals count repeats of a key, so they may be far more than the room that is needed. */
enum { LEAST_GROWTH = 1024, MOST_GROWTH = 8, SPARE_SLOTS = 8 };
enum { KEYS_AHEAD = 16 };

/* Every type of map has these members. The slots are not really bytes. */
typedef struct {
  teff_view(uint8_t, 1) slots;
  teff_view(teff_index, 1) refusals;
} map_bundle;

typedef struct {
  map_bundle held;
  teff_any_map_ given;
  sequence slots;
  const char *who;
} map_call;

#define TABLE_OF(bytes, layout, changing) \
  ((teff_table_){(char *)(uintptr_t)(bytes).data, (bytes).extent[0], layout, changing})

static inline uint8_t *value_in(teff_table_ table, teff_index slot) {
  return (uint8_t *)teff_slot_(table, slot) + table.layout.value_offset;
}

/* A copy of unknown length would go byte by byte on a GPU. */
static inline bool is_word(const void *item, size_t size) {
  return size <= 8 && (((uintptr_t)item | size) & (size - 1)) == 0;
}

static inline uint64_t tag_of(teff_table_ table, const void *key) {
  const size_t size = table.layout.key_size;
  return is_word(key, size) ? teff_narrow_tag_(table, load_bits(key, (teff_index)size))
                            : teff_tag_of_(table, key);
}

/* Key `i` of a bulk call. A CPU starts to fetch the slot of a later key, where a GPU has other threads to
 * run. */
TEFF_INLINE_ const uint8_t *next_key(teff_table_ table TEFF_UNUSED_, teff_const_span(uint8_t, 2) keys,
                                     teff_index i) {
#ifndef TEFF_DEVICE_PASS
  if (i + KEYS_AHEAD < keys.extent[0]) {
    const char *slot =
        teff_slot_(table, teff_home_slot_(table, tag_of(table, &teff_at(keys, i + KEYS_AHEAD, 0))));
    __builtin_prefetch(slot);
    __builtin_prefetch(slot + table.layout.slot_size);
  }
#endif
  return &teff_at(keys, i, 0);
}

/* Gives whether the table was full. `value` may be NULL. */
static inline bool insert_entry(teff_table_ table, const void *key, const uint8_t *value) {
  const uint64_t tag = tag_of(table, key);
  const teff_index size = value ? (teff_index)table.layout.value_size : 0;
  if (size > 0 && teff_is_pair_(table, tag) && is_word(value, (size_t)size))
    return teff_insert_pair_(table, tag, load_bits(value, size)) == TEFF_MAP_FULL;
  teff_insertion outcome;
  const teff_index slot = teff_table_claim_(table, tag, key, &outcome);
  if (outcome == TEFF_MAP_INSERTED) copy_item(value_in(table, slot), value, size);
  return outcome == TEFF_MAP_FULL;
}

static inline bool find_entry(teff_table_ table, const void *key, uint8_t *value) {
  const teff_index slot = teff_table_find_(table, tag_of(table, key), key);
  if (slot >= 0) copy_item(value, value_in(table, slot), (teff_index)table.layout.value_size);
  return slot >= 0;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): one type of table serves readers and writers */
TEFF_KERNEL(teff_map_count, (slot), in(uint8_t, 2, slots), value(teff_table_layout_, layout),
            reduce(sum, teff_index, size)) {
  *size += teff_slot_is_used_(TABLE_OF(slots, layout, false), slot);
}

TEFF_KERNEL(teff_map_rehash, (slot), inout(uint8_t, 2, to), in(uint8_t, 2, from),
            value(teff_table_layout_, layout), reduce(sum, teff_index, refusals)) {
  const teff_table_ old = TABLE_OF(from, layout, false);
  uint64_t room;
  if (teff_slot_is_used_(old, slot))
    *refusals +=
        insert_entry(TABLE_OF(to, layout, true), teff_slot_key_(old, slot, &room), value_in(old, slot));
}

TEFF_KERNEL(teff_map_insert_each, (i), inout(uint8_t, 2, slots), in(uint8_t, 2, keys), in(uint8_t, 2, values),
            value(teff_table_layout_, layout), reduce(sum, teff_index, refusals)) {
  const teff_table_ table = TABLE_OF(slots, layout, true);
  *refusals +=
      insert_entry(table, next_key(table, keys, i), values.extent[0] ? &teff_at(values, i, 0) : NULL);
}

TEFF_KERNEL(teff_map_find_each, (i), inout(uint8_t, 2, values), in(uint8_t, 2, slots), in(uint8_t, 2, keys),
            value(teff_table_layout_, layout), reduce(sum, teff_index, found)) {
  const teff_table_ table = TABLE_OF(slots, layout, false);
  *found += find_entry(table, next_key(table, keys, i), &teff_at(values, i, 0));
}

TEFF_KERNEL(teff_map_erase_each, (i), inout(uint8_t, 2, slots), in(uint8_t, 2, keys),
            value(teff_table_layout_, layout), reduce(sum, teff_index, erased)) {
  const teff_table_ table = TABLE_OF(slots, layout, true);
  const uint8_t *key = next_key(table, keys, i);
  *erased += teff_table_erase_(table, tag_of(table, key), key);
}

TEFF_KERNEL(teff_map_list, (slot), inout(uint8_t, 2, to), in(uint8_t, 2, slots),
            value(teff_table_layout_, layout), value(bool, values), scan(sum, teff_index, place)) {
  const teff_table_ table = TABLE_OF(slots, layout, false);
  uint64_t room;
  if (!teff_slot_is_used_(table, slot)) return;
  if (teff_final)
    copy_item(&teff_at(to, *place, 0), values ? value_in(table, slot) : teff_slot_key_(table, slot, &room),
              to.extent[1]);
  ++*place;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static teff_status take_map(const char *who, teff_any_map_ map, map_call *call) {
  *call = (map_call){.given = map, .who = who};
  memcpy(&call->held, map.bundle, sizeof call->held);
  if (!call->held.slots.handle_.allocation)
    return teff_raise(TEFF_ERROR_ARGUMENT, "%s: the map is {0}, or was freed; make one with teff_map_new",
                      who);
  return take_sequence(who, teff_any(call->held.slots), ANY_KIND, &call->slots);
}

static teff_index capacity_of(const map_call *call) { return (call->slots.count - TEFF_OWN_SLOTS_) / 2; }

static teff_status take_refusals(const map_call *call, teff_index *refusals) {
  TRY(teff_any_get(teff_any(call->held.refusals), teff_extents(0), refusals));
  return *refusals ? teff_fill(call->held.refusals, 0) : TEFF_OK;
}

static teff_status check_refusals(const map_call *call) {
  teff_index refusals;
  TRY(take_refusals(call, &refusals));
  if (refusals == 0) return TEFF_OK;
  return teff_raise(TEFF_ERROR_MEMORY,
                    "%s: %" PRId64 " inserts found \"%s\" full, at a capacity of %" PRId64
                    "; give it more, or repeat the kernel while teff_map_grow gives 1",
                    call->who, refusals, sequence_label(&call->slots), capacity_of(call));
}

static teff_status begin_call(const char *who, teff_any_map_ map, map_call *call) {
  TRY(take_map(who, map, call));
  return check_refusals(call);
}

static teff_status check_capacity(const char *who, const char *label, teff_index capacity) {
  if (capacity >= 0 && capacity <= INT64_MAX / 4) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT,
                    "%s: \"%s\" cannot have a capacity of %" PRId64 "; give the number of keys", who,
                    label ? label : "", capacity);
}

static teff_any_view new_slots(teff_table_layout_ layout, const char *label, teff_index capacity) {
  return teff_any_new(0, (teff_element){TEFF_OPAQUE, layout.slot_size}, label,
                      teff_extents(TEFF_OWN_SLOTS_ + teff_max(2 * capacity, (teff_index)SPARE_SLOTS)));
}

void teff_map_new_(teff_any_map_ map, const char *label, teff_index capacity, int key_has_padding) {
  map_bundle made = {0};
  if (key_has_padding) {
    teff_raise(
        TEFF_ERROR_ARGUMENT,
        "teff_map_new: the key type of \"%s\" has padding, so equal keys could differ in their bytes; fill "
        "the gaps with members, and set those too",
        label ? label : "");
  } else if (check_capacity("teff_map_new", label, capacity) == TEFF_OK) {
    made.slots = TEFF_TYPED_(teff_view(uint8_t, 1), new_slots(map.layout, label, capacity));
    if (made.slots.handle_.allocation) made.refusals = teff_new(teff_index, label, 1);
    if (!made.refusals.handle_.allocation) teff_release(&made.slots);
  }
  memcpy(map.bundle, &made, sizeof made);
}

teff_status teff_map_free_(teff_any_map_ map) {
  map_call call;
  memcpy(&call.held, map.bundle, sizeof call.held);
  if (!call.held.slots.handle_.allocation) return TEFF_OK;
  TRY(take_map("teff_map_free", map, &call));
  const teff_status noticed = check_refusals(&call);
  TRY(teff_release(&call.held.slots));
  TRY(teff_release(&call.held.refusals));
  memcpy(map.bundle, &call.held, sizeof call.held);
  return noticed;
}

teff_status teff_map_clear_(teff_any_map_ map) {
  map_call call;
  TRY(begin_call("teff_map_clear", map, &call));
  void *empty_slot = calloc(1, map.layout.slot_size);
  if (!empty_slot) return report(out_of_memory());
  const teff_status status = teff_any_fill(call.slots.view, empty_slot);
  free(empty_slot);
  return status;
}

static teff_status count_entries(const map_call *call, teff_index *size) {
  return teff_map_count(teff_range(0, call->slots.count), item_bytes(&call->slots), call->given.layout, size);
}

teff_index teff_map_size_(teff_any_map_ map) {
  map_call call;
  teff_index size;
  return begin_call("teff_map_size", map, &call) == TEFF_OK && count_entries(&call, &size) == TEFF_OK ? size
                                                                                                      : -1;
}

teff_index teff_map_refusals_(teff_any_map_ map) {
  map_call call;
  teff_index refusals;
  return take_map("teff_map_refusals", map, &call) == TEFF_OK && take_refusals(&call, &refusals) == TEFF_OK
             ? refusals
             : -1;
}

/* The old table goes only when a new one has taken every entry. */
static teff_status rehash(map_call *call, teff_index capacity) {
  for (;; capacity *= 2) {
    SCOPED_SEQUENCE fresh = call->slots;
    teff_index refusals;
    fresh.view = new_slots(call->given.layout, sequence_label(&call->slots), capacity);
    if (!fresh.view.handle_.allocation) return TEFF_ERROR_MEMORY;
    TRY(teff_map_rehash(teff_range(0, call->slots.count), item_bytes(&fresh), item_bytes(&call->slots),
                        call->given.layout, &refusals));
    if (refusals) continue;
    TRY(teff_release(&call->held.slots));
    call->held.slots = ITEMS_AS(uint8_t, &fresh);
    fresh.view.handle_.owner = 0;
    memcpy(call->given.bundle, &call->held, sizeof call->held);
    return take_map(call->who, call->given, call);
  }
}

/* A map that erased keys have filled may need no more capacity than it had. */
static teff_status make_room(map_call *call, teff_index refusals) {
  teff_index size;
  TRY(count_entries(call, &size));
  const teff_index more = teff_min(refusals, teff_max(MOST_GROWTH * size, (teff_index)LEAST_GROWTH));
  return rehash(call, teff_max(size + teff_max(more, size / 4), capacity_of(call) + 1));
}

/* The refusals are forgotten only once there is room for them. */
int teff_map_grow_(teff_any_map_ map) {
  map_call call;
  if (take_map("teff_map_grow", map, &call) != TEFF_OK || teff_get(call.held.refusals, 0) == 0) return 0;
  teff_index *refusals = teff_open_write(call.held.refusals, TEFF_HOST).data;
  if (!refusals) return 0;
  const bool grown = make_room(&call, *refusals) == TEFF_OK;
  if (grown) *refusals = 0;
  teff_close(call.held.refusals);
  return grown;
}

teff_status teff_map_reserve_(teff_any_map_ map, teff_index capacity) {
  map_call call;
  teff_index size;
  TRY(begin_call("teff_map_reserve", map, &call));
  TRY(check_capacity(call.who, sequence_label(&call.slots), capacity));
  TRY(count_entries(&call, &size));
  return rehash(&call, teff_max(capacity, size));
}

static teff_status open_table(const map_call *call, teff_access access, teff_table_ *table) {
  teff_any_span slots;
  TRY(teff_any_open(call->slots.view, TEFF_HOST, access, &slots));
  *table = (teff_table_){slots.data, call->slots.count, call->given.layout, false};
  return TEFF_OK;
}

int teff_map_get_(teff_any_map_ map, const void *key, void *value) {
  map_call call;
  teff_table_ table;
  if (begin_call("teff_map_get", map, &call) != TEFF_OK || open_table(&call, TEFF_READ, &table) != TEFF_OK)
    return 0;
  const teff_index slot = teff_table_find_(table, tag_of(table, key), key);
  if (slot >= 0 && value) memcpy(value, value_in(table, slot), map.layout.value_size);
  teff_any_close(call.slots.view);
  return slot >= 0;
}

teff_status teff_map_put_(teff_any_map_ map, const void *key, const void *value) {
  map_call call;
  TRY(begin_call(value ? "teff_map_set" : "teff_map_include", map, &call));
  for (;;) {
    teff_table_ table;
    teff_insertion outcome;
    TRY(open_table(&call, TEFF_WRITE, &table));
    const teff_index slot = teff_table_claim_(table, tag_of(table, key), key, &outcome);
    if (slot >= 0 && value) memcpy(value_in(table, slot), value, map.layout.value_size);
    TRY(teff_any_close(call.slots.view));
    if (slot >= 0) return TEFF_OK;
    TRY(make_room(&call, 1));
  }
}

int teff_map_remove_(teff_any_map_ map, const void *key) {
  map_call call;
  teff_table_ table;
  if (begin_call("teff_map_remove", map, &call) != TEFF_OK ||
      open_table(&call, TEFF_WRITE, &table) != TEFF_OK)
    return 0;
  const int erased = teff_table_erase_(table, tag_of(table, key), key);
  teff_any_close(call.slots.view);
  return erased;
}

/* `values` is NULL in a call that has none. */
typedef struct {
  map_call map;
  sequence keys, values;
} bulk_call;

static teff_status begin_bulk(const char *who, teff_any_map_ map, teff_any_view keys,
                              const teff_any_view *values, bulk_call *call) {
  TRY(begin_call(who, map, &call->map));
  TRY(take_sequence(who, keys, ANY_KIND, &call->keys));
  TRY(take_sequence(who, values ? *values : (teff_any_view){0}, ANY_KIND, &call->values));
  return values ? expect_count(&call->values, call->keys.count, "one for each key") : TEFF_OK;
}

static teff_status insert_all(const char *who, teff_any_map_ map, teff_any_view keys,
                              const teff_any_view *values) {
  bulk_call call;
  TRY(begin_bulk(who, map, keys, values, &call));
  for (;;) {
    teff_index refusals;
    TRY(teff_map_insert_each(teff_range(0, call.keys.count), item_bytes(&call.map.slots),
                             item_bytes(&call.keys), item_bytes(&call.values), map.layout, &refusals));
    if (refusals == 0) return TEFF_OK;
    TRY(make_room(&call.map, refusals));
  }
}

teff_status teff_map_insert_all_(teff_any_map_ map, teff_any_view keys, teff_any_view values) {
  return insert_all("teff_map_insert_all", map, keys, &values);
}

teff_status teff_map_add_all_(teff_any_map_ map, teff_any_view keys) {
  return insert_all("teff_map_add_all", map, keys, NULL);
}

static teff_status find_all(teff_any_map_ map, teff_any_view keys, teff_any_view values, teff_index *found) {
  bulk_call call;
  TRY(begin_bulk("teff_map_find_all", map, keys, &values, &call));
  SCOPED_SEQUENCE wanted = call.keys;
  TRY(keep_apart(&wanted, &call.values));
  return teff_map_find_each(teff_range(0, wanted.count), item_bytes(&call.values),
                            item_bytes(&call.map.slots), item_bytes(&wanted), map.layout, found);
}

teff_index teff_map_find_all_(teff_any_map_ map, teff_any_view keys, teff_any_view values) {
  teff_index found;
  return find_all(map, keys, values, &found) == TEFF_OK ? found : -1;
}

teff_index teff_map_erase_all_(teff_any_map_ map, teff_any_view keys) {
  bulk_call call;
  teff_index erased;
  if (begin_bulk("teff_map_erase_all", map, keys, NULL, &call) != TEFF_OK) return -1;
  const teff_status status = teff_map_erase_each(teff_range(0, call.keys.count), item_bytes(&call.map.slots),
                                                 item_bytes(&call.keys), map.layout, &erased);
  return status == TEFF_OK ? erased : -1;
}

static teff_status list_entries(teff_any_map_ map, teff_any_view view, bool values, teff_index *size) {
  map_call call;
  sequence to;
  TRY(begin_call(values ? "teff_map_values" : "teff_map_keys", map, &call));
  TRY(take_sequence(call.who, view, ANY_KIND, &to));
  TRY(count_entries(&call, size));
  if (to.count < *size) return expect_count(&to, *size, "one for each entry");
  return teff_map_list(teff_range(0, call.slots.count), item_bytes(&to), item_bytes(&call.slots), map.layout,
                       values, NULL);
}

teff_index teff_map_list_(teff_any_map_ map, teff_any_view to, int values) {
  teff_index size;
  return list_entries(map, to, values, &size) == TEFF_OK ? size : -1;
}
