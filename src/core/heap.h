/* The blocks that the program has from malloc and its relatives. These calls need no lock, and never
 * allocate.
 */
#ifndef CORE_HEAP_H
#define CORE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uintptr_t begin, end;
  uintptr_t padded_end; /* up to which nothing else lies */
} address_span;

/* Finds the block that holds the address, or ends at it with no other close behind. Its end will be reported
 * to forget_memory. */
bool watch_heap_block(uintptr_t address, address_span *found);

/* For a back end on which no copies are made. */
void stop_tracking(void);
bool may_have_device(void);

/* Memory that a network card or another process may use at any time cannot be protected. */
void note_shared(uintptr_t address);
bool has_shared(uintptr_t begin, uintptr_t end);

size_t page_bytes(void);

#endif
