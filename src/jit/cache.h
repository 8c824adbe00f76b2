/* The cache of compiled code, which links and running programs share. Any number of processes may use it at
 * once, and none depends on it: an entry that is missing, damaged or someone else's is merely not found. */
#ifndef JIT_CACHE_H
#define JIT_CACHE_H

#include "jit/digest.h"

/* Empty if there is no cache. */
const char *cache_folder(void);

/* What to start a key from, so that it serves only this user, and that program as it is now. Gives false,
 * with errno set, if there is no such file. */
bool identify_program(const char *path, digest *identity);

/* Follows the contents in a cache entry and in the compiler's reply. */
typedef struct {
  uint64_t size;
  digest check; /* of the key and the contents */
} seal;

seal make_seal(digest key, const void *contents, size_t size);

/* If the bytes end with contents that are sealed for that key, moves those to the start, and gives their
 * size. Otherwise gives 0. */
size_t break_seal(digest key, char *bytes, size_t size);

/* Gives NULL, or memory that the caller frees. */
char *find_in_cache(digest key, size_t *size);

/* Makes the folder, and gives whether it may be written. */
bool can_store_in_cache(void);

/* Also removes the entries that have long gone unused. */
void store_in_cache(digest key, const void *contents, size_t size);

#endif
