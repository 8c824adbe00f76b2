#include "backend/cpu/host_memory.h"

#include "backend/cpu/pool.h"
#include "base/poison.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum {
  PAGE = 4096,
  SHARED_OUT = 16 * PAGE,
  HUGE_PAGE = 2 << 20,
  COLOURS = 32,
  COLOUR_STEP = PAGE + 5 * TEFF_MAX_ALIGNMENT,
  PARALLEL_ZERO = 256 << 10
};

size_t host_capacity(void) {
  struct sysinfo machine;
  return sysinfo(&machine) == 0 ? (machine.totalram + machine.totalswap) * machine.mem_unit : SIZE_MAX;
}

void *host_allocate(memory_kind kind, size_t bytes) {
  (void)kind;
  /* A core prefetches to the end of a page. If another thread's share began inside that page, it would lose
   * cache lines to this core, so arrays that are large enough to be shared out start on a page. */
  const size_t alignment = bytes < SHARED_OUT ? TEFF_MAX_ALIGNMENT : PAGE;
  if (bytes < HUGE_PAGE) {
    char *memory = aligned_alloc(alignment, round_up(bytes, alignment));
    if (memory && __asan_poison_memory_region)
      __asan_poison_memory_region(memory + bytes, round_up(bytes, alignment) - bytes);
    return memory;
  }
  /* Arrays that all began on a huge page would compete for the same cache sets, element by element. */
  static unsigned next_colour;
  const size_t colour = (size_t)(next_colour++ % COLOURS) * COLOUR_STEP;
  void *pages;
  if (posix_memalign(&pages, HUGE_PAGE, colour + bytes) != 0) return NULL;
  madvise(pages, (colour + bytes) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  if (__asan_poison_memory_region) __asan_poison_memory_region(pages, colour);
  return (char *)pages + colour;
}

void host_free(memory_kind kind, void *memory, size_t bytes) {
  (void)kind;
  free(bytes < HUGE_PAGE ? memory : (char *)memory - (uintptr_t)memory % HUGE_PAGE);
}

typedef struct {
  char *memory;
  size_t bytes, share;
} zeroing;

static void zero_share(void *job, int worker, void *note) {
  (void)note;
  const zeroing *all = job;
  const size_t first = (size_t)worker * all->share;
  if (first < all->bytes)
    memset(all->memory + first, 0, all->bytes - first < all->share ? all->bytes - first : all->share);
}

/* Each thread touches first the part that launches will give it, which places the pages near it. The pool is
 * not waited for: its kernel may need the lock that our caller holds. */
teff_status host_zero(backend_stream *stream, void *memory, size_t bytes) {
  (void)stream;
  if (bytes >= PARALLEL_ZERO && pool_size() > 1) {
    zeroing all = {memory, bytes, round_up(bytes / (size_t)pool_size() + 1, CACHE_LINE)};
    if (pool_run(&(pool_task){.share = zero_share, .job = &all}, false) == TEFF_OK) return TEFF_OK;
  }
  memset(memory, 0, bytes);
  return TEFF_OK;
}
