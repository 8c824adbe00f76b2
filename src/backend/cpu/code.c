#include "backend/cpu/code.h"

#include "backend/cpu/loader.h"
#include "backend/cpu/topology.h"
#include "jit/compiler.h"
#include "jit/cpu_image.h"
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* In iterations of a short body. The first is about 0.1 ms of ready code. */
enum { WORTH_COMPILING = 100000, LAUNCH_WORK = 2000, HEAVY_ITERATION = 200 };

/* A stride from -1 to this is a constant of the code, which can then load whole vectors. */
enum { LONGEST_FIXED_STRIDE = 4, STRIDE_BITS = 4, STRIDES_IN_WORD = 64 / STRIDE_BITS };

/* What the launches that share code have in common. The first word has the mode, the layout and the order. */
typedef struct {
  uint64_t loops, first_strides, last_strides;
} launch_kind;

_Static_assert(MOST_LINK_CELLS <= 2 * STRIDES_IN_WORD, "a kind has room for each stride of a request");

/* Records are only ever added, at the head of their lists, so any thread may read them without a lock. */
typedef struct cpu_variant {
  struct cpu_variant *next;
  launch_kind kind;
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

/* Packing and streaming change an each_ role's strides, except the fastest one of a TEFF_STRIDED_ loop.
 * `link` may be NULL. */
TEFF_INLINE_ void find_short_strides(const launch *work, int layout, const uint8_t *order, launch_kind *kind,
                                     request_link *link) {
  unsigned number = 0;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    const bool is_span = view->role->kind == TEFF_SPAN_;
    if (!is_span && (view->role->kind != TEFF_EACH_ || layout != TEFF_STRIDED_)) continue;
    const int rank = view->role->rank, first = is_span ? 0 : order[0], end = is_span ? rank : first + 1;
    for (int axis = first; axis < end && number < MOST_LINK_CELLS; axis++, number++) {
      const teff_index *stride = &span_at(work->arguments, view->place)->axes[rank + axis];
      if (*stride < -1 || *stride > LONGEST_FIXED_STRIDE) continue;
      const uint64_t bits = (uint64_t)(*stride + 2) << number % STRIDES_IN_WORD * STRIDE_BITS;
      kind->first_strides |= number < STRIDES_IN_WORD ? bits : 0;
      kind->last_strides |= number < STRIDES_IN_WORD ? 0 : bits;
      if (!link) continue;
      link->cells[link->cell_count].place = (uint32_t)((const char *)stride - work->arguments);
      link->cells[link->cell_count++].use = (uint32_t)*stride;
    }
  }
}

/* Gives NULL if a later launch should try again. */
static tile_loop *compile(const launch *work, int layout, const uint8_t *axes, unsigned mode,
                          tile_loop *ready) {
  const teff_cpu_code_ *code = &work->kernel->gpu->cpu;
  request_link link = {.code = name_of_code(code),
                       .bitcode_size = code->bitcode_size,
                       .arguments_offset = (uint32_t)work->kernel->arguments_offset};
  find_short_strides(work, layout, axes, &(launch_kind){0}, &link);
  code_order order = {describe_kernel(work->kernel, TEFF_TARGET_CPU_, layout, mode), &link, NULL,
                      &code->bitcode, NULL};
  if (layout == TEFF_STRIDED_) memcpy(order.fixed.order, axes, (size_t)work->kernel->rank);
  char *packed;
  const code_outcome outcome = obtain_code(&order, key_of_order(&order), &packed);
  if (outcome != CODE_MADE) return outcome == CODE_REFUSED ? ready : NULL;
  tile_loop *made = NULL;
  const bool is_settled = load_image(unpack_image(&(const char *){packed}).code, &made);
  free(packed);
  return made || !is_settled ? made : ready;
}

__attribute__((cold, noinline)) static cpu_variant *add_variant(kernel_loops *own, launch_kind kind) {
  cpu_variant *added = calloc(1, sizeof *added);
  if (!added) return NULL;
  added->kind = kind;
  for (added->next = own->variants; !atomic_compare_exchange_weak(&own->variants, &added->next, added);)
    continue;
  return added;
}

static bool should_compile(const launch *work, cpu_variant *found) {
  const teff_index count = work->count < WORTH_COMPILING ? work->count : WORTH_COMPILING,
                   added = LAUNCH_WORK + count * (work->kernel->gpu->cpu.is_heavy ? HEAVY_ITERATION : 1);
  const teff_index before = atomic_fetch_add(&found->work, added);
  return before >= WORTH_COMPILING ? !compiler_is_busy() : before + added >= WORTH_COMPILING || forced_mode;
}

static bool is_same_kind(launch_kind a, launch_kind b) {
  return a.loops == b.loops && a.first_strides == b.first_strides && a.last_strides == b.last_strides;
}

tile_loop *choose_loop(const launch *work, int layout, const uint8_t *order, unsigned mode) {
  const teff_kernel_ *kernel = work->kernel;
  if (uses_plain_loops || !has_cpu_code(kernel)) return kernel->run;
  kernel_loops *own = __atomic_load_n(&kernel->memo->cpu_loops, __ATOMIC_ACQUIRE);
  if ((!own && !(own = load_kernel(kernel))) || !own->ready) return kernel->run;
  /* For SSE2, LLVM shifts integers by way of floats, which can overflow. */
  if ((mode & CPU_TRAPS) && !has_vector_unit((uint8_t)(mode & CPU_INSTRUCTION_BITS))) return own->ready;
  mode |= forced_mode;
  launch_kind kind = {mode << CHAR_BIT | (unsigned)layout, 0, 0};
  for (int position = 0; position < kernel->rank && layout == TEFF_STRIDED_; position++)
    kind.loops |= (uint64_t)order[position] << (32 + 4 * position);
  find_short_strides(work, layout, order, &kind, NULL);
  cpu_variant *found = own->variants;
  while (found && !is_same_kind(found->kind, kind)) found = found->next;
  tile_loop *loop = found ? found->loop : NULL;
  if (loop) return loop;
  if ((found || (found = add_variant(own, kind))) && should_compile(work, found) &&
      (loop = compile(work, layout, order, mode, own->ready)))
    found->loop = loop;
  return loop ? loop : own->ready;
}
