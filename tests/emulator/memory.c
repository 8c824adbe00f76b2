/* All the memory that kernels can reach is the host's own, in one list by address. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, MOST_POISONED = 1 << 20 };

typedef enum { DEVICE, MAPPED, REGISTERED } range_kind;

typedef struct {
  uintptr_t start;
  size_t bytes;
  range_kind kind;
} range;

static range *ranges;
static size_t range_count, device_bytes;

/* The number of ranges that start at or below the address. */
static size_t place_of(uintptr_t address) {
  size_t low = 0;
  for (size_t high = range_count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (ranges[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The last range that has any of the bytes. */
static const range *range_touching(uintptr_t address, size_t bytes) {
  const size_t place = place_of(address + bytes - 1);
  return place && ranges[place - 1].start + ranges[place - 1].bytes > address ? &ranges[place - 1] : NULL;
}

bool is_reachable(uintptr_t address, size_t bytes) {
  const range *found = range_touching(address, bytes);
  return found && address >= found->start && address + bytes <= found->start + found->bytes;
}

bool is_registered(uintptr_t address) {
  const range *found = range_touching(address, 1);
  return found && found->kind == REGISTERED;
}

bool touches_reachable(uintptr_t address, size_t bytes) { return range_touching(address, bytes) != NULL; }

static void add_range(void *memory, size_t bytes, range_kind kind) {
  const size_t place = place_of((uintptr_t)memory);
  (void)APPEND(ranges, range_count);
  memmove(ranges + place + 1, ranges + place, (range_count - 1 - place) * sizeof *ranges);
  ranges[place] = (range){(uintptr_t)memory, bytes, kind};
  if (kind == DEVICE) device_bytes += bytes;
}

static void *allocate(size_t bytes, range_kind kind) {
  void *memory = aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
  if (!memory) give_up("out of memory");
  add_range(memory, bytes, kind);
  return memset(memory, 0xFF, bytes < MOST_POISONED ? bytes : MOST_POISONED);
}

static void give_back(void *memory, range_kind kind) {
  const size_t place = place_of((uintptr_t)memory);
  if (!place || ranges[place - 1].start != (uintptr_t)memory || ranges[place - 1].kind != kind)
    give_up("%p was given back, but not taken in that way", memory);
  if (kind == DEVICE) device_bytes -= ranges[place - 1].bytes;
  memmove(ranges + place - 1, ranges + place, (range_count-- - place) * sizeof *ranges);
  if (kind != REGISTERED) free(memory);
}

void *allocate_reachable(size_t bytes) { return allocate(bytes, MAPPED); }
void free_reachable(void *memory) { give_back(memory, MAPPED); }

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
  ENTER;
  if (bytesize == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytesize > DEVICE_BYTES - device_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  *dptr = (CUdeviceptr)allocate(bytesize, DEVICE);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags) {
  if (getenv("TEFF_EMULATE_INTEGRATED")) give_up("the host could not touch managed memory while kernels run");
  return cuMemAlloc(dptr, bytesize);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
  ENTER;
  *pp = allocate(bytesize, MAPPED);
  return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags) {
  ENTER;
  if (range_touching((uintptr_t)p, bytesize)) return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  add_range(p, bytesize, REGISTERED);
  return CUDA_SUCCESS;
}

static CUresult give_back_when_idle(void *memory, range_kind kind) {
  ENTER;
  const CUresult result = finish_all_streams();
  give_back(memory, kind);
  return result;
}

CUresult cuMemFree(CUdeviceptr dptr) { return give_back_when_idle((void *)dptr, DEVICE); }
CUresult cuMemFreeHost(void *p) { return give_back_when_idle(p, MAPPED); }
CUresult cuMemHostUnregister(void *p) { return give_back_when_idle(p, REGISTERED); }

/* Managed memory passes for the device's. */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr ptr) {
  ENTER;
  const range *found = range_touching(ptr, 1);
  for (unsigned k = 0; k < numAttributes; k++) {
    const bool has_type = found && attributes[k] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    *(unsigned *)data[k] = !has_type ? 0 : found->kind == DEVICE ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *pbase, size_t *psize, CUdeviceptr dptr) {
  ENTER;
  const range *found = range_touching(dptr, 1);
  if (!found) return CUDA_ERROR_NOT_FOUND;
  if (pbase) *pbase = found->start;
  if (psize) *psize = found->bytes;
  return CUDA_SUCCESS;
}
