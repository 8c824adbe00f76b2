/* Errors. By default a failed call prints its cause and cure to stderr, and aborts. */
#ifndef TEFF_ERROR_H
#define TEFF_ERROR_H

#include "detail/lib/hide_macros.h"

#include "detail/lib/macros.h"

TEFF_BEGIN_C_

typedef enum {
  TEFF_OK,
  TEFF_ERROR_ARGUMENT, /* a bad extent, index, range, shape, overlap or setting */
  TEFF_ERROR_STALE,    /* a view or span was used after release, resize or close */
  TEFF_ERROR_CONFLICT, /* not allowed now: a view is open or held, a graph is recording, a kernel runs */
  TEFF_ERROR_MEMORY,
  TEFF_ERROR_BACKEND, /* a missing back end, or a failure of the driver or the system */
  TEFF_ERROR_RACE,    /* found by the debug back end */
  TEFF_ERROR_KERNEL   /* a kernel failed partway: the program ends when the handler returns */
} teff_status;

typedef struct {
  teff_status code;
  const char *message; /* valid until the handler returns */
} teff_error;

typedef void teff_error_handler(const teff_error *error, void *context);

/* Replaces the default for the whole process; NULL restores it. The handler runs on the failing thread and
 * may call Teff. If it returns, the failed call gives a status or an empty view and has changed nothing. */
TEFF_API_ void teff_on_error(teff_error_handler *handler, void *context);

/* Reports an error as Teff's own calls do, for libraries built on it. Gives `code` if the handler returns. */
TEFF_API_ teff_status teff_raise(teff_status code, const char *format, ...)
    __attribute__((__format__(__printf__, 2, 3)));

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
