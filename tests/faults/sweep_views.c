/* The sweep over views, queues, and starting and stopping. */
#include "sweep.h"

#include <string.h>
#include <teff/profile.h>

/* A large view gives single elements by the page, and is pinned after a few round trips. */
enum { COUNT = 256, SIDE = 16, LARGE = 33000, PINNING_TRIPS = 2 };

typedef teff_view(long, 1) longs;
static longs on_host, on_device, blank, large, made;
static long array[4 * COUNT];

static void nothing(void) { teff_backend_name(); }

static void three_views(void) {
  seed_on(TEFF_HOST, keep(on_host, teff_new(long, "host", COUNT)));
  seed_on(TEFF_DEVICE, keep(on_device, teff_new(long, "device", COUNT)));
  (void)keep(blank, teff_new(long, "blank", COUNT));
}

static void large_view(void) { seed_on(TEFF_DEVICE, keep(large, teff_new(long, "large", LARGE))); }

static bool opens(longs view, teff_side side) {
  return teff_open_write(view, side).data && teff_close(view) == TEFF_OK;
}

static bool makes(unsigned flags) {
  (void)keep(made, teff_new_with(flags, long, "a label that is too long for its record", COUNT));
  if (made.extent[0] && teff_set(made, 3, 7) == TEFF_OK && opens(made, TEFF_DEVICE)) return true;
  teff_release(&made);
  return false;
}

SWEEP(new_view, nothing) { return makes(0); }
SWEEP(new_managed_view, nothing) { return makes(TEFF_MANAGED); }
SWEEP(new_pinned_view, nothing) { return makes(TEFF_PINNED); }

static void two_owners(void) {
  three_views();
  (void)keep(large, teff_retain(on_host));
}

static void do_nothing(void *context) { (void)context; }

SWEEP(retain, two_owners) { return keep(made, teff_retain(on_host)).extent[0]; }
SWEEP(on_destroy, three_views) { return teff_on_destroy(on_host, do_nothing, NULL) == TEFF_OK; }
SWEEP(open_on_the_host, three_views) { return opens(on_device, TEFF_HOST); }
SWEEP(open_on_the_device, three_views) { return opens(on_host, TEFF_DEVICE); }
SWEEP(open_a_blank_view, three_views) { return opens(blank, TEFF_DEVICE); }
SWEEP(evict_from_the_host, three_views) { return teff_evict(on_host, TEFF_HOST) == TEFF_OK; }
SWEEP(evict_from_the_device, three_views) { return teff_evict(on_device, TEFF_DEVICE) == TEFF_OK; }
SWEEP(resize, three_views) { return teff_resize(&on_device, 3L * COUNT / 4) == TEFF_OK; }
SWEEP(resize_on_the_host, three_views) { return teff_resize(&on_host, 3L * COUNT / 4) == TEFF_OK; }
SWEEP(reallocate, three_views) { return teff_realloc(&on_device, 2L * COUNT) == TEFF_OK; }

SWEEP(get_from_a_large_view, large_view) {
  long value = 0;
  const bool worked = teff_any_get(teff_any(large), teff_extents(LARGE - 1), &value) == TEFF_OK;
  return answer(worked, (double)value);
}

SWEEP(set_in_a_large_view, large_view) { return teff_set(large, 5, -1) == TEFF_OK; }

static void travelled_view(void) {
  large_view();
  for (int trip = 0; trip < PINNING_TRIPS; trip++) opens(large, TEFF_HOST), opens(large, TEFF_DEVICE);
}

SWEEP(pin, travelled_view) { return opens(large, TEFF_HOST); }

static teff_view(long, 2) square(longs view) { return teff_reshape(view, SIDE, SIDE); }
static longs part(longs view, teff_index first) { return teff_slice(view, 0, first, first + COUNT / 2); }

SWEEP(fill_a_whole_view, three_views) { return teff_fill(on_host, 5) == TEFF_OK; }
SWEEP(fill_a_window, three_views) { return teff_fill(teff_step(on_host, 0, 2), 5) == TEFF_OK; }
SWEEP(copy_on_one_side, three_views) { return teff_copy(on_host, on_device) == TEFF_OK; }
SWEEP(copy_up, three_views) { return teff_copy(on_device, on_host) == TEFF_OK; }
SWEEP(copy_down, three_views) { return teff_copy(part(on_host, 1), part(on_device, 2)) == TEFF_OK; }
SWEEP(copy_with_overlap, three_views) { return teff_copy(part(on_host, 1), part(on_host, 2)) == TEFF_OK; }
SWEEP(copy_to_another_layout, three_views) {
  return teff_copy(square(on_device), teff_transpose(square(on_host), 0, 1)) == TEFF_OK;
}

