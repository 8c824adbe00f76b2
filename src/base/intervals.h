/* A set of intervals that may overlap. Each call takes logarithmic time, and none allocates. */
#ifndef BASE_INTERVALS_H
#define BASE_INTERVALS_H

#include <stdbool.h>
#include <stdint.h>

/* The owner sets `begin` and `end`, and keeps the node in place while it is in a set. NULL is an empty set.
 */
typedef struct interval {
  uintptr_t begin, end;
  uintptr_t farthest; /* the greatest `end` here and below */
  struct interval *below[2];
} interval;

void add_interval(interval **set, interval *added);
void remove_interval(interval **set, const interval *removed);

/* The lowest interval that meets [begin, end) and that `accepts`, or NULL. */
interval *find_interval(interval *set, uintptr_t begin, uintptr_t end,
                        bool (*accepts)(const interval *found, const void *context), const void *context);

#endif
