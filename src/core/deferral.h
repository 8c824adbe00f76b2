/* The window: launches that have been checked and accepted, but wait so that they can run together.
 * Everything that could see their results runs them first. They are all for one back end, and on a GPU for
 * one queue.
 *
 * The window is empty while any launch is running. So a kernel never has to run it, and nothing that it needs
 * is ever held by another thread. */
#ifndef CORE_DEFERRAL_H
#define CORE_DEFERRAL_H

#include "core/launch.h"

/* Reads TEFF_DEFER and TEFF_FORCE_TILES. */
teff_status read_deferral_settings(void);

/* Adds the launch to the window, or runs it. */
teff_status defer_or_run(launch *work, teff_queue *queue, const use *uses, int use_count);

bool has_deferred(void);

/* Runs the window's launches, if there are any. On the CPU it drops the lock meanwhile. */
void run_deferred(break_reason reason);

/* The same, but only if they are for a GPU. So it keeps the lock, and does not wait for them. */
void submit_deferred(break_reason reason);

/* Runs the window, and also waits for one that another thread is running. */
void finish_deferred(void);

/* For the process's exit. Later launches do not wait. It may drop the lock. */
void stop_deferring(void);

/* These enclose a launch or a graph's stage. The first runs the window. */
void begin_running(void);
void end_running(void);

/* For a child of fork, which has none of the threads whose launches were running. */
void forget_running(void);

#endif
