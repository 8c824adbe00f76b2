/* Graphs: record work once, and replay it with edges and fusion that Teff derives from the roles. */
#ifndef TEFF_GRAPH_H
#define TEFF_GRAPH_H

#include "detail/lib/hide_macros.h"

#include "any.h"

TEFF_BEGIN_C_

typedef struct teff_graph teff_graph;

/* Between these, this thread's launches, fills, copies and host calls are recorded and not run. Values and
 * ranges are frozen, so a scalar that changes is a rank-0 view. Host access, allocation and `T *` results are
 * errors while recording. teff_graph_end gives NULL if the graph could not be made. */
TEFF_API_ teff_status teff_graph_begin(void);
TEFF_API_ teff_graph *teff_graph_end(void);

/* The number of the node that was recorded last, or -1. */
TEFF_API_ long teff_graph_last_node(void);

/* Makes the next recorded node wait for `node`, where the roles show no reason to. */
TEFF_API_ teff_status teff_graph_after(long node);

/* Replays on the current queue, which must be on the side that the graph was recorded on. */
TEFF_API_ teff_status teff_graph_run(teff_graph *graph);

/* A graph keeps its allocations alive until this call. NULL is allowed. */
TEFF_API_ teff_status teff_graph_free(teff_graph *graph);

/* The graph in Graphviz's DOT, with what was fused and why a neighbour was not. The caller frees the text. */
TEFF_API_ char *teff_graph_dot(const teff_graph *graph);

typedef struct {
  teff_any_view view;
  teff_access access;
} teff_use_of;

#define teff_reads(view) teff_use_of_(teff_any(view), TEFF_READ)
#define teff_writes(view) teff_use_of_(teff_any(view), TEFF_WRITE)

/* teff_host_call(name, function, context, uses...) calls `function(context)` on the calling thread, now or
 * when the graph that is being recorded runs. Each use is teff_reads(view) or teff_writes(view). The function
 * may get, set and open those views on the host, and must not launch. */
#define teff_host_call(name, function, ...) TEFF_FRESH_(TEFF_HOST_CALL_, name, function, __VA_ARGS__)

TEFF_API_ teff_status teff_any_host_call(const char *name, void (*function)(void *context), void *context,
                                         const teff_use_of *uses, int use_count);

#define TEFF_LIST_USE_(unused, use) use,
#define TEFF_HOST_CALL_(uses, name, function, ...)                                                    \
  __extension__({                                                                                     \
    const teff_use_of uses[] = {                                                                      \
        TEFF_MAP_(TEFF_LIST_USE_, ~, __VA_ARGS__){{{0, 0, 0, 0}, 0, {0}, {0}, {0}}, TEFF_READ}};      \
    teff_any_host_call(name, function, TEFF_FIRST_(__VA_ARGS__), uses, TEFF_COUNT_(__VA_ARGS__) - 1); \
  })

TEFF_INLINE_ teff_use_of teff_use_of_(teff_any_view view, teff_access access) {
  teff_use_of teff_use_ = {view, access};
  return teff_use_;
}

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
