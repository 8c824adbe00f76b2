#include "buffer.h"

#include <dlfcn.h>
#include <stdatomic.h>

enum { UNKNOWN = -1 };

/* Open MPI and MPICH have the query; it is looked up because older versions lack it. Cray's has a setting. */
static teff_status ask_mpi(int *aware) {
  int (*query)(void);
  *(void **)&query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
  *aware = query && query();
  TRY(teff_read_switch_("MPICH_GPU_SUPPORT_ENABLED", aware));
  return teff_read_switch_("TEFF_MPI_GPU_AWARE", aware);
}

static teff_status is_gpu_aware(int *aware) {
  static atomic_int known = UNKNOWN;
  if ((*aware = known) != UNKNOWN) return TEFF_OK;
  TRY(ask_mpi(aware));
  known = *aware;
  return TEFF_OK;
}

int teff_mpi_is_gpu_aware(void) {
  int aware;
  return teff_mpi_check_call_(MPI_COMM_WORLD, "teff_mpi_is_gpu_aware") == TEFF_OK &&
         is_gpu_aware(&aware) == TEFF_OK && aware;
}

teff_status teff_mpi_choose_place_(bool only_on_host, buffer_place *place) {
  int aware;
  TRY(is_gpu_aware(&aware));
  const bool on_device = !only_on_host && teff_has_device_memory() && teff_queue_side() == TEFF_DEVICE;
  *place = !on_device ? IN_HOST_MEMORY : aware ? IN_DEVICE_MEMORY : IN_PINNED_MEMORY;
  return TEFF_OK;
}

teff_status teff_mpi_new_buffer_(mpi_buffer *buffer, buffer_place place, teff_element element,
                                 const char *label, teff_tuple extents) {
  const unsigned flags = TEFF_UNINITIALIZED | (place == IN_PINNED_MEMORY ? TEFF_PINNED : 0);
  *buffer = (mpi_buffer){.view = teff_any_new(flags, element, label, extents), .side = side_of(place)};
  if (!buffer->view.handle_.allocation) return TEFF_ERROR_MEMORY;
  /* A first use gives it its memory on that side, where teff_copy will then write it. */
  teff_any_span span;
  const teff_status status = teff_any_open(buffer->view, buffer->side, TEFF_OVERWRITE, &span);
  if (status == TEFF_OK) return teff_any_close(buffer->view);
  teff_any_release(&buffer->view);
  return status;
}

teff_status teff_mpi_open_buffer_(mpi_buffer *buffer, teff_access access) {
  teff_any_span span;
  TRY(teff_any_open(buffer->view, buffer->side, access, &span));
  buffer->open = true;
  buffer->data = span.data;
  /* MPI knows nothing of streams. An open on the host has already waited. */
  return buffer->side == TEFF_HOST ? TEFF_OK : teff_wait_in_driver_();
}

void teff_mpi_close_buffer_(mpi_buffer *buffer) {
  if (buffer->open) teff_any_close(buffer->view);
  buffer->open = false;
}

void teff_mpi_free_buffer_(mpi_buffer *buffer) {
  teff_mpi_close_buffer_(buffer);
  teff_any_release(&buffer->view);
}
