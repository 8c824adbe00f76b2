/* Named regions. They are counted even with no profiler, so that a stray end is an error either way. */
#include "core/deferral.h"
#include "tools/hooks.h"
#include "tools/listener.h"
#include <stdlib.h>
#include <string.h>
#include <teff/profile.h>

typedef struct open_region {
  event one;
  struct open_region *outer;
  char name[];
} open_region;

/* While a profiler is on, `innermost` leads through `depth` regions. */
static _Thread_local size_t depth;
static _Thread_local open_region *innermost;

static teff_status push_region(const char *name) {
  if (!observing) TRY(start_tools());
  if (!observing) return TEFF_OK;
  run_deferred(BREAK_REGION);
  const size_t length = strlen(name) + 1;
  open_region *added = malloc(sizeof *added + length);
  if (!added) return out_of_memory();
  added->one = (event){.kind = EVENT_REGION, .name = memcpy(added->name, name, length)};
  added->outer = innermost;
  innermost = added;
  begin_event(&added->one);
  return TEFF_OK;
}

static void pop_region(void) {
  run_deferred(BREAK_REGION);
  open_region *ended = innermost;
  end_event(&ended->one);
  innermost = ended->outer;
  free(ended);
}

void end_open_regions(void) {
  while (innermost) pop_region();
}

teff_status teff_region_begin(const char *name) {
  if (!name || !name[0])
    return report(fail(TEFF_ERROR_ARGUMENT, "teff_region_begin: the name is %s; give the region a name",
                       name ? "empty" : "NULL"));
  if (!tools_are_off()) {
    lock_core();
    TRY(leave(push_region(name)));
  }
  depth++;
  return TEFF_OK;
}

teff_status teff_region_end(void) {
  if (depth == 0)
    return report(fail(TEFF_ERROR_CONFLICT, "teff_region_end: this thread has no open region; end each "
                                            "region once, on the thread that began it"));
  depth--;
  if (!innermost) return TEFF_OK;
  lock_core();
  pop_region();
  return leave(TEFF_OK);
}
