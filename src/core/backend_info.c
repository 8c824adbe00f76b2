/* Questions about the back end in use. */
#include "core/runtime.h"

static const backend *device_backend(void) {
  const teff_status status = enter();
  const backend *running = runtime.on[TEFF_DEVICE];
  return leave(status) == TEFF_OK ? running : NULL;
}

const char *teff_backend_name(void) {
  const backend *running = device_backend();
  return running ? running->name : "";
}

int teff_has_device_memory(void) {
  const backend *running = device_backend();
  return running && running->separate_memory;
}

teff_device_info device_in_use(void) {
  const backend *running = runtime.on[TEFF_DEVICE];
  return running && running->device ? *running->device : (teff_device_info){.id = -1};
}

teff_device_info teff_device(void) {
  const teff_status status = enter();
  const teff_device_info info = device_in_use();
  leave(status);
  return info;
}

int teff_thread_count(void) { return device_backend() ? cpu_thread_count() : 0; }
