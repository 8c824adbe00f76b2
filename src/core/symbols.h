/* The variables and functions of the programs and libraries that teffcc linked. */
#ifndef CORE_SYMBOLS_H
#define CORE_SYMBOLS_H

#include "core/heap.h"
#include <teff/detail/abi/reach.h>

/* The variable that holds the address, or else ends at it. */
bool find_variable(uintptr_t address, address_span *found);

/* NULL if it is not known. */
const char *function_at(uintptr_t address);

/* 0 unless the table has that name exactly once. */
uintptr_t address_of_symbol(const teff_symbols_ *table, const char *name);

#endif
