/* The core's one lock, and the back ends in use. Unless a comment says otherwise, every function of the core
 * that is not public needs the lock. */
#ifndef CORE_RUNTIME_H
#define CORE_RUNTIME_H

#include "backend/backend.h"
#include <teff/runtime.h>

typedef struct {
  const backend *on[2]; /* by teff_side; NULL until Teff has started */
  bool asked_by_name;
  bool forked; /* a child cannot use its parent's GPU */
  int graphs;
  size_t largest_view;
} runtime_state;

extern runtime_state runtime;

void lock_core(void);
void unlock_core(void);

/* Drop and take the lock in the middle of a call. With `admits_calls`, the program's code may call Teff
 * meanwhile. The second takes what the first gave. */
bool pause_call(bool admits_calls);
void resume_call(bool was_closed);

/* Whether this is a signal handler, or an exit from one, that has interrupted a call on the same thread. That
 * call may have left anything half done. So a call that only frees something does nothing then, and any other
 * that would wait for it is an error. Needs no lock. */
bool interrupts_call(void);

/* The same, but only if that call holds the lock. */
bool core_is_locked_here(void);

/* Takes the lock and starts a back end if none runs. The lock is held even if that fails. */
teff_status enter(void);

/* Drops the lock and reports `status`. */
static inline teff_status leave(teff_status status) {
  unlock_core();
  if (status != TEFF_OK) report(status);
  return status;
}

/* Evaluates `call` between the two. */
#define LOCKED(call)                              \
  __extension__({                                 \
    const teff_status entered = enter();          \
    leave(entered == TEFF_OK ? (call) : entered); \
  })

/* Drops the lock until another thread says that something it held is free. */
void await_change(void);
void announce_change(void);

teff_device_info device_in_use(void);

teff_status check_side(teff_side side, const char *who);

static inline teff_side other_side(teff_side side) { return side == TEFF_HOST ? TEFF_DEVICE : TEFF_HOST; }
static inline const char *side_name(teff_side side) { return side == TEFF_HOST ? "host" : "device"; }

/* Set while this thread records a graph. Needs no lock. */
bool is_recording(void);

/* Refuses `who` while this thread records a graph or, for `check_may_launch`, runs a kernel. */
teff_status check_not_recording(const char *who);
teff_status check_may_launch(const char *who);

#endif
