/* Hash maps and sets. docs/containers.md shows their use.
 *
 * Keys are compared by their bytes, except that a real's two zeroes are one key. So a struct that is a key
 * must have no padding. Every value of a key is legal. */
#ifndef TEFF_MAP_H
#define TEFF_MAP_H

#include "detail/lib/hide_macros.h"

#include "../teff.h"
#include "detail/lib/hash_table.h"
#include "detail/lib/padding.h"

__extension__ typedef struct {
  char nothing_[0];
} teff_no_value_;

TEFF_BEGIN_C_

/* These declare the bundle `Map`, at file scope. A set is a map with no values, and takes the same calls. */
#define TEFF_MAP(Map, Key, Value) TEFF_DEFINE_MAP_(Map, teff_slot_of_##Map, Key, Value)
#define TEFF_SET(Set, Key) TEFF_DEFINE_MAP_(Set, teff_slot_of_##Set, Key, teff_no_value_)

/* In kernels, on inout_bundle(Map, map). Iterations may mix all of these on any keys. A value is ordinary
 * memory, so iterations that share one use atomics, and get it from teff_map_at.
 *
 * teff_map_insert(map, key, value) and teff_map_add(map, key) give TEFF_MAP_INSERTED, TEFF_MAP_EXISTING,
 * which leaves the value as it was, or TEFF_MAP_FULL. */
#define teff_map_insert(map, key, ...) TEFF_FRESH_(TEFF_MAP_INSERT_, map, key, (__VA_ARGS__))
#define teff_map_add(map, ...) TEFF_FRESH_(TEFF_MAP_ADD_, map, (__VA_ARGS__))

/* A pointer to the key's value, which starts at zero if the key is new. NULL if the map is full. */
#define teff_map_at(map, ...) TEFF_FRESH_(TEFF_MAP_AT_, map, (__VA_ARGS__))

/* Gives 1 if this call took the key out. Its room comes back when the map is next grown, reserved or cleared.
 */
#define teff_map_erase(map, ...) TEFF_FRESH_(TEFF_MAP_ERASE_, map, (__VA_ARGS__))

/* In kernels, on in_bundle too. teff_map_find gives a pointer to the value, or NULL. */
#define teff_map_find(map, ...) TEFF_FRESH_(TEFF_MAP_FIND_, map, (__VA_ARGS__))
#define teff_map_contains(map, ...) (teff_map_find(map, __VA_ARGS__) != 0)

/* teff_map_lookup(map, key, fallback) gives the value itself, or the fallback. A GPU does this faster. */
#define teff_map_lookup(map, key, ...) TEFF_FRESH_(TEFF_MAP_LOOKUP_, map, key, (__VA_ARGS__))

/* A kernel visits every entry by running over teff_map_slots(map). teff_map_entry(map, slot, &key) gives a
 * pointer to the slot's value and sets the key, or gives NULL if the slot has no entry. */
#define teff_map_slots(map) teff_over((map).slots_)
#define teff_map_entry(map, slot, key) TEFF_FRESH_(TEFF_MAP_ENTRY_, map, slot, key)

/* On the host. teff_map_new(Map, label, capacity) has room for at least `capacity` inserts of new keys.
 *
 * If a kernel found the map full, the next call must be teff_map_refusals or teff_map_grow. Any other reports
 * the error once, and does nothing, except that teff_map_free still frees. Calls that take &map may move it,
 * which makes copies of the struct stale. */
#define teff_map_new(Map, label, capacity) TEFF_FRESH_(TEFF_MAP_NEW_, Map, label, capacity)
#define teff_map_free(map) teff_map_free_(TEFF_ANY_MAP_(map))
#define teff_map_clear(map) TEFF_ON_MAP_(teff_map_clear_, map, )
#define teff_map_capacity(map) teff_max(((map).slots_.extent_[0] - TEFF_OWN_SLOTS_) / 2, (teff_index)0)

/* Counts the entries, in a kernel. Like every count here, it is -1 after an error. */
#define teff_map_size(map) TEFF_ON_MAP_(teff_map_size_, map, )

/* The number of inserts that found the map full since this was last asked. */
#define teff_map_refusals(map) TEFF_ON_MAP_(teff_map_refusals_, map, )

/* If there were refusals, makes more room and gives 1: do kernel(...); while (teff_map_grow(&map)); */
#define teff_map_grow(map) teff_map_grow_(TEFF_ANY_MAP_(map))

/* Rehashes into a table for `capacity` entries, or for those that it has if they are more. */
#define teff_map_reserve(map, capacity) teff_map_reserve_(TEFF_ANY_MAP_(map), capacity)

