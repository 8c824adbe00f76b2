/* Runs a check in a copy of the process, where a kernel's output, assertions and crashes reach nobody. */
#ifndef DEBUG_ISOLATION_H
#define DEBUG_ISOLATION_H

#include "base/error.h"
#include <stddef.h>

/* Gives the failure that `check` gave, with its message. It passes if it crashes, takes more than `seconds`,
 * or cannot be started. It gets `room_bytes` of zeroes, since it may not allocate: a thread that is not
 * copied may hold the allocator's lock. */
teff_status check_in_isolation(teff_status (*check)(void *context, char *room), void *context,
                               size_t room_bytes, unsigned seconds);

#endif
