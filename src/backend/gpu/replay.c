#include "backend/gpu/replay.h"

#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include <stdlib.h>
#include <string.h>

bool begin_replay(replay *sequence, int most_calls) {
  if (!sequence->calls && (sequence->calls = calloc((size_t)most_calls, sizeof *sequence->calls)))
    sequence->capacity = most_calls;
  sequence->added = 0;
  return sequence->calls;
}

static teff_status run_one_by_one(replay *sequence, backend_stream *stream) {
  const int count = sequence->added;
  sequence->added = 0;
  sequence->is_outdated = true;
  for (int k = 0; k < count; k++) TRY(launch_deferred(stream, &sequence->calls[k]));
  return TEFF_OK;
}

static bool starts_alike(const gpu_call *a, const gpu_call *b) {
  return a->loaded == b->loaded && a->block_size == b->block_size && a->grid[0] == b->grid[0] &&
         a->grid[1] == b->grid[1] && a->threads == b->threads && a->shared_bytes == b->shared_bytes;
}

teff_status add_to_replay(replay *sequence, backend_stream *stream, const gpu_call *call) {
  gpu_call *kept = &sequence->calls[sequence->added];
  const bool is_alike = starts_alike(kept, call);
  void *block = is_alike ? kept->block : realloc(kept->block, call->block_size);
  if (!block) {
    TRY(run_one_by_one(sequence, stream));
    return launch_deferred(stream, call);
  }
  sequence->is_outdated |= !is_alike || sequence->added >= sequence->count;
  const bool has_changed = sequence->is_outdated || memcmp(block, call->block, call->block_size) != 0;
  *kept = *call;
  kept->block = has_changed ? memcpy(block, call->block, call->block_size) : block;
  if (has_changed && !sequence->is_outdated)
    sequence->is_outdated = gpu.vendor->update_graph(sequence->native, sequence->added, kept) != 0;
  sequence->added++;
  return TEFF_OK;
}

void finish_replay(replay *sequence) {
  if (!sequence->added || (!sequence->is_outdated && sequence->added == sequence->count)) return;
  graph_step steps[MAX_DEFERRED];
  int earlier[MAX_DEFERRED];
  for (int k = 0; k < sequence->added; k++) {
    earlier[k] = k - 1;
    steps[k] = (graph_step){.after = &earlier[k], .after_count = k > 0};
  }
  if (sequence->native) gpu.vendor->free_graph(sequence->native);
  sequence->count = sequence->added;
  sequence->is_outdated =
      gpu.vendor->build_graph(sequence->calls, steps, sequence->count, &sequence->native) != 0;
}

teff_status run_replay(replay *sequence, backend_stream *stream) {
  if (sequence->is_outdated || !sequence->added) return run_one_by_one(sequence, stream);
  trace_graph(stream, stream, 0, true);
  const teff_status status = run_graph_on(stream, sequence->native);
  return status == TEFF_OK || status == TEFF_ERROR_KERNEL ? status : run_one_by_one(sequence, stream);
}

void free_replay(replay *sequence) {
  if (sequence->native) gpu.vendor->free_graph(sequence->native);
  for (int k = 0; k < sequence->capacity; k++) free(sequence->calls[k].block);
  free(sequence->calls);
  *sequence = (replay){0};
}
