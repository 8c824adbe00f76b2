#include "core/touches.h"

#include "core/coherence.h"
#include "core/guard.h"
#include "core/symbols.h"
#include "tools/hooks.h"
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

enum { DEEPEST_CALLER = 16 };

static struct sigaction previous;

teff_status touch_on_host(allocation *record, teff_access access) {
  const char *who = "host code";
  /* Only pages that may be written can be pinned, which the next upload then does. */
  if (!record->opens && !record->readers && !is_current(record, TEFF_HOST) &&
      is_due_for_pinning(record->copies[TEFF_HOST]))
    access = TEFF_WRITE;
  const use held = use_of(record, access);
  /* Other code may write an array that was wrapped through a pointer to const. */
  TRY(hold_uses(&held, 1, access == TEFF_READ ? NOT_AN_OPEN : ONLY_MOVING, who));
  teff_status status = record->guard && !is_current(record, TEFF_HOST) ? fetch_pages(record, true) : TEFF_OK;
  if (status == TEFF_OK) status = prepare_uses(&held, 1, queue_on(TEFF_HOST), who);
  finish_uses(&held, 1, status == TEFF_OK ? queue_on(TEFF_HOST) : NULL);
  return status;
}

void lift_guards(void) {
  uintptr_t next = 0;
  for (const guard *own; (own = find_guard(next, UINTPTR_MAX));) {
    next = own->addresses.end;
    if (own->is_tracked && own->protection != (PROT_READ | PROT_WRITE))
      (void)touch_on_host(own->record, TEFF_WRITE);
  }
}

typedef struct {
  uintptr_t address;
  teff_access access;
  bool is_fault, is_lasting;
  void *callers[DEEPEST_CALLER];
  int caller_count;
  uint64_t changes; /* of protections, once it is served */
  teff_status status;
} touch;

static const char *culprit_of(const touch *one) {
  for (int k = 0; k < one->caller_count; k++) {
    const char *name = function_at((uintptr_t)one->callers[k]);
    if (name) return name;
  }
  return "(a function that teffcc did not link)";
}

static teff_status serve_in_child(guard *own) {
  if (!is_current(own->record, TEFF_HOST))
    return fail(TEFF_ERROR_BACKEND,
                "a child of fork touched \"%s\", which only its parent's GPU has; open it before the fork",
                own->record->label);
  protect_pages(own, PROT_READ | PROT_WRITE);
  return TEFF_OK;
}

static teff_status serve_locked(const touch *one) {
  guard *own = find_guard(one->address, one->address + 1);
  if (!own) return TEFF_OK;
  if (runtime.forked) return serve_in_child(own);
  allocation *record = own->record;
  /* A fault does not say whether it was a write, but one on pages that could be read was. */
  const teff_access access = !one->is_fault ? one->access
                             : one->changes == protection_changes() && own->protection == PROT_READ
                                 ? TEFF_WRITE
                                 : TEFF_READ;
  if (own->protection & (access == TEFF_READ ? PROT_READ : PROT_WRITE) && (!one->is_lasting || record->opens))
    return TEFF_OK;
  if (observing && !is_current(record, TEFF_HOST)) observe_fetch(culprit_of(one), record->bytes);
  const uint64_t generation = record->generation;
  const teff_status status = touch_on_host(record, access);
  if (record->generation != generation) return TEFF_OK;
  if (status == TEFF_OK && one->is_lasting && !record->readers && !record->written) end_guard(record);
  return status;
}

static void *serve(void *context) {
  touch *one = context;
  lock_core();
  one->status = serve_locked(one);
  one->changes = protection_changes();
  unlock_core();
  if (one->status != TEFF_OK) report_fatal();
  return NULL;
}

/* The driver needs more stack than a signal's own has, and a thread that runs a launch cannot wait in the
 * core.
 */
static void serve_from_handler(touch *one) {
  stack_t stack;
  pthread_t helper;
  if (core_is_locked_here()) {
    set_failure(
        "a call of Teff's was handed memory of a guarded array at %p; copy that part to a variable first",
        (void *)one->address);
    report_fatal();
  }
  const bool is_confined = (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK) ||
                           (interrupts_call() && !inside_kernel());
  if (observing) one->caller_count = backtrace(one->callers, DEEPEST_CALLER);
  if (is_confined && pthread_create(&helper, NULL, serve, one) == 0)
    pthread_join(helper, NULL);
  else
    serve(one);
}

static void pass_on(int number, siginfo_t *details, void *context) {
  /* A handler that was installed over this one may in turn pass the fault back. */
  static _Thread_local const siginfo_t *passing;
  const struct sigaction next = previous;
  if (passing == details || next.sa_handler == SIG_DFL || next.sa_handler == SIG_IGN) {
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (details->si_code <= 0) raise(number);
    return;
  }
  if (next.sa_flags & (int)SA_RESETHAND) previous = (struct sigaction){.sa_handler = SIG_DFL};
  passing = details;
  if (next.sa_flags & SA_SIGINFO)
    next.sa_sigaction(number, details, context);
  else
    next.sa_handler(number);
  passing = NULL;
}

/* The access is tried again for as long as protections change, since another thread may have been first. */
static void on_fault(int number, siginfo_t *details, void *context) {
  static _Thread_local struct {
    uintptr_t address;
    uint64_t changes;
  } last;
  const int saved_errno = errno;
  const uintptr_t address = (uintptr_t)details->si_addr;
  const bool is_repeat = last.address == address && last.changes == protection_changes();
  touch one = {.address = address, .is_fault = true, .changes = is_repeat ? last.changes : 0};
  if (details->si_code == SEGV_ACCERR && is_guarded(address))
    serve_from_handler(&one);
  else
    one.changes = protection_changes();
  errno = saved_errno;
  const bool is_real = details->si_code != SEGV_ACCERR || (is_repeat && one.changes == last.changes);
  last.address = is_real ? 0 : address;
  last.changes = one.changes;
  if (is_real) pass_on(number, details, context);
}

void catch_faults(void) {
  struct sigaction now;
  if (sigaction(SIGSEGV, NULL, &now) != 0 || now.sa_sigaction == on_fault) return;
  previous = now;
  sigaction(SIGSEGV,
            &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK},
            NULL);
}

void teff_reclaim_faults_(void) {
  /* In a static link, Teff's own call of sigaction comes here too, which the compiler cannot know. */
  static _Thread_local volatile bool is_inside;
  if (is_inside || !protection_changes() || core_is_locked_here()) return;
  is_inside = true;
  catch_faults();
  is_inside = false;
}

void teff_expose_(const void *buffer, int how) {
  touch one = {.address = (uintptr_t)buffer,
               .access = how == TEFF_EXPOSE_READ_ ? TEFF_READ : TEFF_WRITE,
               .is_lasting = how == TEFF_EXPOSE_LASTING_};
  if (core_is_locked_here()) return;
  if (one.is_lasting) note_shared(one.address);
  if (!is_guarded(one.address)) return;
  const int saved_errno = errno;
  serve_from_handler(&one);
  errno = saved_errno;
}
