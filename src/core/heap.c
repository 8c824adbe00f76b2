#include "core/heap.h"

#include "base/intervals.h"
#include "base/lock.h"
#include "base/poison.h"
#include "base/settings.h"
#include "core/mirrors.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <teff/detail/abi/reach.h>
#include <unistd.h>

enum { SLAB_BYTES = 1 << 20 };

/* The interval is one byte longer than the block, so that a pointer to the end finds it. */
typedef struct heap_block {
  interval addresses;
  union {
    uintptr_t padded_end;
    struct heap_block *next_free;
  };
  bool is_watched;
} heap_block;

static light_lock heap_lock;
static interval *blocks, *shared;
static heap_block *free_records, *slab, *slab_end;
static atomic_bool has_blocks;

enum { UNDECIDED, TRACKING, STOPPED };
static atomic_int state;

/* Other handlers of fork may free memory, and then find the lock held by their own thread. */
static void lock_for_fork(void) { (void)take_lock(&heap_lock); }
static void unlock_after_fork(void) { drop_lock(&heap_lock); }
__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}

size_t page_bytes(void) { return (size_t)getpagesize(); }

static bool is_tracking(void) {
  if (state == UNDECIDED) {
    const setting_word name = normal_word(getenv("TEFF_BACKEND"));
    const bool has_one_memory = strcmp(name.text, "threads") == 0 || strcmp(name.text, "serial") == 0 ||
                                strcmp(name.text, "openmp") == 0;
    state = has_one_memory ? STOPPED : TRACKING;
  }
  return state == TRACKING;
}

void stop_tracking(void) { state = STOPPED; }
bool may_have_device(void) { return is_tracking(); }

/* Padding would hide an overrun from AddressSanitizer. */
size_t teff_padded_size_(size_t bytes) {
  if (bytes < page_bytes() || bytes > PTRDIFF_MAX || __asan_poison_memory_region || !is_tracking()) return 0;
  return (bytes + page_bytes() - 1) & -page_bytes();
}

static heap_block *take_record(void) {
  heap_block *record = free_records;
  if (record) {
    free_records = record->next_free;
    return record;
  }
  if (slab == slab_end) {
    void *memory = mmap(NULL, SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    slab = memory;
    slab_end = slab + SLAB_BYTES / sizeof *slab;
  }
  return slab++;
}

static bool any(const interval *found, const void *context) {
  (void)found, (void)context;
  return true;
}

static heap_block *find(interval *set, uintptr_t begin, uintptr_t end) {
  return (heap_block *)find_interval(set, begin, end, any, NULL);
}

static void add_record(interval **set, heap_block wanted) {
  heap_block *record = take_record();
  if (!record) return;
  *record = wanted;
  add_interval(set, &record->addresses);
}

static void remove_record(interval **set, heap_block *record) {
  remove_interval(set, &record->addresses);
  record->next_free = free_records;
  free_records = record;
}

/* Drops the lock. */
static size_t end_block(heap_block *record, bool keeps_contents) {
  const heap_block ended = *record;
  remove_record(&blocks, record);
  for (heap_block *note; (note = find(shared, ended.addresses.begin, ended.addresses.end));)
    remove_record(&shared, note);
  drop_lock(&heap_lock);
  if (ended.is_watched) forget_memory(ended.addresses.begin, ended.addresses.end - 1, keeps_contents);
  return ended.addresses.end - 1 - ended.addresses.begin;
}

static bool overlaps_bytes(const interval *found, const void *begin) {
  return found->end - 1 > *(const uintptr_t *)begin || found->begin == *(const uintptr_t *)begin;
}

void teff_track_(void *memory, size_t bytes, size_t padded_bytes) {
  const uintptr_t begin = (uintptr_t)memory, padded_end = begin + (padded_bytes ? padded_bytes : bytes);
  if (!memory || !is_tracking() || !take_lock(&heap_lock)) return;
  /* A block in the way was freed where no hook saw it. */
  for (interval *old; (old = find_interval(blocks, begin, begin + bytes + !bytes, overlaps_bytes, &begin));) {
    end_block((heap_block *)old, false);
    (void)take_lock(&heap_lock);
  }
  add_record(&blocks, (heap_block){{.begin = begin, .end = begin + bytes + 1}, {padded_end}, false});
  has_blocks = true;
  drop_lock(&heap_lock);
}

static bool starts_at(const interval *found, const void *begin) {
  return found->begin == *(const uintptr_t *)begin;
}

size_t teff_untrack_(void *memory, int keeps_contents) {
  const uintptr_t begin = (uintptr_t)memory;
  if (!memory || !has_blocks || (state == STOPPED && !has_ever_copied()) || !take_lock(&heap_lock)) return 0;
  interval *found = find_interval(blocks, begin, begin + 1, starts_at, &begin);
  if (found) return end_block((heap_block *)found, keeps_contents);
  drop_lock(&heap_lock);
  return 0;
}

bool watch_heap_block(uintptr_t address, address_span *found) {
  if (state != TRACKING || !take_lock(&heap_lock)) return false;
  heap_block *record = (heap_block *)find_interval(blocks, address, address + 1, overlaps_bytes, &address);
  /* The end of one block may be meant as `next - 1`, for indices that start at 1. */
  if (!record && !find(blocks, address + 1, address + 1 + 2 * sizeof(double)))
    record = find(blocks, address, address + 1);
  if (record) {
    record->is_watched = true;
    *found = (address_span){record->addresses.begin, record->addresses.end - 1, record->padded_end};
  }
  drop_lock(&heap_lock);
  return record;
}

void note_shared(uintptr_t address) {
  if (!take_lock(&heap_lock)) return;
  if (!find(shared, address, address + 1))
    add_record(&shared, (heap_block){.addresses = {.begin = address, .end = address + 1}});
  drop_lock(&heap_lock);
}

bool has_shared(uintptr_t begin, uintptr_t end) {
  if (!take_lock(&heap_lock)) return true;
  const bool found = find(shared, begin, end);
  drop_lock(&heap_lock);
  return found;
}
