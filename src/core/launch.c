#include "core/launch.h"

#include "core/deferral.h"
#include "core/reach.h"
#include "tools/hooks.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local launch_recorder thread_recorder;

void set_recorder(launch_recorder recorder) { thread_recorder = recorder; }
bool is_recording(void) { return thread_recorder != NULL; }

static teff_access whole_access(const launch *work, const launch_view *view) {
  if (view->access != TEFF_OVERWRITE) return view->access;
  const teff_index count = view->role->kind == TEFF_EACH_ ? work->count : shape_count(view->box);
  return covers(view->handle.allocation, count, view->role->size) ? TEFF_OVERWRITE : TEFF_WRITE;
}

void bind_views(launch *work, teff_side side) {
  for (launch_view *view = work->views; view < work->views + work->view_count; view++) {
    view->data = is_used(work, view)
                     ? element_address(view->handle.allocation, side, view->handle.offset, view->role->size)
                     : NULL;
    if (is_array_role(view->role) || view->role->kind == TEFF_RESULT_VIEW_) {
      memcpy(work->arguments + view->place, (void *)&view->data, sizeof view->data);
      continue;
    }
    packed_span *span = span_at(work->arguments, view->place);
    const shape box = view->box;
    pack_span(span, view->data, box);
    /* The fast loops take a stride to be 1 on an axis of one element, whatever it really is. */
    for (int axis = 0; axis < box.rank; axis++) {
      if (box.extent[axis] > 1) continue;
      span->axes[box.rank + axis] = 1;
      span->shift += box.origin[axis] * (box.stride[axis] - 1);
    }
  }
}

launch *copy_launch(const launch *work) {
  const size_t block_bytes = round_up(work->kernel->block_size, sizeof(teff_index)),
               view_count = (size_t)work->view_count;
  const size_t head_bytes = round_up(sizeof *work + view_count * sizeof(launch_view), TEFF_MAX_ALIGNMENT);
  size_t numbers = 0;
  for (size_t k = 0; k < view_count; k++) numbers += 3 * (size_t)packed_axes(work->views[k].box.rank);
  launch *copy =
      aligned_alloc(TEFF_MAX_ALIGNMENT,
                    round_up(head_bytes + block_bytes + numbers * sizeof(teff_index), TEFF_MAX_ALIGNMENT));
  if (!copy) return NULL;
  *copy = *work;
  copy->views = memcpy(copy + 1, work->views, view_count * sizeof(launch_view));
  copy->lead = work->lead ? copy->views + (work->lead - work->views) : NULL;
  copy->block = memcpy((char *)copy + head_bytes, work->block, work->kernel->block_size);
  copy->arguments = copy->block + work->kernel->arguments_offset;
  teff_index *axes = (teff_index *)(copy->block + block_bytes);
  for (launch_view *view = copy->views; view < copy->views + view_count; view++) {
    const size_t count = 3 * (size_t)packed_axes(view->box.rank);
    view->box = packed_shape(memcpy(axes, view->box.extent, count * sizeof *axes), view->box.rank);
    axes += count;
  }
  return copy;
}

size_t list_uses(const launch *work, use *uses) {
  size_t count = 0;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (is_used(work, view))
      count = merge_use(uses, count, use_of(view->handle.allocation, whole_access(work, view)));
  return count;
}

static bool has_host_kernel(const launch *work, const graph_plan *plan) {
  bool found = work && (work->kernel->traits & TEFF_ON_HOST_);
  for (int k = 0; !work && k < plan->step_count; k++)
    found |= plan->steps[k].links[0]->kernel->traits & TEFF_ON_HOST_;
  return found;
}

static teff_status hand_over(const teff_queue *queue, launch *work, const graph_plan *plan) {
  backend_stream *stream = queue->stream;
  const backend *runs = queue->runs;
  const bool was_closed = !stream && pause_call(has_host_kernel(work, plan));
  const teff_status status = work ? runs->launch(stream, work) : runs->run_graph(stream, plan);
  if (!stream) resume_call(was_closed);
  return status;
}

teff_status run_on(teff_queue *queue, const use *uses, int use_count, launch *work, const graph_plan *plan,
                   const char *who) {
  backend_stream *stream = queue->stream;
  const backend *runs = queue->runs;
  /* The queue must outlast any wait in here. */
  queue->waiters++;
  for (int k = 0; k < use_count; k++) uses[k].record->launches++;
  begin_running();
  teff_status status = begin_uses(uses, use_count, queue, NOT_AN_OPEN, who);
  if (status == TEFF_OK) {
    if (work) bind_views(work, queue->side);
    if (observing) observe_run(queue, work, plan);
    status = DRAINING(hand_over(queue, work, plan));
    queue->issued += stream != NULL;
    finish_uses(uses, use_count, status == TEFF_OK ? queue : NULL);
    /* If a result must be collected, the lock is kept. Another thread that took it now could wait for the
     * memory in which that result arrives, and never let this one collect it. */
    if (observing) observe_run_end(queue, !(work && work->total));
  }
  for (int k = 0; k < use_count; k++) uses[k].record->launches--;
  if (status == TEFF_OK && stream && work && work->total) {
    const bool was_closed = pause_call(false);
    status = runs->collect(stream, work);
    resume_call(was_closed);
  }
  end_running();
  if (--queue->waiters == 0) announce_change();
  return status;
}

