#include "core/memory.h"

#include "base/poison.h"
#include "core/deferral.h"
#include "core/deferred_arrays.h"
#include "tools/hooks.h"
#include <stdlib.h>
#include <teff/span.h>

/* Sizes round up to four significant bits, which wastes at most an eighth. */
enum { SIZES_PER_DOUBLING = 8, SIZE_CLASSES = 64 * SIZES_PER_DOUBLING };

/* Pinning costs about what three round trips of pageable memory do. */
enum { PIN_BYTES = 256 << 10, PIN_AFTER_TRANSFERS = 4 };

#define POOL_SLACK ((size_t)64 << 20)

typedef struct {
  teff_memory_use use;
  size_t cap;
  TAILQ_HEAD(, block) by_age;
} side_pool;

static side_pool pools[2] = {{.cap = SIZE_MAX, .by_age = TAILQ_HEAD_INITIALIZER(pools[0].by_age)},
                             {.cap = SIZE_MAX, .by_age = TAILQ_HEAD_INITIALIZER(pools[1].by_age)}};
static LIST_HEAD(, block) by_size[MEMORY_KINDS][SIZE_CLASSES];

/* The blocks by address: Teff's own in the first set, and the users' in the second. Pooled blocks stay in
 * their set, so that reusing one costs no search. */
static interval *addresses[2];

interval *block_addresses(bool foreign) { return addresses[foreign]; }

static block *with_addresses(block *memory) {
  if (!memory) return NULL;
  memory->addresses =
      (interval){.begin = (uintptr_t)memory->data, .end = (uintptr_t)memory->data + memory->bytes};
  add_interval(&addresses[memory->foreign], &memory->addresses);
  return memory;
}

static side_pool *pool_of(memory_kind kind) { return &pools[side_holding(kind)]; }

/* Host memory outlives the back ends. */
static const backend *owner_of(memory_kind kind) {
  return kind == MEMORY_HOST ? &threads_backend : runtime.on[TEFF_DEVICE];
}

static int size_shift(size_t bytes) { return 60 - __builtin_clzll(bytes); }

static size_t rounded_size(size_t bytes) {
  return bytes <= TEFF_MAX_ALIGNMENT ? TEFF_MAX_ALIGNMENT
                                     : ((bytes - 1) | (((size_t)1 << size_shift(bytes)) - 1)) + 1;
}

static inline size_t size_class(size_t rounded) {
  return (size_t)size_shift(rounded) * SIZES_PER_DOUBLING +
         (rounded >> size_shift(rounded)) % SIZES_PER_DOUBLING;
}

void unpin_block(block *memory) {
  /* A failure here is a fault on the GPU, which the next wait reports again. */
  (void)order_after(NULL, &memory->past, TEFF_WRITE, false);
  if (memory->pinned && runtime.on[TEFF_DEVICE]) runtime.on[TEFF_DEVICE]->unpin(memory->data);
  memory->pinned = false;
}

static void free_block(block *memory) {
  remove_interval(&addresses[memory->foreign], &memory->addresses);
  if (!runtime.forked) unpin_block(memory);
  if (!memory->foreign && !(runtime.forked && memory->kind != MEMORY_HOST))
    owner_of(memory->kind)->free(memory->kind, memory->data, memory->bytes);
  free(memory);
}

static void leave_pool(side_pool *pool, block *memory) {
  LIST_REMOVE(memory, same_size);
  TAILQ_REMOVE(&pool->by_age, memory, by_age);
  pool->use.pooled -= memory->bytes;
}

static void shrink_pool(side_pool *pool, size_t bytes) {
  for (block *oldest = TAILQ_FIRST(&pool->by_age), *next; pool->use.pooled > bytes; oldest = next) {
    next = TAILQ_NEXT(oldest, by_age);
    leave_pool(pool, oldest);
    free_block(oldest);
  }
}

static void take_back_released(void) {
  if (holds_released_memory()) submit_deferred(BREAK_OBSERVED);
}

size_t bytes_in_use(teff_side side) { return pools[side].use.used; }

bool drain_pools(void) {
  take_back_released();
  const backend *device = runtime.on[TEFF_DEVICE];
  const bool trimmed = device && device->trim && !runtime.forked && device->trim();
  const bool any = trimmed || pools[TEFF_HOST].use.pooled || pools[TEFF_DEVICE].use.pooled;
  shrink_pool(&pools[TEFF_HOST], 0);
  shrink_pool(&pools[TEFF_DEVICE], 0);
  return any;
}

static block *fresh_block(memory_kind kind, size_t bytes) {
  side_pool *pool = pool_of(kind);
  const size_t needed = pool->use.used + rounded_size(bytes), peak = teff_max(pool->use.peak, needed);
  shrink_pool(pool, peak + peak / 2 + POOL_SLACK - needed);
  block *memory = malloc(sizeof *memory);
  if (!memory && !(drain_pools() && (memory = malloc(sizeof *memory)))) return NULL;
  *memory = (block){.kind = kind, .bytes = rounded_size(bytes)};
  if ((memory->data = owner_of(kind)->allocate(kind, memory->bytes))) return memory;
  drain_pools();
  memory->bytes = teff_max(bytes, (size_t)TEFF_MAX_ALIGNMENT);
  if ((memory->data = owner_of(kind)->allocate(kind, memory->bytes))) return memory;
  free(memory);
  return NULL;
}

