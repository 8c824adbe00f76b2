/* Graphs on a GPU: each step becomes one kernel, and the steps one native graph. */
#include "backend/gpu/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

typedef struct {
  workspace room;
  char *block; /* of a fused kernel */
} built_step;

typedef struct {
  void *native;
  gpu_call *calls;
  backend_stream *home;
  uint64_t mark;
  bool in_turn;
  built_step steps[];
} built_graph;

/* Gives each distinct element a slot. It is loaded by the first link that reads it, and stored by the last
 * that writes it. */
static void describe_links(const graph_step *step, chain_link *links) {
  const launch_view *holder[MAX_CHAIN * MAX_ROLES];
  int *last_store[MAX_CHAIN * MAX_ROLES], slots = 0;
  for (int k = 0; k < step->link_count; k++) {
    const launch *work = step->links[k];
    const int known = slots;
    links[k] = (chain_link){.image = work->kernel->gpu->image[TEFF_GPU_FUSED_]};
    for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
      if (view->role->kind != TEFF_EACH_) continue;
      int slot = 0;
      while (slot < slots && !same_elements(holder[slot], view, &work->range)) slot++;
      if (slot == slots) {
        holder[slots] = view;
        last_store[slots++] = NULL;
      }
      const bool in_registers = view->role->size <= TEFF_GPU_CHAIN_BYTES_,
                 written = view->access != TEFF_READ;
      __typeof__(*links->cells) *cell = &links[k].cells[links[k].cell_count++];
      *cell = (__typeof__(*cell)){view->place, in_registers ? view->role->size : 0, slot,
                                  (slot < known && in_registers ? TEFF_CHAIN_TAKE_ : 0) |
                                      (written ? TEFF_CHAIN_STORE_ | CHAIN_WRITES : 0)};
      if (!written || !in_registers) continue;
      if (last_store[slot]) *last_store[slot] &= ~TEFF_CHAIN_STORE_;
      last_store[slot] = &cell->flags;
    }
  }
}

/* No less than the block needs. */
static size_t alignment_of(const teff_kernel_ *kernel) {
  return (size_t)1 << __builtin_ctzll(kernel->arguments_offset | kernel->block_size | TEFF_MAX_ALIGNMENT);
}

/* A pasted link's arguments, less the spans at their end whose elements never leave the registers. */
static size_t needed_bytes(const teff_kernel_ *kernel, const chain_link *link) {
  size_t bytes = arguments_size(kernel);
  const teff_role_ *role = kernel->roles;
  while (role->name) role++;
  for (int cell = link->cell_count - 1; cell >= 0 && (--role)->kind == TEFF_EACH_; cell--) {
    if ((link->cells[cell].flags & (TEFF_CHAIN_TAKE_ | TEFF_CHAIN_STORE_)) != TEFF_CHAIN_TAKE_) break;
    bytes = role->offset;
  }
  return bytes;
}

/* The block of `end`, whose loop runs the chain, comes first. The others' heads are never read, so each
 * overlaps what precedes its arguments: a smaller block starts sooner. */
static char *fuse_step(const graph_step *step, const teff_kernel_ *end, chain_link *links, char **block) {
  const int pasted = step->link_count - (end->join != NULL);
  size_t used = end->block_size, size = used, alignment = alignment_of(end);
  describe_links(step, links);
  if (!end->join) links[pasted] = (chain_link){.image = end->gpu->image[TEFF_GPU_FUSED_]};
  for (int k = 0; k < pasted; k++) {
    const teff_kernel_ *kernel = step->links[k]->kernel;
    links[k].offset = round_up(used - sizeof(teff_gpu_head_), alignment_of(kernel));
    used = links[k].offset + kernel->arguments_offset + needed_bytes(kernel, &links[k]);
    size = teff_max(size, links[k].offset + kernel->block_size);
    alignment = teff_max(alignment, alignment_of(kernel));
  }
  if (!(*block = calloc(1, size))) return NULL;
  /* In order, since a link's arguments may cover the needless end of the one before. */
  for (int k = 0; k < step->link_count; k++) {
    const teff_kernel_ *kernel = step->links[k]->kernel;
    memcpy(*block + links[k].offset + kernel->arguments_offset, step->links[k]->arguments,
           arguments_size(kernel));
  }
  return gpu.vendor->fuse(links, pasted + 1, size, alignment);
}

