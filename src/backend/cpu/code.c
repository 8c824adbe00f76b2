#include "backend/cpu/code.h"

#include "backend/cpu/loader.h"
#include "backend/float_mode.h"
#include "jit/compiler.h"
#include "jit/cpu_image.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* In iterations of a short body. The first is about 0.1 ms of ready code. */
enum { WORTH_COMPILING = 100000, LAUNCH_WORK = 2000, HEAVY_ITERATION = 200 };

/* Records are only ever added, at the head of their lists, so any thread may read them without a lock. */
typedef struct cpu_variant {
  struct cpu_variant *next;
  unsigned kind;
  _Atomic(tile_loop *) loop; /* NULL while the compiler may still be asked */
  _Atomic teff_index work;
} cpu_variant;

/* This outlives a library that is unloaded, and serves it again if it comes back. */
typedef struct kernel_loops {
  struct kernel_loops *next;
  digest name;
  tile_loop *ready; /* NULL if this machine cannot run it */
  _Atomic(cpu_variant *) variants;
} kernel_loops;

static _Atomic(kernel_loops *) all_kernels;
static bool uses_plain_loops;
static unsigned forced_mode;

void configure_code(bool keeps_plain_loops, int forced_width) {
  uses_plain_loops = keeps_plain_loops;
  forced_mode = (unsigned)forced_width << CPU_WIDTH_SHIFT;
}

static digest name_of_code(const teff_cpu_code_ *code) { return (digest){code->digest[0], code->digest[1]}; }

__attribute__((cold, noinline)) static kernel_loops *load_kernel(const teff_kernel_ *kernel) {
  const digest name = name_of_code(&kernel->gpu->cpu);
  kernel_loops *found = all_kernels;
  while (found && !same_digest(found->name, name)) found = found->next;
  if (!found) {
    if (!(found = calloc(1, sizeof *found))) return NULL;
    if (!load_image(kernel->gpu->cpu.ready, &found->ready)) {
      free(found);
      return NULL;
    }
    found->name = name;
    for (found->next = all_kernels; !atomic_compare_exchange_weak(&all_kernels, &found->next, found);)
      continue;
  }
  __atomic_store_n(&kernel->memo->cpu_loops, found, __ATOMIC_RELEASE);
  return found;
}

/* Gives NULL if a later launch should try again. */
static tile_loop *compile(const teff_kernel_ *kernel, int layout, unsigned mode, tile_loop *ready) {
  const teff_cpu_code_ *code = &kernel->gpu->cpu;
  const request_link link = {.code = name_of_code(code),
                             .bitcode_size = (uint32_t)code->bitcode_size,
                             .arguments_offset = (uint32_t)kernel->arguments_offset};
  const code_order order = {describe_kernel(kernel, TEFF_TARGET_CPU_, layout, mode), &link, NULL,
                            &code->bitcode, NULL};
  char *packed;
  const code_outcome outcome = obtain_code(&order, key_of_order(&order), &packed);
  if (outcome != CODE_MADE) return outcome == CODE_REFUSED ? ready : NULL;
  tile_loop *made = NULL;
  const bool is_settled = load_image(unpack_image(&(const char *){packed}).code, &made);
  free(packed);
  return made || !is_settled ? made : ready;
}

__attribute__((noinline)) static tile_loop *warm_up(const launch *work, kernel_loops *own, cpu_variant *found,
                                                    int layout, unsigned mode, unsigned kind) {
  if (!found) {
    if (!(found = calloc(1, sizeof *found))) return own->ready;
    found->kind = kind;
    for (found->next = own->variants; !atomic_compare_exchange_weak(&own->variants, &found->next, found);)
      continue;
  }
  const teff_index count = work->count < WORTH_COMPILING ? work->count : WORTH_COMPILING,
                   added = LAUNCH_WORK + count * (work->kernel->gpu->cpu.is_heavy ? HEAVY_ITERATION : 1);
  const teff_index before = atomic_fetch_add(&found->work, added);
  if ((before + added < WORTH_COMPILING && !forced_mode) || (before >= WORTH_COMPILING && compiler_is_busy()))
    return own->ready;
  tile_loop *made = compile(work->kernel, layout, mode, own->ready);
  if (made) found->loop = made;
  return made ? made : own->ready;
}

tile_loop *choose_loop(const launch *work, int layout, unsigned mode) {
  const teff_kernel_ *kernel = work->kernel;
  if (uses_plain_loops || !has_cpu_code(kernel)) return kernel->run;
  kernel_loops *own = __atomic_load_n(&kernel->memo->cpu_loops, __ATOMIC_ACQUIRE);
  if ((!own && !(own = load_kernel(kernel))) || !own->ready) return kernel->run;
  mode |= forced_mode | (has_traps() ? CPU_TRAPS : 0);
  const unsigned kind = mode << 8 | (unsigned)layout;
  cpu_variant *found = own->variants;
  while (found && found->kind != kind) found = found->next;
  tile_loop *loop = found ? found->loop : NULL;
  return loop ? loop : warm_up(work, own, found, layout, mode, kind);
}
