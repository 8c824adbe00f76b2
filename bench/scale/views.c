#include "workloads.h"

#include <stdlib.h>
#include <teff.h>

typedef teff_view(long, 1) longs;

TEFF_KERNEL(add, (i), value(long, term), each_inout(long, x)) { *x += term + i; }

/* Visits every number below `size` once, from both ends in turn, which defeats a search from either. */
static long alternate(long k, long size) { return k % 2 ? size - 1 - k / 2 : k / 2; }

static bool is_found(const long *element, longs view) {
  return teff_find(element).handle_.allocation == view.handle_.allocation;
}

/* Every view is written by a kernel and read back, and all are alive at once. */
static bool use_views(long size, long *array, void (*finished)(const char *phase)) {
  longs *views = calloc((size_t)size, sizeof *views);
  if (!views) return false;
  bool right = true;
  const size_t others = teff_each_allocation(NULL, NULL);
  for (long k = 0; k < size; k++)
    views[k] = array ? teff_wrap(long, "part", array + 2 * k, 2) : teff_new(long, "part", 2);
  finished("make");
  for (long k = 0; k < size; k++) add(teff_over(views[k]), k, views[k]);
  teff_wait();
  finished("launch");
  for (long k = 0; k < size; k++) {
    const long number = alternate(k, size), *elements = teff_open_read(views[number], TEFF_HOST).data;
    right &= elements[1] == number + 1 && is_found(elements + 1, views[number]);
    teff_close(views[number]);
  }
  finished("read and find");
  right &= teff_each_allocation(NULL, NULL) == others + (size_t)size;
  for (long k = 0; k < size; k++) teff_release(&views[alternate(k, size)]);
  teff_pool_trim();
  finished("release");
  free(views);
  return right && teff_each_allocation(NULL, NULL) == others;
}

static bool new_views(long size, void (*finished)(const char *phase)) {
  return use_views(size, NULL, finished);
}

static bool wraps(long size, void (*finished)(const char *phase)) {
  long *array = calloc((size_t)size, 2 * sizeof *array);
  bool right = array && use_views(size, array, finished);
  for (long k = 0; k < size && right; k++)
    right = array[2 * k] == k && !teff_find(array + 2 * k).handle_.allocation;
  free(array);
  return right;
}

const workload view_workloads[] = {{"views", 1000000, new_views}, {"wraps", 1000000, wraps}, {0}};
