/* The blocks that a launch reaches, found by following its pointers on the host. */
#ifndef CORE_REACH_PLAN_H
#define CORE_REACH_PLAN_H

#include "base/list.h"
#include "core/mirrors.h"
#include <teff/detail/abi/reach.h>

/* A large block has a wrap or a mirror. The small ones, and those on the stack, travel together in a pack. */
typedef struct {
  address_span memory;
  const char *name;
  unsigned flags;                  /* those of its targets */
  bool holds_pointers, has_reader; /* the second: a target that is only read */
  bool is_packed;
  allocation *record; /* also of a block that only holds pointers, if it has one */
  uint64_t generation, rewrites;
  uint64_t shift; /* from the host's addresses to the device's */
} reached_block;

/* A pointer that was followed. With no holder, the address is an offset in the arguments. */
typedef struct {
  uintptr_t address, value;
  const reached_block *holder;
  const reached_block *goal; /* NULL if it points nowhere */
  bool is_searched;
} pointer_slot;

typedef struct {
  uintptr_t value;
  const reached_block *goal;
} fixed_pointer;

/* What a launch says of its memory. */
typedef struct {
  const teff_reach_ *reach;
  const char *arguments;
  const teff_loop_ *loop; /* NULL unless it is a loop in place */
  uintptr_t frame;        /* the caller's part of the stack starts here */
} reach_request;

typedef struct {
  LIST_OF(reached_block *) blocks; /* by address */
  LIST_OF(pointer_slot) slots;
  fixed_pointer *fixed;
  size_t fixed_count;
  uint64_t epoch, surroundings;
  bool is_transient; /* it depends on what is open */
} reach_plan;

/* These may drop the lock. A plan must be freed even if making it fails. */
teff_status make_reach_plan(reach_plan *plan, const reach_request *request);
bool plan_still_holds(reach_plan *plan, const reach_request *request);
void free_reach_plan(reach_plan *plan);

static inline bool is_accessed(const reached_block *one) { return one->flags & (TEFF_READS_ | TEFF_WRITES_); }

#endif
