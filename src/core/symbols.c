#include "core/symbols.h"

#include "base/list.h"
#include "core/lock.h"
#include "core/mirrors.h"
#include <string.h>

static LIST_OF(const teff_symbols_ *) tables;

static const teff_symbol_ *first_of(const teff_symbols_ *table) { return (const teff_symbol_ *)(table + 1); }

static uintptr_t start_of(const teff_symbols_ *table, const teff_symbol_ *symbol) {
  return (uintptr_t)table + (uintptr_t)symbol->offset;
}

/* Without the memory, the variables count as unknown. */
void teff_note_symbols_(const teff_symbols_ *table) {
  lock_core();
  (void)list_push(&tables, table);
  unlock_core();
}

void teff_drop_symbols_(const teff_symbols_ *table) {
  if (interrupts_call()) return;
  const teff_symbol_ *last = first_of(table) + table->count - 1;
  if (table->count) forget_memory(start_of(table, first_of(table)), start_of(table, last) + last->size, true);
  lock_core();
  for (size_t k = 0; k < tables.count; k++)
    if (tables.items[k] == table) tables.items[k] = tables.items[--tables.count];
  unlock_core();
}

static const teff_symbol_ *find_symbol(uintptr_t address, const teff_symbols_ **table) {
  for (size_t k = 0; k < tables.count; k++) {
    const teff_symbol_ *symbols = first_of(*table = tables.items[k]);
    size_t low = 0;
    for (size_t high = (*table)->count; low < high;) {
      const size_t middle = (low + high) / 2;
      if (start_of(*table, &symbols[middle]) <= address)
        low = middle + 1;
      else
        high = middle;
    }
    if (low && address - start_of(*table, &symbols[low - 1]) <= symbols[low - 1].size)
      return &symbols[low - 1];
  }
  return NULL;
}

bool find_variable(uintptr_t address, address_span *found) {
  const teff_symbols_ *table;
  const teff_symbol_ *symbol = find_symbol(address, &table);
  if (!symbol || symbol->is_function) return false;
  const uintptr_t begin = start_of(table, symbol);
  *found = (address_span){begin, begin + symbol->size, begin + symbol->size};
  return true;
}

const char *function_at(uintptr_t address) {
  const teff_symbols_ *table;
  const teff_symbol_ *symbol = find_symbol(address, &table);
  return symbol && symbol->is_function ? (const char *)table + symbol->name : NULL;
}

uintptr_t address_of_symbol(const teff_symbols_ *table, const char *name) {
  uintptr_t found = 0;
  for (const teff_symbol_ *symbol = first_of(table); symbol < first_of(table) + table->count; symbol++) {
    if (strcmp((const char *)table + symbol->name, name) != 0) continue;
    if (found) return 0;
    found = start_of(table, symbol);
  }
  return found;
}
