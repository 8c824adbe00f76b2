/* What the GPU back end remembers of the windows that it has run. A window is planned only once the program
 * has spent some time in it, since its tiles must be compiled. */
#ifndef BACKEND_GPU_PLANS_H
#define BACKEND_GPU_PLANS_H

#include "backend/gpu/replay.h"
#include "backend/gpu/tiled.h"

/* Swapped buffers make a window take turns among a few sets of addresses. Each gets a graph. */
enum { REPLAYS = 4 };

typedef struct {
  int count;
  break_reason ending;
  tiled_kernel *kernel; /* NULL if its launches run one by one */
  tile_box *dead;
} planned_part;

typedef struct {
  uint64_t runs, last_run;
  double cost; /* of its launches, one by one */
  double planned_cost;
  bool should_ask_again;
  double next_asking;  /* on the clock of monotonic_seconds */
  planned_part *parts; /* NULL until it is planned */
  int part_count;
  uint64_t addresses[REPLAYS];
  replay replays[REPLAYS];
  unsigned next_replay;
  contest race; /* between graphs with and without the tiles that have won their own */
} window_plan;

window_plan *plan_for(const deferred_launches *window);
void forget_plans(void);

/* While no window repeats, waiting is all cost. So after many new ones in a row, this is true for a while. */
bool skips_launch(void);

#endif
