/* KOKKOS_TOOLS_LIBS: a profiler that was written for Kokkos, driven through its C symbols.
 *
 * Such tools keep one stack for the whole process, and some abort if its events do not nest. So kernels take
 * turns, and the tool hears of the regions of one thread at a time. */
#include "core/queue.h"
#include "tools/listener.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INTERFACE_VERSION = 20240906, MAX_ARGUMENTS = 64 };

/* Kokkos reports the address of a header of this size, which the data follows, and tools allow for that. */
enum { HEADER_BYTES = 128 };

typedef struct {
  char name[64];
} space;

typedef struct {
  bool requires_global_fencing, padding[255];
} tool_settings;

typedef struct {
  void (*fence)(uint32_t device), (*padding[31])(void);
} tool_actions;

static struct {
  void (*init)(int sequence, uint64_t version, uint32_t device_count, void *devices);
  void (*finalize)(void);
  void (*parse_args)(int count, char **arguments);
  void (*request_settings)(uint32_t count, tool_settings *settings);
  void (*provide_actions)(uint32_t count, tool_actions actions);
  void (*begin[EVENT_SCAN + 1])(const char *name, uint32_t device, uint64_t *id);
  void (*end[EVENT_SCAN + 1])(uint64_t id);
  void (*push)(const char *name);
  void (*pop)(void);
  void (*memory[2])(space where, const char *label, const void *address, uint64_t bytes); /* by `taken` */
  void (*begin_copy)(space to, const char *to_label, const void *to_data, space from, const char *from_label,
                     const void *from_data, uint64_t bytes);
  void (*end_copy)(void);
} tool;

static const struct {
  const char *name;
  void *pointer;
} symbols[] = {{"kokkosp_init_library", (void *)&tool.init},
               {"kokkosp_finalize_library", (void *)&tool.finalize},
               {"kokkosp_parse_args", (void *)&tool.parse_args},
               {"kokkosp_request_tool_settings", (void *)&tool.request_settings},
               {"kokkosp_provide_tool_programming_interface", (void *)&tool.provide_actions},
               {"kokkosp_begin_parallel_for", (void *)&tool.begin[EVENT_FOR]},
               {"kokkosp_begin_parallel_reduce", (void *)&tool.begin[EVENT_REDUCE]},
               {"kokkosp_begin_parallel_scan", (void *)&tool.begin[EVENT_SCAN]},
               {"kokkosp_end_parallel_for", (void *)&tool.end[EVENT_FOR]},
               {"kokkosp_end_parallel_reduce", (void *)&tool.end[EVENT_REDUCE]},
               {"kokkosp_end_parallel_scan", (void *)&tool.end[EVENT_SCAN]},
               {"kokkosp_push_profile_region", (void *)&tool.push},
               {"kokkosp_pop_profile_region", (void *)&tool.pop},
               {"kokkosp_deallocate_data", (void *)&tool.memory[false]},
               {"kokkosp_allocate_data", (void *)&tool.memory[true]},
               {"kokkosp_begin_deep_copy", (void *)&tool.begin_copy},
               {"kokkosp_end_deep_copy", (void *)&tool.end_copy}};

/* An event or a block that the tool heard of is marked with the session, which is 0 between two. */
static uint64_t session, last_session;
static tool_settings settings;
static pthread_t region_thread;
static size_t open_regions;
static const event *open_kernel;
static uint64_t kernel_id;
static _Thread_local bool in_callback;

#define CALL(function, ...)             \
  do {                                  \
    in_callback = true;                 \
    if (function) function __VA_ARGS__; \
    in_callback = false;                \
  } while (0)

static teff_status load_tool(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    return fail(TEFF_ERROR_ARGUMENT,
                "the profiler that KOKKOS_TOOLS_LIBS names cannot be loaded (%s); give the path of a Kokkos "
                "Tools library, or unset it",
                dlerror());
  bool found = false;
  for (size_t k = 0; k < sizeof symbols / sizeof *symbols; k++) {
    void *address = dlsym(library, symbols[k].name);
    memcpy(symbols[k].pointer, (void *)&address, sizeof address);
    found |= address != NULL;
  }
  if (found) return TEFF_OK;
  dlclose(library);
  return fail(
      TEFF_ERROR_ARGUMENT,
      "\"%s\" in KOKKOS_TOOLS_LIBS has no kokkosp_ function; give the path of a Kokkos Tools library, "
      "or unset it",
      path);
}

#define BLANKS " \t\r\n"

/* Only the first of the list is opened. A tool that filters events loads the next one itself. */
static teff_status open_tool(bool *wanted) {
  const char *list = getenv("KOKKOS_TOOLS_LIBS");
  if (list) list += strspn(list, BLANKS ";");
  *wanted = list && list[0];
  if (!*wanted) return TEFF_OK;
  size_t length = strcspn(list, ";");
  while (strchr(BLANKS, list[length - 1])) length--;
  char *path = strndup(list, length);
  const teff_status status = path ? load_tool(path) : out_of_memory();
  free(path);
  return status;
}

