/* What a linked program offers to the GPU: its units, their symbols and their kernels. */
#ifndef COMPILER_LINK_PROGRAM_H
#define COMPILER_LINK_PROGRAM_H

#include "compiler/target/target.h"

typedef struct {
  const char *name, *source, *complaint;
  const char *data_layout; /* of the host */
  byte_range member_notes, bitcode;
  digest contents;
  bool wants_lines, tests_pass, wants_gpu, wants_plain_loops, may_fuse, wants_report, hides_statics,
      is_library;
} unit;

typedef struct {
  const char *name, *file;
  const char *id; /* <unit>_<name>, as in the names of its root and its code */
  const unit *home;
  uint64_t line, block_size, block_alignment, arguments_offset, traits, rank, partial_size;
  const char *parts[TEFF_GPU_PARTS_]; /* functions of its unit */
  teff_gpu_layout_ *layouts;
  size_t layout_count;
  bool reaches;    /* its addresses are translated, so it may follow the host's pointers */
  bool is_dropped; /* it was not meant for a GPU, and gets no code at all */
} kernel;

typedef struct {
  const char *name;
  const unit *home;
  bool is_weak;
} symbol;

typedef struct {
  unit *units;
  symbol *symbols; /* sorted by name, with the definition that wins first */
  kernel *kernels;
  size_t unit_count, symbol_count, kernel_count;
  bool names_statics; /* gathering prepares static variables for a kernel that reaches them */
} program;

/* Reads a linked file, and adds the portable parts of the device library. */
program read_program(byte_range file, bool for_gpu);

/* Fills in the symbols and kernels of the program's units. */
void list_symbols(program *whole);

/* library.c: the portable parts, and with `chosen` that target's own too. */
void add_library_units(program *whole, const target *chosen);
const program *device_library(const target *chosen);

/* The CPU's parts alone. */
const program *cpu_library(void);

/* Reports each kernel on which the host compiler's record disagrees with clang's, and gives whether none
 * does. One that is not meant for a GPU is dropped instead. */
bool check_layouts(const program *whole, byte_range file);

/* The unit whose definition the name refers to, or NULL. */
const unit *find_definition(const program *whole, const char *name);

/* A fresh copy of the unit's module. Function bodies are read only when they are linked. */
LLVMModuleRef open_unit(const unit *source, LLVMContextRef context);

/* The same with all its bodies, in the global context. */
LLVMModuleRef read_whole_unit(const unit *source);

#endif
