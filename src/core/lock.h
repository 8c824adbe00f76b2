/* The core's one lock. Unless a comment says otherwise, every function of the core that is not public needs
 * it. */
#ifndef CORE_LOCK_H
#define CORE_LOCK_H

#include <stdbool.h>

void lock_core(void);
void unlock_core(void);

/* These drop the lock in the middle of a call, and take it again. With `admits_calls`, the program's code may
 * call Teff meanwhile. Pass resume_call what pause_call gave. */
bool pause_call(bool admits_calls);
void resume_call(bool was_closed);

/* Whether this is a signal handler, or an exit from one, that has interrupted a call on the same thread. That
 * call may have left anything half done. So a call that only frees something does nothing then, and any other
 * that would wait for it is an error. Needs no lock. */
bool interrupts_call(void);

/* The same, but only if that call holds the lock. */
bool core_is_locked_here(void);

/* await_change drops the lock until another thread calls announce_change, which that does when it has let go
 * of an allocation or a queue. */
void await_change(void);
void announce_change(void);

/* Says that this thread is ending the process. If a GPU's driver is about to shut down, other threads then
 * pause when they take the lock. */
void note_exit(bool has_driver);

/* For a child of fork, which has only the thread that forked. It leaves the lock free. */
void reset_lock_after_fork(void);

#endif
