/* Turns a function that runs one iteration into one that runs an iteration in each lane of a vector.
 *
 * Iterations are independent, so no dependence is analysed. Values and loops that are the same in all lanes
 * stay scalar, and the rest runs under masks. */
#ifndef COMPILER_VECTORIZE_VECTORIZE_H
#define COMPILER_VECTORIZE_VECTORIZE_H

#include "compiler/ir/ir.h"

typedef struct {
  unsigned bits;
  bool has_masks, has_gathers; /* for loads and stores */
  bool has_mask_registers;     /* and with them scatters, and masks for narrow elements */
  const char *math_suffix;     /* of SLEEF's functions for whole vectors, or NULL to call one for each lane */
} vector_unit;

typedef struct {
  const vector_unit *unit;
  unsigned width;         /* 0 to choose one, and to make nothing where lanes seem slower */
  unsigned partials;      /* of a reduction, which has no more lanes than that; otherwise 0 */
  bool may_leave_to_llvm; /* whose loop vectorizer then gets the scalar loop */
} vector_wish;

typedef struct {
  unsigned width; /* 1 if no function was made */
  bool is_light;  /* its masks would cost much, so whole groups deserve a copy without them */
} vector_outcome;

/* Defines `name`, which takes what `scalar` does. The last three parameters are memory that no other lane's
 * code touches, the lane's number, and the number of lanes that run. `scalar` is changed. */
vector_outcome vectorize(LLVMValueRef scalar, const char *name, LLVMTargetMachineRef machine,
                         vector_wish wish);

#endif
