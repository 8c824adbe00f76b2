/* Host code that touches a guarded array: its faults, and its buffers for the system and for MPI. */
#ifndef CORE_TOUCHES_H
#define CORE_TOUCHES_H

#include "core/allocation.h"

/* Installs the handler for SIGSEGV, in front of any that is there. */
void catch_faults(void);

/* Makes a guarded array's pages current and fit for that access. It may drop the lock. */
teff_status touch_on_host(allocation *record, teff_access access);

/* For when the device is about to be out of reach, at a fork or an exit. */
void lift_guards(void);

#endif