/* Three runs of rows with gaps, which take a transfer each. */
static teff_view(long, 3) gapped;

static bool wraps(void) {
  const teff_index strides[] = {300, 20, 1};
  return keep(gapped, teff_wrap_strided(long, "gapped", TEFF_HOST, strides, array, 3, 4, 5)).extent[0];
}

static void clear_array(void) {
  memset(array, 0, sizeof array);
  nothing();
}

static void wrapped_view(void) {
  clear_array();
  wraps();
  seed_on(TEFF_DEVICE, gapped);
}

SWEEP(wrap, clear_array) { return wraps(); }

SWEEP(release_a_wrap, wrapped_view) {
  if (teff_release(&gapped) != TEFF_OK) return false;
  long sum = 0;
  for (long k = 0; k < 4L * COUNT; k++) sum += k * array[k];
  return answer(true, (double)sum);
}

static void count_one(const teff_allocation_info *info, void *count) { *(int *)count += info->label[0] != 0; }

SWEEP(list_the_allocations, three_views) {
  int visited = 0;
  return teff_each_allocation(count_one, &visited) == 3 && visited == 3;
}

static void pooled_memory(void) {
  travelled_view();
  opens(large, TEFF_HOST);
  teff_release(&large);
}

SWEEP(trim_the_pools, pooled_memory) { return teff_pool_trim() == TEFF_OK; }

SWEEP(use_another_queue, three_views) {
  teff_queue *queue = teff_queue_new(TEFF_DEVICE);
  if (!queue) return false;
  teff_use(queue);
  const bool worked = teff_fill(part(on_device, 1), 3) == TEFF_OK;
  return teff_queue_free(queue) == TEFF_OK && worked;
}

static void close_if_open(void) {
  if (made.extent[0]) teff_close(made);
}

static void open_on_another_queue(void) {
  three_views();
  teff_open_read(made = on_device, TEFF_DEVICE);
  teff_use(teff_queue_new(TEFF_DEVICE));
  at_end(close_if_open);
}

SWEEP(close_a_view, open_on_another_queue) {
  if (teff_close(made) != TEFF_OK) return false;
  made = (longs){0};
  return true;
}

SWEEP(name_a_region, nothing) {
  return teff_region_begin("region") == TEFF_OK && teff_region_end() == TEFF_OK;
}

static void every_kind_of_view(void) {
  wrapped_view();
  three_views();
  seed_on(TEFF_DEVICE, keep(made, teff_new_with(TEFF_MANAGED, long, "managed", COUNT)));
  seed_on(TEFF_DEVICE, keep(large, teff_new_with(TEFF_PINNED, long, "pinned", COUNT)));
}

static void stopped(void) {
  three_views();
  teff_shutdown();
}

SWEEP(shut_down, every_kind_of_view) { return teff_shutdown() == TEFF_OK; }
SWEEP(start, stopped) { return teff_fill(on_host, 1) == TEFF_OK; }

RUN_TESTS(TEST(new_view), TEST(new_managed_view), TEST(new_pinned_view), TEST(retain), TEST(on_destroy),
          TEST(open_on_the_host), TEST(open_on_the_device), TEST(open_a_blank_view),
          TEST(evict_from_the_host), TEST(evict_from_the_device), TEST(resize), TEST(resize_on_the_host),
          TEST(reallocate), TEST(get_from_a_large_view), TEST(set_in_a_large_view), TEST(pin),
          TEST(fill_a_whole_view), TEST(fill_a_window), TEST(copy_on_one_side), TEST(copy_up),
          TEST(copy_down), TEST(copy_with_overlap), TEST(copy_to_another_layout), TEST(wrap),
          TEST(release_a_wrap), TEST(list_the_allocations), TEST(trim_the_pools), TEST(use_another_queue),
          TEST(close_a_view), TEST(name_a_region), TEST(shut_down), TEST(start))