/* Single entries, on the host's copy. teff_map_get(map, key, &value) gives whether the key is there, and may
 * have NULL for the value. teff_map_set(&map, key, value) overwrites, and teff_map_include(&map, key) is its
 * form for sets; both grow the map as needed. teff_map_remove(map, key) gives whether the key was there. */
#define teff_map_get(map, key, value) TEFF_FRESH_(TEFF_MAP_GET_, map, key, value)
#define teff_map_set(map, key, ...) TEFF_FRESH_(TEFF_MAP_SET_, map, key, (__VA_ARGS__))
#define teff_map_include(map, ...) \
  teff_map_put_(TEFF_ANY_MAP_(map), TEFF_KEY_ADDRESS_(*(map), (__VA_ARGS__)), 0)
#define teff_map_remove(map, ...) TEFF_ON_MAP_(teff_map_remove_, map, , TEFF_KEY_ADDRESS_(map, (__VA_ARGS__)))

/* Rank-1 views of keys and values at once. teff_map_insert_all(&map, keys, values) and teff_map_add_all(&map,
 * keys) grow the map as needed. A key that is repeated gets one of its values. If the map cannot grow, the
 * keys that fitted stay. */
#define teff_map_insert_all(map, keys, values) \
  teff_map_insert_all_(TEFF_ANY_MAP_(map), TEFF_KEYS_(*(map), keys), TEFF_VALUES_(*(map), values))
#define teff_map_add_all(map, keys) teff_map_add_all_(TEFF_ANY_MAP_(map), TEFF_KEYS_(*(map), keys))

/* These give the number of keys that were there. A key that was not leaves its element of `values` alone. */
#define teff_map_find_all(map, keys, values) \
  TEFF_ON_MAP_(teff_map_find_all_, map, , TEFF_KEYS_(map, keys), TEFF_VALUES_(map, values))
#define teff_map_erase_all(map, keys) TEFF_ON_MAP_(teff_map_erase_all_, map, , TEFF_KEYS_(map, keys))

/* These write all keys or values to the start of a view, and give their number. The order is arbitrary, but
 * the same for both until the map changes. */
#define teff_map_keys(map, keys) TEFF_ON_MAP_(teff_map_list_, map, , TEFF_KEYS_(map, keys), 0)
#define teff_map_values(map, values) TEFF_ON_MAP_(teff_map_list_, map, , TEFF_VALUES_(map, values), 1)

/* `bundle` points at any type of map. */
typedef struct {
  void *bundle;
  teff_table_layout_ layout;
} teff_any_map_;

TEFF_API_ void teff_map_new_(teff_any_map_ map, const char *label, teff_index capacity, int key_has_padding);
TEFF_API_ teff_status teff_map_free_(teff_any_map_ map);
TEFF_API_ teff_status teff_map_clear_(teff_any_map_ map);
TEFF_API_ teff_index teff_map_size_(teff_any_map_ map);
TEFF_API_ teff_index teff_map_refusals_(teff_any_map_ map);
TEFF_API_ int teff_map_grow_(teff_any_map_ map);
TEFF_API_ teff_status teff_map_reserve_(teff_any_map_ map, teff_index capacity);
TEFF_API_ int teff_map_get_(teff_any_map_ map, const void *key, void *value);
TEFF_API_ teff_status teff_map_put_(teff_any_map_ map, const void *key, const void *value);
TEFF_API_ int teff_map_remove_(teff_any_map_ map, const void *key);
TEFF_API_ teff_status teff_map_insert_all_(teff_any_map_ map, teff_any_view keys, teff_any_view values);
TEFF_API_ teff_status teff_map_add_all_(teff_any_map_ map, teff_any_view keys);
TEFF_API_ teff_index teff_map_find_all_(teff_any_map_ map, teff_any_view keys, teff_any_view values);
TEFF_API_ teff_index teff_map_erase_all_(teff_any_map_ map, teff_any_view keys);
TEFF_API_ teff_index teff_map_list_(teff_any_map_ map, teff_any_view to, int values);

TEFF_INLINE_ teff_insertion teff_count_refusal_(teff_span(teff_index, 1) refusals, teff_insertion outcome) {
  if (TEFF_RARELY_(outcome == TEFF_MAP_FULL)) (void)teff_atomic_fetch_add(&teff_at(refusals, 0), 1);
  return outcome;
}

