#include "core/reach_plan.h"

#include "base/pages.h"
#include "core/coherence.h"
#include "core/guard.h"
#include "core/symbols.h"
#include "core/touches.h"
#include <search.h>
#include <string.h>
#include <teff/span.h>

/* A pointer that is yet to be followed further. */
typedef struct {
  int32_t target;
  uintptr_t value;
  reached_block *in;
} arrival;

/* The slots of one path that have been read. */
typedef struct {
  uintptr_t path, first, end;
} scan;

typedef struct {
  reach_plan *plan;
  const reach_request *request;
  void *blocks, *scans; /* for tsearch */
  LIST_OF(arrival) waiting;
} walk;

static int compare(uintptr_t a, uintptr_t b) { return (a > b) - (a < b); }

static int by_extent(const void *first, const void *second) {
  const address_span *a = first, *b = second;
  return a->begin != b->begin ? compare(a->begin, b->begin) : compare(b->end, a->end);
}

static int by_pointed_extent(const void *first, const void *second) {
  return by_extent(*(const void *const *)first, *(const void *const *)second);
}

static int by_bytes(const void *first, const void *second) { return memcmp(first, second, sizeof(scan)); }

static address_span extent_of(const allocation *record) {
  const uintptr_t begin = (uintptr_t)record->copies[TEFF_HOST]->data;
  return (address_span){begin, begin + record->bytes, begin + record->bytes};
}

static bool find_named(const teff_loop_ *loop, uintptr_t address, address_span *found) {
  for (size_t k = 0; loop && k < loop->variable_count; k++) {
    const uintptr_t begin = (uintptr_t)loop->variables[k].address, end = begin + loop->variables[k].size;
    if (address < begin || address >= end) continue;
    *found = (address_span){begin, end, end};
    return true;
  }
  return false;
}

static bool is_open_on_host(const allocation *record) { return record->open_sides == side_bit(TEFF_HOST); }

/* The size of an array in a caller's frame is not known, so all the frames count as one block. */
static bool find_extent(const walk *state, uintptr_t address, address_span *found) {
  if (find_named(state->request->loop, address, found) || watch_heap_block(address, found) ||
      find_variable(address, found))
    return true;
  const region byte = {.start = (teff_index)address, .element_size = 1};
  const allocation *record = find_allocation(byte, true);
  if (record && (record->home != TEFF_HOST || record->is_on_stack)) record = NULL;
  if (!record && (record = find_allocation(byte, false)) && !is_open_on_host(record)) record = NULL;
  if (record) {
    state->plan->is_transient |= !record->wrapped;
    *found = extent_of(record);
    return address - found->begin < record->bytes;
  }
  const uintptr_t end = end_of_own_stack(address);
  *found = (address_span){state->request->frame, end, end};
  return end && address >= found->begin;
}

/* A guarded wrap with no protected pages is always current on the host, and so is plain memory. */
static teff_status find_record(walk *state, reached_block *one) {
  for (uintptr_t next = one->memory.begin; next < one->memory.end;) {
    allocation *record = wrap_within(next, one->memory.end);
    if (!record || record->home != TEFF_HOST) return TEFF_OK;
    const address_span own = extent_of(record);
    next = own.end;
    if (!record->is_unguarded) TRY(start_guard(record));
    state->plan->is_transient |= record->opens > 0;
    if (is_open_on_host(record) || (!record->is_mirror && record->guard && !has_pages(record->guard))) {
      one->is_packed = true;
    } else if (own.begin > one->memory.begin || own.end < one->memory.end ||
               record->copies[TEFF_HOST]->has_gaps) {
      return fail(TEFF_ERROR_CONFLICT,
                  "%s points into a block of which \"%s\" wraps only a part; wrap all of it, or none",
                  one->name, record->label);
    } else {
      one->record = record;
      one->generation = record->generation;
    }
  }
  return TEFF_OK;
}

