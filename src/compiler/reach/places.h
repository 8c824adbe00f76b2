/* Where a pointer in a kernel may point: a set of memories, each with a strided range of offsets. */
#ifndef COMPILER_REACH_PLACES_H
#define COMPILER_REACH_PLACES_H

#include "compiler/ir/ir.h"
#include <teff/detail/abi/reach.h>

/* As in teff_path_. The stride is 0 if there is only one offset. */
typedef struct {
  int64_t first, length, stride;
} offsets;

#define ANY_OFFSET ((offsets){0, TEFF_ENDLESS_, 1})
static inline offsets exactly(int64_t offset) { return (offsets){offset, 0, 0}; }
static inline bool is_endless(offsets range) { return range.length >= TEFF_ENDLESS_; }

offsets add_offsets(offsets a, offsets b);
offsets subtract_offsets(offsets a, offsets b);
bool may_coincide(offsets a, offsets b);

/* Cuts the range to the offsets from `lowest` to `highest`, and says whether any is left. */
bool clip_offsets(offsets *range, int64_t lowest, int64_t highest);

/* What a getelementptr adds. */
offsets offsets_of_step(LLVMModuleRef module, LLVMValueRef address);

typedef struct memory memory;

typedef struct {
  memory *in;
  offsets at;
  bool is_merged;
} place;

typedef struct {
  place *item;
  size_t count;
} place_set;

/* These say whether the set has grown. A set grows only a bounded number of times for each memory. */
bool add_place(place_set *set, memory *in, offsets at);
bool add_places(place_set *set, place_set more, offsets shift);

typedef enum {
  IN_ARGUMENTS,
  IN_CONTEXT,  /* what the device's loops hand to an iteration */
  IN_DEVICE,   /* views, scratch and partial results */
  IN_CONSTANT, /* the GPU's own copy of a const variable, or a function */
  IN_LOCAL,
  IN_HOST,   /* a teff_target_ */
  IN_UNKNOWN /* where a pointer in a view's element leads */
} memory_kind;

/* What a store or a copy puts in a local variable. */
typedef struct {
  LLVMValueRef writer;
  offsets at;
  bool is_being_read;
} local_write;

struct memory {
  memory_kind kind;
  local_write *writes;
  size_t write_count;

  const char *name;
  LLVMValueRef variable, load; /* the one that it is, or else the one that first gave a pointer to it */
  memory *holder;              /* if the pointer is the same for all iterations: where it is kept */
  int64_t offset_in_holder;
  unsigned flags;
  bool is_needed;
  int32_t number, slot; /* among the targets that are needed, and among the fixed pointers */
};

bool has_kind(place_set set, memory_kind kind);

#endif
