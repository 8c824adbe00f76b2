/* Turning a launch into a call of the driver: its code, its grid, its shared memory and its work space. */
#ifndef BACKEND_GPU_CALL_H
#define BACKEND_GPU_CALL_H

#include "backend/gpu/code.h"
#include "backend/gpu/tiles.h"
#include "backend/gpu/workspace.h"

/* The first half of preparing a call: its threads, its shared memory, and its mode but for the tiling.
 * `alone` says that it is not part of a native graph. */
void outline_call(launch *work, bool alone, gpu_call *call);

/* Fills the launch's head and the rest of `call`, making room in `room`. `stream` is the one that has been
 * using that. */
teff_status prepare_call(launch *work, loaded_function *loaded, workspace *room, backend_stream *stream,
                         gpu_call *call);
teff_status prepare_launch(launch *work, bool alone, workspace *room, backend_stream *stream, gpu_call *call);

/* Widens the call's `reads` and `writes` to cover a launch's views. */
void add_footprints(const launch *work, gpu_call *call);

#endif