static teff_status add_block(walk *state, address_span memory, const char *name, reached_block **found) {
  reached_block *const *known = (reached_block *const *)tfind(&memory, &state->blocks, by_extent);
  if (known) {
    *found = *known;
    return TEFF_OK;
  }
  reached_block *added = *found = list_reserve(&state->plan->blocks, 1) ? malloc(sizeof *added) : NULL;
  if (!added) return out_of_memory();
  const region first_byte = {.start = (teff_index)memory.begin, .element_size = 1};
  *added = (reached_block){.memory = memory,
                           .name = name,
                           .is_packed = memory.end - memory.begin < page_bytes() ||
                                        end_of_own_stack(memory.begin) || find_allocation(first_byte, false)};
  list_put(&state->plan->blocks, added);
  if (!tsearch(added, &state->blocks, by_extent)) return out_of_memory();
  return find_record(state, added);
}

/* `known` is the extent of a variable, or NULL. Numbers that stand for "none" point nowhere. */
static teff_status arrive(walk *state, int32_t number, uintptr_t value, const address_span *known,
                          reached_block **goal) {
  const teff_reach_ *reach = state->request->reach;
  const teff_target_ *target = &reach->targets[number];
  const char *name = reach->texts + target->name;
  address_span memory;
  *goal = NULL;
  if (target->fixed >= 0) state->plan->fixed[target->fixed].value = value;
  if (value + page_bytes() < 2 * page_bytes()) return TEFF_OK;
  if (!known && !find_extent(state, value, &memory))
    return fail(
        TEFF_ERROR_ARGUMENT,
        "%s points to memory that was freed, or that Teff does not know; take it from malloc in a file "
        "that teffcc links, pass it to teff_wrap, or set a pointer that is not in use to NULL",
        name);
  TRY(add_block(state, known ? *known : memory, name, goal));
  (*goal)->flags |= target->flags;
  (*goal)->has_reader |= (target->flags & (TEFF_READS_ | TEFF_WRITES_)) == TEFF_READS_;
  if (target->fixed >= 0) state->plan->fixed[target->fixed].goal = *goal;
  return list_push(&state->waiting, (arrival){number, value, *goal}) ? TEFF_OK : out_of_memory();
}

/* The pointer may lie among a sanitizer's red zones. */
static uintptr_t read_slot(const reach_request *request, const pointer_slot *slot) {
  uintptr_t value = 0;
  (void)update_copy((char *)&value,
                    slot->holder ? (const char *)slot->address : request->arguments + slot->address,
                    sizeof value);
  return value;
}

static teff_status make_readable(reached_block *holder) {
  allocation *record = holder->record;
  if (!record) return TEFF_OK;
  if (record->generation != holder->generation)
    return fail(TEFF_ERROR_STALE, "another thread freed %s during the launch", holder->name);
  if (!is_current(record, TEFF_HOST)) TRY(touch_on_host(record, TEFF_READ));
  holder->rewrites = record->rewrites;
  return TEFF_OK;
}

/* Cuts the path's slots to those in the block. */
static scan slots_of(const teff_path_ *path, arrival from) {
  const intptr_t stride = path->stride ? path->stride : 1, first = (intptr_t)from.value + path->first;
  if (!from.in) return (scan){(uintptr_t)path, (uintptr_t)first, (uintptr_t)(first + path->length + 1)};
  const intptr_t begin = (intptr_t)from.in->memory.begin,
                 end = (intptr_t)from.in->memory.end - (intptr_t)sizeof(void *) + 1;
  const bool is_bounded = path->length < TEFF_ENDLESS_;
  const intptr_t lowest = begin + ((first - begin) % stride + stride) % stride;
  return (scan){(uintptr_t)path, (uintptr_t)(is_bounded ? teff_max(first, lowest) : lowest),
                (uintptr_t)(is_bounded ? teff_min(first + path->length + 1, end) : end)};
}

