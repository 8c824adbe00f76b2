/* 128-bit FNV-1a, which names pieces of code and shows when one is damaged. It is no defence against forgery:
 * the cache's permissions are. */
#ifndef JIT_DIGEST_H
#define JIT_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t high, low;
} digest;

#define EMPTY_DIGEST ((digest){0x6c62272e07bb0142, 0x62b821756295c58d})

static inline digest add_to_digest(digest so_far, const void *bytes, size_t size) {
  __extension__ typedef unsigned __int128 wide;
  const wide prime = (wide)1 << 88 | 0x13B;
  wide state = (wide)so_far.high << 64 | so_far.low;
  for (size_t k = 0; k < size; k++) state = (state ^ ((const unsigned char *)bytes)[k]) * prime;
  return (digest){(uint64_t)(state >> 64), (uint64_t)state};
}

static inline bool same_digest(digest a, digest b) { return a.high == b.high && a.low == b.low; }

#endif
