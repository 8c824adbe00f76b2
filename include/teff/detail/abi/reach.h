/* A kernel's reach: the program's own memory that it gets to through variables and pointers, with no view.
 *
 * Pointers keep their host values in the GPU's code and in its copies of the memory. Only the address of each
 * access is translated. So comparing, storing and copying pointers mean what they do on the host. */
#ifndef TEFF_DETAIL_ABI_REACH_H
#define TEFF_DETAIL_ABI_REACH_H

#include "../lib/macros.h"
#include <stddef.h>
#include <stdint.h>

TEFF_BEGIN_C_

enum {
  TEFF_READS_ = 1,
  TEFF_WRITES_ = 2,
  TEFF_WRITES_POINTERS_ = 4, /* or bytes that could be pointers */
  TEFF_SEARCHED_ = 8         /* the kernel looks such a pointer up in the table of blocks */
};

/* A variable, or what the pointers from one load in the kernel point to. Texts are offsets in `texts`. */
typedef struct {
  uint32_t name;   /* as the user would write it, such as s->atoms->p */
  uint32_t symbol; /* of a variable, and otherwise 0 */
  int32_t fixed;   /* its place in teff_translation_, if all iterations have the same pointer; or -1 */
  uint32_t flags;
  uint64_t size; /* of a variable */
} teff_target_;

enum { TEFF_FROM_ARGUMENTS_ = -1 };
#define TEFF_ENDLESS_ ((int64_t)1 << 60)

/* The pointers to `to` lie at these offsets from those to `from`. With no bounds, `first` is one of them. */
typedef struct {
  int32_t from, to;
  int64_t first, length, stride;
} teff_path_;

/* The functions and variables of one program or library, by address. Offsets count from the table itself. */
typedef struct {
  int64_t offset;
  uint64_t size;
  uint32_t name, is_function;
} teff_symbol_;

typedef struct {
  uint64_t count; /* of the teff_symbol_ that follow */
} teff_symbols_;

/* C cannot name another file's static variable, so that is looked up in the symbols. */
typedef struct {
  const void *address;
  const char *symbol;
} teff_variable_;

typedef struct teff_reach_ {
  const teff_target_ *targets;
  const teff_path_ *paths;
  const char *texts;
  uint32_t target_count, path_count;
  uint32_t translation_offset, block_size; /* of the launch's block, which ends with a teff_translation_ */
  const teff_variable_ *variables;         /* by target */
  const teff_symbols_ *symbols;
} teff_reach_;

typedef struct {
  uint64_t begin, size, shift; /* from the host's addresses to the device's */
} teff_block_entry_;

typedef struct {
  uint64_t host, device;
} teff_fixed_pointer_;

/* The fixed pointers follow this. */
typedef struct teff_translation_ {
  const struct teff_translation_ *copy; /* in the device's memory, for functions that are not inlined */
  const teff_block_entry_ *sorted;
  const teff_block_entry_ *hashed; /* by pointer; it spares most searches of `sorted` */
  uint32_t count, hash_shift;
} teff_translation_;

#define TEFF_HASH_POINTER_(pointer, shift) ((uint64_t)(pointer) * 0x9E3779B97F4A7C15U >> (shift))

/* What teffcc's link adds to a program calls these. The first gives the size to ask for in whole pages, or 0
 * to leave the request as it is. The third gives the block's size. */
TEFF_API_ size_t teff_padded_size_(size_t bytes);
TEFF_API_ void teff_track_(void *memory, size_t bytes, size_t padded_bytes);
TEFF_API_ size_t teff_untrack_(void *memory, int keeps_contents);

/* For a buffer that goes to the system or to MPI, where an access would not fault. */
enum { TEFF_EXPOSE_READ_, TEFF_EXPOSE_WRITE_, TEFF_EXPOSE_LASTING_ };
TEFF_API_ void teff_expose_(const void *buffer, int use);

/* After a call that may have installed a handler for SIGSEGV. */
TEFF_API_ void teff_reclaim_faults_(void);

TEFF_API_ void teff_note_symbols_(const teff_symbols_ *table);
TEFF_API_ void teff_drop_symbols_(const teff_symbols_ *table);

TEFF_END_C_
#endif