/* An access just past a view would otherwise land in the rounding of its block, and pass. */
static void show_end_to_sanitizer(const block *memory, size_t bytes) {
  if (memory->kind != MEMORY_HOST && runtime.on[TEFF_DEVICE]->open_stream) return;
  __asan_unpoison_memory_region(memory->data, bytes);
  __asan_poison_memory_region(memory->data + bytes, memory->bytes - bytes);
}

block *take_block(memory_kind kind, size_t bytes, struct teff_allocation_ *holder) {
  side_pool *pool = pool_of(kind);
  block *memory = LIST_FIRST(&by_size[kind][size_class(rounded_size(bytes))]);
  if (memory)
    leave_pool(pool, memory);
  else if (!(memory = with_addresses(fresh_block(kind, bytes))))
    return NULL;
  if (__asan_poison_memory_region) show_end_to_sanitizer(memory, bytes);
  memory->holder = holder;
  pool->use.used += memory->bytes;
  pool->use.peak = teff_max(pool->use.peak, pool->use.used);
  return memory;
}

block *foreign_block(memory_kind kind, void *data, size_t bytes, struct teff_allocation_ *holder) {
  if (kind == MEMORY_DEVICE && owner_of(kind)->adopt) owner_of(kind)->adopt(data);
  block *memory = malloc(sizeof *memory);
  if (memory)
    *memory = (block){.data = data, .bytes = bytes, .kind = kind, .foreign = true, .holder = holder};
  return with_addresses(memory);
}

void discard_block(block *memory) {
  if (!memory) return;
  if (memory->observed) observe_block_end(memory);
  if (!memory->foreign) pool_of(memory->kind)->use.used -= memory->bytes;
  free_block(memory);
}

void give_block(block *memory) {
  if (!memory) return;
  if (memory->observed) observe_block_end(memory);
  side_pool *pool = pool_of(memory->kind);
  if (memory->foreign || memory->bytes > pool->cap || memory->bytes != rounded_size(memory->bytes) ||
      !runtime.on[TEFF_DEVICE]) {
    discard_block(memory);
    return;
  }
  pool->use.used -= memory->bytes;
  if (pool->use.pooled > pool->cap - memory->bytes) shrink_pool(pool, pool->cap - memory->bytes);
  memory->holder = NULL;
  LIST_INSERT_HEAD(&by_size[memory->kind][size_class(memory->bytes)], memory, same_size);
  TAILQ_INSERT_TAIL(&pool->by_age, memory, by_age);
  pool->use.pooled += memory->bytes;
}

bool is_due_for_pinning(const block *host) {
  return runtime.on[TEFF_DEVICE]->pin && host->kind == MEMORY_HOST && !host->pinned && !host->has_gaps &&
         host->bytes >= PIN_BYTES && host->moved >= PIN_AFTER_TRANSFERS * (host->bytes - host->bytes / 8);
}

void pin_when_repaid(block *host, size_t bytes) {
  if (is_due_for_pinning(host) && !host->is_protected) {
    host->pinned = runtime.on[TEFF_DEVICE]->pin(host->data, host->bytes);
    host->moved = 0;
  }
  host->moved += bytes;
}

teff_status move_between(block *host, block *device, teff_queue *queue, const transfer *move) {
  const bool up = move->towards == TEFF_DEVICE, waits = !up || !queue;
  const teff_access on_host = up ? TEFF_READ : TEFF_WRITE, on_device = up ? TEFF_WRITE : TEFF_READ;
  if (waits) queue = transfer_queue();
  pin_when_repaid(host, move->bytes);
  TRY(order_after(queue, &host->past, on_host, false));
  TRY(order_after(queue, &device->past, on_device, false));
  TRY(observing ? observe_transfer(host, device, queue, move) : queue->runs->transfer(queue->stream, move));
  pools[move->towards].use.received += move->bytes * move->rows;
  pools[move->towards].use.transfers++;
  add_to_history(&device->past, queue, on_device);
  /* Most drivers have already copied pageable memory, but the user may have pinned an array of their own. */
  if (host->pinned || host->foreign || host->kind == MEMORY_PINNED ||
      (queue->stream && queue->runs->reads_pageable_memory()))
    add_to_history(&host->past, queue, on_host);
  return waits ? finish_queue(queue, false) : TEFF_OK;
}

/* Where both sides share the host's memory, they share its pool. */
static side_pool *pool_on(teff_side side) {
  return &pools[runtime.on[TEFF_DEVICE]->separate_memory ? side : TEFF_HOST];
}

teff_memory_use teff_memory(teff_side side) {
  teff_memory_use figures = {0};
  if (report(check_side(side, "teff_memory")) == TEFF_OK)
    LOCKED((take_back_released(), figures = pool_on(side)->use, TEFF_OK));
  return figures;
}

teff_status teff_pool_cap(teff_side side, size_t bytes) {
  TRY(report(check_side(side, "teff_pool_cap")));
  return LOCKED((shrink_pool(pool_on(side), pool_on(side)->cap = bytes), TEFF_OK));
}

teff_status teff_pool_trim(void) {
  lock_core();
  drain_pools();
  return leave(TEFF_OK);
}
