/* A line that other cores have read must be taken back from them before a store to it can finish, and stores
 * finish one at a time. So a short share asks for all such lines at once. */
#ifndef CPU_OWNERSHIP_H
#define CPU_OWNERSHIP_H

#include "backend/cpu/job.h"

/* Gives a contiguous each_ role that the job writes, if a recent job of this thread may have read its view
 * from any core. Otherwise it gives NULL. */
const teff_role_ *find_shared_output(const cpu_job *job);

/* For what iterations `first` to `last` write through that role. */
void request_lines(const cpu_job *job, const teff_role_ *role, teff_index first, teff_index last);

/* For the rank-0 views that the caller will write after the launch. */
void request_results(const launch *work);

#endif
