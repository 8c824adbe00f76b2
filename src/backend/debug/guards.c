#include "backend/debug/guards.h"

#include "backend/debug/iteration.h"
#include "base/lock.h"
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <teff/span.h>
#include <unistd.h>

enum { LEAST_MARGIN = 1 << 20 };
#define MOST_MARGIN ((size_t)1 << 32)

/* The handler is in place only while some thread runs a launch, so the program's own sees every other fault.
 */
static pthread_mutex_t handler_lock = PTHREAD_MUTEX_INITIALIZER;
HOLD_ACROSS_FORK(handler_lock)
static int open_sets;
static struct sigaction previous;

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static guarded_copy *add_copy(guarded_copy **list, teff_index reach, guarded_copy wanted) {
  const double likely = (double)reach * (double)wanted.element_size + LEAST_MARGIN;
  wanted.margin = round_up((size_t)teff_min(likely, (double)MOST_MARGIN), page_size());
  wanted.page_bytes = round_up(wanted.bytes, page_size());
  wanted.next = *list;
  guarded_copy *made = malloc(sizeof *made);
  const size_t mapped = wanted.page_bytes + 2 * wanted.margin;
  char *mapping = made ? mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
  if (mapping != MAP_FAILED &&
      mprotect(mapping + wanted.margin, wanted.page_bytes, PROT_READ | PROT_WRITE) == 0) {
    *made = wanted;
    made->pages = mapping + wanted.margin;
    memset(made->pages, POISON, made->page_bytes - made->bytes);
    return *list = made;
  }
  if (mapping != MAP_FAILED) munmap(mapping, mapped);
  free(made);
  return NULL;
}

static void free_copies(guarded_copy *first) {
  for (guarded_copy *next; first; first = next) {
    next = first->next;
    munmap(first->pages - first->margin, first->page_bytes + 2 * first->margin);
    free(first);
  }
}

static void *fill_copy(const guard_set *guards, guarded_copy *copy) {
  copy->data = copy->pages + (guards->guards_the_starts ? 0 : copy->page_bytes - copy->bytes);
  return memcpy(copy->data, copy->home, copy->bytes);
}

static void report_write(const guarded_copy *copy) {
  set_failure("it writes through %s, which is read-only; remove the cast, or use a role that writes",
              copy->role);
  report_violation(TEFF_ERROR_ARGUMENT);
}

static void report_fault(const guarded_copy *copy, const char *address) {
  const teff_index distance = address - copy->data, size = (teff_index)copy->element_size;
  const teff_index index = (distance < 0 ? distance - size + 1 : distance) / size;
  if (distance >= 0 && distance < (teff_index)copy->bytes) {
    report_write(copy);
    return;
  }
  if (copy->is_array)
    set_failure("%s[%" PRId64 "] is outside the array, which has %zu elements", copy->role, index,
                copy->bytes / copy->element_size);
  else if (copy->writable)
    set_failure("it reaches %s[%" PRId64
                "], but %s points to a single value; write *%s, or use an inout_array role",
                copy->role, index, copy->role, copy->role);
  else
    set_failure("an index is outside %s, which is an array of %zu bytes", copy->role, copy->bytes);
  report_violation(TEFF_ERROR_ARGUMENT);
}

static const guarded_copy *find_around(const guarded_copy *copy, uintptr_t address) {
  while (copy && address - (uintptr_t)(copy->pages - copy->margin) >= copy->page_bytes + 2 * copy->margin)
    copy = copy->next;
  return copy;
}

/* If an error handler is installed, the access goes ahead on a fresh page, and the launch is then undone. */
static void on_fault(int number, siginfo_t *details, void *context) {
  (void)context;
  const debug_run *run = running_launch();
  const bool was_sent = details->si_code <= 0;
  const uintptr_t address = (uintptr_t)details->si_addr;
  const guarded_copy *copy = run && !was_sent ? find_around(run->guards.arrays, address) : NULL;
  if (run && !was_sent && !copy) copy = find_around(run->guards.cells[fiber_number()], address);
  if (copy) {
    report_fault(copy, details->si_addr);
    if (mprotect((void *)(address - address % page_size()), page_size(), PROT_READ | PROT_WRITE) == 0) return;
  }
  /* The instruction faults again, and so reaches the handler that was there before. */
  sigaction(number, &previous, NULL);
  if (was_sent) raise(number);
}

static void count_open_set(int change) {
  pthread_mutex_lock(&handler_lock);
  const struct sigaction own = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  if (open_sets == 0) sigaction(SIGSEGV, &own, &previous);
  open_sets += change;
  if (open_sets == 0) sigaction(SIGSEGV, &previous, NULL);
  pthread_mutex_unlock(&handler_lock);
}

