/* A variant is the GPU code for one kind of launch: the iterations of one or more kernels, inside the
 * device's loops. A kernel's ready code is one, and so is all that libteff asks for. */
#ifndef COMPILER_COMPOSE_VARIANT_H
#define COMPILER_COMPOSE_VARIANT_H

#include "compiler/target/target.h"

typedef struct {
  const code_order *order;
  const target *target;
  LLVMTargetMachineRef machine;
  LLVMModuleRef module;
} variant;

/* The steps, in their order. The first leaves the iterations inlined, and otherwise as they were written. The
 * last gives an image in the packed form of jit/request.h. */
variant compose_variant(const code_order *order, bool forgets_calls);
void optimize_variant(const variant *made);
byte_range finish_variant(const variant *made);

/* chain.c: adds the links' bitcode, and makes the loops call it. */
void add_links(const variant *made);

/* formula.c: defines what a formula's kernel asks about its formula. */
void add_formula(const variant *made);

#endif
