#include "backend/overlap/group.h"

void start_group(tile_group *group, const cut_launch *first) {
  group->launches = first;
  group->count = group->piece_count = 0;
  group->rank = first->rank;
  group->has_walls = false;
  group->hash = 0;
  group->numbering = (array_numbering){0};
}

static bool add_view(tile_group *group, const cut_launch *cut, const launch_view *view) {
  const int known = group->numbering.count, place = renumber(&group->numbering, view->array);
  if (place >= MOST_TILED_ARRAYS) return false;
  group_array *one = &group->arrays[place];
  if (place == known)
    *one = (group_array){view->array,  form_of(view->array),
                         group->count, 0,
                         -1,           false,
                         NO_BOX,       overwritten_by(cut, view->array)};
  one->last_use = group->count;
  one->is_far |= one->form.rank != group->rank || !can_stage(cut, view);
  return true;
}

break_reason extend_group(tile_group *group) {
  const cut_launch *cut = &group->launches[group->count];
  const launch *work = cut->work;
  if (cut->obstacle) return cut->obstacle;
  if (cut->rank != group->rank) return BREAK_SHAPE;
  if (group->count == MOST_TILED_LAUNCHES) return BREAK_NO_ROOM;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->array && !add_view(group, cut, view)) return BREAK_NO_ROOM;
  for (const piece *part = cut->pieces; part < cut->pieces + cut->piece_count; part++) {
    group->has_walls |= part->step.kind == TILE_WALL;
    for (const piece_access *access = part->accesses; access < part->accesses + part->access_count;
         access++) {
      group_array *one = &group->arrays[place_in_group(group, access->array)];
      one->is_far |= !access->is_near;
      if (!access->writes) continue;
      one->last_write = group->count;
      one->written =
          hull_of(one->written, overlap_of(spread(part->step.inside, access->offsets), one->form.elements));
    }
  }
  for (const group_array *one = group->arrays; one < group->arrays + group->numbering.count; one++)
    if (one->is_far && one->last_write >= 0) return BREAK_FAR;
  group->hash = add_launch_to_hash(group->hash, work, &group->numbering);
  group->piece_count += cut->piece_count;
  group->count++;
  return NO_BREAK;
}

tile_box dead_after(const tile_group *group, const group_array *one, const cut_launch *end) {
  for (const cut_launch *later = group->launches + group->count; later < end; later++)
    if (uses_array(later->work, one->array)) return overwritten_by(later, one->array);
  return one->array->is_released ? ENDLESS_BOX : NO_BOX;
}
