/* Writing each_out roles past the cache. Their old contents are never read, so an output too large to stay in
 * the cache need not be fetched before it is stored. The kernel writes a small buffer, which is streamed out.
 */
#ifndef CPU_STREAMING_H
#define CPU_STREAMING_H

#include "backend/cpu/traversal.h"

enum { MAX_STREAMS = 8, MAX_STAGED = 64, STAGE_BYTES = 2048 };

typedef struct {
  int stream_count, staged_count, read_count;
  uint8_t merged, granule; /* as in the traversal */
  uint8_t skew;            /* tiles end this many bytes into a cache line of the widest stream */
  const launch_view *streams[MAX_STREAMS], *widest, *reads[MAX_STREAMS];
  /* The roles that use a stream's buffer: its own, and those of later links on the same elements. */
  struct {
    int link, stream;
    size_t place;
  } staged[MAX_STAGED];
} stream_plan;

typedef struct {
  _Alignas(TEFF_MAX_ALIGNMENT) char bytes[MAX_STREAMS][STAGE_BYTES];
  teff_index rows, length;
} stage_buffers;

/* Gives false if nothing should stream. */
bool plan_streams(launch *const *links, int link_count, const traversal *path, stream_plan *plan);

/* Lowers the tile's count to what the buffers hold, and points the spans at them. `arguments` are the
 * thread's own copies, one for each link. */
void stage_tile(const stream_plan *plan, char *const *arguments, teff_tile_ *tile, stage_buffers *buffers);

/* After the links have run the tile. */
void stream_tile(const stream_plan *plan, const teff_tile_ *tile, const stage_buffers *buffers);

#endif
