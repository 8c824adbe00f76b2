/* Finds which elements an iteration may read and write. */
#ifndef COMPILER_ANALYSIS_FOOTPRINTS_H
#define COMPILER_ANALYSIS_FOOTPRINTS_H

#include "compiler/ir/ir.h"

/* Gives an array of teff_footprint_. It is empty unless the iteration does nothing but compute and touch its
 * views: no printing, asserting, atomics or pointers of unknown origin. `gathered` has not been optimized,
 * and is left as it is. With footprints, `*work` gets the figure of estimate_work. */
byte_range find_footprints(LLVMModuleRef gathered, LLVMTargetMachineRef machine, uint32_t *work);

#endif
