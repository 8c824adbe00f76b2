/* Stands between libteff and what it takes from the system and the GPU's driver, to count those calls and to
 * make them fail. It rewrites libteff's own table of imports as the program starts, so no other library's
 * calls are touched, and it works under the sanitizers. */
#ifndef TESTS_FAULTS_INTERCEPT_H
#define TESTS_FAULTS_INTERCEPT_H

#include <stdbool.h>

/* Makes the `number`th call from now fail, counting from 1, or none for 0, and if `lasting` also all later
 * ones. Waits for the GPU are not counted. A call that gives something back does so before it fails. */
void fail_call(long number, bool lasting);

/* Makes every call fail whose name starts with `prefix`, which must stay valid. */
void fail_calls_named(const char *prefix);

/* Gives the name of the first call that was made to fail, or NULL. */
const char *stop_failing(void);

/* Makes every wait for the GPU take this much longer. */
void delay_waits(unsigned microseconds);

/* Whether this thread has launched a kernel on some stream for which it has not had the driver wait since. */
bool driver_has_unawaited_kernels(void);

/* What libteff has taken and not given back. */
typedef struct {
  long host_blocks, threads, driver_objects, device_bytes;
} holdings;

holdings libteff_holds(void);

/* Frees memory that libteff has handed over. */
void free_from_libteff(void *memory);

#endif
