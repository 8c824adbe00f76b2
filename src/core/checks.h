/* What the calling thread may do now. These need no lock. */
#ifndef CORE_CHECKS_H
#define CORE_CHECKS_H

#include <stdbool.h>
#include <teff/runtime.h>

teff_status check_side(teff_side side, const char *who);

/* Whether this thread's launches go to a recorder, as they do while it records a graph. */
bool is_recording(void);

/* Refuses `who` while this thread records a graph. */
teff_status check_not_recording(const char *who);

/* Refuses `who` while this thread runs a kernel. */
teff_status check_may_launch(const char *who);

#endif
