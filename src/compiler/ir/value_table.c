#include "compiler/ir/value_table.h"

#include <search.h>

typedef struct {
  uintptr_t key;
  max_align_t record[];
} entry;

static int compare_entries(const void *left, const void *right) {
  const uintptr_t a = ((const entry *)left)->key, b = ((const entry *)right)->key;
  return (a > b) - (a < b);
}

void *record_of(value_table *table, LLVMValueRef value, size_t size) {
  entry *const *found = tfind(&(entry){(uintptr_t)value}, &table->tree, compare_entries);
  if (found) return (*found)->record;
  entry *added = grow(NULL, 0, sizeof *added + size);
  added->key = (uintptr_t)value;
  if (!tsearch(added, &table->tree, compare_entries)) fail("out of memory");
  return added->record;
}