static teff_status follow_path(walk *state, const teff_path_ *path, arrival from) {
  const scan slots = slots_of(path, from);
  if (slots.first >= slots.end || tfind(&slots, &state->scans, by_bytes)) return TEFF_OK;
  scan *kept = malloc(sizeof *kept);
  if (kept) *kept = slots;
  if (!kept || !tsearch(kept, &state->scans, by_bytes)) {
    free(kept);
    return out_of_memory();
  }
  if (from.in) from.in->holds_pointers = true;
  /* Among the callers' frames, most words are no part of the array. */
  const bool is_guess =
      from.in && from.in->memory.begin == state->request->frame && path->length >= TEFF_ENDLESS_;
  for (uintptr_t address = slots.first; address < slots.end;
       address += (uintptr_t)teff_max(path->stride, 1)) {
    if (from.in) TRY(make_readable(from.in));
    pointer_slot slot = {.address = address,
                         .holder = from.in,
                         .is_searched = state->request->reach->targets[path->to].flags & TEFF_SEARCHED_};
    reached_block *goal = NULL;
    slot.value = read_slot(state->request, &slot);
    if (!is_guess || find_extent(state, slot.value, &(address_span){0}))
      TRY(arrive(state, path->to, slot.value, NULL, &goal));
    slot.goal = goal;
    if (!list_push(&state->plan->slots, slot)) return out_of_memory();
  }
  return TEFF_OK;
}

static teff_status start_at_variables(walk *state) {
  const teff_reach_ *reach = state->request->reach;
  for (uint32_t number = 0; number < reach->target_count; number++) {
    const teff_target_ *target = &reach->targets[number];
    const teff_variable_ *variable = &reach->variables[number];
    if (!target->symbol) continue;
    const uintptr_t begin =
        variable->symbol ? address_of_symbol(reach->symbols, variable->symbol) : (uintptr_t)variable->address;
    if (!begin)
      return fail(
          TEFF_ERROR_BACKEND,
          "the static variable %s cannot be found among the program's symbols, because of -flto, "
          "a clang before 17, or a second one in a file of the same name; make it a global, or rename it",
          reach->texts + target->name);
    address_span memory = {begin, begin + target->size, begin + target->size};
    const bool is_sized = find_variable(begin, &memory) || target->size;
    reached_block *goal;
    TRY(arrive(state, (int32_t)number, begin, is_sized ? &memory : NULL, &goal));
  }
  return TEFF_OK;
}

static teff_status follow_all(walk *state) {
  const teff_reach_ *reach = state->request->reach;
  if (!list_push(&state->waiting, (arrival){TEFF_FROM_ARGUMENTS_, 0, NULL})) return out_of_memory();
  TRY(start_at_variables(state));
  while (state->waiting.count) {
    const arrival from = state->waiting.items[--state->waiting.count];
    for (const teff_path_ *path = reach->paths; path < reach->paths + reach->path_count; path++)
      if (path->from == from.target) TRY(follow_path(state, path, from));
  }
  return TEFF_OK;
}

/* The kernel could then follow a pointer that this walk has not seen. */
static teff_status check_pointers_stay(const reach_plan *plan) {
  for (size_t k = 0; k < plan->blocks.count; k++) {
    const reached_block *one = plan->blocks.items[k];
    for (size_t other = k; other < plan->blocks.count; other++) {
      const reached_block *inner = plan->blocks.items[other];
      if (inner->memory.begin >= one->memory.end) break;
      if ((one->holds_pointers && inner->flags & TEFF_WRITES_POINTERS_) ||
          (inner->holds_pointers && one->flags & TEFF_WRITES_POINTERS_))
        return fail(
            TEFF_ERROR_CONFLICT,
            "it may change pointers in %s while it follows pointers there; do that in a loop of its own",
            one->name);
    }
  }
  return TEFF_OK;
}

