#include "intercept.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Relaxed, so that ThreadSanitizer sees no order that the library lacks. */
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#define ADD(variable, amount) __atomic_add_fetch(&(variable), amount, __ATOMIC_RELAXED)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static holdings held;
static long calls, doomed_call;
static bool failure_lasts;
static unsigned wait_delay;
static const char *doomed_prefix, *first_failed;

void fail_call(long number, bool lasting) {
  STORE(calls, 0);
  STORE(failure_lasts, lasting);
  STORE(doomed_call, number);
}

void fail_calls_named(const char *prefix) { STORE(doomed_prefix, prefix); }

void delay_waits(unsigned microseconds) { STORE(wait_delay, microseconds); }

const char *stop_failing(void) {
  STORE(doomed_call, 0);
  STORE(doomed_prefix, NULL);
  return __atomic_exchange_n(&first_failed, NULL, __ATOMIC_RELAXED);
}

holdings libteff_holds(void) {
  return (holdings){LOAD(held.host_blocks), LOAD(held.threads), LOAD(held.driver_objects),
                    LOAD(held.device_bytes)};
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool should_fail(const char *name, bool counted) {
  const long doomed = LOAD(doomed_call), number = doomed && counted ? ADD(calls, 1) : -1;
  const char *prefix = LOAD(doomed_prefix);
  if (number != doomed && !(number > doomed && LOAD(failure_lasts)) && !(prefix && starts_with(name, prefix)))
    return false;
  if (!LOAD(first_failed)) STORE(first_failed, name);
  errno = ENOMEM;
  return true;
}

/* The C library. A memory stream counts as the buffer that it leaves. */

#define ALLOCATOR(Result, name, failure, parameters, ...)                       \
  static Result own_##name parameters {                                         \
    Result result = should_fail(#name, true) ? (failure) : (name)(__VA_ARGS__); \
    ADD(held.host_blocks, result != (failure));                                 \
    return result;                                                              \
  }
ALLOCATOR(void *, malloc, NULL, (size_t bytes), bytes)
ALLOCATOR(void *, calloc, NULL, (size_t count, size_t size), count, size)
ALLOCATOR(void *, aligned_alloc, NULL, (size_t alignment, size_t bytes), alignment, bytes)
ALLOCATOR(char *, strdup, NULL, (const char *text), text)
ALLOCATOR(char *, strndup, NULL, (const char *text, size_t most), text, most)
ALLOCATOR(FILE *, open_memstream, NULL, (char **text, size_t *length), text, length)
ALLOCATOR(locale_t, newlocale, NULL, (int mask, const char *name, locale_t base), mask, name, base)
ALLOCATOR(void *, mmap, MAP_FAILED, (void *at, size_t bytes, int access, int flags, int file, off_t offset),
          at, bytes, access, flags, file, offset)

static void *own_realloc(void *memory, size_t bytes) {
  if (!memory) return own_malloc(bytes);
  return should_fail("realloc", true) ? NULL : realloc(memory, bytes);
}

static int own_posix_memalign(void **memory, size_t alignment, size_t bytes) {
  const int error = should_fail("posix_memalign", true) ? ENOMEM : posix_memalign(memory, alignment, bytes);
  ADD(held.host_blocks, !error);
  return error;
}

void free_from_libteff(void *memory) {
  ADD(held.host_blocks, -(memory != NULL));
  free(memory);
}

static void own_freelocale(locale_t locale) {
  ADD(held.host_blocks, -1);
  freelocale(locale);
}

static int own_munmap(void *memory, size_t bytes) {
  ADD(held.host_blocks, -1);
  return munmap(memory, bytes);
}

static int own_pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *),
                              void *argument) {
  const int error =
      should_fail("pthread_create", true) ? EAGAIN : pthread_create(thread, options, run, argument);
  ADD(held.threads, !error);
  return error;
}

static int own_pthread_join(pthread_t thread, void **result) {
  ADD(held.threads, -1);
  return pthread_join(thread, result);
}

/* The driver, whose functions take up to eleven integers and pointers. */

#define WORDS(type) type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k
typedef int driver_function(WORDS(uintptr_t));

enum { DRIVER_OUT_OF_MEMORY = 2, DRIVER_UNKNOWN_ERROR = 999, MOST_FUNCTIONS = 64 };

typedef struct {
  char name[64];
  driver_function *real;
  bool takes, gives_back, waits, reliable, moves_bytes;
} driver_entry;

static driver_entry entries[MOST_FUNCTIONS];
static int (*find_range)(uintptr_t *base, size_t *bytes, uintptr_t address);

static long device_bytes_at(uintptr_t address) {
  size_t bytes = 0;
  find_range(NULL, &bytes, address);
  return (long)bytes;
}

/* The streams that have had a kernel since the driver last waited for them. Each thread knows only its own
 * launches. */
enum { MOST_STREAMS = 16 };
static _Thread_local uintptr_t unawaited[MOST_STREAMS];

static void replace_stream(uintptr_t old, uintptr_t stream) {
  size_t place = 0;
  while (place < MOST_STREAMS && unawaited[place] != old) place++;
  if (place < MOST_STREAMS) unawaited[place] = stream;
}

static void follow_streams(const char *name, uintptr_t first, uintptr_t ninth) {
  enum { STREAM_IN_CONFIGURATION = 4 };
  if (strcmp(name, "cuStreamSynchronize") == 0) replace_stream(first, 0);
  if (!starts_with(name, "cuLaunchKernel")) return;
  const uintptr_t stream =
      starts_with(name, "cuLaunchKernelEx") ? ((const uintptr_t *)first)[STREAM_IN_CONFIGURATION] : ninth;
  replace_stream(stream, 0);
  replace_stream(0, stream);
}

