/* A failing function stores its message with fail() and returns the code. The public call then hands the code
 * to report(), with no lock held, so that the handler may use Teff. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/try.h"
#include <stdbool.h>
#include <teff/error.h>

void set_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define fail(code, ...) (set_failure(__VA_ARGS__), (teff_status)(code))
#define out_of_memory() fail(TEFF_ERROR_MEMORY, "the host is out of memory; release some views")

/* This thread's last message. */
const char *failure_message(void);

/* Passes TEFF_OK through. Returns from an error only if a handler is installed and the error is not fatal. */
teff_status report(teff_status status);

/* For a failure inside a kernel, which cannot be undone. */
_Noreturn void report_fatal(void);

/* For a step of a graph that has already changed data. A lack of resources can then not be undone. */
teff_status fail_partway(teff_status status);

bool has_error_handler(void);

#endif