#define TEFF_DEFINE_MAP_(Map, Slot, Key, Value)                                        \
  __extension__ typedef struct {                                                       \
    __typeof__(__builtin_choose_expr(sizeof(Key) > 4, (uint64_t)0, (uint32_t)0)) tag_; \
    Key key_[sizeof(Key) > 8];                                                         \
    Value value_;                                                                      \
  } Slot;                                                                              \
  TEFF_REFUSE_ARRAY_(Key, "a map's key cannot be an array: put it in a struct");       \
  TEFF_REFUSE_ARRAY_(Value, "a map's value cannot be an array: put it in a struct");   \
  TEFF_FAMILY_TYPES_(Slot, TEFF_OPAQUE);                                               \
  TEFF_BUNDLE(Map, view_(Slot, 1, slots_), view_(teff_index, 1, refusals_))

/* `slot` is an expression of a slot's type, and is not evaluated. */
#define TEFF_TABLE_LAYOUT_(slot)                                                             \
  ((teff_table_layout_){sizeof(slot), sizeof *(slot).key_, offsetof(__typeof__(slot), key_), \
                        sizeof(slot).value_, offsetof(__typeof__(slot), value_),             \
                        TEFF_IS_KIND_(__typeof__(*(slot).key_), REAL)})

/* An expression of the slot's type, without const. */
#define TEFF_PLAIN_SLOT_(m) (*(TEFF_UNQUALIFIED_(*m.slots_.data_) *)0)

/* Declares the spans `m`, and `m##table_`. */
#define TEFF_TABLE_(m, map)                                                              \
  const TEFF_AUTO_ m = (map);                                                            \
  const teff_table_ m##table_ = {(char *)(uintptr_t)m.slots_.data_, m.slots_.extent_[0], \
                                 TEFF_TABLE_LAYOUT_(*m.slots_.data_),                    \
                                 __builtin_types_compatible_p(__typeof__(m.refusals_.data_), teff_index *)}

/* Also declares `m##key_` and `m##tag_`. */
#define TEFF_KEYED_TABLE_(m, map, given)                          \
  TEFF_TABLE_(m, map);                                            \
  const TEFF_UNQUALIFIED_(*m.slots_.data_->key_) m##key_ = given; \
  const uint64_t m##tag_ = teff_tag_of_(m##table_, &m##key_)

#define TEFF_CHANGING_TABLE_(m, map, key)                                                 \
  TEFF_KEYED_TABLE_(m, map, key);                                                         \
  TEFF_ASSERT_(__builtin_types_compatible_p(__typeof__(m.refusals_.data_), teff_index *), \
               "a kernel that changes a map takes it as inout_bundle")

#define TEFF_VALUE_IN_(m, slot) ((slot) < 0 ? 0 : &m.slots_.data_[slot].value_)
#define TEFF_COPY_WORD_(to, from) \
  __builtin_memcpy(&(to), &(from), sizeof(to) < sizeof(from) ? sizeof(to) : sizeof(from))