static teff_status prepare_chain(const graph_step *step, bool alone, built_step *built,
                                 backend_stream *stream, gpu_call *call) {
  launch end = *step->links[step->link_count - 1];
  if (!end.kernel->join) end.kernel = chain_end(end.range.rank);
  char name[256] = "";
  for (int k = 0; k < step->link_count; k++)
    snprintf(name + strlen(name), sizeof name - strlen(name), "%s%s", k ? "+" : "",
             step->links[k]->kernel->name);
  chain_link *links = malloc((MAX_CHAIN + 1) * sizeof *links);
  char *image = links ? fuse_step(step, end.kernel, links, &built->block) : NULL;
  loaded_function *loaded = NULL;
  outline_call(&end, alone, call);
  for (int k = 0; k < step->link_count - 1; k++) add_footprints(step->links[k], call);
  const teff_status status =
      image ? load_fused(image, end.kernel->gpu->entry, name, call->mode, &loaded) : out_of_memory();
  free(image);
  free(links);
  TRY(status);
  end.block = built->block;
  return prepare_call(&end, loaded, &built->room, stream, call);
}

/* Notes what a fault will need in order to name its kernel. */
static void mark_steps(backend_stream *stream, const graph_plan *plan, built_graph *built) {
  static unsigned graphs_built;
  built->home = stream;
  built->mark = (uint64_t)1 << graphs_built++ % 64;
  built->in_turn = true;
  for (int k = 0; k < plan->step_count; k++) {
    bool follows_last = k == 0;
    for (int edge = 0; edge < plan->steps[k].after_count; edge++)
      follows_last |= plan->steps[k].after[edge] == k - 1;
    built->in_turn &= follows_last;
    built->calls[k].loaded->graphs |= built->mark;
  }
}

static teff_status prepare_steps(backend_stream *stream, const graph_plan *plan, built_graph *built) {
  if (!(built->calls = calloc((size_t)plan->step_count, sizeof *built->calls))) return out_of_memory();
  /* A single kernel starts sooner by itself. */
  const bool alone = plan->step_count == 1;
  for (int k = 0; k < plan->step_count; k++) {
    const graph_step *step = &plan->steps[k];
    if (step->link_count > 1)
      TRY(prepare_chain(step, alone, &built->steps[k], stream, &built->calls[k]));
    else
      TRY(prepare_launch(step->links[0], alone, &built->steps[k].room, stream, &built->calls[k]));
  }
  if (alone) return TEFF_OK;
  mark_steps(stream, plan, built);
  return checked(gpu.vendor->build_graph(built->calls, plan->steps, plan->step_count, &built->native),
                 "building a graph");
}

teff_status gpu_build_graph(backend_stream *stream, graph_plan *plan) {
  plan->built = calloc(1, sizeof(built_graph) + (size_t)plan->step_count * sizeof(built_step));
  if (!plan->built) return out_of_memory();
  const teff_status status = prepare_steps(stream, plan, plan->built);
  if (status != TEFF_OK) gpu_free_graph(plan);
  return status;
}

teff_status gpu_run_graph(backend_stream *stream, const graph_plan *plan) {
  built_graph *built = plan->built;
  for (int k = 0; k < plan->step_count; k++) TRY(count_use(&built->steps[k].room, stream));
  if (!built->native) return launch_on(stream, built->calls, "running a graph");
  trace_graph(stream, built->home, built->mark, built->in_turn);
  return run_graph_on(stream, built->native);
}

void gpu_free_graph(graph_plan *plan) {
  built_graph *built = plan->built;
  if (!built) return;
  if (built->native) gpu.vendor->free_graph(built->native);
  for (int k = 0; k < plan->step_count; k++) {
    free_workspace(&built->steps[k].room);
    free(built->steps[k].block);
  }
  free(built->calls);
  free(built);
  plan->built = NULL;
}
