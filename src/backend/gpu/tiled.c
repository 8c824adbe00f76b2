#include "backend/gpu/tiled.h"

#include "backend/gpu/device.h"
#include "backend/gpu/stream.h"
#include "backend/overlap/arguments.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Loaded code stays until the back end stops, so its amount needs a limit. */
enum { MOST_KERNELS = 1024 };

struct tiled_kernel {
  tiled_kernel *next;
  uint64_t key;
  gpu_call call;
  int launch_count;
  uint32_t moved;
  tile_box written[MOST_TILED_ARRAYS];
  tile_launch launches[MOST_TILED_LAUNCHES];

  contest race;
  tile_patch patches[];
};

static tiled_kernel *kernels;
static int kernel_count;

gpu_capacity capacity_of_gpu(void) {
  return (gpu_capacity){gpu.properties.processors, gpu.properties.cache_bytes,
                        gpu.properties.most_shared_memory};
}

typedef struct {
  tile_steps steps;
  tile_plan plan;
  request_link links[MOST_TILED_LAUNCHES];
  const void *bitcode[MOST_TILED_LAUNCHES];
} draft;

static code_order describe_order(const tile_group *group, size_t block_size, draft *made) {
  code_request request = request_for(group->launches->work->kernel, TEFF_STRIDED_, 0);
  request.block_size = (uint32_t)block_size;
  request.block_alignment = _Alignof(max_align_t);
  request.has_tiles = true;
  request.link_count = 0;
  memset(request.name, 0, sizeof request.name);
  for (int number = 0; number < group->count; number++) {
    const teff_kernel_ *kernel = group->launches[number].work->kernel;
    uint32_t link = 0;
    while (link < request.link_count && made->bitcode[link] != kernel->gpu->bitcode) link++;
    made->plan.launches[number].link = (int32_t)link;
    if (link < request.link_count) continue;
    made->links[request.link_count] = link_for(kernel);
    made->bitcode[request.link_count++] = kernel->gpu->bitcode;
    const size_t length = strlen(request.name);
    snprintf(request.name + length, sizeof request.name - length, "%s%s", link ? "+" : "", kernel->name);
  }
  return (code_order){request, made->links, NULL, made->bitcode, &made->plan};
}

static tiled_kernel *make_kernel(const tile_group *group, tile_choice choice, draft *made, bool waits,
                                 bool *should_ask_again) {
  const size_t block_size =
      order_steps(group, choice, &made->steps) ? write_plan(group, &made->steps, &made->plan) : 0;
  if (!block_size) return NULL;
  const tile_shape *tile = &made->plan.shape;
  const gpu_capacity capacity = capacity_of_gpu();
  const code_order order = describe_order(group, block_size, made);
  const launch_hints hints = {1, resident_threads(group, &made->steps, &capacity),
                              (unsigned)made->steps.shared_bytes};
  loaded_function *loaded = NULL;
  if (load_chain(&order, hints, waits, &loaded, should_ask_again) != TEFF_OK || !loaded ||
      loaded->function.most_threads < tile->threads)
    return NULL;
  const tile_launch *last = &made->plan.launches[group->count - 1];
  const size_t patch_bytes = (size_t)(last->first_patch + last->patch_count) * sizeof(tile_patch);
  tiled_kernel *kernel = calloc(1, sizeof *kernel + patch_bytes);
  if (!kernel) return NULL;
  kernel->call = (gpu_call){.function = &loaded->function,
                            .loaded = loaded,
                            .grid = {(unsigned)(tile->count[0] * tile->count[1] * tile->count[2]), 1},
                            .threads = (unsigned)tile->threads,
                            .shared_bytes = hints.shared_bytes,
                            .block_size = block_size};
  kernel->launch_count = group->count;
  kernel->moved = made->steps.moved;
  for (int place = 0; place < group->numbering.count; place++)
    kernel->written[place] = group->arrays[place].written;
  memcpy(kernel->launches, made->plan.launches, sizeof kernel->launches);
  memcpy(kernel->patches, made->plan.patches, patch_bytes);
  return kernel;
}

tiled_kernel *find_tiled_kernel(const tile_group *group, tile_choice choice, bool waits,
                                bool *should_ask_again) {
  uint64_t key = group->hash;
  const int32_t numbers[] = {choice.width, choice.height, choice.rows, choice.chunks};
  for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++) key = add_to_hash(key, (uint64_t)numbers[k]);
  tiled_kernel *kernel = kernels;
  while (kernel && kernel->key != key) kernel = kernel->next;
  draft *made = kernel || kernel_count == MOST_KERNELS ? NULL : calloc(1, sizeof *made);
  if (!made) return kernel;
  kernel = make_kernel(group, choice, made, waits, should_ask_again);
  free(made);
  if (!kernel) return NULL;
  kernel->key = key;
  kernel->next = kernels;
  kernel_count++;
  return kernels = kernel;
}

static void add_array(address_range *range, const char *data, const deferred_array *array) {
  widen_range(range, (uintptr_t)data, (uintptr_t)data + bytes_of_array(array));
}

bool prepare_tiled(const tiled_kernel *kernel, const deferred_launches *window, int first,
                   const tile_box *dead, const backend_stream *stream, gpu_call *call) {
  launch *const *launches = window->launches + first;
  deferred_array *arrays[MOST_TILED_ARRAYS], *moving[MOST_TILED_ARRAYS];
  array_numbering numbering = {0};
  for (int number = 0; number < kernel->launch_count; number++)
    for (const launch_view *view = launches[number]->views;
         view < launches[number]->views + launches[number]->view_count; view++)
      if (view->array) arrays[renumber(&numbering, view->array)] = view->array;

  char *block = memset(call->block, 0, kernel->call.block_size);
  tile_memory *memories = memories_in(block);
  int moving_count = 0;
  for (int place = 0; place < numbering.count; place++) {
    const bool is_stored = !box_holds(dead[place], kernel->written[place]);
    memories[place] = (tile_memory){arrays[place]->data, NULL, is_stored ? dead[place] : ENDLESS_BOX};
    if (is_stored && (kernel->moved >> place & 1)) moving[moving_count++] = arrays[place];
  }
  if (!window->move_arrays(moving, moving_count)) return false;

  *call = kernel->call;
  call->block = block;
  for (int place = 0; place < numbering.count; place++) {
    memories[place].destination = arrays[place]->data;
    add_array(&call->reads, memories[place].source, arrays[place]);
    if (!is_empty_box(kernel->written[place])) add_array(&call->writes, arrays[place]->data, arrays[place]);
  }
  copy_values(kernel->launches, kernel->patches, launches, kernel->launch_count, block);
  teff_gpu_head_ *head = call->block;
  head->id = call->loaded->id;
  head->breadcrumb = stream->breadcrumb;
  return true;
}

contest *contest_of(tiled_kernel *kernel) { return &kernel->race; }

void forget_tiled_kernels(void) {
  for (tiled_kernel *kernel; (kernel = kernels); free(kernel)) {
    kernels = kernel->next;
    free_contest(&kernel->race);
  }
  kernel_count = 0;
}
