#include "jit/compiler.h"

#include "base/settings.h"
#include "jit/cache.h"
#include "jit/process.h"
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <teff/runtime.h>
#include <unistd.h>

/* A typical kernel takes a hundredth of the first. The second keeps a process that can start no other from
 * trying at each launch. */
enum { WAIT_SECONDS = 5, RETRY_SECONDS = 1 };

/* Code that is not in the cache by then is asked for in the usual way, which reports what went wrong. */
enum { PATIENT_SECONDS = 20 };

static char beside_library[PATH_MAX], suggested[PATH_MAX], path[PATH_MAX];
static digest identity;
static bool exists;

/* A run that outlasts the wait goes on alone, and no other starts until it has ended. */
static compiler_process run;
static digest key_of_run;
static double retry_time;

/* The process in which a thread is using the above, or 0. A child of fork finds its parent's number. */
static _Atomic pid_t user;

static bool take_turn(void) {
  const pid_t self = getpid();
  return atomic_exchange(&user, self) != self;
}

static void end_turn(void) { user = 0; }

/* teff_compiler reads these without the lock. */
static atomic_int compiled, cached;
static _Atomic double waited;
static atomic_bool has_problem;
static char problem[400];

__attribute__((format(printf, 1, 2))) static void note_problem(const char *format, ...) {
  if (has_problem) return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(problem, sizeof problem, format, arguments);
  va_end(arguments);
  has_problem = true;
}

/* The loader's name for the library may be relative, so it is resolved before the program can change folder.
 */
__attribute__((constructor)) static void look_beside_library(void) {
  Dl_info library;
  char real[PATH_MAX];
  if (dladdr(path, &library) && strstr(library.dli_fname, "libteff.so") && realpath(library.dli_fname, real))
    snprintf(beside_library, sizeof beside_library, "%.*s/teff/teff-compiler", PATH_MAX - 32, dirname(real));
}

void suggest_compiler(const char *given) {
  if (!*suggested) snprintf(suggested, sizeof suggested, "%s", given);
}

static void choose_path(void) {
  size_t length;
  const char *given = trim(secure_getenv("TEFF_COMPILER"), &length);
  if (strcmp(normal_word(given).text, "off") == 0) {
    note_problem("TEFF_COMPILER is off");
    return;
  }
  if (!length) {
    given = *suggested && access(beside_library, F_OK) ? suggested : beside_library;
    length = strlen(given);
  }
  char named[PATH_MAX];
  snprintf(named, sizeof named, "%.*s", (int)length, given);
  exists = realpath(named, path) && identify_program(path, &identity) && access(path, X_OK) == 0;
  if (exists) return;
  note_problem("it cannot be run: %s", strerror(errno));
  memcpy(path, named, sizeof path);
}

static void find_compiler(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_path);
}

teff_compiler_info teff_compiler(void) {
  find_compiler();
  return (teff_compiler_info){path, has_problem ? problem : NULL, compiled, cached, waited};
}

code_request describe_kernel(const teff_kernel_ *kernel, uint32_t target, int layout, unsigned mode) {
  code_request request = {.abi = TEFF_ABI_,
                          .target = target,
                          .layout = (uint32_t)layout,
                          .mode = mode,
                          .traits = (uint32_t)kernel->traits,
                          .rank = (uint32_t)kernel->rank,
                          .partial_size = (uint32_t)kernel->partial_size,
                          .block_size = (uint32_t)kernel->block_size,
                          .link_count = 1};
  snprintf(request.name, sizeof request.name, "%s", kernel->name);
  return request;
}

static void discard_run(void) {
  end_compiler_process(&run);
  free(run.reply);
  run = (compiler_process){0};
  key_of_run = (digest){0};
}

digest key_of_order(const code_order *order) {
  find_compiler();
  digest key = add_to_digest(identity, &order->fixed, sizeof order->fixed);
  key = add_to_digest(key, order->links, order->fixed.link_count * sizeof *order->links);
  if (order->tiles) key = add_to_digest(key, order->tiles, sizeof *order->tiles);
  return add_to_digest(key, order->steps, order->fixed.step_count * sizeof *order->steps);
}

static int start_run(const code_order *order, digest key, const char *task) {
  const size_t links = order->fixed.link_count * sizeof *order->links,
               steps = order->fixed.step_count * sizeof *order->steps;
  size_t size = sizeof key + sizeof order->fixed + links + steps + (order->tiles ? sizeof *order->tiles : 0);
  for (uint32_t k = 0; k < order->fixed.link_count; k++) size += order->links[k].bitcode_size;
  char *request = malloc(size);
  if (!request) return ENOMEM;
  char *end = mempcpy(mempcpy(request, &key, sizeof key), &order->fixed, sizeof order->fixed);
  end = mempcpy(end, order->links, links);
  if (steps) end = mempcpy(end, order->steps, steps);
  if (order->tiles) end = mempcpy(end, order->tiles, sizeof *order->tiles);
  for (uint32_t k = 0; k < order->fixed.link_count; k++)
    end = mempcpy(end, order->bitcode[k], order->links[k].bitcode_size);
  discard_run();
  key_of_run = key;
  return start_compiler_process(&run, path, task, request, size);
}

