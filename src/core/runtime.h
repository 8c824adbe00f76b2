/* The back ends in use, and how a public call enters and leaves the core. */
#ifndef CORE_RUNTIME_H
#define CORE_RUNTIME_H

#include "backend/backend.h"
#include "core/checks.h"
#include "core/lock.h"
#include <teff/runtime.h>

typedef struct {
  const backend *on[2]; /* by teff_side; NULL until Teff has started */
  bool asked_by_name, reports_leaks;
  bool forked; /* a child cannot use its parent's GPU */
  int graphs;
  size_t largest_view;
} runtime_state;

extern runtime_state runtime;

/* Takes the lock and starts a back end if none runs. The lock is held even if that fails. */
teff_status enter(void);

/* Drops the lock and reports `status`. */
static inline teff_status leave(teff_status status) {
  unlock_core();
  if (status != TEFF_OK) report(status);
  return status;
}

/* Evaluates `call` between enter and leave. */
#define LOCKED(call)                              \
  __extension__({                                 \
    const teff_status entered = enter();          \
    leave(entered == TEFF_OK ? (call) : entered); \
  })

teff_device_info device_in_use(void);

static inline teff_side other_side(teff_side side) { return side == TEFF_HOST ? TEFF_DEVICE : TEFF_HOST; }
static inline const char *side_name(teff_side side) { return side == TEFF_HOST ? "host" : "device"; }

#endif
