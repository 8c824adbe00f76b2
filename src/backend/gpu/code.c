/* What is loaded is kept apart from the kernels, which may be in a library that is gone. */
#include "backend/gpu/code.h"

#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include "jit/compiler.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A record with no function stands for a variant that the compiler has not made. */
typedef struct module {
  loaded_function loaded;
  struct module *next, *next_variant;
  int layout;
  unsigned mode;
  bool should_ask_again;
  double asked_at; /* for obtain_code_later */
  digest chain;    /* the key of a fused chain's code, or zero */
  char name[];
} module;

/* Beside the modes: ready code that is held to the registers with which the largest team fits. */
enum { FOR_LARGEST_TEAM = 1 << 16 };

/* A thread that reports a fault reads the list without the lock. */
static module *modules;
static module *vacant; /* linked by `next_variant` */
static void *lock_table;

static teff_status give_locks(void *pointer) {
  if (!lock_table) {
    const size_t bytes = TEFF_GPU_LOCKS_ * sizeof(uint32_t);
    void *table;
    TRY(checked(gpu.vendor->allocate(false, bytes, &table), "allocating the GPU's locks"));
    const int error = gpu.vendor->zero(NULL, table, bytes);
    if (error) gpu.vendor->free(table);
    TRY(checked(error, "clearing the GPU's locks"));
    lock_table = table;
  }
  TRY(checked(
      gpu.vendor->transfer(NULL, &(transfer){TEFF_DEVICE, pointer, &lock_table, sizeof lock_table, 1, 0}),
      "loading a kernel"));
  return checked(gpu.vendor->wait(NULL), "loading a kernel");
}

/* A stream or a breadcrumb may still name an unloaded module, so its record stays, for the next of that name.
 */
static module *take_record(const char *name) {
  module **link = &vacant;
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next_variant;
  module *found = *link;
  if (found) *link = found->next_variant;
  if (found || !(found = calloc(1, sizeof *found + strlen(name) + 1))) return found;
  memcpy(found->name, name, strlen(name) + 1);
  found->loaded.id = modules ? modules->loaded.id + 1 : 1;
  found->next = modules;
  __atomic_store_n(&modules, found, __ATOMIC_RELEASE);
  return found;
}

static void vacate(module *one) {
  one->loaded.function = (gpu_function){0};
  one->loaded.resident_for[0] = 0;
  one->loaded.graphs = 0;
  one->asked_at = 0;
  one->loaded.is_ready_code = one->should_ask_again = false;
  one->next_variant = vacant;
  vacant = one;
}

static launch_hints hints_for(unsigned mode) {
  return (launch_hints){1 << (mode & TEFF_GPU_LANE_BITS_), mode & FOR_LARGEST_TEAM ? MAX_TEAM_THREADS : 0, 0};
}

static teff_status load_image(const teff_gpu_image_ *image, launch_hints hints, module *made) {
  void *locks = NULL;
  teff_status status =
      checked(gpu.vendor->load(image, hints, &made->loaded.function, &locks), "loading its GPU code");
  if (status == TEFF_OK && locks && (status = give_locks(locks)) != TEFF_OK)
    gpu.vendor->unload(&made->loaded.function);
  if (status != TEFF_OK) {
    made->loaded.function = (gpu_function){0};
    return status == TEFF_ERROR_KERNEL ? status
                                       : fail(status, "kernel %s: %s", made->name, failure_message());
  }
  gpu.needs_driver_wait |= image->flags & TEFF_IMAGE_PRINTS_;
  return TEFF_OK;
}

/* Leaves `made` without a function if there is no code. */
static teff_status compile_and_load(const code_order *order, digest key, launch_hints hints, bool waits,
                                    module *made) {
  char *packed;
  const code_outcome outcome =
      waits ? obtain_code(order, key, &packed) : obtain_code_later(order, key, &made->asked_at, &packed);
  made->should_ask_again = outcome != CODE_REFUSED;
  if (outcome != CODE_MADE) return TEFF_OK;
  const teff_gpu_image_ image = unpack_image(&(const char *){packed});
  const teff_status status = load_image(&image, hints, made);
  made->should_ask_again = status != TEFF_OK;
  free(packed);
  return status;
}

static bool has_function(const module *one) { return one->loaded.function.module; }

/* Gives NULL if memory runs out. */
static module *variant_of(const teff_kernel_ *kernel, int layout, unsigned mode) {
  teff_memo_ *memo = kernel->memo;
  if (memo->session != gpu.session) memo->loaded = NULL;
  memo->session = gpu.session;
  module *found = memo->loaded;
  while (found && (found->layout != layout || found->mode != mode)) found = found->next_variant;
  if (found || !(found = take_record(kernel->name))) return found;
  found->layout = layout;
  found->mode = mode;
  found->next_variant = memo->loaded;
  return memo->loaded = found;
}

const teff_gpu_image_ *ready_image(const teff_kernel_ *kernel) {
  for (uint32_t k = 0; kernel->gpu && k < kernel->gpu->ready_count; k++)
    if (kernel->gpu->ready[k].target == gpu.vendor->target) return &kernel->gpu->ready[k];
  return NULL;
}

