#include "backend/cpu/fibers.h"

#include "backend/cpu/pool.h"
#include "base/poison.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <teff/team.h>
#include <ucontext.h>

/* A fiber has as much stack as a thread, unless the stacks of a team would then take more address space than
 * TEAM_STACKS. Even LEAST_STACK has room for the 512 KB of local variables that a GPU allows, once for each
 * of a kernel's loops. Only the pages in use take memory. */
enum { TEAM_STACKS = 1 << 30, LEAST_STACK = 2 << 20, GUARD_SIZE = 1 << 20 };

/* A fiber that has finished its iteration waits within this much of the top of its stack. */
enum { PARKED_BYTES = 16 << 10 };

/* The program may be sanitized when this library is not, so these are looked up when it is loaded. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *saved, const void **old_bottom,
                                                           size_t *old_size);

__attribute__((weak)) void *__tsan_get_current_fiber(void);
__attribute__((weak)) void *__tsan_create_fiber(unsigned flags);
__attribute__((weak)) void __tsan_destroy_fiber(void *fiber);
__attribute__((weak)) void __tsan_switch_to_fiber(void *fiber, unsigned flags);
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct {
  ucontext_t registers;
  const void *stack;
  size_t stack_size;
  void *tsan;
} context;

typedef struct {
  int arrived;
  unsigned phase;
} barrier;

typedef struct {
  context saved;
  fiber_team *team;
  bool done;
  const barrier *blocked_on;
  unsigned blocked_phase;
  barrier lanes; /* that of a thread is in its lane 0 */
  const void *offered;
} fiber;

struct fiber_team {
  const teff_kernel_ *kernel;
  int size, lanes, count;
  context scheduler;
  barrier everyone;
  const void *arguments;
  const teff_tile_ *tile;
  size_t stack_size;
  char *stacks, *slots, *partials;
  unsigned passes;
  fiber fibers[];
};

static _Thread_local fiber *running;

static void arrive(void *saved, context *from) {
  if (__sanitizer_finish_switch_fiber)
    __sanitizer_finish_switch_fiber(saved, &from->stack, &from->stack_size);
}

/* Control only ever passes between the scheduler and a fiber, so it comes back from `to`. */
static void switch_to(context *from, context *to) {
  void *saved = NULL;
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&saved, to->stack, to->stack_size);
  if (__tsan_switch_to_fiber) __tsan_switch_to_fiber(to->tsan, 0);
  /* AddressSanitizer warns about swapcontext, though not about its two halves. */
  volatile bool resumed = false;
  getcontext(&from->registers);
  if (!resumed) {
    resumed = true;
    setcontext(&to->registers);
  }
  arrive(saved, to);
}

static void fiber_main(void) {
  fiber *self = running;
  fiber_team *team = self->team;
  const int number = (int)(self - team->fibers);
  arrive(NULL, &team->scheduler);
  for (;;) {
    teff_tile_ tile = *team->tile;
    tile.layout_ = TEFF_CHECKED_;
    tile.team_ = (teff_team){number / team->lanes, team->size, number % team->lanes, team->lanes, self};
    team->kernel->run(team->arguments, &tile, team->partials + (size_t)number * team->kernel->partial_size);
    self->done = true;
    switch_to(&self->saved, &team->scheduler);
  }
}

static void start_fiber(fiber *self, char *stack) {
  mprotect(stack, GUARD_SIZE, PROT_NONE);
  self->saved.stack = stack + GUARD_SIZE;
  self->saved.stack_size = self->team->stack_size;
  self->saved.tsan = __tsan_create_fiber ? __tsan_create_fiber(0) : NULL;
  getcontext(&self->saved.registers);
  self->saved.registers.uc_stack = (stack_t){.ss_sp = stack + GUARD_SIZE, .ss_size = self->saved.stack_size};
  makecontext(&self->saved.registers, fiber_main, 0);
}

static size_t mapped_bytes(const fiber_team *team) {
  return (size_t)team->count * (team->stack_size + GUARD_SIZE + TEFF_MAX_COLLECTIVE_ + TEFF_MAX_PARTIAL_);
}

