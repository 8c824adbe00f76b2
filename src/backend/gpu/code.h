/* The GPU code that has been loaded. Each piece is loaded at its first use, and stays until the back end
 * stops. */
#ifndef BACKEND_GPU_CODE_H
#define BACKEND_GPU_CODE_H

#include "backend/gpu/vendor.h"
#include "jit/request.h"
#include <stdatomic.h>

struct loaded_function {
  gpu_function function;
  bool is_ready_code;  /* and so not made for one mode, nor for programmatic dependent launch */
  atomic_bool awaited; /* the host waited right after its last launch */
  uint32_t id;
  _Atomic uint64_t graphs;  /* the marks of those that it is in */
  unsigned resident_for[2]; /* the threads and shared bytes that `resident` was found for */
  int resident;
};

/* NULL if the kernel has none for this GPU. */
const teff_gpu_image_ *ready_image(const teff_kernel_ *kernel);

/* Gives code for blocks of that many threads. */
teff_status load_ready(const teff_kernel_ *kernel, unsigned threads, loaded_function **loaded);

/* These give NULL, and no error, if the compiler has not made the code. */
teff_status load_specialized(const teff_kernel_ *kernel, int layout, unsigned mode, loaded_function **loaded);
teff_status load_chain(const code_order *order, launch_hints hints, bool waits, loaded_function **loaded,
                       bool *should_ask_again);

/* Whether some code of the kernel is loaded, for whose local variables the driver needs no more memory. */
bool has_modest_code(const teff_kernel_ *kernel);

/* The request for a kernel by itself, from which that for a chain that it ends is made. */
code_request request_for(const teff_kernel_ *kernel, int layout, unsigned mode);
request_link link_for(const teff_kernel_ *kernel);

void unload_variants(teff_memo_ *memo);
void unload_all(void);

/* These need no lock. The second visits the kernels that have any of the marks. */
const char *name_of_id(uint32_t id);
void each_in_graphs(uint64_t marks, void (*visit)(uint32_t id, void *context), void *context);

#endif
