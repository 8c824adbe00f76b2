/* The CPU's loops over a tile. The compiler fixes the facts, so only one kind of loop is left. */
#include "compiler/device/cpu.h"
#include "compiler/device/variant.h"
#include "jit/cpu_image.h"
#include <teff/detail/cpu/rectangles.h>
#include <teff/span.h>

extern const partial_facts partials __asm__(PARTIAL_FACTS_NAME);
extern const loop_facts loops __asm__(LOOP_FACTS_NAME);

/* Each call gives a local variable that holds all the partial results. */
char *room(void) __asm__(ROOM_NAME);

/* The compiler vectorizes the first into the second. Lane `lane` of `count` runs the iteration that is
 * `distance + lane` along the row, and folds it into partial result `slot + lane`. */
void teff_cpu_lane(const void *arguments, const teff_tile_ *tile, const teff_point_ *row, teff_index distance,
                   teff_index slot, char *fields, teff_index lane, int count);
__typeof__(teff_cpu_lane) run_lanes __asm__(LANES_NAME);

void teff_cpu_entry(const void *restrict arguments, const teff_tile_ *restrict tile, void *total);

#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")

TEFF_INLINE_ int is_ready(void) { return (loops.mode & CPU_READY) != 0; }
TEFF_INLINE_ int folds(void) { return (loops.traits & (TEFF_REDUCES_ | TEFF_SCANS_)) != 0; }

TEFF_INLINE_ int is_final(const teff_tile_ *tile) {
  return !(loops.traits & TEFF_SCANS_) || (is_ready() ? tile->final_ : !(loops.mode & CPU_FIRST_PASS));
}

/* A scan's last pass goes on from one running result. */
TEFF_INLINE_ teff_index partials_in_use(const teff_tile_ *tile) {
  return (loops.traits & TEFF_SCANS_) && is_final(tile) ? 1 : partials.count;
}

/* With rows of 2 or 3, what the loops take for one iteration is a whole row. */
TEFF_INLINE_ int columns_of(int layout) {
  return loops.rank > 1 && TEFF_WIDTH_OF_(layout) ? TEFF_WIDTH_OF_(layout) : 1;
}

TEFF_INLINE_ int axis_at(const teff_tile_ *tile, int position) {
  return teff_axis_(loops.layout, loops.rank, is_ready() ? tile->order_ : loops.order, position);
}

/* The optimizer drops the arithmetic of each index that the body does not use. */
TEFF_INLINE_ teff_point_ merged_point(const teff_tile_ *tile, teff_index distance) {
  const uint64_t number = (uint64_t)(tile->number + distance);
  teff_point_ point = {{0}};
  _Pragma("unroll") for (int axis = 0; axis < loops.rank; axis++) {
    const teff_merged_axis_ merged = tile->merged[axis];
    point.at_[axis] = merged.base + (teff_index)(number * merged.per_period >> TEFF_RECIPROCAL_BITS_) -
                      (teff_index)(number * merged.per_next_period >> TEFF_RECIPROCAL_BITS_) * merged.extent;
  }
  return point;
}

TEFF_INLINE_ void iterate(const void *arguments, const teff_tile_ *tile, const teff_point_ *row,
                          teff_index distance, void *partial) {
  teff_context_ context = teff_context_of_(loops.layout, is_final(tile));
  context.distance_ = distance;
  context.strategy_ = (int)(loops.mode >> CPU_STRATEGY_SHIFT & 3);
  if (loops.layout == TEFF_MERGED_) context.start_ = row;
  _Pragma("unroll") for (int column = 0; column < columns_of(loops.layout); column++) {
    const teff_point_ point = loops.layout == TEFF_MERGED_   ? merged_point(tile, distance)
                              : columns_of(loops.layout) > 1 ? (teff_point_){{row->at_[0] + distance, column}}
                                                             : teff_moved_(row, axis_at(tile, 0), distance);
    kernel_step(arguments, &point, partial, &context);
  }
}

/* Copies between one partial result and its slot, in either direction. */
TEFF_INLINE_ void move_partial(char *all, teff_index slot, char *one, int by_field, int stores) {
  _Pragma("unroll") for (uint32_t k = 0; k < (by_field ? partials.field_count : 1); k++) {
    const teff_index offset = by_field ? partials.fields[k].offset : 0,
                     size = by_field ? partials.fields[k].size : partials.size;
    char *kept = all + offset * partials.count + slot * size;
    __builtin_memcpy(stores ? kept : one + offset, stores ? one + offset : kept, (size_t)size);
  }
}