fiber_team *fiber_team_new(const teff_kernel_ *kernel, int size, int lanes) {
  const int count = size * lanes;
  fiber_team *team = calloc(1, sizeof *team + (size_t)count * sizeof(fiber));
  if (!team) return NULL;
  *team = (fiber_team){.kernel = kernel, .size = size, .lanes = lanes, .count = count};
  team->stack_size =
      round_up(teff_max(teff_min(worker_stack_bytes(), (size_t)(TEAM_STACKS / count)), (size_t)LEAST_STACK),
               GUARD_SIZE);
  team->stacks = mmap(NULL, mapped_bytes(team), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (team->stacks == MAP_FAILED) {
    free(team);
    return NULL;
  }
  madvise(team->stacks, mapped_bytes(team), MADV_NOHUGEPAGE);
  team->partials = team->stacks + (size_t)count * (team->stack_size + GUARD_SIZE);
  team->slots = team->partials + (size_t)count * TEFF_MAX_PARTIAL_;
  for (int k = 0; k < count; k++) {
    team->fibers[k].team = team;
    start_fiber(&team->fibers[k], team->stacks + (size_t)k * (team->stack_size + GUARD_SIZE));
  }
  return team;
}

void fiber_team_free(fiber_team *team) {
  if (!team) return;
  for (int k = 0; k < team->count && __tsan_destroy_fiber; k++)
    __tsan_destroy_fiber(team->fibers[k].saved.tsan);
  for (size_t k = 1; k <= (size_t)team->count && __asan_unpoison_memory_region; k++)
    __asan_unpoison_memory_region(team->stacks + k * (team->stack_size + GUARD_SIZE) - PARKED_BYTES,
                                  PARKED_BYTES);
  munmap(team->stacks, mapped_bytes(team));
  free(team);
}

void fiber_team_run(fiber_team *team, const void *arguments, const teff_tile_ *tile, void *partial) {
  const teff_kernel_ *kernel = team->kernel;
  team->arguments = arguments;
  team->tile = tile;
  team->scheduler.tsan = __tsan_get_current_fiber ? __tsan_get_current_fiber() : NULL;
  for (int k = 0; k < team->count; k++) {
    team->fibers[k].done = false;
    if (kernel->join && k > 0) kernel->join(team->partials + (size_t)k * kernel->partial_size, NULL);
  }
  /* The first fiber carries on from `partial`, as a team of one does. */
  if (kernel->join) memcpy(team->partials, partial, kernel->partial_size);
  for (int left = team->count; left > 0;) {
    bool moved = false;
    /* The fibers run in rising and falling order alternately, so that code with a barrier missing gets a
     * wrong answer here too. */
    const bool downwards = team->passes++ % 2 == 0;
    for (int k = 0; k < team->count; k++) {
      fiber *next = &team->fibers[downwards ? team->count - 1 - k : k];
      if (next->done || (next->blocked_on && next->blocked_on->phase == next->blocked_phase)) continue;
      running = next;
      switch_to(&team->scheduler, &next->saved);
      left -= next->done;
      moved = true;
    }
    if (!moved) {
      set_failure("kernel %s: only a part of a team reached a barrier or a collective; all must reach it",
                  kernel->name);
      report_fatal();
    }
  }
  running = NULL;
  if (kernel->join) memcpy(partial, team->partials, kernel->partial_size);
  for (int k = 1; k < team->count && kernel->join; k++)
    kernel->join(partial, team->partials + (size_t)k * kernel->partial_size);
}

int fiber_number(void) { return running ? (int)(running - running->team->fibers) : 0; }

bool fiber_yield(void) {
  fiber *self = running;
  if (self) switch_to(&self->saved, &self->team->scheduler);
  return self != NULL;
}

static fiber *first_lane(fiber *self) { return self - (self - self->team->fibers) % self->team->lanes; }

void teff_fiber_barrier_(void *state, int whole_team) {
  fiber *self = state;
  barrier *meeting = whole_team ? &self->team->everyone : &first_lane(self)->lanes;
  if (++meeting->arrived == (whole_team ? self->team->count : self->team->lanes)) {
    *meeting = (barrier){0, meeting->phase + 1};
    return;
  }
  self->blocked_on = meeting;
  self->blocked_phase = meeting->phase;
  fiber_yield();
  self->blocked_on = NULL;
}

void *teff_fiber_slots_(void *state) { return ((fiber *)state)->team->slots; }

void teff_fiber_from_lane_(void *state, void *to, const void *from, size_t size, int lane) {
  fiber *self = state;
  self->offered = from;
  teff_fiber_barrier_(self, 0);
  memcpy(to, first_lane(self)[lane & (self->team->lanes - 1)].offered, size);
  teff_fiber_barrier_(self, 0);
}
