#ifndef COMPILER_COMPOSE_REQUEST_H
#define COMPILER_COMPOSE_REQUEST_H

#include "compiler/common/support.h"

/* Reads a request of jit/request.h from the standard input, writes its image to the standard output and to
 * the cache, and exits. `in_background`, a child does the work for the cache alone. */
_Noreturn void answer_request(bool in_background);

#endif