static teff_status choose_queue(const launch *work, teff_queue **queue) {
  const teff_kernel_ *kernel = work->kernel;
  const bool on_host = (kernel->traits & TEFF_ON_HOST_) || work->range.scatter == TEFF_SCATTER_PLAIN;
  *queue = on_host ? queue_on(TEFF_HOST) : current_queue();
  if (!(*queue)->runs->can_run || (*queue)->runs->can_run(kernel)) return TEFF_OK;
  if (runtime.asked_by_name)
    return fail(TEFF_ERROR_BACKEND,
                "kernel %s has no GPU code; compile and link it with teffcc, or choose another back end",
                kernel->name);
  if (!(__atomic_fetch_or(&kernel->memo->flags, MEMO_WARNED, __ATOMIC_RELAXED) & MEMO_WARNED))
    fprintf(
        stderr,
        "teff: warning: kernel %s has no GPU code, so it runs on the host; compile and link it with teffcc\n",
        kernel->name);
  *queue = queue_on(TEFF_HOST);
  return TEFF_OK;
}

static void *result_pointer(const teff_role_ *role, const void *given) {
  return role->kind == TEFF_RESULT_ ? *(void *const *)given : NULL;
}

static teff_status launch_locked(launch *work, const teff_range *range, const void *const *arguments,
                                 char *total, const reach_request *request) {
  const teff_kernel_ *kernel = work->kernel;
  teff_queue *queue;
  TRY(check_may_launch(kernel->name));
  TRY(describe_launch(work, range, arguments));
  TRY(choose_queue(work, &queue));
  for (int k = 0; kernel->join && kernel->roles[k].name; k++) {
    if (!result_pointer(&kernel->roles[k], arguments[k])) continue;
    work->total = total;
    if (is_recording())
      return fail(
          TEFF_ERROR_CONFLICT,
          "kernel %s: the result %s cannot reach the host while a graph is being recorded; use reduce_into, "
          "or NULL for a scan's total",
          kernel->name, kernel->roles[k].name);
  }
  if (is_recording() && request)
    return fail(TEFF_ERROR_CONFLICT,
                "kernel %s reaches variables or pointers, which a graph cannot record; pass views and values",
                kernel->name);
  if (is_recording()) return thread_recorder(work, queue);
  use uses[MAX_LAUNCH_VIEWS];
  const int use_count = (int)list_uses(work, uses);
  if (request && work->count > 0 && queue->side == TEFF_DEVICE && queue->runs->separate_memory)
    return run_reaching(queue, work, uses, use_count, request);
  if (work->count > 0 || use_count > 0) return defer_or_run(work, queue, uses, use_count);
  if (kernel->join && work->total) kernel->join(total, NULL);
  return TEFF_OK;
}

/* The kernel's block must have room for a translation if there is a request. */
TEFF_INLINE_ teff_status run_launch(const teff_kernel_ *kernel, const teff_range *range,
                                    const void *const *arguments, const reach_request *given) {
  launch_view views[MAX_LAUNCH_VIEWS];
  launch work;
  work.kernel = kernel;
  work.views = views;
  work.block = STACK_BYTES(kernel->block_size);
  reach_request request;
  if (given)
    request = (reach_request){given->reach, work.block + kernel->arguments_offset, given->loop, given->frame};
  char *total = STACK_BYTES(kernel->partial_size);
  teff_status status = enter();
  if (status == TEFF_OK) status = launch_locked(&work, range, arguments, total, given ? &request : NULL);
  unlock_core();
  TRY(status);
  for (int k = 0; work.total && kernel->roles[k].name; k++) {
    const teff_role_ *role = &kernel->roles[k];
    void *result = result_pointer(role, arguments[k]);
    if (result) memcpy(result, total + role->source, role->size);
  }
  return TEFF_OK;
}

/* Everything above this frame is the program's, and stays as it is during the launch. */
__attribute__((noinline)) static teff_status launch_reaching(const teff_kernel_ *kernel,
                                                             const teff_range *range,
                                                             const void *const *arguments,
                                                             const teff_loop_ *loop) {
  const reach_request request = {reach_of(kernel), NULL, loop, (uintptr_t)__builtin_frame_address(0)};
  teff_kernel_ widened = *kernel;
  widened.block_size = request.reach->block_size;
  return run_launch(&widened, range, arguments, &request);
}

teff_status launch_kernel(const teff_kernel_ *kernel, const teff_range *range, const void *const *arguments,
                          const teff_loop_ *loop) {
  if (kernel->abi != TEFF_ABI_)
    return fail(TEFF_ERROR_BACKEND,
                "kernel %s was compiled for another version of Teff than the libteff that "
                "runs; compile it again, or have the program load the libteff that it was built with",
                kernel->name);
  return reach_of(kernel) ? launch_reaching(kernel, range, arguments, loop)
                          : run_launch(kernel, range, arguments, NULL);
}

teff_status teff_launch_(const teff_kernel_ *kernel, const teff_range *range, const void *const *arguments) {
  const teff_status status = launch_kernel(kernel, range, arguments, NULL);
  return status == TEFF_OK ? status : report(status);
}
