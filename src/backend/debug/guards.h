/* Guard pages around what a body reaches through a plain pointer.
 *
 * The body works on a copy that ends where unmapped pages begin, so the first access past its end faults. */
#ifndef DEBUG_GUARDS_H
#define DEBUG_GUARDS_H

#include "backend/backend.h"

typedef struct guarded_copy {
  const char *role;
  bool is_array, writable;
  char *home, *data; /* the original and the copy. A single value has a home only during an iteration */
  size_t bytes, element_size;
  char *pages; /* those that the copy lies in */
  size_t page_bytes, margin;
  struct guarded_copy *next;
} guarded_copy;

typedef struct {
  guarded_copy *arrays;
  guarded_copy **cells; /* a list for each member of a team */
  int members;
  teff_index reach;       /* in elements: how far a stray index is likely to go */
  bool guards_the_starts; /* copies begin where unmapped pages end, so that a negative index faults */
} guard_set;

/* Until close_guards, a fault on a guard page is a violation. The _array roles in `arguments` are redirected
 * to their copies. */
teff_status open_guards(guard_set *guards, const launch *work, int members, char *arguments);
void close_guards(guard_set *guards);

/* For a copy of the process, in which any other fault should just end it. */
void forget_other_fault_handlers(void);

/* Makes the arrays' copies anew, for another run of the same launch. */
void refresh_arrays(guard_set *guards, const launch *work, char *arguments);
void write_arrays_back(const guard_set *guards);

bool has_guarded_copy(const guard_set *guards, const launch_view *view);
bool guards_anything(const guard_set *guards);

#endif
