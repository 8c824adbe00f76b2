/* What the CPU's loops are told of the code that is being made. The compiler defines all of it. */
#ifndef COMPILER_DEVICE_CPU_H
#define COMPILER_DEVICE_CPU_H

#include <teff/detail/abi/kernel.h>

enum { MOST_PARTIALS = 32, MOST_FIELDS = 64 };

/* Consecutive iterations of a reduction take turns on `count` partial results. This is settled at the link,
 * since it fixes the order of summation. In vector code each field of theirs is an array of its own. */
typedef struct {
  uint32_t traits, rank; /* so that the bitcode's digest covers them */
  uint32_t count, size, field_count;
  struct {
    uint16_t offset, size;
  } fields[MOST_FIELDS];
} partial_facts;

typedef struct {
  int traits, rank, layout;
  uint32_t mode, width, is_light;
  uint8_t order[8];
} loop_facts;

#define PARTIAL_FACTS_NAME "teff.cpu.partials"
#define LOOP_FACTS_NAME "teff.cpu.loops"
#define LANES_NAME "teff.cpu.lanes"
#define ROOM_NAME "teff.cpu.room"
#define OWN_MATH_PREFIX "teff.cpu."
#define MATH_MARKER "teff.math."

#endif