static teff_status load_ready_as(const teff_kernel_ *kernel, unsigned mode, loaded_function **loaded) {
  module *found = variant_of(kernel, TEFF_STRIDED_, mode);
  if (!found) return out_of_memory();
  found->loaded.is_ready_code = true;
  *loaded = &found->loaded;
  return has_function(found) ? TEFF_OK : load_image(ready_image(kernel), hints_for(mode), found);
}

/* Ready code may take more registers than specialized code, which must not make a team too large for it. */
teff_status load_ready(const teff_kernel_ *kernel, unsigned threads, loaded_function **loaded) {
  TRY(load_ready_as(kernel, TEFF_GPU_READY_, loaded));
  if (threads <= (unsigned)(*loaded)->function.most_threads) return TEFF_OK;
  return load_ready_as(kernel, TEFF_GPU_READY_ | FOR_LARGEST_TEAM, loaded);
}

code_request request_for(const teff_kernel_ *kernel, int layout, unsigned mode) {
  const teff_formula_code_ *formula = kernel->gpu->formula;
  code_request request = describe_kernel(kernel, gpu.vendor->target, layout, mode);
  request.waits_for_previous = gpu.properties.has_dependent_launch;
  request.block_alignment = kernel->gpu->block_alignment;
  request.has_formula = formula != NULL;
  request.formula_sources = formula ? formula->sources : 0;
  request.step_count = formula ? formula->step_count : 0;
  return request;
}

request_link link_for(const teff_kernel_ *kernel) {
  const teff_gpu_code_ *code = kernel->gpu;
  return (request_link){.code = {code->bitcode_digest[0], code->bitcode_digest[1]},
                        .bitcode_size = (uint32_t)code->bitcode_size,
                        .arguments_offset = (uint32_t)kernel->arguments_offset};
}

__attribute__((cold, noinline)) static teff_status specialize(const teff_kernel_ *kernel, module *made) {
  const request_link link = link_for(kernel);
  const code_order order = {request_for(kernel, made->layout, made->mode), &link,
                            kernel->gpu->formula ? kernel->gpu->formula->steps : NULL, &kernel->gpu->bitcode,
                            NULL};
  return compile_and_load(&order, key_of_order(&order), hints_for(made->mode), true, made);
}

teff_status load_specialized(const teff_kernel_ *kernel, int layout, unsigned mode,
                             loaded_function **loaded) {
  *loaded = NULL;
  if (!kernel->gpu->bitcode) return TEFF_OK;
  const void *known = kernel->memo->session == gpu.session ? kernel->memo->loaded : NULL;
  module *found = variant_of(kernel, layout, mode);
  if (!found) return out_of_memory();
  const bool is_new = kernel->memo->loaded != known;
  if (is_new || (found->should_ask_again && !compiler_is_busy())) TRY(specialize(kernel, found));
  if (has_function(found)) *loaded = &found->loaded;
  return TEFF_OK;
}

teff_status load_chain(const code_order *order, launch_hints hints, bool waits, loaded_function **loaded,
                       bool *should_ask_again) {
  const digest key = key_of_order(order);
  module *found = modules;
  while (found && !same_digest(found->chain, key)) found = found->next;
  const bool is_new = !found;
  if (is_new && !(found = take_record(order->fixed.name))) return out_of_memory();
  found->chain = key;
  if (is_new || found->should_ask_again) TRY(compile_and_load(order, key, hints, waits, found));
  *should_ask_again |= found->should_ask_again;
  *loaded = has_function(found) ? &found->loaded : NULL;
  return TEFF_OK;
}

bool has_modest_code(const teff_kernel_ *kernel) {
  enum { MODEST_LOCAL_BYTES = 512 };
  const module *found = kernel->memo->session == gpu.session ? kernel->memo->loaded : NULL;
  while (found && !has_function(found)) found = found->next_variant;
  return found && found->loaded.function.local_bytes <= MODEST_LOCAL_BYTES;
}

const char *name_of_id(uint32_t id) {
  const module *found = __atomic_load_n(&modules, __ATOMIC_ACQUIRE);
  while (found && found->loaded.id != id) found = found->next;
  return found ? found->name : "?";
}

void each_in_graphs(uint64_t marks, void (*visit)(uint32_t id, void *context), void *context) {
  for (const module *one = __atomic_load_n(&modules, __ATOMIC_ACQUIRE); one; one = one->next)
    if (one->loaded.graphs & marks) visit(one->loaded.id, context);
}

void unload_variants(teff_memo_ *memo) {
  for (module *one = memo->session == gpu.session ? memo->loaded : NULL, *next; one; one = next) {
    next = one->next_variant;
    if (has_function(one)) gpu.vendor->unload(&one->loaded.function);
    vacate(one);
  }
  memo->loaded = NULL;
}

void unload_all(void) {
  while (modules) {
    module *first = modules;
    modules = first->next;
    if (has_function(first)) gpu.vendor->unload(&first->loaded.function);
    free(first);
  }
  vacant = NULL;
  if (lock_table) gpu.vendor->free(lock_table);
  lock_table = NULL;
}
