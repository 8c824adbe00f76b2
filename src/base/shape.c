#include "base/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <teff/span.h>

footprint shape_footprint(shape box) {
  footprint covered = {0, 1};
  for (int axis = 0; axis < box.rank; axis++) {
    const teff_index reach = (box.extent[axis] - 1) * box.stride[axis];
    covered.low += teff_min(reach, 0);
    covered.high += teff_max(reach, 0);
  }
  return covered;
}

static teff_index sort_key(shape box, int axis) {
  return box.extent[axis] > 1 ? magnitude(box.stride[axis]) : INT64_MAX;
}

void order_axes(shape box, uint8_t *order) {
  for (int done = 0; done < box.rank; done++) {
    const int axis = box.rank - 1 - done;
    int place = done;
    for (; place > 0 && sort_key(box, order[place - 1]) > sort_key(box, axis); place--)
      order[place] = order[place - 1];
    order[place] = (uint8_t)axis;
  }
}

void pack_span(packed_span *span, void *data, shape box) {
  const int length = packed_axes(box.rank);
  span->data = data;
  span->shift = 0;
  span->check = 0;
  span->axes[0] = span->axes[1] = span->axes[2] = 0;
  for (int axis = 0; axis < box.rank; axis++) {
    span->axes[axis] = box.extent[axis];
    span->axes[length + axis] = box.stride[axis];
    span->axes[2 * length + axis] = box.origin[axis];
    span->shift -= box.origin[axis] * box.stride[axis];
  }
}

shape_pair simplify_shapes(shape first, shape second, teff_index parts) {
  shape_pair pair = {.extent = {1}, .stride = {{1}, {1}}};
  uint8_t order[TEFF_MAX_RANK];
  order_axes(first, order);
  append_axis(&pair, parts, 1, 1);
  for (int place = 0; place < first.rank; place++) {
    const int axis = order[place];
    teff_index stride[2] = {first.stride[axis] * parts, second.stride[axis] * parts};
    const bool backwards = stride[0] < 0;
    for (int which = 0; which < 2 && backwards; which++) {
      pair.shift[which] += (first.extent[axis] - 1) * stride[which];
      stride[which] = -stride[which];
    }
    append_axis(&pair, first.extent[axis], stride[0], stride[1]);
  }
  pair.rank = teff_max(pair.rank, 1);
  return pair;
}

/* Two regions share a byte if some sum of multiples of these steps, each within its bound, equals the
 * distance from the lowest byte of one to the highest of the other. */
typedef struct {
  int count;
  teff_index step[2 * TEFF_MAX_RANK + 2], bound[2 * TEFF_MAX_RANK + 2]; /* largest step first */
  long tries_left;
} equation;

static void add_term(equation *terms, teff_index step, teff_index bound) {
  if (step == 0 || bound == 0) return;
  int place = 0;
  while (place < terms->count && terms->step[place] > step) place++;
  if (place < terms->count && terms->step[place] == step) {
    terms->bound[place] += bound;
    return;
  }
  for (int later = terms->count++; later > place; later--) {
    terms->step[later] = terms->step[later - 1];
    terms->bound[later] = terms->bound[later - 1];
  }
  terms->step[place] = step;
  terms->bound[place] = bound;
}

static bool solvable(equation *terms, int first, teff_index sum) {
  if (first == terms->count) return sum == 0;
  const teff_index step = terms->step[first];
  teff_index rest = 0, divisor = step;
  for (int later = first + 1; later < terms->count; later++) {
    rest += terms->step[later] * terms->bound[later];
    /* The smaller steps must be able to make up what the larger ones' common divisor leaves over. */
    teff_index below = 0;
    for (int small = later; small < terms->count; small++) below += terms->step[small] * terms->bound[small];
    if (sum % divisor > below) return false;
    divisor = common_divisor(divisor, terms->step[later]);
  }
  if (sum % divisor != 0) return false;
  const teff_index fewest = sum > rest ? divide_up(sum - rest, step) : 0;
  for (teff_index times = teff_min(terms->bound[first], sum / step); times >= fewest; times--)
    if (--terms->tries_left < 0 || solvable(terms, first + 1, sum - times * step)) return true;
  return false;
}

bool regions_overlap(region a, region b) {
  if (shape_count(a.box) == 0 || shape_count(b.box) == 0) return false;
  const footprint in_a = shape_footprint(a.box), in_b = shape_footprint(b.box);
  const teff_index distance =
      b.start + in_b.high * b.element_size - 1 - (a.start + in_a.low * a.element_size);
  if (distance < 0 || a.start + in_a.high * a.element_size <= b.start + in_b.low * b.element_size)
    return false;
  equation terms = {.tries_left = 100000};
  const region both[] = {a, b};
  for (int which = 0; which < 2; which++) {
    const region *one = &both[which];
    add_term(&terms, 1, one->element_size - 1);
    for (int axis = 0; axis < one->box.rank; axis++)
      add_term(&terms, magnitude(one->box.stride[axis]) * one->element_size, one->box.extent[axis] - 1);
  }
  return solvable(&terms, 0, distance);
}

numbers_text describe_numbers(const teff_index *numbers, int count, const char *separator) {
  numbers_text result = {"rank 0"};
  size_t used = 0;
  for (int k = 0; k < count; k++)
    used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, k ? separator : "",
                             numbers[k]);
  return result;
}

bool find_difference(shape box, size_t element_size, const char *a, const char *b, teff_index *indices) {
  for (teff_index number = 0, count = shape_count(box); number < count; number++) {
    teff_index offset = 0, rest = number;
    for (int axis = box.rank - 1; axis >= 0; rest /= box.extent[axis--]) {
      indices[axis] = box.origin[axis] + rest % box.extent[axis];
      offset += rest % box.extent[axis] * box.stride[axis] * (teff_index)element_size;
    }
    if (memcmp(a + offset, b + offset, element_size) != 0) return true;
  }
  return false;
}
