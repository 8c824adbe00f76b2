/* A timer is two events. */
#include "backend/gpu/cuda/driver.h"

#include <stdlib.h>

enum { START, STOP, EVENTS };

int cuda_start_timer(void *stream, void **timer) {
  if (!*timer && !(*timer = calloc(EVENTS, sizeof(CUevent)))) return CUDA_ERROR_OUT_OF_MEMORY;
  CUevent *events = (CUevent *)*timer;
  int error = 0;
  for (int k = 0; k < EVENTS && !error; k++)
    if (!events[k]) error = CALL(cuEventCreate, &events[k], CU_EVENT_DEFAULT);
  return error ? error : CALL(cuEventRecord, events[START], stream);
}

int cuda_stop_timer(void *stream, void *timer) {
  return CALL(cuEventRecord, ((CUevent *)timer)[STOP], stream);
}

int cuda_read_timer(void *timer, float *milliseconds) {
  const CUevent *events = (const CUevent *)timer;
  const int error = CALL(cuEventElapsedTime, milliseconds, events[START], events[STOP]);
  if (error) *milliseconds = 0;
  return error == CUDA_ERROR_NOT_READY ? 0 : error;
}

void cuda_free_timer(void *timer) {
  CUevent *events = (CUevent *)timer;
  for (int k = 0; k < EVENTS; k++)
    if (events[k]) CALL(cuEventDestroy, events[k]);
  free(timer);
}
