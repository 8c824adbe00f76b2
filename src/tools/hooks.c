/* Describes the core's launches, transfers and blocks as events. */
#include "tools/hooks.h"

#include "core/launch.h"
#include "tools/listener.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Launches do not nest. */
static _Thread_local struct {
  event one;
  char name[200];
} running;

/* What the roles would move if each element were read once, written once, or both. */
static double declared_bytes(const launch *work) {
  double bytes = 0;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!is_used(work, view)) continue;
    const teff_index count = view->role->kind == TEFF_EACH_ ? work->count : shape_count(view->box);
    bytes += (double)count * view->role->size * (view->access == TEFF_WRITE ? 2 : 1);
  }
  return bytes;
}

static void append_to_name(size_t *length, const char *before, const char *text) {
  static const char cut[] = "...";
  if (*length >= sizeof running.name) return;
  *length += (size_t)snprintf(running.name + *length, sizeof running.name - *length, "%s%s", before, text);
  if (*length >= sizeof running.name)
    memcpy(running.name + sizeof running.name - sizeof cut, cut, sizeof cut);
}

/* A plan runs as one piece, named after its kernels. A plus joins those that are fused. */
static void describe_plan(const graph_plan *plan, event *one) {
  size_t length = 0;
  for (const graph_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    for (int k = 0; k < step->link_count; k++) {
      one->bytes += declared_bytes(step->links[k]);
      append_to_name(&length, length == 0 ? "graph: " : k > 0 ? "+" : ", ", step->links[k]->kernel->name);
    }
  }
  one->name = length ? running.name : "graph";
}

/* The name has each kernel once, with the number of its launches. */
static void describe_group(launch *const *launches, int count, event *one) {
  size_t length = 0;
  for (int k = 0; k < count; k++) {
    one->bytes += declared_bytes(launches[k]);
    int earlier = 0, all = 0;
    for (int other = 0; other < count; other++) {
      earlier += other < k && launches[other]->kernel == launches[k]->kernel;
      all += launches[other]->kernel == launches[k]->kernel;
    }
    if (earlier) continue;
    char times[16] = "";
    if (all > 1) snprintf(times, sizeof times, " x%d", all);
    append_to_name(&length, k ? " + " : count > 1 ? "together: " : "", launches[k]->kernel->name);
    append_to_name(&length, "", times);
  }
  one->name = running.name;
}

static void wait_if_timed(teff_queue *queue, bool unlock) {
  if (queue->stream && listeners_need_waits()) (void)finish_queue(queue, unlock);
}

static event *new_event(const teff_queue *queue) {
  running.one = (event){.kind = EVENT_FOR,
                        .backend = queue->runs->name,
                        .side = queue->runs->separate_memory ? queue->side : TEFF_HOST};
  return &running.one;
}

void observe_group(teff_queue *queue, launch *const *launches, int count) {
  event *one = new_event(queue);
  describe_group(launches, count, one);
  wait_if_timed(queue, false);
  begin_event(one);
}

void observe_run(teff_queue *queue, const launch *work, const graph_plan *plan) {
  event *one = new_event(queue);
  if (work) {
    const int traits = work->kernel->traits;
    one->kind = traits & TEFF_SCANS_                              ? EVENT_SCAN
                : traits & (TEFF_REDUCES_ | TEFF_REDUCES_ARRAYS_) ? EVENT_REDUCE
                                                                  : EVENT_FOR;
    one->name = work->kernel->name;
    one->bytes = declared_bytes(work);
  } else {
    describe_plan(plan, one);
  }
  wait_if_timed(queue, true);
  begin_event(one);
}

void observe_run_end(teff_queue *queue, bool unlock) {
  /* A GPU has only now got the work. Before that, the driver may have spent long on compiling it. */
  if (queue->stream) running.one.began = nanoseconds();
  wait_if_timed(queue, unlock);
  end_event(&running.one);
}

teff_status observe_transfer(const block *host, const block *device, teff_queue *queue,
                             const transfer *move) {
  /* The host's end of a transfer of single elements belongs to no allocation. */
  const char *on_device = device->observed ? device->observed->label : "";
  const char *on_host = host->observed ? host->observed->label : on_device;
  const bool up = move->towards == TEFF_DEVICE;
  char both[200];
  event *one = &(event){.kind = EVENT_TRANSFER,
                        .name = on_device,
                        .side = move->towards,
                        .bytes = (double)(move->bytes * move->rows),
                        .move = move,
                        .to_label = up ? on_device : on_host,
                        .from_label = up ? on_host : on_device};
  if (strcmp(on_host, on_device) != 0) {
    snprintf(both, sizeof both, "%.90s (on the host, %.90s)", on_device, on_host);
    one->name = both;
  }
  if (device->observed) {
    one->turns_back = device->observed->last_direction == (int)other_side(move->towards);
    device->observed->last_direction = (int)move->towards;
  }
  wait_if_timed(queue, false);
  begin_event(one);
  const teff_status status = queue->runs->transfer(queue->stream, move);
  wait_if_timed(queue, false);
  end_event(one);
  return status;
}

void observe_block(block *memory, const char *label, size_t bytes) {
  const size_t length = strlen(label) + 1;
  observed_block *seen = memory->observed = malloc(sizeof *seen + length);
  if (!seen) return;
  *seen = (observed_block){.kind = memory->kind,
                           .data = memory->data,
                           .bytes = bytes,
                           .foreign = memory->foreign,
                           .last_direction = -1};
  memcpy(seen->label, label, length);
  if (!seen->foreign) tell_memory(seen, true);
}

void observe_block_end(block *memory) {
  if (!memory->observed->foreign) tell_memory(memory->observed, false);
  free(memory->observed);
  memory->observed = NULL;
}