static void explain_failure(const char *name) {
  size_t line = 0;
  while (line < run.reply_size && run.reply[line] >= ' ' && run.reply[line] <= '~') line++;
  if (line)
    note_problem("it failed on kernel %s: %.*s", name, (int)line, run.reply);
  else if (WIFSIGNALED(run.status))
    note_problem("it was killed on kernel %s: %s", name, strsignal(WTERMSIG(run.status)));
  else
    note_problem("it gave no code for kernel %s", name);
}

static code_outcome take_reply(const code_order *order, char **packed) {
  const bool is_whole = break_seal(key_of_run, run.reply, run.reply_size) > 0;
  if (is_whole) {
    *packed = run.reply;
    run.reply = NULL;
    compiled++;
  } else {
    explain_failure(order->fixed.name);
  }
  discard_run();
  return is_whole ? CODE_MADE : CODE_REFUSED;
}

static bool is_busy(void) {
  return run.child ? !await_compiler_process(&run, 0) : monotonic_seconds() < retry_time;
}

static code_outcome run_compiler(const code_order *order, digest key, char **packed) {
  if (is_busy()) return CODE_LATER;
  if (same_digest(key, key_of_run)) return take_reply(order, packed);

  const double start = monotonic_seconds();
  const int error = start_run(order, key, "specialize");
  if (error) {
    note_problem("it could not be started: %s", strerror(error));
    discard_run();
    if (error != ENOMEM && error != EAGAIN && error != EMFILE && error != ENFILE) return CODE_REFUSED;
    retry_time = start + RETRY_SECONDS;
    return CODE_LATER;
  }
  const bool has_ended = await_compiler_process(&run, WAIT_SECONDS);
  waited = waited + monotonic_seconds() - start;
  if (has_ended) return take_reply(order, packed);
  note_problem("it took over %d seconds for kernel %s", WAIT_SECONDS, order->fixed.name);
  return CODE_LATER;
}

static bool take_from_cache(digest key, char **packed) {
  if ((*packed = find_in_cache(key, &(size_t){0}))) cached++;
  return *packed;
}

code_outcome obtain_code(const code_order *order, digest key, char **packed) {
  if (!exists) return CODE_REFUSED;
  if (take_from_cache(key, packed)) return CODE_MADE;
  if (!take_turn()) return CODE_LATER;
  const code_outcome outcome = run_compiler(order, key, packed);
  end_turn();
  return outcome;
}

/* The first process ends once it has read the request, and leaves the work to a child of its own. */
static bool start_in_background(const code_order *order, digest key) {
  const double start = monotonic_seconds();
  const bool has_started = !is_busy() && start_run(order, key, "prepare") == 0 &&
                           await_compiler_process(&run, WAIT_SECONDS) && run.status == 0 && !run.reply_size;
  waited = waited + monotonic_seconds() - start;
  if (!run.child) discard_run();
  return has_started;
}

code_outcome obtain_code_later(const code_order *order, digest key, double *since, char **packed) {
  const bool is_overdue = *since != 0 && monotonic_seconds() > *since + PATIENT_SECONDS;
  if (!exists || is_overdue || !can_store_in_cache()) return obtain_code(order, key, packed);
  if ((*packed = find_in_cache(key, &(size_t){0}))) {
    atomic_fetch_add(*since == 0 ? &cached : &compiled, 1);
    return CODE_MADE;
  }
  if (*since != 0 || !take_turn()) return CODE_LATER;
  const bool has_started = start_in_background(order, key);
  end_turn();
  if (!has_started) return obtain_code(order, key, packed);
  *since = monotonic_seconds();
  return CODE_LATER;
}

bool compiler_is_busy(void) {
  if (!take_turn()) return true;
  const bool answer = is_busy();
  end_turn();
  return answer;
}

void stop_compiler(void) {
  if (!take_turn()) return;
  discard_run();
  end_turn();
}

/* Another thread may still be in a launch, so this leaves the record alone. */
__attribute__((destructor)) static void end_overdue_run(void) {
  if (run.child && run.parent == getpid() && waitpid(run.child, NULL, WNOHANG) == 0)
    kill(-run.child, SIGKILL);
}
