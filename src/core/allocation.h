/* The record of one allocation. Records are reused but never freed, and a view names a generation of one, so
 * a stale view is always recognized. */
#ifndef CORE_ALLOCATION_H
#define CORE_ALLOCATION_H

#include "core/memory.h"

typedef struct teff_allocation_ allocation;

typedef struct callback {
  void (*function)(void *context);
  void *context;
  struct callback *next;
} callback;

/* Each owner has a ticket for a slot, so that releasing one twice cannot end another. */
typedef struct {
  uint64_t *slots, inline_slots[2];
  uint32_t capacity, used, first_free, serial;
  long count;
} owner_set;

/* A few elements of a large device copy, kept for teff_get. */
typedef struct {
  char *bytes;
  size_t first, count;
  size_t small_transfers; /* since the device last used the allocation */
} element_cache;

/* tools/teff-gdb.py reads the members up to `blank`, and a block's `data`, by their places. */
struct teff_allocation_ {
  uint64_t generation;
  char *label; /* outlives the allocation, for the message about a stale view */

  /* Everything from here on starts at zero. */
  block *copies[2]; /* by teff_side; if the sides share memory, it is the host's entry */
  unsigned current; /* a bit for each side */
  bool blank;       /* never written, so a side is made current with no transfer */

  teff_element element;
  unsigned flags;
  size_t bytes;     /* from the lowest element to the end of the highest */
  teff_index count; /* of elements, which is less than `bytes` holds if there are gaps */

  bool has_native_layout; /* the back end chose whether it is column-major */

  bool wrapped, is_const;
  teff_side home; /* of a wrapped array */
  bool is_mirror, is_unguarded, is_on_stack;
  bool is_freed; /* the program has freed the array under the view */
  struct guard *guard;
  uint64_t rewrites; /* rises with each write that may change pointers in it */
  char *expected;    /* under debug, what a wrapped host array with no guard should hold */
  element_cache cache;

  int readers;              /* calls that hold it without the lock */
  bool written;             /* by such a call */
  bool torn;                /* that call's thread is not in this child of fork, so it never ends */
  deferred_array *deferred; /* if a launch in the window uses it */
  int opens;
  unsigned open_sides;
  bool open_for_writing;
  teff_queue *open_queue;
  bool open_on_many_queues;
  uint64_t watch_ticket;

  owner_set owners;
  int graphs;
  size_t mark; /* free for a pass over many allocations, which leaves it at zero */
  callback *callbacks;

  /* These are set when the record is taken. */
  TAILQ_ENTRY(teff_allocation_) in_order;
  teff_any_view whole;
  char short_label[32];

  int launches; /* that hold the record or wait for it, even across its reuse */
};

/* Gives the record, which is NULL for a {0} view, or refuses a stale view in the name of `who`. */
teff_status resolve(const teff_handle_ *handle, const char *who, allocation **record);

/* The same, refusing a {0} view too. */
teff_status resolve_existing(const teff_handle_ *handle, const char *who, allocation **record);

/* Makes a blank allocation of that shape, and its first owner. */
teff_status create_allocation(teff_handle_ *owner, shape box, teff_element element, const char *label,
                              unsigned flags);

/* Checks the extents, and sets them in `view` with dense strides. */
teff_status lay_out(teff_any_view *view, teff_tuple extents, size_t element_size, bool column_major,
                    const char *label);

/* The same for extents, strides and origins that are `length` apart, as in a typed view. */
teff_status lay_out_axes(teff_index *axes, ptrdiff_t length, const teff_tuple *extents, size_t element_size,
                         bool column_major, const char *label);

static inline teff_index *axes_of(teff_any_view *view) {
  return (teff_index *)((char *)view + offsetof(teff_any_view, extent));
}

/* Frees the memory and retires the record. Gives the callbacks, to be run without the lock. */
callback *destroy_allocation(allocation *record);
void run_callbacks(callback *first);

/* Makes an allocation whose copy on `side` is the user's array. `data` is its first element. */
teff_status adopt_array(teff_handle_ *owner, teff_side side, shape box, teff_element element,
                        const char *label, char *data);

/* An allocation with an element in `wanted`, whose start is an address, or NULL. `wrapped` says whether to
 * look at the users' arrays or at Teff's own memory. */
allocation *find_allocation(region wanted, bool wrapped);

allocation *first_allocation(void);
static inline allocation *next_allocation(allocation *record) { return TAILQ_NEXT(record, in_order); }

/* Gives the new owner's ticket, or 0 if memory runs out. */
uint64_t add_owner(owner_set *owners);
bool is_owner(const owner_set *owners, uint64_t ticket);
void remove_owner(owner_set *owners, uint64_t ticket);

/* teff_any_new for Teff's own temporaries, which a graph may hold. Takes the lock itself. */
teff_any_view new_temporary(unsigned flags, teff_element element, const char *label, teff_tuple extents);

/* Checks that the view may be resized, waits until no other thread is using it, and makes the blank
 * allocation that will replace it. */
teff_status begin_resize(const teff_any_view *view, const teff_tuple *extents, const char *who,
                         teff_any_view *fresh);

/* A 0 that is given for an element of an array type arrives as a null pointer. */
static inline teff_status refuse_null_value(const char *who) {
  return teff_raise(TEFF_ERROR_ARGUMENT,
                    "%s: the value is NULL; for an array type, pass an array such as (T){0}", who);
}

static inline unsigned side_bit(teff_side side) { return 1u << side; }

static inline bool has_one_copy(const allocation *record) {
  return !runtime.on[TEFF_DEVICE] || !runtime.on[TEFF_DEVICE]->separate_memory ||
         (record->flags & (TEFF_MANAGED | TEFF_PINNED));
}

static inline block **copy_on(allocation *record, teff_side side) {
  return &record->copies[has_one_copy(record) ? TEFF_HOST : side];
}

/* Whether a window with elements of `element_size` has all the allocation's bytes. */
static inline bool covers(const allocation *record, teff_index count, size_t element_size) {
  return (size_t)count * element_size == (size_t)record->count * record->element.size;
}

#endif
