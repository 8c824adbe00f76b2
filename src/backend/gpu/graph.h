/* Graphs on a GPU: each step becomes one kernel, and the steps one native graph. */
#ifndef BACKEND_GPU_GRAPH_H
#define BACKEND_GPU_GRAPH_H

#include "backend/gpu/vendor.h"

teff_status gpu_build_graph(backend_stream *stream, graph_plan *plan);
teff_status gpu_run_graph(backend_stream *stream, const graph_plan *plan);
void gpu_free_graph(graph_plan *plan);

#endif
