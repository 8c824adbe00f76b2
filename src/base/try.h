#ifndef BASE_TRY_H
#define BASE_TRY_H

#include <teff/error.h>

/* Returns from the calling function if `call` fails. */
#define TRY(call)                       \
  do {                                  \
    const teff_status tried = (call);   \
    if (tried != TEFF_OK) return tried; \
  } while (0)

#endif
