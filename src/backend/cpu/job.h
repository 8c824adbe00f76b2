/* One launch, or one fused chain of them, on CPU threads. */
#ifndef CPU_JOB_H
#define CPU_JOB_H

#include "backend/cpu/fibers.h"
#include "backend/cpu/packing.h"
#include "backend/cpu/scatter.h"
#include "backend/cpu/streaming.h"
#include "backend/cpu/traversal.h"
#include "backend/float_mode.h"

/* What each worker needs for a team kernel: its scratch memory, and the fibers that stand for a team's
 * threads. */
typedef struct {
  char *scratch;
  fiber_team *fibers;
} team_room;

typedef struct {
  const teff_kernel_ *kernel;      /* of the last link */
  tile_loop *loop, *first_pass;    /* the second is for a scan */
  tile_loop *const *earlier_loops; /* of the other links */
  const char *arguments;
  const launch *last;
  launch *const *links;
  int link_count, workers;
  uint8_t layouts[MAX_CHAIN]; /* by link */
  uint16_t packed_links;      /* a bit for each */
  pack_plan packing;          /* of the last link */
  uint8_t instructions, strategy;
  bool simple;                /* any interval is one call of the kernel */
  bool final;                 /* false in a scan's first pass */
  const stream_plan *streams; /* NULL if nothing streams */
  scatter_plan *scatter;
  team_room *rooms;
  exception_state exceptions; /* of the calling thread, when the job was planned */
  traversal path;
} cpu_job;

/* A worker's state for the length of its share. */
typedef struct {
  const cpu_job *job;
  char *arguments[MAX_CHAIN]; /* by link */
  fiber_team *fibers;
  teff_tile_ tile;
} cpu_worker;

/* The bytes that open_worker needs for the worker's own arguments. */
size_t own_bytes(const cpu_job *job);

void open_worker(cpu_worker *worker, const cpu_job *job, int number, char *own_arguments);
void close_worker(const cpu_worker *worker);

/* Runs iterations `first` to `last` of the traversal, folding them into `partial`. Set the worker's
 * `tile.fresh` first if that holds nothing yet; the interval must then have iterations. */
void run_tiles(cpu_worker *worker, teff_index first, teff_index last, void *partial);

static inline void run_interval(cpu_worker *worker, teff_index first, teff_index last, void *partial) {
  if (!worker->job->simple || first >= last) {
    run_tiles(worker, first, last, partial);
    return;
  }
  worker->tile.start_.at_[0] = worker->tile.begin_.at_[0] + first;
  worker->tile.count_ = last - first;
  worker->job->loop(worker->arguments[0], &worker->tile, partial);
  worker->tile.fresh_ = false;
}

/* These leave the results in `total`. On one worker they cannot fail. */
teff_status run_pieces(const cpu_job *job, float expected, void *total);
teff_status run_scan(const cpu_job *job, void *total);

/* Points the scratch spans in `arguments` into `scratch`. */
void place_scratch(const teff_kernel_ *kernel, char *arguments, char *scratch);

/* Hands a launch's results to its views and its caller. */
void deliver_results(const launch *work, const void *total);

/* Chooses the loops and their order, on which a launch's bits may depend. Nothing streams yet. */
void plan_job(cpu_job *job, launch *const *links, int link_count);

/* For the calling thread, after the job. In the compiler's code, a lane that does not run may raise
 * exceptions. */
void hide_exceptions(const cpu_job *job);

teff_status cpu_run(launch *const *links, int link_count);
void cpu_configure(int threads, uint8_t instructions);

#endif
