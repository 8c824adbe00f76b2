/* Filling views with a generator's draws. */
#include <teff.h>

#include "algorithms/ordering.h"
#include "base/error.h"
#include "base/shape.h"
#include "core/allocation.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Draws are offset + scale * deviate, and at most `highest`; or for integers, low + a number below `limit`.
 */
typedef struct {
  bool normal;
  double offset, scale, highest;
  uint64_t low, limit;
} distribution;

/* `shift` is empty, except in a graph, where it holds what this run adds to the stream. */
typedef teff_view(uint64_t, 1) counter;
typedef teff_status line_filler(teff_any_view line, teff_random generator, counter shift,
                                distribution wanted);

/* Later positions would meet the draws that the program takes from the generator next, so each run of a graph
 * after the first has a stream of its own. */
TEFF_INLINE_ teff_random for_this_run(teff_random generator, const uint64_t *shift) {
  if (shift) generator.stream += *shift;
  return generator;
}

/* The step is odd and large, which scatters the runs among all streams. */
TEFF_KERNEL(teff_next_stream, (i), each_inout(uint64_t, shift)) { *shift += UINT64_C(0xD6E8FEB86659FD93); }

/* The draws of one block, before they are scaled. */
typedef struct {
  double first, second;
} block_draws;

TEFF_INLINE_ block_draws draw_block(teff_random start, uint64_t number, bool normal) {
  const teff_words_ bits = teff_random_block_(start.seed, start.stream,
                                              (normal ? TEFF_NORMAL_BLOCKS_ : TEFF_PLAIN_BLOCKS_) | number);
  if (!normal) return (block_draws){teff_one_to_two_(bits.low) - 1, teff_one_to_two_(bits.high) - 1};
  const teff_words_ point = teff_on_circle_(teff_positive_root_(teff_squared_radius_(bits.low)), bits.high);
  return (block_draws){teff_real_of_(point.low), teff_real_of_(point.high)};
}

TEFF_INLINE_ double scaled(double draw, distribution wanted, bool normal) {
  const double result = __builtin_fma(draw, wanted.scale, wanted.offset);
  return normal || result < wanted.highest ? result : wanted.highest;
}

/* A block makes two draws. A `ragged` line lacks the very first or the very last, which costs a GPU a tenth
 * more instructions. It overlaps its iterations only if they do not branch, so such an end is stored twice.
 */
#define DEFINE_PAIRS(name, T, normal, ragged)                                                               \
  TEFF_KERNEL(name, (pair), inout_array(T, line), value(teff_index, length), value(teff_random, generator), \
              in_array(uint64_t, shift), value(distribution, wanted)) {                                     \
    const teff_random start = for_this_run(generator, shift);                                               \
    const block_draws draws = draw_block(start, start.position / 2 + (uint64_t)pair, normal);               \
    const teff_index at = 2 * pair - (ragged ? (teff_index)(start.position % 2) : 0);                       \
    const T first = (T)scaled(draws.first, wanted, normal),                                                 \
            second = (T)scaled(draws.second, wanted, normal);                                               \
    const bool lacks_first = ragged && at < 0, lacks_second = ragged && at + 1 == length;                   \
    line[at + lacks_first] = first;                                                                         \
    line[at + !lacks_second] = lacks_second ? first : second;                                               \
  }

