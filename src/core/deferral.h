/* The window: launches on the CPU that have been checked and accepted, but wait so that they can run
 * together. Everything that could see their results runs them first.
 *
 * The window is empty while any launch is running. So a kernel never has to run it, and nothing that it needs
 * is ever held by another thread. */
#ifndef CORE_DEFERRAL_H
#define CORE_DEFERRAL_H

#include "core/launch.h"

/* Reads TEFF_DEFER and TEFF_FORCE_TILES. */
teff_status read_deferral_settings(void);

/* Whether the launch must run by itself, as far as that is quickly seen. */
bool cannot_wait(const launch *work, const teff_queue *queue);

/* Adds the launch to the window if it can wait there, and says in `*is_deferred` whether it has. */
teff_status defer_launch(const launch *work, teff_queue *queue, const use *uses, int use_count,
                         bool *is_deferred);

/* Runs the window's launches, if there are any. It drops the lock meanwhile. */
void run_deferred(void);

/* The same, but it also waits for a window that another thread is running. */
void finish_deferred(void);

/* These enclose a launch or a graph's stage. The first runs the window. */
void begin_running(void);
void end_running(void);

/* For a child of fork, which has none of the threads whose launches were running. */
void forget_running(void);

#endif