#define TEFF_MAP_INSERT_(m, map, key, given)                                                     \
  __extension__({                                                                                \
    TEFF_CHANGING_TABLE_(m, map, key);                                                           \
    const __typeof__(m.slots_.data_->value_) m##value_ = given;                                  \
    teff_insertion m##outcome_;                                                                  \
    if (teff_is_pair_(m##table_, m##tag_)) {                                                     \
      uint64_t m##word_ = 0;                                                                     \
      TEFF_COPY_WORD_(m##word_, m##value_);                                                      \
      m##outcome_ = teff_insert_pair_(m##table_, m##tag_, m##word_);                             \
    } else {                                                                                     \
      const teff_index m##slot_ = teff_table_claim_(m##table_, m##tag_, &m##key_, &m##outcome_); \
      if (m##outcome_ == TEFF_MAP_INSERTED) m.slots_.data_[m##slot_].value_ = m##value_;         \
    }                                                                                            \
    teff_count_refusal_(m.refusals_, m##outcome_);                                               \
  })

#define TEFF_MAP_ADD_(m, map, key)                                 \
  __extension__({                                                  \
    TEFF_CHANGING_TABLE_(m, map, key);                             \
    teff_insertion m##outcome_;                                    \
    teff_table_claim_(m##table_, m##tag_, &m##key_, &m##outcome_); \
    teff_count_refusal_(m.refusals_, m##outcome_);                 \
  })

#define TEFF_MAP_AT_(m, map, key)                                                              \
  __extension__({                                                                              \
    TEFF_CHANGING_TABLE_(m, map, key);                                                         \
    teff_insertion m##outcome_;                                                                \
    const teff_index m##slot_ = teff_table_claim_(m##table_, m##tag_, &m##key_, &m##outcome_); \
    teff_count_refusal_(m.refusals_, m##outcome_);                                             \
    TEFF_VALUE_IN_(m, m##slot_);                                                               \
  })

#define TEFF_MAP_ERASE_(m, map, key)                 \
  __extension__({                                    \
    TEFF_CHANGING_TABLE_(m, map, key);               \
    teff_table_erase_(m##table_, m##tag_, &m##key_); \
  })

#define TEFF_MAP_FIND_(m, map, key)                                             \
  __extension__({                                                               \
    TEFF_KEYED_TABLE_(m, map, key);                                             \
    const teff_index m##slot_ = teff_table_find_(m##table_, m##tag_, &m##key_); \
    TEFF_VALUE_IN_(m, m##slot_);                                                \
  })

#define TEFF_MAP_LOOKUP_(m, map, key, fallback)                                                 \
  __extension__({                                                                               \
    TEFF_KEYED_TABLE_(m, map, key);                                                             \
    __typeof__(TEFF_PLAIN_SLOT_(m).value_) m##value_ = fallback;                                \
    if (!m##table_.changing_ && teff_is_pair_(m##table_, m##tag_)) {                            \
      uint64_t m##word_;                                                                        \
      if (teff_read_pair_(m##table_, m##tag_, &m##word_)) TEFF_COPY_WORD_(m##value_, m##word_); \
    } else {                                                                                    \
      const teff_index m##slot_ = teff_table_find_(m##table_, m##tag_, &m##key_);               \
      if (m##slot_ >= 0) m##value_ = m.slots_.data_[m##slot_].value_;                           \
    }                                                                                           \
    m##value_;                                                                                  \
  })

#define TEFF_MAP_ENTRY_(m, map, slot, to)                                                                \
  __extension__({                                                                                        \
    TEFF_TABLE_(m, map);                                                                                 \
    TEFF_POINTER_TO_(TEFF_UNQUALIFIED_(*m.slots_.data_->key_), m##key_, to);                             \
    teff_index m##slot_ = (slot);                                                                        \
    uint64_t m##room_;                                                                                   \
    if ((uint64_t)m##slot_ < (uint64_t)m##table_.slot_count_ && teff_slot_is_used_(m##table_, m##slot_)) \
      __builtin_memcpy(m##key_, teff_slot_key_(m##table_, m##slot_, &m##room_), sizeof *m##key_);        \
    else                                                                                                 \
      m##slot_ = -1;                                                                                     \
    TEFF_VALUE_IN_(m, m##slot_);                                                                         \
  })

#define TEFF_KEY_TYPE_(map) __typeof__(*(map).slots_.element_->key_)
#define TEFF_VALUE_TYPE_(map) __typeof__((map).slots_.element_->value_)
#define TEFF_ANY_MAP_(pointer) ((teff_any_map_){(pointer), TEFF_TABLE_LAYOUT_(*(pointer)->slots_.element_)})

/* The address of a copy of `value` as a T, until the end of the block. */
#define TEFF_ADDRESS_OF_(T, value) ((T[1]){value})
#define TEFF_KEY_ADDRESS_(map, key) TEFF_ADDRESS_OF_(TEFF_KEY_TYPE_(map), key)
#define TEFF_ON_MAP_(function, map, ...) \
  function(TEFF_ANY_MAP_(TEFF_ADDRESS_OF_(TEFF_UNQUALIFIED_((map)), map)) __VA_ARGS__)

#define TEFF_KEYS_(map, view) TEFF_VIEW_OF_(TEFF_KEY_TYPE_(map), view)
#define TEFF_VALUES_(map, view) TEFF_VIEW_OF_(TEFF_VALUE_TYPE_(map), view)
#define TEFF_VIEW_OF_(T, view)                                                          \
  __extension__({                                                                       \
    TEFF_ASSERT_(__builtin_types_compatible_p(T, __typeof__(*(view).element_)),         \
                 "the view's elements must have the type of the map's keys or values"); \
    teff_any(view);                                                                     \
  })

#define TEFF_MAP_GET_(m, map, key, to)                                  \
  __extension__({                                                       \
    TEFF_POINTER_TO_(TEFF_VALUE_TYPE_(map), m, to);                     \
    TEFF_ON_MAP_(teff_map_get_, map, , TEFF_KEY_ADDRESS_(map, key), m); \
  })

#define TEFF_MAP_SET_(m, map, key, given)                                  \
  __extension__({                                                          \
    const TEFF_VALUE_TYPE_(*(map)) m = given;                              \
    teff_map_put_(TEFF_ANY_MAP_(map), TEFF_KEY_ADDRESS_(*(map), key), &m); \
  })

#define TEFF_MAP_NEW_(m, Map, label, capacity)                                                        \
  __extension__({                                                                                     \
    Map m;                                                                                            \
    teff_map_new_(TEFF_ANY_MAP_(&m), label, capacity, TEFF_HAS_PADDING_(m##key_, TEFF_KEY_TYPE_(m))); \
    m;                                                                                                \
  })

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
