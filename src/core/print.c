#include "base/text.h"
#include "core/allocation.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of a longer axis, this many elements show at each end. */
enum { LONGEST_AXIS = 10, ENDS = 3 };

static double real_of(const unsigned char *bytes, size_t size) {
  union {
    uint16_t half;
    float single;
    double twice;
  } value;
  memcpy(&value, bytes, size);
  if (size > 2) return size == 4 ? value.single : value.twice;
  const int exponent = value.half >> 10 & 31, fraction = value.half & 1023;
  const double size_only = exponent == 31 ? (fraction ? NAN : INFINITY)
                           : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                          : ldexp(fraction, -24);
  return value.half >> 15 ? -size_only : size_only;
}

static void print_element(teff_element element, const unsigned char *bytes) {
  uint64_t bits = 0;
  const size_t half = element.size / 2, unused_bits = 64 - 8 * element.size;
  if (element.size <= sizeof bits) memcpy(&bits, bytes, element.size);
  switch (element.kind) {
  case TEFF_BOOL:
  case TEFF_UNSIGNED: printf("%" PRIu64, bits); break;
  case TEFF_SIGNED: printf("%" PRId64, (int64_t)(bits << unused_bits) >> unused_bits); break;
  case TEFF_REAL: printf("%g", real_of(bytes, element.size)); break;
  case TEFF_COMPLEX: printf("%g%+gi", real_of(bytes, half), real_of(bytes + half, half)); break;
  default:
    for (size_t k = 0; k < element.size; k++) printf("%02x", bytes[k]);
  }
}

static teff_status print_axis(const teff_any_view *view, teff_element element, teff_tuple *indices, int axis,
                              unsigned char *value) {
  if (axis == view->rank) {
    TRY(teff_any_get(*view, *indices, value));
    print_element(element, value);
    return TEFF_OK;
  }
  const teff_index extent = view->extent[axis];
  putchar('[');
  for (teff_index k = 0; k < extent; k++) {
    if (k > 0) printf(axis == view->rank - 1 ? ", " : ",\n%*s", axis + 1, "");
    indices->at[axis] = view->origin[axis] + k;
    if (extent > LONGEST_AXIS && k == ENDS) {
      fputs("...", stdout);
      k = extent - ENDS - 1;
    } else {
      TRY(print_axis(view, element, indices, axis + 1, value));
    }
  }
  putchar(']');
  return TEFF_OK;
}

teff_status teff_any_print(teff_any_view view) {
  allocation *record;
  TRY(LOCKED(resolve(&view.handle_, "teff_print", &record)));
  if (!record) {
    puts("an empty view");
    return TEFF_OK;
  }
  const teff_element element = teff_any_element(view);
  unsigned char *value = malloc(element.size);
  if (!value) return report(out_of_memory());
  putchar('"');
  print_text(stdout, teff_any_label(view));
  printf("\", %s\n", EXTENTS(shape_of(&view)));
  const teff_status status = print_axis(&view, element, &(teff_tuple){.rank = view.rank}, 0, value);
  putchar('\n');
  free(value);
  return status;
}
