/* Teams of several threads on one CPU thread. Each lane of each team thread is a fiber, and they take turns
 * at barriers. */
#ifndef CPU_FIBERS_H
#define CPU_FIBERS_H

#include "backend/backend.h"

typedef struct fiber_team fiber_team;

/* NULL if memory runs out. */
fiber_team *fiber_team_new(const teff_kernel_ *kernel, int size, int lanes);
void fiber_team_free(fiber_team *team);

/* Runs the iteration at the tile's start, and folds every fiber's results into `partial`. */
void fiber_team_run(fiber_team *team, const void *arguments, const teff_tile_ *tile, void *partial);

/* The running fiber's place in its team, or 0 if there is none. */
int fiber_number(void);

/* Lets the other fibers of this thread's team run. False if it is in none. */
bool fiber_yield(void);

#endif
