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

/* chain.c: the second adds one link's bitcode. The third adds them all, and makes the loops call them. */
const char *name_in_link(uint32_t link, int part);
void add_link(const variant *made, uint32_t number);
void add_links(const variant *made);

/* tiles.c: the first makes the kernel of a plan of tiles, and the second finishes it once it is inlined. */
void add_tiles(const variant *made);
void stage_offsets(const variant *made);

/* formula.c: defines what a formula's kernel asks about its formula. */
void add_formula(const variant *made);

#endif
