/* Takes the steps that its arguments name, and then prints the threads and processors that Teff uses.
 *
 *   load=LIBRARY   loads a library privately, as Python does
 *   region         runs a parallel region in the runtime that was loaded last, or else in the linked one
 *   bind=NUMBER    binds this thread to a processor, as some MPI libraries do
 *   restart        starts and stops Teff
 *   thread         prints from a new thread
 *   mpi            runs MPI_Init from the library that was loaded last, and MPI_Finalize at the end */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *require(void *found) {
  if (found) return found;
  fprintf(stderr, "%s\n", dlerror());
  exit(EXIT_FAILURE);
}

static void call_teff(const char *name) {
  void (*function)(void);
  *(void **)&function = require(dlsym(require(dlopen(PROCESSORS_LIBRARY, RTLD_NOW)), name));
  function();
}

static void *print(void *unused) {
  call_teff("print_processors");
  return unused;
}

static void do_nothing(void *unused) { (void)unused; }

static void run_region(void *library) {
  void (*parallel)(void (*body)(void *data), void *data, unsigned threads, unsigned flags);
  *(void **)&parallel = require(dlsym(library, "GOMP_parallel"));
  parallel(do_nothing, NULL, 0, 0);
}

static void bind_to(long processor) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(processor, &mask);
  if (sched_setaffinity(0, sizeof mask, &mask) != 0) abort();
}

int main(int argc, char **argv) {
  void *library = RTLD_DEFAULT;
  int (*initialize)(int *count, char ***arguments), (*finalize)(void) = NULL;
  int on_new_thread = 0;
  for (int k = 1; k < argc; k++) {
    if (strncmp(argv[k], "load=", 5) == 0) library = require(dlopen(argv[k] + 5, RTLD_NOW));
    if (strcmp(argv[k], "region") == 0) run_region(library);
    if (strncmp(argv[k], "bind=", 5) == 0) bind_to(strtol(argv[k] + 5, NULL, 10));
    if (strcmp(argv[k], "restart") == 0) call_teff("start_and_stop");
    on_new_thread |= strcmp(argv[k], "thread") == 0;
    if (strcmp(argv[k], "mpi") != 0) continue;
    *(void **)&initialize = require(dlsym(library, "MPI_Init"));
    *(void **)&finalize = require(dlsym(library, "MPI_Finalize"));
    initialize(NULL, NULL);
  }
  pthread_t thread;
  if (!on_new_thread)
    print(NULL);
  else if (pthread_create(&thread, NULL, print, NULL) != 0 || pthread_join(thread, NULL) != 0)
    abort();
  return finalize ? finalize() : 0;
}
