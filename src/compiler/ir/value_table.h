/* A record of the caller's for each of some values. */
#ifndef COMPILER_IR_VALUE_TABLE_H
#define COMPILER_IR_VALUE_TABLE_H

#include "compiler/ir/ir.h"

/* Zero is an empty table. */
typedef struct {
  void *tree;
} value_table;

/* Adds a zeroed record if the value has none. Records never move. */
void *record_of(value_table *table, LLVMValueRef value, size_t size) __attribute__((returns_nonnull));

#endif
