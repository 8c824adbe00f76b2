/* What the device's loops are told of the code that is being made. The compiler defines all of it, so the
 * optimizer keeps only the loops that one kind of launch needs. */
#ifndef COMPILER_DEVICE_VARIANT_H
#define COMPILER_DEVICE_VARIANT_H

#include <teff/detail/abi/gpu_launch.h>

typedef struct {
  int traits, rank, layout, is_chain;
  uint32_t mode;
  uint32_t partial_size; /* a multiple of 4 */
} variant_facts;

enum { TEMPORARY_PARTIALS = 4 };

/* The dots keep these names apart from any in a program. */
#define FACTS_NAME "teff.variant"
#define PARTIALS_NAME "teff.room.partials"
#define CELLS_NAME "teff.room.cells"
#define PART_PREFIX "teff.part."
#define PART_NAMES "step", "join", "open", "flush", "deliver"

#ifdef TEFF_DEVICE_PASS
extern const variant_facts variant __asm__(FACTS_NAME);

/* Each call gives a local variable of the size that the variant needs. */
char *room_for_partials(void) __asm__(PARTIALS_NAME);
char *room_for_cells(void) __asm__(CELLS_NAME);

/* The parts of abi/gpu_code.h. The compiler passes each kernel its own arguments in place of `block`. A step
 * runs every link of a chain, and the other parts are those of the last link. */
void kernel_step(const teff_gpu_head_ *block, const teff_point_ *point, void *partial,
                 const teff_context_ *context) __asm__(PART_PREFIX "step");
void kernel_join(void *total, const void *part) __asm__(PART_PREFIX "join");
void kernel_open(const teff_gpu_head_ *block) __asm__(PART_PREFIX "open");
void kernel_flush(const teff_gpu_head_ *block) __asm__(PART_PREFIX "flush");
void kernel_deliver(const teff_gpu_head_ *block, const void *total) __asm__(PART_PREFIX "deliver");
#endif

#endif
