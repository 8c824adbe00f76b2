/* Sends a repeated sequence of short kernels to the driver as one graph, which starts them much sooner. Only
 * the kernels whose arguments have changed since the last time are updated. */
#ifndef BACKEND_GPU_REPLAY_H
#define BACKEND_GPU_REPLAY_H

#include "backend/gpu/stream.h"

/* Starts as zeroes. */
typedef struct {
  void *native;
  int count, added, capacity;
  bool is_outdated; /* the graph has other kernels than `calls` */
  gpu_call *calls;  /* with blocks of their own */
} replay;

/* Makes room for that many calls, or gives false. */
bool begin_replay(replay *sequence, int most_calls);

/* If memory is short, this runs the calls so far one by one. */
teff_status add_to_replay(replay *sequence, backend_stream *stream, const gpu_call *call);

/* The first builds the graph if need be, and the second runs it, or else the calls one by one. */
void finish_replay(replay *sequence);
teff_status run_replay(replay *sequence, backend_stream *stream);

void free_replay(replay *sequence);

#endif
