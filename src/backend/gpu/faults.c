/* A driver reports a fault late and without the kernel's name, so each kernel signs in as it starts, in its
 * stream's breadcrumb. The host signs for a kernel that is the only one that could be running.
 *
 * Two kinds of kernel may be running though another has signed since: one in a parallel branch of a graph,
 * and a reduction, whose result can overtake the news of its fault. They are named as well. */
#include "backend/gpu/faults.h"

#include "backend/gpu/device.h"
#include "backend/gpu/stream.h"
#include <stdio.h>
#include <string.h>

/* `only_kernel` is the id of all the stream's unfinished kernels, or one of these. */
enum { NO_KERNEL = 0, SEVERAL_KERNELS = INT32_MAX };

enum { MOST_SUSPECTS = 16 };

static void sign(backend_stream *stream, uint32_t id) {
  __atomic_store_n(stream->breadcrumb, id, __ATOMIC_RELAXED);
  stream->only_kernel = id;
}

void trace_other_work(backend_stream *stream) {
  if (stream->finished != stream->issued) return;
  sign(stream, NO_KERNEL);
  atomic_store_explicit(&stream->graphs, 0, memory_order_relaxed);
  atomic_store_explicit(&stream->borrowed_breadcrumb, NULL, memory_order_relaxed);
}

void trace_kernel(backend_stream *stream, uint32_t id, teff_gpu_head_ *head) {
  trace_other_work(stream);
  if (stream->only_kernel == NO_KERNEL) sign(stream, id);
  if (stream->only_kernel != id) stream->only_kernel = SEVERAL_KERNELS;
  head->breadcrumb = stream->only_kernel == id ? NULL : stream->breadcrumb;
}

void trace_graph(backend_stream *stream, backend_stream *home, uint64_t mark, bool in_turn) {
  trace_other_work(stream);
  stream->only_kernel = home->only_kernel = SEVERAL_KERNELS;
  if (!in_turn || stream != home) stream->graphs |= mark;
  if (stream != home) stream->borrowed_breadcrumb = home->breadcrumb;
}

/* The last place is for work from outside. */
typedef struct {
  const char *names[MOST_SUSPECTS + 1];
  int count;
} suspects;

static void suspect(uint32_t id, void *context) {
  suspects *found = context;
  if (id == NO_KERNEL || found->count == MOST_SUSPECTS) return;
  const char *name = name_of_id(id);
  for (int k = 0; k < found->count; k++)
    if (strcmp(found->names[k], name) == 0) return;
  found->names[found->count++] = name;
}

typedef struct {
  char text[400];
} name_list;

static name_list either_of(const char *const *names, int count) {
  name_list list = {""};
  for (int k = 0; k < count; k++)
    snprintf(list.text + strlen(list.text), sizeof list.text - strlen(list.text), "%s%s", k ? " or " : "",
             names[k]);
  return list;
}

static teff_status blame(const char *reason) {
  suspects found = {0};
  uint64_t graphs = 0;
  bool outsiders = false;
  for (const backend_stream *stream = gpu.streams; stream; stream = stream->next) {
    outsiders |= stream->exposed;
    if (stream->finished == stream->issued) continue;
    const uint32_t *borrowed = stream->borrowed_breadcrumb;
    if (borrowed) suspect(__atomic_load_n(borrowed, __ATOMIC_RELAXED), &found);
    suspect(__atomic_load_n(stream->breadcrumb, __ATOMIC_RELAXED), &found);
    graphs |= stream->graphs;
  }
  each_in_graphs(graphs, suspect, &found);
  int likely = found.count;
  for (const backend_stream *stream = gpu.streams; stream; stream = stream->next)
    suspect(stream->delivered, &found);
  if (likely == 0) likely = found.count;
  const char *const kind = likely ? "kernel " : "";
  if (outsiders || likely == 0) found.names[found.count++] = "work from outside Teff";
  if (likely == 0) likely = 1;
  const bool doubt = found.count > likely;
  return fail(TEFF_ERROR_KERNEL,
              "%s%s failed on the GPU%s%s%s: %s; run with TEFF_BACKEND=debug, or under compute-sanitizer, to "
              "find the line",
              kind, either_of(found.names, likely).text, doubt ? " (or perhaps " : "",
              either_of(found.names + likely, found.count - likely).text, doubt ? ")" : "", reason);
}

teff_status checked(int error, const char *doing) {
  if (error == 0) return TEFF_OK;
  const teff_status code = gpu.vendor->classify(error);
  if (code == TEFF_ERROR_KERNEL) return blame(gpu.vendor->describe(error));
  return fail(code, "%s failed: %s%s", doing, gpu.vendor->describe(error),
              code == TEFF_ERROR_MEMORY ? "; release or evict some views" : "");
}
