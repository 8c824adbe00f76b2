/* Work whose cost must grow in proportion to its size. scale-bench times it, and tests/load checks it. */
#ifndef BENCH_SCALE_WORKLOADS_H
#define BENCH_SCALE_WORKLOADS_H

#include <stdbool.h>

typedef struct {
  const char *name;
  long size; /* ten times what a large program has */
  /* Calls `finished` after each phase, with NULL for one that only prepares, and says whether every result
   * was right. */
  bool (*run)(long size, void (*finished)(const char *phase));
} workload;

/* The last has no name. */
extern const workload view_workloads[], graph_workloads[];

#endif
