/* The GPU code that has been loaded. It is kept apart from the kernels, which may be in a library that is
 * gone. */
#include "backend/gpu/device.h"

#include <stdlib.h>
#include <string.h>

typedef struct module {
  loaded_function loaded;
  struct module *next, *next_variant;
  int variant;
  unsigned mode;
  char *fused_image, name[];
} module;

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
  one->next_variant = vacant;
  vacant = one;
}

static teff_status load(const char *image, const char *entry, const char *name, unsigned mode,
                        module **result) {
  module *made = take_record(name);
  if (!made) return out_of_memory();
  void *locks = NULL;
  teff_status status =
      checked(gpu.vendor->load(image, entry, mode, &made->loaded.function, &locks), "loading its GPU code");
  if (status == TEFF_OK && locks && (status = give_locks(locks)) != TEFF_OK)
    gpu.vendor->unload(&made->loaded.function);
  if (status != TEFF_OK) {
    vacate(made);
    return status == TEFF_ERROR_KERNEL ? status : fail(status, "kernel %s: %s", name, failure_message());
  }
  gpu.needs_driver_wait |= made->loaded.function.prints;
  made->mode = mode;
  *result = made;
  return TEFF_OK;
}

teff_status load_variant(const teff_kernel_ *kernel, int variant, unsigned mode, loaded_function **loaded) {
  teff_memo_ *memo = kernel->memo;
  if (memo->session != gpu.session) memo->loaded = NULL;
  memo->session = gpu.session;
  module *found = memo->loaded;
  while (found && (found->variant != variant || found->mode != mode)) found = found->next_variant;
  if (!found) {
    TRY(load(kernel->gpu->image[variant], kernel->gpu->entry, kernel->name, mode, &found));
    found->variant = variant;
    found->next_variant = memo->loaded;
    memo->loaded = found;
  }
  *loaded = &found->loaded;
  return TEFF_OK;
}

teff_status load_fused(const char *image, const char *entry, const char *name, unsigned mode,
                       loaded_function **loaded) {
  module *found = modules;
  while (found && !(found->fused_image && found->mode == mode && strcmp(found->fused_image, image) == 0))
    found = found->next;
  if (!found) {
    TRY(load(image, entry, name, mode, &found));
    found->fused_image = strdup(image); /* without it, the next graph just loads its own */
  }
  *loaded = &found->loaded;
  return TEFF_OK;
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
    gpu.vendor->unload(&one->loaded.function);
    vacate(one);
  }
  memo->loaded = NULL;
}

void unload_all(void) {
  while (modules) {
    module *first = modules;
    modules = first->next;
    if (first->loaded.function.module) gpu.vendor->unload(&first->loaded.function);
    free(first->fused_image);
    free(first);
  }
  vacant = NULL;
  if (lock_table) gpu.vendor->free(lock_table);
  lock_table = NULL;
}