static teff_status make_mirrors(reach_plan *plan) {
  for (size_t k = 0; k < plan->blocks.count; k++) {
    reached_block *one = plan->blocks.items[k];
    if (one->record) one->is_packed = false;
    if (one->record || one->is_packed || !is_accessed(one)) continue;
    /* The sizes of one variable may disagree, as with a common symbol. */
    if (!(one->record = wrap_within(one->memory.begin, one->memory.end)))
      TRY(make_mirror(one->memory, one->name, &one->record));
    if (extent_of(one->record).begin > one->memory.begin || extent_of(one->record).end < one->memory.end)
      return fail(TEFF_ERROR_CONFLICT, "%s overlaps \"%s\"; declare it with one size everywhere", one->name,
                  one->record->label);
    one->generation = one->record->generation;
  }
  return TEFF_OK;
}

/* All that find_extent depends on besides the epoch. */
static uint64_t hash_surroundings(const reach_request *request) {
  uint64_t hash = request->frame;
  for (size_t k = 0; request->loop && k < request->loop->variable_count; k++)
    hash = TEFF_HASH_POINTER_(TEFF_HASH_POINTER_(hash + (uintptr_t)request->loop->variables[k].address, 0) +
                                  request->loop->variables[k].size,
                              0);
  return hash;
}

static void keep(void *node) { (void)node; }

teff_status make_reach_plan(reach_plan *plan, const reach_request *request) {
  const teff_reach_ *reach = request->reach;
  const uint64_t epoch = memory_epoch();
  *plan = (reach_plan){.surroundings = hash_surroundings(request),
                       .fixed_count =
                           (reach->block_size - reach->translation_offset - sizeof(teff_translation_)) /
                           sizeof(teff_fixed_pointer_)};
  if (!(plan->fixed = calloc(plan->fixed_count + 1, sizeof *plan->fixed))) return out_of_memory();
  note_copy();
  walk state = {.plan = plan, .request = request};
  const teff_status status = follow_all(&state);
  tdestroy(state.blocks, keep);
  tdestroy(state.scans, free);
  free(state.waiting.items);
  TRY(status);
  plan->is_transient |= memory_epoch() != epoch;
  if (plan->blocks.count)
    qsort((void *)plan->blocks.items, plan->blocks.count, sizeof(reached_block *), by_pointed_extent);
  TRY(check_pointers_stay(plan));
  TRY(make_mirrors(plan));
  plan->epoch = memory_epoch();
  return TEFF_OK;
}

/* Pages that have stayed on the device, where no kernel has written pointers, hold what they did. */
static bool is_unchanged(const reached_block *holder, uintptr_t address) {
  const allocation *record = holder ? holder->record : NULL;
  return record && record->guard && !is_current(record, TEFF_HOST) && record->rewrites == holder->rewrites &&
         address >= record->guard->pages && address + sizeof(void *) <= record->guard->pages_end;
}

static bool is_readable(const reached_block *holder, uintptr_t address) {
  const guard *own = holder && holder->record ? holder->record->guard : NULL;
  return !holder || !holder->record || is_current(holder->record, TEFF_HOST) ||
         (own && (address + sizeof(void *) <= own->pages || address >= own->pages_end));
}

bool plan_still_holds(reach_plan *plan, const reach_request *request) {
  if (plan->is_transient || plan->epoch != memory_epoch() || plan->surroundings != hash_surroundings(request))
    return false;
  for (const pointer_slot *slot = plan->slots.items; slot < plan->slots.items + plan->slots.count; slot++) {
    if (is_unchanged(slot->holder, slot->address)) continue;
    if (!is_readable(slot->holder, slot->address) || read_slot(request, slot) != slot->value) return false;
  }
  for (size_t k = 0; k < plan->blocks.count; k++) {
    reached_block *one = plan->blocks.items[k];
    if (one->record && (one->record->generation != one->generation || one->record->opens)) return false;
    if (one->record) one->rewrites = one->record->rewrites;
  }
  return true;
}

void free_reach_plan(reach_plan *plan) {
  for (size_t k = 0; k < plan->blocks.count; k++) free(plan->blocks.items[k]);
  free((void *)plan->blocks.items);
  free(plan->slots.items);
  free(plan->fixed);
  *plan = (reach_plan){0};
}