void teff_cpu_lane(const void *restrict arguments, const teff_tile_ *restrict tile,
                   const teff_point_ *restrict row, teff_index distance, teff_index slot,
                   char *restrict fields, teff_index lane, int count) {
  (void)count;
  char *own = room_for_partials();
  if (folds()) move_partial(fields, slot + lane, own, 1, 0);
  iterate(arguments, tile, row, distance + lane, own);
  if (folds()) move_partial(fields, slot + lane, own, 1, 1);
}

TEFF_INLINE_ void run_row_in_lanes(const void *arguments, const teff_tile_ *tile, const teff_point_ *row,
                                   teff_index length, char *all) {
  const teff_index width = loops.width, slots = partials.count > width ? partials.count - 1 : 0;
  teff_index done = 0;
  ROLLED for (; loops.is_light && done + width <= length; done += width)
      run_lanes(arguments, tile, row, done, done & slots, all, 0, (int)width);
  ROLLED for (; done < length; done += width) {
    run_lanes(arguments, tile, row, done, done & slots, all, 0, (int)teff_min(length - done, width));
    if (loops.is_light) break;
  }
}

/* Ready code walks any tile row by row, but gives each iteration the slot that its layout's own loop would.
 * `before` iterations of the tile precede the row. */
TEFF_INLINE_ void run_row(const void *arguments, const teff_tile_ *tile, const teff_point_ *row,
                          teff_index length, char *all, teff_index before) {
  if (loops.width > 1) {
    run_row_in_lanes(arguments, tile, row, length, all);
    return;
  }
  const teff_index slots = partials_in_use(tile) - 1;
  if (!is_ready()) {
    for (teff_index k = 0; k < length; k++)
      iterate(arguments, tile, row, k, all + (k & slots) * partials.size);
    return;
  }
  const int columns = columns_of(tile->layout_);
  const teff_index first = tile->layout_ == TEFF_MERGED_ ? before : columns > 1 ? before / columns : 0;
  ROLLED for (teff_index k = 0; k < length; k++)
      iterate(arguments, tile, row, k, all + ((columns > 1 ? first : first + k) & slots) * partials.size);
}

TEFF_INLINE_ void run_tile(const void *arguments, const teff_tile_ *tile, char *all) {
  teff_point_ row = tile->start_;
  if (loops.rank == 1 || loops.layout == TEFF_MERGED_ || columns_of(loops.layout) > 1) {
    run_row(arguments, tile, &row, tile->count_ / columns_of(loops.layout), all, 0);
    return;
  }
  ROLLED for (teff_index done = 0; done < tile->count_;) {
    const teff_rectangle_ cut = teff_rectangle_at_(tile, loops.layout, loops.rank, &row, tile->count_ - done);
    ROLLED for (teff_index down = 0; down < cut.rows_; down++, done += cut.length_) {
      const teff_point_ start = teff_moved_(&row, axis_at(tile, 1), down);
      run_row(arguments, tile, &start, cut.length_, all, done);
    }
    teff_pass_rectangle_(tile, loops.layout, loops.rank, &row, cut);
  }
}

/* Vector code keeps its partial results in registers, which only whole copies may reach. */
void teff_cpu_entry(const void *restrict arguments, const teff_tile_ *restrict tile, void *total) {
  const teff_index count = partials_in_use(tile);
  const int by_field = loops.width > 1;
  char *one = room_for_partials(), *other = room_for_partials(), *kept = room(),
       *all = by_field ? room() : kept;
  if (folds()) {
    if (count == 1 && !tile->fresh_)
      __builtin_memcpy(one, total, partials.size);
    else
      kernel_join(one, NULL);
    for (teff_index slot = 0; slot < count; slot++) move_partial(kept, slot, one, by_field, 1);
    if (by_field) __builtin_memcpy(all, kept, (size_t)partials.size * partials.count);
  }
  run_tile(arguments, tile, all);
  if (!folds()) return;
  if (by_field) __builtin_memcpy(kept, all, (size_t)partials.size * partials.count);
  for (teff_index half = count / 2; half > 0; half /= 2)
    for (teff_index slot = 0; slot < half; slot++) {
      move_partial(kept, slot, one, by_field, 0);
      move_partial(kept, slot + half, other, by_field, 0);
      kernel_join(one, other);
      move_partial(kept, slot, one, by_field, 1);
    }
  move_partial(kept, 0, one, by_field, 0);
  if (count == 1 || tile->fresh_)
    __builtin_memcpy(total, one, partials.size);
  else
    kernel_join(total, one);
}
