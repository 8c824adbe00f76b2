/* The table behind map.h: open addressing with linear probing, in which one compare-exchange claims a slot.
 *
 * A slot starts with a tag. A key of up to 8 bytes is its own tag, so the two keys that would read as empty
 * and as erased have the first two slots to themselves. A wider key follows a tag made of its hash. No slot
 * passes to another key, so all operations can meet in one kernel, and a new value is always zero. */
#ifndef TEFF_DETAIL_LIB_HASH_TABLE_H
#define TEFF_DETAIL_LIB_HASH_TABLE_H

#include "../../atomic.h"

/* In bytes. Every member is a constant in a user's kernel. */
typedef struct {
  size_t slot_size, key_size, key_offset, value_size, value_offset;
  int real_key;
} teff_table_layout_;

typedef struct {
  char *slots;
  teff_index slot_count_;
  teff_table_layout_ layout;
  int changing_; /* whether other iterations may write */
} teff_table_;

/* Tags. A wide key is pending while its bytes are written. */
enum { TEFF_EMPTY_, TEFF_ERASED_, TEFF_PENDING_, TEFF_TAKEN_ };

/* A table is at most half full at its capacity, where a longer search has a chance below 1e-20. */
enum { TEFF_OWN_SLOTS_ = 2, TEFF_MOST_PROBES_ = 256 };

typedef enum { TEFF_MAP_FULL = -1, TEFF_MAP_EXISTING, TEFF_MAP_INSERTED } teff_insertion;

TEFF_INLINE_ uint64_t teff_mix_(uint64_t word) {
  word = (word ^ word >> 32) * 0xd6e8feb86659fd93u;
  return (word ^ word >> 32) * 0xd6e8feb86659fd93u;
}

TEFF_INLINE_ int teff_has_wide_keys_(teff_table_ table) { return table.layout.key_size > 8; }

TEFF_INLINE_ char *teff_slot_(teff_table_ table, teff_index slot) {
  return table.slots + (size_t)slot * table.layout.slot_size;
}

/* The two zeroes of a real type are one key. */
TEFF_INLINE_ uint64_t teff_narrow_tag_(teff_table_ table, uint64_t bits) {
  return table.layout.real_key && bits == 1ull << ((8 * table.layout.key_size - 1) & 63) ? 0 : bits;
}

TEFF_INLINE_ uint64_t teff_tag_of_(teff_table_ table, const void *key) {
  const size_t size = table.layout.key_size;
  uint64_t hash = (uint64_t)table.slot_count_, word = 0;
  if (!teff_has_wide_keys_(table)) {
    __builtin_memcpy(&word, key, size);
    return teff_narrow_tag_(table, word);
  }
  /* The last word may overlap the one before. */
  for (size_t done = 0; done < size; done += 8) {
    __builtin_memcpy(&word, (const char *)key + (done + 8 < size ? done : size - 8), 8);
    hash = teff_mix_(hash ^ word);
  }
  return hash | TEFF_TAKEN_;
}

TEFF_INLINE_ uint64_t teff_read_tag_(teff_table_ table, teff_index slot) {
  const void *tag = teff_slot_(table, slot);
  if (table.layout.key_size <= 4)
    return table.changing_ ? __atomic_load_n((const teff_word4_ *)tag, __ATOMIC_RELAXED)
                           : *(const teff_word4_ *)tag;
  return table.changing_ ? __atomic_load_n((const teff_word8_ *)tag, __ATOMIC_RELAXED)
                         : *(const teff_word8_ *)tag;
}

