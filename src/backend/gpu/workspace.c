#include "backend/gpu/workspace.h"

#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include "backend/gpu/stream.h"

teff_status reserve(device_buffer *buffer, size_t bytes, backend_stream *stream, const teff_kernel_ *kernel) {
  if (bytes <= buffer->bytes) return TEFF_OK;
  device_buffer larger = {NULL, round_up(bytes + bytes / 2, 64 << 10)};
  const teff_status status =
      checked(gpu.vendor->allocate(false, larger.bytes, &larger.memory), "allocating work space on the GPU");
  if (status == TEFF_ERROR_MEMORY) return fail(status, "kernel %s: %s", kernel->name, failure_message());
  TRY(status);
  int error = gpu.vendor->zero(stream->native, larger.memory, larger.bytes);
  /* The old buffer may be in use, and a graph may use the new one on another stream. */
  if (!error) error = gpu.vendor->wait(stream->native);
  void *unneeded = error ? larger.memory : buffer->memory;
  if (unneeded) gpu.vendor->free(unneeded);
  if (!error) *buffer = larger;
  return checked(error, "clearing work space on the GPU");
}

/* Starts the tickets afresh before they can come round to one that is still in a published partial. */
teff_status count_use(workspace *room, backend_stream *stream) {
  if (!room->partials.memory || ++room->uses < INT32_MAX) return TEFF_OK;
  room->uses = 0;
  return checked(gpu.vendor->zero(stream->native, room->partials.memory, room->partials.bytes),
                 "clearing work space on the GPU");
}

void free_workspace(workspace *room) {
  if (room->partials.memory) gpu.vendor->free(room->partials.memory);
  if (room->spill.memory) gpu.vendor->free(room->spill.memory);
  if (room->arrivals.memory) gpu.vendor->free(room->arrivals.memory);
  *room = (workspace){0};
}
