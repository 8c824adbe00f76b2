/* Runs single iterations under watch, and finds data races between them.
 *
 * teff_at is an lvalue, so a read looks like a write. Instead, an element's bytes are saved when an iteration
 * first touches it, and compared when the iteration ends. */
#ifndef DEBUG_ITERATION_H
#define DEBUG_ITERATION_H

#include "backend/cpu/fibers.h"
#include "backend/cpu/traversal.h"
#include "backend/debug/backups.h"
#include "backend/debug/guards.h"
#include "backend/debug/watch.h"
#include "base/list.h"

/* Iteration numbers plus one, or zero. */
typedef struct {
  teff_index first_toucher, changer;
  size_t touch; /* its entry among the running iteration's touches, if that entry points back here */
} element_history;

/* The elements of one allocation that a launch can reach. */
struct race_region {
  char *low, *high;
  size_t element_size;
  element_history *history;
};

typedef struct {
  element_history *history;
  const watched *span;
  const char *element;
  size_t saved; /* the offset of its old bytes */
  bool atomic;
  teff_index indices[TEFF_MAX_RANK];
} touch;

typedef struct {
  const launch *work;
  traversal path;
  char *arguments;
  fiber_team *team;
  LIST_OF(race_region) regions;
  LIST_OF(touch) touches;
  LIST_OF(char) saved;
  guard_set guards;
  teff_index iteration;
  teff_point_ point; /* its indices */
  bool fenced;
  bool is_repeat;        /* of a launch that has passed. It tracks no races, and a violation never aborts */
  teff_status violation; /* the first, and its message */
  char message[1024];
} debug_run;

/* Gives the run's first violation, if there has been one. */
teff_status run_iteration(debug_run *run, teff_index iteration, bool final, void *partial);

/* The launch whose iteration this thread is running, or NULL. */
debug_run *running_launch(void);

/* Puts the kernel and its last iteration before the stored failure. */
void name_iteration(const debug_run *run);

/* `indices` are the element's in `span`. */
void note_touch(const watched *span, const char *element, const teff_index *indices);

/* Reports the stored failure now, or when the running iteration ends if a handler is installed. */
void report_violation(teff_status code);

#endif
