/* What the system says about this process and its memory. */
#ifndef BASE_PAGES_H
#define BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool is_being_debugged(void);

/* The upper end of the calling thread's stack if the address is in it, and otherwise 0. */
uintptr_t end_of_own_stack(uintptr_t address);

typedef enum { MAPPED_PRIVATELY, MAPPED_READ_ONLY, MAPPED_OTHERWISE } mapping_kind;
mapping_kind kind_of_mapping(uintptr_t begin, uintptr_t end);

/* Writes to private pages whatever their protection, as a debugger does. Other threads go on faulting. */
bool write_behind_protection(void *to, const void *from, size_t bytes);
bool can_write_behind_protection(void);

/* Makes `copy` equal to `source`, and says whether it differed. The source may have a sanitizer's red zones.
 */
bool update_copy(char *copy, const char *source, size_t bytes);

/* Writes the bytes in which `after` differs from `before` to that and to `target`. Others may be changing the
 * rest of the target. */
void merge_changes(char *target, char *before, const char *after, size_t bytes);

#endif
