/* What the core does when the process exits or forks. */
#ifndef CORE_PROCESS_H
#define CORE_PROCESS_H

/* Installs the handlers that are still missing. Call it each time that a back end has started. */
void watch_exit_and_fork(void);

#endif
