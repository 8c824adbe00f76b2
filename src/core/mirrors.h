/* A mirror is a wrap that Teff makes by itself, of a block that a kernel reaches through a pointer. It lasts
 * until the block is freed or the program wraps it. */
#ifndef CORE_MIRRORS_H
#define CORE_MIRRORS_H

#include "core/allocation.h"
#include "core/heap.h"

/* The first wrap or mirror that has a byte in the range, or NULL. */
allocation *wrap_within(uintptr_t begin, uintptr_t end);

teff_status make_mirror(address_span memory, const char *label, allocation **made);

/* Brings the mirrors that meet the range home, and ends them. It may drop the lock. */
teff_status end_mirrors(uintptr_t begin, uintptr_t end);

/* The program is about to free or move that memory. Takes the lock itself. */
void forget_memory(uintptr_t begin, uintptr_t end, bool keeps_contents);

/* Rises whenever an address may have come to mean another block. */
uint64_t memory_epoch(void);
void advance_memory_epoch(void);

/* Whether any of the program's memory has had a copy on a device. These need no lock. */
void note_copy(void);
bool has_ever_copied(void);

#endif
