/* The spans whose accesses teff_at checks. A span's `check` is a ticket for one of these. */
#ifndef DEBUG_WATCH_H
#define DEBUG_WATCH_H

#include "backend/backend.h"

typedef struct race_region race_region;

typedef struct watched {
  char *data;
  size_t element_size;
  teff_any_view axes; /* only its rank and arrays are used */
  char label[96];
  bool reachable;
  const launch_view *view; /* NULL unless a kernel with footprints was given it */
  race_region *races;      /* NULL unless a running kernel may change these elements */
  uint32_t generation, number;
  uint64_t earlier; /* the next ticket that ends with this one */
  struct watched *next_free;
} watched;

teff_status watch_span(packed_span *span, int rank, size_t element_size, const char *label, bool reachable,
                       uint64_t *ticket);
void unwatch_spans(uint64_t ticket);
watched *find_watched(uint64_t ticket);

#endif
