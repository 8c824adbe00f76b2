/* gcc's OpenMP runtime binds the first thread in its constructor, which may run before Teff's. The resolver
 * of an indirect function runs while the loader relocates, and so before every constructor. */
#include "backend/cpu/initial_mask.h"

#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux supports at most this many processors. */
enum { MOST_PROCESSORS = 8192, WORDS = MOST_PROCESSORS / (CHAR_BIT * sizeof(unsigned long)) };

static unsigned long words[WORDS];

/* A direct call could go through the procedure linkage table, which may not be relocated yet. */
static long (*volatile const system_call)(long number, ...) = syscall;

typedef void mask_getter(hwloc_cpuset_t mask);

static void copy_mask(hwloc_cpuset_t mask) { hwloc_bitmap_from_ulongs(mask, WORDS, words); }

/* The resolver runs before the sanitizers start, and in a static program before the stack has its canary. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define UNSANITIZED disable_sanitizer_instrumentation, no_sanitize("address", "thread", "undefined")
#else
#define UNSANITIZED no_sanitize("address", "thread", "undefined")
#endif
#if __has_attribute(no_stack_protector)
#define UNPROTECTED no_stack_protector
#else
#define UNPROTECTED optimize("no-stack-protector")
#endif

__attribute__((used, UNSANITIZED, UNPROTECTED)) static mask_getter *record_mask(void) {
  system_call(SYS_sched_getaffinity, 0L, sizeof words, words);
  return copy_mask;
}

/* It is hidden, not static, since clang exports a static one, and the loader then resolves it only at its
 * first call. */
__attribute__((visibility("hidden"), ifunc("record_mask"))) void get_recorded_mask(hwloc_cpuset_t mask);

void get_initial_mask(hwloc_cpuset_t mask) { get_recorded_mask(mask); }