/* Gives the tag that was there. */
TEFF_INLINE_ uint64_t teff_swap_tag_(teff_table_ table, teff_index slot, uint64_t expected, uint64_t tag) {
  void *place = teff_slot_(table, slot);
  uint32_t narrow = (uint32_t)expected;
  if (table.layout.key_size <= 4) {
    __atomic_compare_exchange_n((teff_word4_ *)place, &narrow, (uint32_t)tag, 0, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return narrow;
  }
  __atomic_compare_exchange_n((teff_word8_ *)place, &expected, tag, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

TEFF_INLINE_ uint64_t teff_await_tag_(teff_table_ table, teff_index slot, uint64_t seen, uint64_t passing) {
  for (unsigned attempt = 0; seen == passing; seen = teff_read_tag_(table, slot)) teff_pause(attempt++);
  return seen;
}

/* Whether a slot whose tag read as `seen` holds the key. */
TEFF_INLINE_ int teff_slot_matches_(teff_table_ table, teff_index slot, uint64_t seen, uint64_t tag,
                                    const void *key) {
  if (!teff_has_wide_keys_(table)) return seen == tag;
  if (teff_await_tag_(table, slot, seen, TEFF_PENDING_) != tag) return 0;
  if (table.changing_) teff_atomic_fence();
  return __builtin_memcmp(teff_slot_(table, slot) + table.layout.key_offset, key, table.layout.key_size) == 0;
}

/* Each size of table has another hash, so keys that crowd together in one do not in the next. */
TEFF_INLINE_ teff_index teff_home_slot_(teff_table_ table, uint64_t tag) {
  const uint64_t shared = (uint64_t)table.slot_count_ - TEFF_OWN_SLOTS_;
  return TEFF_OWN_SLOTS_ +
         (teff_index)(__extension__(unsigned __int128) teff_mix_(tag + shared) * shared >> 64);
}

#define TEFF_FOR_PROBES_(slot, table, tag)                                                                \
  TEFF_ON_DEVICE_(TEFF_ROLLED_)                                                                           \
  for (teff_index slot = teff_home_slot_(table, tag), slot##_left = TEFF_MOST_PROBES_; slot##_left-- > 0; \
       slot = slot + 1 < (table).slot_count_ ? slot + 1 : (teff_index)TEFF_OWN_SLOTS_)

/* These two give the key's slot, or -1. */
TEFF_INLINE_ teff_index teff_table_find_(teff_table_ table, uint64_t tag, const void *key) {
  if (TEFF_RARELY_(table.slot_count_ == 0)) return -1;
  if (TEFF_RARELY_(tag < TEFF_OWN_SLOTS_))
    return teff_read_tag_(table, (teff_index)tag) == TEFF_TAKEN_ ? (teff_index)tag : -1;
  TEFF_FOR_PROBES_(slot, table, tag) {
    const uint64_t seen = teff_read_tag_(table, slot);
    if (teff_slot_matches_(table, slot, seen, tag, key)) return slot;
    if (seen == TEFF_EMPTY_) break;
  }
  return -1;
}

typedef uint64_t __attribute__((__vector_size__(16), __may_alias__)) teff_word16_;

/* Whether a slot is a tag and a value in one word each. A GPU moves such a value in the same turn of the
 * search as its tag: by the time that a whole warp has found its slots, the first may have left the cache. */
TEFF_INLINE_ int teff_is_pair_(teff_table_ table TEFF_UNUSED_, uint64_t tag TEFF_UNUSED_) {
#ifdef TEFF_DEVICE_PASS
  return !teff_has_wide_keys_(table) && table.layout.value_offset <= 8 &&
         table.layout.slot_size == 2 * table.layout.value_offset && tag >= TEFF_OWN_SLOTS_ &&
         table.slot_count_ > 0;
#else
  return 0;
#endif
}

/* For a table that is not changing. Gives whether the key is there. */
TEFF_INLINE_ int teff_read_pair_(teff_table_ table, uint64_t tag, uint64_t *value) {
  uint64_t seen = TEFF_EMPTY_;
  TEFF_FOR_PROBES_(slot, table, tag) {
    const void *place = teff_slot_(table, slot);
    TEFF_ON_DEVICE_(place = teff_gpu_read_only_(place);)
    const int narrow = table.layout.slot_size == 8;
    const teff_word16_ pair =
        narrow ? __extension__(teff_word16_){*(const teff_word8_ *)place} : *(const teff_word16_ *)place;
    seen = table.layout.key_size <= 4 ? (uint32_t)pair[0] : pair[0];
    *value = narrow ? pair[0] >> 32 : pair[1];
    if (seen == tag || seen == TEFF_EMPTY_) break;
  }
  return seen == tag;
}

TEFF_INLINE_ teff_insertion teff_insert_pair_(teff_table_ table, uint64_t tag, uint64_t value) {
  uint64_t seen = TEFF_ERASED_;
  TEFF_FOR_PROBES_(slot, table, tag) {
    seen = teff_read_tag_(table, slot);
    if (seen == TEFF_EMPTY_) seen = teff_swap_tag_(table, slot, TEFF_EMPTY_, tag);
    void *place = teff_slot_(table, slot) + table.layout.value_offset;
    if (seen == TEFF_EMPTY_ && table.layout.value_size <= 4) *(teff_word4_ *)place = (uint32_t)value;
    if (seen == TEFF_EMPTY_ && table.layout.value_size > 4) *(teff_word8_ *)place = value;
    /* The compiler may not copy this call, so it cannot move the store out of the loop. */
    TEFF_ON_DEVICE_((void)teff_gpu_active_lanes_();)
    if (seen == tag || seen == TEFF_EMPTY_) break;
  }
  return seen == TEFF_EMPTY_ ? TEFF_MAP_INSERTED : seen == tag ? TEFF_MAP_EXISTING : TEFF_MAP_FULL;
}

TEFF_INLINE_ teff_index teff_claim_own_slot_(teff_table_ table, teff_index slot, teff_insertion *outcome) {
  uint64_t seen;
  while ((seen = teff_swap_tag_(table, slot, TEFF_EMPTY_, TEFF_TAKEN_)) == TEFF_ERASED_)
    teff_await_tag_(table, slot, seen, TEFF_ERASED_);
  teff_atomic_fence();
  *outcome = seen == TEFF_EMPTY_ ? TEFF_MAP_INSERTED : TEFF_MAP_EXISTING;
  return slot;
}

TEFF_INLINE_ teff_index teff_table_claim_(teff_table_ table, uint64_t tag, const void *key,
                                          teff_insertion *outcome) {
  *outcome = TEFF_MAP_FULL;
  if (TEFF_RARELY_(table.slot_count_ == 0)) return -1;
  if (TEFF_RARELY_(tag < TEFF_OWN_SLOTS_)) return teff_claim_own_slot_(table, (teff_index)tag, outcome);
  TEFF_FOR_PROBES_(slot, table, tag) {
    uint64_t seen = teff_read_tag_(table, slot);
    if (seen == TEFF_EMPTY_)
      seen = teff_swap_tag_(table, slot, TEFF_EMPTY_,
                            teff_has_wide_keys_(table) ? (uint64_t)TEFF_PENDING_ : tag);
    if (seen != TEFF_EMPTY_ && !teff_slot_matches_(table, slot, seen, tag, key)) continue;
    if (seen == TEFF_EMPTY_ && teff_has_wide_keys_(table)) {
      __builtin_memcpy(teff_slot_(table, slot) + table.layout.key_offset, key, table.layout.key_size);
      teff_atomic_fence();
      teff_swap_tag_(table, slot, TEFF_PENDING_, tag);
    }
    *outcome = seen == TEFF_EMPTY_ ? TEFF_MAP_INSERTED : TEFF_MAP_EXISTING;
    return slot;
  }
  return -1;
}

TEFF_INLINE_ int teff_table_erase_(teff_table_ table, uint64_t tag, const void *key) {
  const teff_index slot = teff_table_find_(table, tag, key);
  const uint64_t held = slot < TEFF_OWN_SLOTS_ ? (uint64_t)TEFF_TAKEN_ : tag;
  if (slot < 0 || teff_swap_tag_(table, slot, held, TEFF_ERASED_) != held) return 0;
  /* A key with a slot of its own must be able to come back. */
  if (slot < TEFF_OWN_SLOTS_) {
    __builtin_memset(teff_slot_(table, slot) + table.layout.value_offset, 0, table.layout.value_size);
    teff_atomic_fence();
    teff_swap_tag_(table, slot, TEFF_ERASED_, TEFF_EMPTY_);
  }
  return 1;
}

TEFF_INLINE_ int teff_slot_is_used_(teff_table_ table, teff_index slot) {
  const uint64_t tag = teff_read_tag_(table, slot);
  if (!teff_has_wide_keys_(table)) return tag > TEFF_ERASED_;
  if (tag >= TEFF_TAKEN_ && table.changing_) teff_atomic_fence();
  return tag >= TEFF_TAKEN_;
}

/* Gives the key of a used slot: in place if it is wide, and otherwise in `room`. */
TEFF_INLINE_ const void *teff_slot_key_(teff_table_ table, teff_index slot, uint64_t *room) {
  if (teff_has_wide_keys_(table)) return teff_slot_(table, slot) + table.layout.key_offset;
  *room = slot < TEFF_OWN_SLOTS_ ? (uint64_t)slot : teff_read_tag_(table, slot);
  return room;
}

#endif
