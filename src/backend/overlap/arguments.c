#include "backend/overlap/arguments.h"

#include "backend/footprints.h"
#include <string.h>

typedef struct {
  const tile_group *group;
  tile_plan *plan;
  int patch_count;
  size_t block_size;
} plan_writer;

/* Past the last there is room for, this only counts. */
static void add_patch(plan_writer *state, tile_patch patch) {
  if (state->patch_count++ < MOST_TILE_PATCHES) state->plan->patches[state->patch_count - 1] = patch;
}

/* A value keeps its alignment. */
static void add_value(plan_writer *state, size_t place, size_t size) {
  const size_t alignment = (size_t)1 << __builtin_ctzl(place | _Alignof(max_align_t)),
               offset = round_up(state->block_size, alignment);
  add_patch(state, (tile_patch){(int64_t)offset, PATCH_VALUE, (int32_t)place, (int32_t)size, .array = 0});
  state->block_size = offset + size;
}

static void add_view(plan_writer *state, const launch_view *view) {
  const int place = place_in_group(state->group, view->array);
  const group_array *one = &state->group->arrays[place];
  tile_patch patch = {.kind = PATCH_GLOBAL, .place = (int32_t)view->place, .array = place};
  view_placement placement;
  if (!is_staged(state->group, one) || !place_view(view, &placement)) {
    patch.offset = view->handle.offset * (teff_index)view->role->size;
    add_patch(state, patch);
    return;
  }
  patch.kind = view->role->kind == TEFF_ARRAY_ ? PATCH_POINTER : PATCH_STAGED;
  for (int axis = 0; axis < view->array->whole.rank; axis++)
    if (one->form.axis[axis] != NO_AXIS) patch.at[one->form.axis[axis]] = (int32_t)placement.first[axis];
  for (int own = 0; own < view->box.rank; own++) {
    const int axis = patch.axis[own] =
        placement.axis[own] < 0 ? NO_AXIS : one->form.axis[placement.axis[own]];
    if (axis != NO_AXIS && patch.kind == PATCH_STAGED) patch.at[axis] -= (int32_t)view->box.origin[own];
  }
  add_patch(state, patch);
}

static size_t bytes_of_view(const launch_view *view) {
  return (view->role->kind == TEFF_ARRAY_
              ? sizeof view->data
              : sizeof(packed_span) + 3 * (size_t)packed_axes(view->box.rank) * sizeof(teff_index));
}

static void keep_constant(const launch *work, size_t place, size_t size, char *constants, bool *is_known) {
  memcpy(constants + place, work->arguments + place, size);
  memset(is_known + place, true, size);
}

/* What is part of a launch's signature is constant. All else but the views' data counts as a value. */
static void add_launch(plan_writer *state, const launch *work, char *constants) {
  const teff_gpu_code_ *code = work->kernel->gpu;
  const size_t size = arguments_size(work->kernel);
  bool is_known[MOST_TILED_ARGUMENT_BYTES + 1];
  memset(is_known, false, size);
  is_known[size] = true;
  for (const teff_footprint_ *box = code->footprints; box < code->footprints + code->footprint_count; box++)
    for (const teff_interval_ *axis = box->axes; axis < box->axes + packed_axes(box->rank); axis++)
      if (axis->factor)
        keep_constant(work, (size_t)axis->value_place, bytes_of_integer(work->kernel, axis->value_place),
                      constants, is_known);
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    keep_constant(work, view->place, bytes_of_view(view), constants, is_known);
    memset(constants + view->place, 0, sizeof view->data);
  }
  for (size_t start = 0, end = 0; start < size; start = ++end) {
    while (!is_known[end]) end++;
    if (start < end) add_value(state, start, end - start);
  }
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->array) add_view(state, view);
}

size_t write_plan(const tile_group *group, const tile_steps *made, tile_plan *plan) {
  const size_t array_count = (size_t)group->numbering.count;
  plan->shape = made->shape;
  plan->step_count = made->step_count;
  memcpy(plan->arrays, made->arrays, array_count * sizeof *plan->arrays);
  memcpy(plan->steps, made->steps, (size_t)made->step_count * sizeof *plan->steps);
  plan_writer state = {group, plan, 0, sizeof(teff_gpu_head_) + array_count * sizeof(tile_memory)};
  size_t used = 0;
  for (int number = 0; number < group->count; number++) {
    const launch *work = group->launches[number].work;
    const size_t size = arguments_size(work->kernel);
    if (used + size > sizeof plan->arguments) return 0;
    const int first_patch = state.patch_count;
    add_launch(&state, work, plan->arguments + used);
    plan->launches[number] =
        (tile_launch){0, (int32_t)used, (int32_t)size, first_patch, state.patch_count - first_patch, 0};
    used += size;
  }
  const size_t block_size = round_up(state.block_size, _Alignof(max_align_t));
  return state.patch_count <= MOST_TILE_PATCHES && block_size <= MAX_CHAIN_BYTES ? block_size : 0;
}

void copy_values(const tile_launch *planned, const tile_patch *patches, launch *const *launches, int count,
                 char *block) {
  for (int number = 0; number < count; number++) {
    const tile_patch *patch = patches + planned[number].first_patch,
                     *end = patch + planned[number].patch_count;
    for (; patch < end && patch->kind == PATCH_VALUE; patch++)
      memcpy(block + patch->offset, launches[number]->arguments + patch->place, (size_t)patch->size);
  }
}
