/* Naming the kernel that has faulted. */
#ifndef BACKEND_GPU_FAULTS_H
#define BACKEND_GPU_FAULTS_H

#include "backend/gpu/vendor.h"

/* Turns a driver's code into a status. A fault is blamed on the kernels that were running. */
teff_status checked(int error, const char *doing);

/* Each is called before its work is counted. A graph's kernels sign in at the stream that it was built on,
 * its `home`. They have `mark` among their `graphs`, and `in_turn` says that they run one after another. */
void trace_other_work(backend_stream *stream);
void trace_kernel(backend_stream *stream, uint32_t id, teff_gpu_head_ *head);
void trace_graph(backend_stream *stream, backend_stream *home, uint64_t mark, bool in_turn);

#endif
