/* Runs the launches of a window on a GPU: in overlapped tiles where that wins, and as one graph if they are
 * short.
 */
#ifndef BACKEND_GPU_WINDOW_H
#define BACKEND_GPU_WINDOW_H

#include "backend/backend.h"

/* The slots `find_obstacle` and `run_together` in `backend`. */
break_reason gpu_find_obstacle(const backend_stream *stream, const launch *work);
teff_status gpu_run_together(backend_stream *stream, const deferred_launches *window);

#endif
