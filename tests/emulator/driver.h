/* A stand-in for libcuda.so.1, so that the GPU back end and the kernels' PTX are tested where there is no
 * GPU.
 *
 * It is as lazy as the driver's documents allow: work runs only when something waits for it, and a graph runs
 * its latest nodes first. So a missing wait or edge gives a wrong result. It has one thread and no caches, so
 * it shows nothing about the GPU's memory model or speed. */
#ifndef EMULATOR_DRIVER_H
#define EMULATOR_DRIVER_H

#include "ptx.h"

enum {
  DEVICE_BYTES = 512 << 20,
  SHARED_BYTES = 48 << 10,
  MOST_SHARED_BYTES = 227 << 10,
  MOST_THREADS = 1024
};

/* A kernel's fault, which every later call reports. */
extern CUresult sticky_fault;

/* Takes the driver's one lock, to the end of the block. A call needs the context, and no earlier fault. */
#define ENTER                                                                     \
  __attribute__((cleanup(leave_driver))) const CUresult entered = enter_driver(); \
  if (entered) return entered
CUresult enter_driver(void);
void leave_driver(const CUresult *entered);

CUresult finish_all_streams(void);
bool touches_reachable(uintptr_t address, size_t bytes);

#endif
