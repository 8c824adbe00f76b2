/* Part of a program whose kernels reach its memory. The linker sends the program's calls of malloc and its
 * relatives here, so that libteff knows each block. All is weak, so a program's own wrappers win. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The linker takes a shared library's call for a use of the executable's wrapper, and would refuse a hidden
 * one. */
#ifdef TEFF_IN_LIBRARY_
#define HOOK __attribute__((weak, visibility("hidden")))
#else
#define HOOK __attribute__((weak, visibility("default")))
#endif

/* From this size on, new zero pages cost less than writing zeros, and lie where they are first touched. */
enum { LAZY_ZERO_BYTES = 128 << 10 };

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
void __real_free(void *block);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void *__real_memalign(size_t alignment, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);

static void *tracked(void *block, size_t bytes, size_t padded_bytes) {
  teff_track_(block, bytes, padded_bytes);
  return block;
}

/* A large block gets whole pages, so that a guard can protect all of it. Otherwise this gives NULL. */
static void *in_pages(size_t alignment, size_t bytes) {
  const size_t padded_bytes = teff_padded_size_(bytes), page = (size_t)getpagesize();
  void *block;
  if (!padded_bytes || !alignment || alignment & (alignment - 1)) return NULL;
  return __real_posix_memalign(&block, alignment > page ? alignment : page, padded_bytes)
             ? NULL
             : tracked(block, bytes, padded_bytes);
}

HOOK void *__wrap_malloc(size_t bytes) {
  void *block = in_pages(1, bytes);
  return block ? block : tracked(__real_malloc(bytes), bytes, 0);
}

HOOK void *__wrap_calloc(size_t count, size_t size) {
  size_t bytes;
  void *block = __builtin_mul_overflow(count, size, &bytes) ? NULL : in_pages(1, bytes);
  if (!block) return tracked(__real_calloc(count, size), bytes, 0);
  const size_t pages = bytes < LAZY_ZERO_BYTES ? 0 : bytes & -(size_t)getpagesize(),
               cleared = pages && madvise(block, pages, MADV_DONTNEED) == 0 ? pages : 0;
  memset((char *)block + cleared, 0, bytes - cleared);
  return block;
}

HOOK void *__wrap_realloc(void *block, size_t bytes) {
  if (!block) return __wrap_malloc(bytes);
  const size_t old_bytes = teff_untrack_(block, bytes != 0);
  void *moved = __real_realloc(block, bytes);
  if (!moved && bytes && old_bytes) teff_track_(block, old_bytes, 0);
  return tracked(moved, bytes, 0);
}

HOOK void *__wrap_reallocarray(void *block, size_t count, size_t size) {
  size_t bytes;
  if (!__builtin_mul_overflow(count, size, &bytes)) return __wrap_realloc(block, bytes);
  errno = ENOMEM;
  return NULL;
}

HOOK void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  void *block = in_pages(alignment, bytes);
  return block ? block : tracked(__real_aligned_alloc(alignment, bytes), bytes, 0);
}

HOOK void *__wrap_memalign(size_t alignment, size_t bytes) {
  void *block = in_pages(alignment, bytes);
  return block ? block : tracked(__real_memalign(alignment, bytes), bytes, 0);
}

HOOK void *__wrap_valloc(size_t bytes) { return __wrap_memalign((size_t)getpagesize(), bytes); }

HOOK int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
  void *paged = alignment >= sizeof(void *) ? in_pages(alignment, bytes) : NULL;
  const int error = paged ? (*block = paged, 0) : __real_posix_memalign(block, alignment, bytes);
  if (!paged && !error) teff_track_(*block, bytes, 0);
  return error;
}

HOOK char *__wrap_strdup(const char *text) {
  char *copy = __wrap_malloc(strlen(text) + 1);
  return copy ? strcpy(copy, text) : NULL;
}

HOOK void __wrap_free(void *block) {
  teff_untrack_(block, 0);
  __real_free(block);
}

/* Other libraries may free the program's blocks, so the program stands in front of the C library for them
 * too. The look-up may itself free a block, which then leaks. */
#ifdef TEFF_INTERPOSES_
static void *find_next(void **known, const char *name) {
  static __thread int is_looking;
  void *found = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (found || is_looking) return found;
  *(volatile int *)&is_looking = 1;
  __atomic_store_n(known, found = dlsym(RTLD_NEXT, name), __ATOMIC_RELAXED);
  *(volatile int *)&is_looking = 0;
  return found;
}

static void *next_free, *next_realloc;

/* A look-up clears the message of dlerror, so it must not first happen while that is being freed. */
static void find_both(void) {
  find_next(&next_free, "free");
  find_next(&next_realloc, "realloc");
}
__attribute__((used, section(".preinit_array"))) static void (*const first_of_all)(void) = find_both;

__attribute__((weak, visibility("default"))) void free(void *block) {
  void (*next)(void *) = find_next(&next_free, "free");
  teff_untrack_(block, 0);
  if (next) next(block);
}

__attribute__((weak, visibility("default"))) void *realloc(void *block, size_t bytes) {
  void *(*next)(void *, size_t) = find_next(&next_realloc, "realloc");
  const size_t old_bytes = teff_untrack_(block, bytes != 0);
  void *moved = next ? next(block, bytes) : NULL;
  if (old_bytes) teff_track_(moved || !bytes ? moved : block, moved ? bytes : old_bytes, 0);
  return moved;
}
#endif