void forget_other_fault_handlers(void) { previous = (struct sigaction){.sa_handler = SIG_DFL}; }

static size_t array_bytes(const launch_view *view) { return (size_t)view->box.extent[0] * view->role->size; }

static guarded_copy *find_array(const guard_set *guards, const launch_view *view) {
  guarded_copy *copy = is_array_role(view->role) ? guards->arrays : NULL;
  while (copy && (copy->home != view->data || copy->bytes != array_bytes(view))) copy = copy->next;
  return copy;
}

bool has_guarded_copy(const guard_set *guards, const launch_view *view) { return find_array(guards, view); }

bool guards_anything(const guard_set *guards) { return guards->arrays || guards->cells[0]; }

/* A host kernel may keep the addresses of elements. And a role must see what another writes to its elements,
 * which it does if both are the same array, and so have one copy. */
static bool can_be_copied(const launch *work, const launch_view *array) {
  if (!is_array_role(array->role) || !array->data || (work->kernel->traits & TEFF_ON_HOST_)) return false;
  for (const launch_view *other = work->views; other < work->views + work->view_count; other++) {
    const bool is_same =
        is_array_role(other->role) && other->data == array->data && array_bytes(other) == array_bytes(array);
    if (!is_same && other->handle.allocation == array->handle.allocation && meets_written(array, other))
      return false;
  }
  return true;
}

void refresh_arrays(guard_set *guards, const launch *work, char *arguments) {
  for (guarded_copy *copy = guards->arrays; copy; copy = copy->next) {
    mprotect(copy->pages, copy->page_bytes, PROT_READ | PROT_WRITE);
    fill_copy(guards, copy);
    if (!copy->writable) mprotect(copy->pages, copy->page_bytes, PROT_READ);
  }
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (has_guarded_copy(guards, view))
      memcpy(arguments + view->place, (const void *)&find_array(guards, view)->data, sizeof(char *));
}

void write_arrays_back(const guard_set *guards) {
  for (const guarded_copy *copy = guards->arrays; copy; copy = copy->next)
    if (copy->writable) memcpy(copy->home, copy->data, copy->bytes);
}

teff_status open_guards(guard_set *guards, const launch *work, int members, char *arguments) {
  const launch_view *end = work->views + work->view_count;
  *guards = (guard_set){.cells = (guarded_copy **)calloc((size_t)members, sizeof(guarded_copy *)),
                        .members = members,
                        .reach = work->count};
  if (!guards->cells) return out_of_memory();
  count_open_set(1);
  for (const launch_view *view = work->views; view < end; view++)
    guards->reach = teff_max(guards->reach, shape_count(view->box));
  for (const launch_view *view = work->views; view < end; view++) {
    if (!can_be_copied(work, view)) continue;
    guarded_copy *copy = find_array(guards, view);
    const guarded_copy wanted = {.role = view->role->name,
                                 .is_array = true,
                                 .home = view->data,
                                 .bytes = array_bytes(view),
                                 .element_size = view->role->size};
    if (!copy && !(copy = add_copy(&guards->arrays, guards->reach, wanted))) return out_of_memory();
    copy->writable |= view->access != TEFF_READ;
  }
  refresh_arrays(guards, work, arguments);
  return TEFF_OK;
}

void close_guards(guard_set *guards) {
  if (!guards->cells) return;
  count_open_set(-1);
  free_copies(guards->arrays);
  for (int member = 0; member < guards->members; member++) free_copies(guards->cells[member]);
  free((void *)guards->cells);
}

void *teff_lend_(const void *cell, size_t size, const char *role, int writable) {
  debug_run *run = running_launch();
  if (!run || size == 0) return (void *)cell;
  guarded_copy **list = &run->guards.cells[fiber_number()], *copy = *list;
  while (copy && copy->role != role) copy = copy->next;
  const guarded_copy wanted = {.role = role, .writable = writable, .bytes = size, .element_size = size};
  if (!copy && !(copy = add_copy(list, run->guards.reach, wanted))) {
    report_violation(out_of_memory());
    return (void *)cell;
  }
  copy->home = (char *)cell;
  return fill_copy(&run->guards, copy);
}

void teff_reclaim_(void) {
  const debug_run *run = running_launch();
  for (guarded_copy *copy = run ? run->guards.cells[fiber_number()] : NULL; copy; copy = copy->next) {
    if (copy->writable)
      memcpy(copy->home, copy->data, copy->bytes);
    else if (memcmp(copy->home, copy->data, copy->bytes) != 0)
      report_write(copy);
  }
}