bool driver_has_unawaited_kernels(void) {
  bool any = false;
  for (size_t k = 0; k < MOST_STREAMS; k++) any |= unawaited[k] != 0;
  return any;
}

static int call_driver(const driver_entry *entry, WORDS(uintptr_t)) {
  if (entry->waits && LOAD(wait_delay)) usleep(LOAD(wait_delay));
  const bool fails = !entry->reliable && should_fail(entry->name, !entry->waits);
  if (fails && !entry->gives_back) return entry->waits ? DRIVER_UNKNOWN_ERROR : DRIVER_OUT_OF_MEMORY;
  if (entry->moves_bytes && entry->gives_back) ADD(held.device_bytes, -device_bytes_at(a));
  const int error = entry->real(a, b, c, d, e, f, g, h, i, j, k);
  if (error) return error;
  follow_streams(entry->name, a, i);
  if (entry->moves_bytes && entry->takes) ADD(held.device_bytes, device_bytes_at(*(const uintptr_t *)a));
  ADD(held.driver_objects, entry->takes - entry->gives_back);
  /* A context takes long to make, so the first one outlives teff_shutdown. */
  static bool kept;
  if (entry->takes && strstr(entry->name, "PrimaryCtx") && !kept) kept = !entry->real(WORDS());
  return fails ? DRIVER_UNKNOWN_ERROR : 0;
}

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_ENTRY(X) \
  EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
#define DEFINE_WRAPPER(octal) \
  static int wrapper_##octal(WORDS(uintptr_t)) { return call_driver(&entries[octal], WORDS()); }
#define NAME_WRAPPER(octal) wrapper_##octal,
EACH_ENTRY(DEFINE_WRAPPER)
static driver_function *const wrappers[MOST_FUNCTIONS] = {EACH_ENTRY(NAME_WRAPPER)};

#define HAS_ANY(name, ...) has_any(name, (const char *const[]){__VA_ARGS__, NULL})
static bool has_any(const char *name, const char *const *parts) {
  while (*parts && !strstr(name, *parts)) parts++;
  return *parts != NULL;
}

static void *own_dlsym(void *library, const char *name) {
  void *real = dlsym(library, name);
  if (!real || !starts_with(name, "cu")) return real;
  driver_entry *entry = entries;
  while (entry->real && strcmp(entry->name, name) != 0)
    if (++entry == entries + MOST_FUNCTIONS) abort();
  *entry =
      (driver_entry){.takes = HAS_ANY(name, "Alloc", "Register", "Create", "Instantiate", "Load", "Retain"),
                     .gives_back = HAS_ANY(name, "Free", "Unregister", "Destroy", "Unload", "Release"),
                     .waits = HAS_ANY(name, "Synchronize", "Query"),
                     .reliable = HAS_ANY(name, "GetErrorString", "CtxGetCurrent"),
                     .moves_bytes = HAS_ANY(name, "cuMemAlloc", "cuMemFree_")};
  snprintf(entry->name, sizeof entry->name, "%s", name);
  *(void **)&entry->real = real;
  *(void **)&find_range = dlsym(library, "cuMemGetAddressRange_v2");
  return __extension__(void *) wrappers[entry - entries];
}

/* libteff's imports. */

typedef void any_function(void);
#define REPLACE(name) {#name, (any_function *)own_##name}
static const struct {
  const char *name;
  any_function *function;
} replacements[] = {
    REPLACE(malloc),        REPLACE(calloc),         REPLACE(realloc),
    REPLACE(aligned_alloc), REPLACE(posix_memalign), REPLACE(strdup),
    REPLACE(strndup),       REPLACE(open_memstream), {"free", (any_function *)free_from_libteff},
    REPLACE(newlocale),     REPLACE(freelocale),     REPLACE(mmap),
    REPLACE(munmap),        REPLACE(pthread_create), REPLACE(pthread_join),
    REPLACE(dlsym)};

static uintptr_t dynamic_value(const struct link_map *library, long tag) {
  for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

static void replace_imports(const struct link_map *library, long table_tag, long size_tag) {
  const ElfW(Sym) *symbols = (const void *)dynamic_value(library, DT_SYMTAB);
  const char *names = (const char *)dynamic_value(library, DT_STRTAB);
  const ElfW(Rela) *table = (const void *)dynamic_value(library, table_tag);
  const uintptr_t page = (uintptr_t)getpagesize();
  for (size_t k = 0; table && symbols && names && k < dynamic_value(library, size_tag) / sizeof *table; k++) {
    const char *name = names + symbols[ELF64_R_SYM(table[k].r_info)].st_name;
    const uintptr_t slot = library->l_addr + table[k].r_offset;
    for (size_t which = 0; which < COUNT_OF(replacements); which++) {
      if (strcmp(name, replacements[which].name) != 0) continue;
      if (mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE) != 0) abort();
      *(any_function **)slot = replacements[which].function;
    }
  }
}

__attribute__((constructor)) static void intercept(void) {
  const struct link_map *library = _r_debug.r_map;
  while (library && !strstr(library->l_name, "libteff.so")) library = library->l_next;
  if (!library) abort();
  replace_imports(library, DT_JMPREL, DT_PLTRELSZ);
  replace_imports(library, DT_RELA, DT_RELASZ);
}