#define DEFINE_REALS(T)                                                                                 \
  DEFINE_PAIRS(teff_uniform_##T, T, false, false)                                                       \
  DEFINE_PAIRS(teff_normal_##T, T, true, false)                                                         \
  DEFINE_PAIRS(teff_ragged_uniform_##T, T, false, true)                                                 \
  DEFINE_PAIRS(teff_ragged_normal_##T, T, true, true)                                                   \
  static teff_status fill_##T(teff_any_view line, teff_random generator, counter shift,                 \
                              distribution wanted) {                                                    \
    const teff_index length = line.extent[0],                                                           \
                     blocks = divide_up(length + (teff_index)(generator.position % 2), 2);              \
    return (2 * blocks == length ? (wanted.normal ? teff_normal_##T : teff_uniform_##T)                 \
                                 : (wanted.normal ? teff_ragged_normal_##T : teff_ragged_uniform_##T))( \
        teff_range(0, blocks), teff_as(T, 1, line), length, generator, shift, wanted);                  \
  }

#define DEFINE_INTEGERS(T)                                                                                  \
  TEFF_KERNEL(teff_integers_##T, (i), each_out(T, number), value(teff_random, generator),                   \
              in_array(uint64_t, shift), value(distribution, wanted)) {                                     \
    teff_random own = for_this_run(generator, shift);                                                       \
    own.position += (uint64_t)i;                                                                            \
    *number = (T)(wanted.low + teff_random_below(&own, wanted.limit));                                      \
  }                                                                                                         \
  static teff_status fill_##T(teff_any_view line, teff_random generator, counter shift,                     \
                              distribution wanted) {                                                        \
    return teff_integers_##T(teff_range(0, line.extent[0]), teff_as(T, 1, line), generator, shift, wanted); \
  }

DEFINE_REALS(float)
DEFINE_REALS(double)
DEFINE_INTEGERS(uint8_t)
DEFINE_INTEGERS(uint16_t)
DEFINE_INTEGERS(uint32_t)
DEFINE_INTEGERS(uint64_t)

static teff_status fill_line(teff_any_view line, teff_random generator, distribution wanted,
                             line_filler *fill) {
  if (!is_recording()) return fill(line, generator, (counter){0}, wanted);
  TEFF_SCOPED counter shift = teff_as(
      uint64_t, 1, new_temporary(0, teff_element_of(uint64_t), "a random fill's stream", teff_extents(1)));
  if (!shift.extent[0]) return TEFF_ERROR_MEMORY;
  TRY(fill(line, generator, shift, wanted));
  return teff_next_stream(teff_over(shift), shift);
}

static teff_status fill_view(teff_any_view view, teff_random *generator, distribution wanted,
                             line_filler *fill) {
  const teff_index count = shape_count(shape_of(&view));
  if (count == 0) return TEFF_OK;
  teff_any_view line = view;
  if (is_row_major(shape_of(&view))) {
    line.rank = 1;
    line.extent[0] = count;
    line.stride[0] = 1;
    line.origin[0] = 0;
    TRY(fill_line(line, *generator, wanted, fill));
  } else {
    line = new_temporary(TEFF_UNINITIALIZED, teff_any_element(view), "a random fill's temporary",
                         teff_extents(count));
    teff_status status = line.extent[0] ? fill_line(line, *generator, wanted, fill) : TEFF_ERROR_MEMORY;
    if (status == TEFF_OK) status = teff_any_copy(view, teff_any_reshape(line, extents_of(shape_of(&view))));
    teff_any_release(&line);
    TRY(status);
  }
  generator->position += (uint64_t)count;
  return TEFF_OK;
}

/* Leaves the size at zero for a {0} view. */
static teff_status take_element(const char *who, teff_any_view view, const teff_random *generator,
                                teff_element *element) {
  *element = teff_any_element(view);
  if (!generator)
    return teff_raise(TEFF_ERROR_ARGUMENT, "%s: the generator is NULL; make one with teff_random_stream",
                      who);
  return view.handle_.allocation && !element->size ? TEFF_ERROR_STALE : TEFF_OK;
}

static teff_status fill_reals(const char *who, teff_any_view view, teff_random *generator, double first,
                              double second, bool normal) {
  teff_element element;
  TRY(take_element(who, view, generator, &element));
  if (!element.size) return TEFF_OK;
  if (element.kind != TEFF_REAL || element.size < sizeof(float))
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "%s: \"%s\" must hold floats or doubles; for other types, draw in a kernel", who,
                      teff_any_label(view));
  const bool single = element.size == sizeof(float);
  if (single) first = (float)first, second = (float)second;
  const distribution wanted = {.normal = normal,
                               .offset = first,
                               .scale = normal ? second : second - first,
                               .highest = single ? nextafterf((float)second, -INFINITY)
                                                 : nextafter(second, -INFINITY)};
  if (!isfinite(first) || !isfinite(wanted.scale) || (normal ? second < 0 : second <= first))
    return teff_raise(TEFF_ERROR_ARGUMENT, "%s: \"%s\" needs %s, but got %g and %g", who,
                      teff_any_label(view),
                      normal ? "a finite mean and a finite deviation that is not negative"
                             : "a low end below the high end, a finite distance apart",
                      first, second);
  return fill_view(view, generator, wanted, single ? fill_float : fill_double);
}

teff_status teff_any_fill_uniform(teff_any_view view, teff_random *generator, double low, double high) {
  return fill_reals("teff_fill_uniform", view, generator, low, high, false);
}

teff_status teff_any_fill_normal(teff_any_view view, teff_random *generator, double mean, double deviation) {
  return fill_reals("teff_fill_normal", view, generator, mean, deviation, true);
}

__extension__ typedef __int128 wide_integer;

typedef struct {
  char text[32];
} integer_text;

static integer_text describe_integer(wide_integer number) {
  integer_text shown;
  if (number < INT64_MIN || number > UINT64_MAX)
    snprintf(shown.text, sizeof shown.text, "%.20g", (double)number);
  else
    snprintf(shown.text, sizeof shown.text, "%s%" PRIu64, number < 0 ? "-" : "",
             (uint64_t)(number < 0 ? -number : number));
  return shown;
}

teff_status teff_any_fill_integers(teff_any_view view, teff_random *generator, wide_integer low,
                                   wide_integer high) {
  static line_filler *const fillers[] = {fill_uint8_t, fill_uint16_t, fill_uint32_t, fill_uint64_t};
  teff_element element;
  TRY(take_element("teff_fill_integers", view, generator, &element));
  if (!element.size) return TEFF_OK;
  if (element.kind != TEFF_SIGNED && element.kind != TEFF_UNSIGNED && element.kind != TEFF_BOOL)
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "teff_fill_integers: \"%s\" must hold integers; for reals, use teff_fill_uniform",
                      teff_any_label(view));
  const wide_integer smallest = lowest_integer(element);
  const wide_integer largest =
      element.kind == TEFF_UNSIGNED ? (wide_integer)ordering_of(element).all : highest_integer(element);
  if (high <= low || low < smallest || high - 1 > largest)
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "teff_fill_integers: [%s, %s) is %s \"%s\", whose elements go from %s to %s",
                      describe_integer(low).text, describe_integer(high).text,
                      high <= low ? "an empty range for" : "too wide for", teff_any_label(view),
                      describe_integer(smallest).text, describe_integer(largest).text);
  const distribution wanted = {.low = (uint64_t)low, .limit = (uint64_t)high - (uint64_t)low};
  return fill_view(view, generator, wanted, fillers[__builtin_ctzll(element.size)]);
}
