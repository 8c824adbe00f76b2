/* The settings of Open MPI's launcher, which it calls MCA parameters, and its options. */
#ifndef CPU_MCA_PARAMETERS_H
#define CPU_MCA_PARAMETERS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether the launcher's command line, its environment or any of its parameter files asks for a binding. */
bool parameters_request_binding(pid_t launcher);

#endif
