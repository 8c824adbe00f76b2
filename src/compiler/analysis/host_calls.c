/* Functions that exist only on the host, and what a kernel can do without each. */
#include "compiler/analysis/refusal.h"
#include "compiler/common/sections.h"
#include "compiler/lower/passes.h"
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

#define OUTSIDE "call it before or after the launch, or make this a TEFF_HOST_KERNEL"
#define EXCLUSION_CURE                                                                                    \
  "combine results in a reduce or scatter role, or make each update atomic with teff_atomic_add and its " \
  "relatives; do not just remove it, since iterations run at the same time"
#define PRINTING_CURE "print with printf, puts, putchar, or fprintf that names stdout or stderr directly"

const refusal wide_atomic = {.deed = "makes an atomic access that is over 8 bytes wide, or misaligned",
                             .cure = "use teff_atomic_add and its relatives, which take any type"};

/* The first row that matches counts. */
static const struct {
  const char *callees, *deed, *cure;
} known_calls[] = {
    {HOST_ASSEMBLY_MARKER, "uses inline assembly for the host's processor", "write it in C, or " GUARD_CURE},
    {"llvm.x86.* llvm.aarch64.*", "uses an intrinsic of the host's processor",
     "write it in plain C, or " GUARD_CURE},
    {"llvm.va_start*", "calls a function with variable arguments",
     "pass the arguments in an array or a struct"},
    {"__errno_location", "uses 'errno', which exists only on the host",
     "test the result instead, with isnan or isinf for instance"},
    {"__ctype_*", "uses the tables of <ctype.h>, which exist only on the host",
     "compare the characters directly"},
    {"__kmpc_critical* " CRITICAL_ENTRY, "enters an 'omp critical' section, which a GPU does not have",
     EXCLUSION_CURE},
    {"omp_set_lock omp_unset_lock omp_test_lock omp_set_nest_lock omp_unset_nest_lock omp_test_nest_lock "
     "pthread_mutex_* pthread_spin_* pthread_rwlock_* mtx_* sem_*",
     NULL, EXCLUSION_CURE},
    {"omp_get_thread_num omp_get_num_threads omp_get_max_threads pthread_self thrd_current", NULL,
     "keep what each thread had of its own in a local variable, or in a reduce or scatter role"},
    {"omp_get_wtime clock clock_gettime gettimeofday time timespec_get", NULL,
     "read the clock before the launch and after teff_wait, or run with TEFF_PROFILE=1"},
    {"__kmpc_* __tgt_*", "uses OpenMP's runtime, which exists only on the host",
     "remove the directives there, so that each iteration of the kernel runs that code serially, but keep "
     "any "
     "'omp atomic'"},
    {"omp_* acc_* MPI_* PMPI_* teff_*", NULL, OUTSIDE},
    {"malloc calloc realloc reallocarray free aligned_alloc memalign posix_memalign strdup strndup", NULL,
     "use a local array of constant size, a view made before the launch, or in a TEFF_TEAM_KERNEL a "
     "scratch(T, rank, name) role"},
    {"qsort qsort_r", NULL,
     "sort a short array with an insertion sort in plain C, or sort a view outside the kernel with teff_sort "
     "or teff_sort_by_key"},
    {"rand rand_r srand random random_r srandom drand48* erand48* lrand48* nrand48* mrand48* jrand48* "
     "srand48* "
     "arc4random*",
     NULL, "draw from teff_random_stream(seed, index), of <teff/random.h>"},
    {"exit _exit _Exit quick_exit raise", NULL,
     "use assert or abort, or report the failure through a reduce role"},
    {"setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp", NULL,
     "return a status from each function instead"},
    {"fflush", NULL, "remove the call: what a kernel prints appears at the next wait"},
    {"fprintf vprintf vfprintf dprintf fputs fputc putc fwrite perror", NULL,
     PRINTING_CURE "; for a file, store the data in a view and write that after the launch"},
    {"sprintf snprintf vsprintf vsnprintf asprintf", NULL,
     "give printf the numbers themselves, or store them in a view and format them after the launch"},
};

const char *cure_for_missing(const program *whole) {
  const char *cure = "compile the file that defines it with teffcc and link it as an object or from a static "
                     "library; without its source, use it only outside the kernel or in a TEFF_HOST_KERNEL";
  for (size_t i = 0; i < whole->unit_count; i++)
    if (*whole->units[i].complaint)
      cure = format("%s\n  note: it may be in a part of %s that clang could not compile:\n%s", cure,
                    whole->units[i].source, whole->units[i].complaint);
  return cure;
}

static bool is_in_c_library(const char *name) {
  static const char *const libraries[] = {LIBC_SO, LIBM_SO, LIBPTHREAD_SO, LIBDL_SO};
  for (size_t i = 0; i < COUNT_OF(libraries); i++) {
    void *library = dlopen(libraries[i], RTLD_LAZY);
    if (library && dlsym(library, name)) return true;
  }
  return false;
}

/* The name in the source, for the functions that glibc's headers or teffcc rename. */
static const char *written_name(const char *name) {
  if (matches(name, "__isoc99_* __isoc23_*")) return name + strlen("__isoc99_");
  if (!ends_with(name, HOST_VARIABLE_SUFFIX)) return name;
  return format("%.*s", (int)(strlen(name) - strlen(HOST_VARIABLE_SUFFIX)), name);
}

refusal check_host_call(const char *name, const program *whole) {
  name = written_name(name);
  if (starts_with(name, "__atomic_")) return wide_atomic;
  /* The first is refused with its complaint. The others end a construct whose start is refused. */
  if (matches(name, UNCOMPILED_MARKER " " CRITICAL_EXIT " __kmpc_end_*")) return (refusal){0};
  const char *deed = format("calls '%s', which exists only on the host", name);
  for (size_t i = 0; i < COUNT_OF(known_calls); i++)
    if (matches(name, known_calls[i].callees))
      return (refusal){.deed = known_calls[i].deed ? known_calls[i].deed : deed, .cure = known_calls[i].cure};
  if (starts_with(name, "llvm.")) return (refusal){0};
  if (!is_in_c_library(name)) return (refusal){.deed = deed, .cure = cure_for_missing(whole)};
  return (refusal){.deed = deed,
                   .cure = "call it outside the kernel and pass what it gives in a value or a view, write "
                           "what you need of it in plain C, or make this a TEFF_HOST_KERNEL"};
}
