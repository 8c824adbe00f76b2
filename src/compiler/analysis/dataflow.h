/* Which of an iteration's loads each of its stores depends on, and how much work the iteration is. */
#ifndef COMPILER_ANALYSIS_DATAFLOW_H
#define COMPILER_ANALYSIS_DATAFLOW_H

#include "compiler/ir/ir.h"

/* The footprints that an instruction loads from and stores to, as sets of TEFF_FOOTPRINT_BIT_. */
typedef struct {
  LLVMValueRef instruction;
  uint64_t loads, stores;
  uint64_t sources; /* the footprints whose elements may decide what it stores, where, or whether it does */
} instruction_facts;

/* Takes all the instructions of an inlined iteration, in any order, and fills in their `sources`. */
void find_sources(instruction_facts *all, size_t count);

/* A rough count of the GPU's instructions for one iteration, without those that work out addresses. */
uint32_t estimate_work(LLVMValueRef step);

#endif
