/* Runs the launches of a window. All schedules give the same bits, so the program's own windows are timed to
 * choose among them. */
#ifndef CPU_SCHEDULES_H
#define CPU_SCHEDULES_H

#include "backend/backend.h"

/* The slots of the same names in `backend`. */
break_reason find_obstacle(const backend_stream *stream, const launch *work);
teff_status run_together(backend_stream *stream, const deferred_launches *window);

#endif