static void fence(uint32_t device) {
  (void)device;
  if (!in_callback) lock_core();
  (void)finish_all_queues();
  if (!in_callback) unlock_core();
}

/* The text stays, as a tool may keep pointers into it. */
static void pass_arguments(void) {
  static char *text, *arguments[MAX_ARGUMENTS + 1];
  static int count;
  const char *given = getenv("KOKKOS_TOOLS_ARGS");
  if (!text && given && (text = strdup(given))) {
    arguments[count++] = program_invocation_name;
    for (char *rest, *word = strtok_r(text, BLANKS, &rest); word && count < MAX_ARGUMENTS;
         word = strtok_r(NULL, BLANKS, &rest))
      arguments[count++] = word;
  }
  if (count) CALL(tool.parse_args, (count, arguments));
}

static void start_tool(void) {
  if (session) return;
  session = ++last_session;
  settings.requires_global_fencing = true;
  CALL(tool.init, (0, INTERFACE_VERSION, 0, NULL));
  CALL(tool.request_settings, (1, &settings));
  CALL(tool.provide_actions, (1, (tool_actions){.fence = fence}));
  pass_arguments();
}

static void end_kernel(void) {
  CALL(tool.end[open_kernel->kind], (kernel_id));
  open_kernel = NULL;
  announce_change();
}

/* A kernel is still open if it called exit. */
static void stop_tool(void) {
  if (!session) return;
  if (open_kernel) end_kernel();
  for (; open_regions > 0; open_regions--) CALL(tool.pop, ());
  CALL(tool.finalize, ());
  session = 0;
}

static bool needs_waits(void) { return session && settings.requires_global_fencing; }

/* Some tools abort on other names, so the debug back end's device goes by Cuda too. */
static space space_of(memory_kind kind) {
  static const space spaces[MEMORY_KINDS] = {[MEMORY_HOST] = {"Host"},
                                             [MEMORY_DEVICE] = {"Cuda"},
                                             [MEMORY_MANAGED] = {"CudaUVM"},
                                             [MEMORY_PINNED] = {"CudaHostPinned"}};
  return spaces[kind];
}

static space space_on(teff_side side) { return space_of(side == TEFF_HOST ? MEMORY_HOST : MEMORY_DEVICE); }

/* The kind of execution space, the device's number, and the instance, of which the default is 1. */
static uint32_t device_id(const char *backend_name) {
  enum { SERIAL = 0, OPENMP = 1, CUDA = 2, THREADS = 6 };
  const uint32_t kind = strcmp(backend_name, "cuda") == 0      ? CUDA
                        : strcmp(backend_name, "openmp") == 0  ? OPENMP
                        : strcmp(backend_name, "threads") == 0 ? THREADS
                                                               : SERIAL;
  return kind << 24 | (uint32_t)(kind == CUDA ? device_in_use().id : 0) << 17 | 1;
}

/* A transfer needs no turn: it keeps the lock from its beginning to its end. */
static void tell_begin(event *one) {
  if (one->kind == EVENT_REGION && inside_kernel()) return;
  while (open_kernel && !one->move) await_change();
  if (!session) return;
  if (one->move) {
    CALL(tool.begin_copy, (space_on(one->side), one->to_label, one->move->to, space_on(other_side(one->side)),
                           one->from_label, one->move->from, (uint64_t)one->bytes));
  } else if (one->kind == EVENT_REGION) {
    if (open_regions > 0 && !pthread_equal(region_thread, pthread_self())) return;
    region_thread = pthread_self();
    open_regions++;
    CALL(tool.push, (one->name));
  } else {
    open_kernel = one;
    kernel_id = 0;
    CALL(tool.begin[one->kind], (one->name, device_id(one->backend), &kernel_id));
  }
  one->tool_mark = session;
}

static void tell_end(const event *one) {
  while (one->kind == EVENT_REGION && one->tool_mark && open_kernel && !inside_kernel()) await_change();
  if (!session || one->tool_mark != session) return;
  if (one->move) {
    CALL(tool.end_copy, ());
  } else if (one->kind != EVENT_REGION) {
    end_kernel();
  } else if (!open_kernel) {
    open_regions--;
    CALL(tool.pop, ());
  }
}

static void tell_block(observed_block *memory, bool taken, size_t total) {
  (void)total;
  if (taken) memory->tool_mark = session;
  if (!session || memory->tool_mark != session) return;
  const void *header = (const void *)((uintptr_t)memory->data - HEADER_BYTES);
  CALL(tool.memory[taken], (space_of(memory->kind), memory->label, header, memory->bytes));
}

const listener kokkos_listener = {.open = open_tool,
                                  .start = start_tool,
                                  .stop = stop_tool,
                                  .needs_waits = needs_waits,
                                  .needs_each_launch = true,
                                  .begin = tell_begin,
                                  .end = tell_end,
                                  .memory = tell_block};
