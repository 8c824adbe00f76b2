/* Fails each allocation, thread creation and driver call of an operation in turn.
 *
 * Every trial starts Teff, makes its views, tries the operation with one call failing, and stops Teff. The
 * operation must do its work all the same, or report one clear error, change no view, and work when repeated.
 * Either way Teff must give back all that it took. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "support.h"

/* `prepare` makes the views, and `attempt` says whether it worked. */
#define SWEEP(name, prepare)                                    \
  static bool attempt_##name(void);                             \
  DEFINE_TEST(name) { sweep(prepare, attempt_##name, ATOMIC); } \
  static bool attempt_##name(void)

#define SWEEP_WITH(promise, name, prepare)                       \
  static bool attempt_##name(void);                              \
  DEFINE_TEST(name) { sweep(prepare, attempt_##name, promise); } \
  static bool attempt_##name(void)

typedef enum {
  ATOMIC,
  REPEATABLE,     /* a failure may leave a part done, which repeating completes */
  ATOMIC_OR_FATAL /* a failure partway is TEFF_ERROR_KERNEL */
} promise;

void sweep(void (*prepare)(void), bool (*attempt)(void), promise kept);

/* The trial ends by calling this and releasing the owners of all views, in reverse. */
void at_end(void (*function)(void));
#define keep(variable, ...) ((variable) = (__VA_ARGS__), keep_(&(variable).handle_), (variable))
void keep_(teff_handle_ *view);

/* Gives a new view known contents, which only `side` has. Integers are below 100. */
#define seed_on(side, view) seed_on_(side, teff_any(view))
void seed_on_(teff_side side, teff_any_view view);

/* Adds a result that is not in a view to those that are compared. Gives `worked`. */
bool answer(bool worked, double result);

/* For a kernel's body. It is slow enough on the CPU for its launch to be shared among threads. */
static inline void linger(void) {
#ifndef TEFF_DEVICE_PASS
  for (volatile int turn = 0; turn < 200; turn++) continue;
#endif
}

#endif
