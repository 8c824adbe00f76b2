/* Borrows the threads of the program's OpenMP runtime, which is found at run time. gcc's, LLVM's and Intel's
 * runtimes all have the entry point that gcc compiles `omp parallel` to. */
#include "backend/cpu/borrowed_pool.h"

#include <dlfcn.h>
#include <pthread.h>

#define OPENMP_FUNCTIONS(X) \
  X(omp_get_thread_num)     \
  X(omp_get_num_threads) X(omp_get_max_threads) X(omp_get_active_level) X(omp_get_max_active_levels)

#define DECLARE(name) int (*name)(void);
static struct {
  void (*GOMP_parallel)(void (*body)(void *data), void *data, unsigned threads, unsigned flags);
  OPENMP_FUNCTIONS(DECLARE)
} openmp;

/* gcc's runtime hangs in a child of fork, waiting for threads that only the parent has. */
static bool forked;

typedef struct {
  teff_share *share;
  void *job;
  int count;
} region;

/* The team may be smaller than was asked for, under OMP_DYNAMIC or OMP_THREAD_LIMIT. The thread sanitizer
 * cannot see the runtime order these reads after the caller's writes. */
__attribute__((no_sanitize("thread"))) static void run_member(void *data) {
  const region own = {((region *)data)->share, ((region *)data)->job, ((region *)data)->count};
  const int members = openmp.omp_get_num_threads();
  for (int worker = openmp.omp_get_thread_num(); worker < own.count; worker += members)
    own.share(own.job, worker);
}

static void run_region(teff_share *share, void *job, int count, void *context) {
  (void)context;
  /* It seldom changes, so the members find it in their caches. */
  static _Thread_local struct {
    _Alignas(LINE_PAIR) region last;
  } own;
  if (own.last.share != share || own.last.job != job || own.last.count != count)
    own.last = (region){share, job, count};
  openmp.GOMP_parallel(run_member, &own.last, (unsigned)count, 0);
}

static int count_here(int count) {
  if (forked || openmp.omp_get_active_level() >= openmp.omp_get_max_active_levels()) return 1;
  return count ? count : openmp.omp_get_max_threads();
}

static void note_fork(void) { forked = true; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

/* A runtime that the program linked comes first, then one that a plug-in brought, then any that is installed.
 * The library stays loaded, since its threads outlive Teff's use of them. */
static void *find_runtime(void) {
  static const char *const names[] = {"libgomp.so.1", "libomp.so.5", "libomp.so", "libiomp5.so"};
  enum { NAMES = sizeof names / sizeof *names };
  void *library = dlsym(RTLD_DEFAULT, "GOMP_parallel") ? dlopen(NULL, RTLD_LAZY) : NULL;
  for (size_t k = 0; k < NAMES && !library; k++) library = dlopen(names[k], RTLD_LAZY | RTLD_NOLOAD);
  for (size_t k = 0; k < NAMES && !library; k++) library = dlopen(names[k], RTLD_LAZY);
  return library;
}

teff_status borrow_openmp(int threads) {
  void *library = find_runtime();
  if (!library)
    return fail(TEFF_ERROR_BACKEND,
                "no OpenMP runtime is loaded or installed; link with -fopenmp, or use the threads back end");
#define LOOK_UP(name)                                    \
  if (!(*(void **)&openmp.name = dlsym(library, #name))) \
    return fail(TEFF_ERROR_BACKEND, "the OpenMP runtime lacks %s; Teff needs one for OpenMP 4.0", #name);
  LOOK_UP(GOMP_parallel)
  OPENMP_FUNCTIONS(LOOK_UP)
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  borrowed = (borrowed_pool){{run_region, threads, NULL}, count_here, true, true};
  return TEFF_OK;
}
