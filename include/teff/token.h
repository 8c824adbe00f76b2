/* Unique tokens: ids below a stated count, each held by one iteration at a time. A token guards what its id
 * indexes, such as a row of work space. */
#ifndef TEFF_TOKEN_H
#define TEFF_TOKEN_H

#include "detail/lib/hide_macros.h"

#include "atomic.h"
#include "bundle.h"
#include "view.h"

TEFF_BEGIN_C_

/* A kernel takes them as inout_bundle(teff_tokens, name). */
TEFF_BUNDLE(teff_tokens, view(uint32_t, 1, held));

TEFF_API_ teff_tokens teff_tokens_new(teff_index count);
TEFF_API_ teff_status teff_tokens_free(teff_tokens *tokens);

/* Waits until a token is free, so an iteration that holds one must not wait for another. The search starts
 * at `hint`: pass the iteration's index, to keep iterations apart. */
TEFF_INLINE_ teff_index teff_token_acquire(teff_spans(teff_tokens) tokens, teff_index hint) {
  const teff_index count = tokens.held.extent[0];
  teff_index token = (teff_index)((uint64_t)hint % (uint64_t)count);
  for (unsigned attempt = 0;; attempt++) {
    uint32_t *held = &teff_at(tokens.held, token);
    if (!teff_atomic_load(held) && !teff_atomic_exchange(held, 1)) break;
    if (++token == count) token = 0;
    teff_pause(attempt / 16);
  }
  teff_atomic_fence();
  return token;
}

TEFF_INLINE_ void teff_token_release(teff_spans(teff_tokens) tokens, teff_index token) {
  teff_atomic_fence();
  teff_atomic_store(&teff_at(tokens.held, token), 0);
}

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
