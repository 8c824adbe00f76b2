/* What teffcc keeps in object files. The linker joins these sections, so reading them from a first link
 * tells which files, and which members of which archives, make up a program. None is ever loaded. */
#ifndef COMPILER_COMMON_SECTIONS_H
#define COMPILER_COMMON_SECTIONS_H

#include "compiler/common/support.h"
#include <stdint.h>

/* For each compiled file: a unit_header, the source's name, the notes, and the bitcode. The name and each
 * note end with a zero. The first note is clang's complaint, after which the bitcode covers only part of the
 * file, or is missing. The others are about members. */
#define UNIT_SECTION ".teff_units"
/* The host compiler's sizes and alignments for each kernel. teff/detail/abi/gpu_code.h writes it. */
#define LAYOUT_SECTION ".teff_layouts"

/* It marks the programs that hold libteff.a. cmake/Static.cmake adds it. */
#define RUNTIME_SECTION ".teff_runtime"

/* A program's teff_symbols_, and how the names of its kernels' teff_reach_ start. */
#define SYMBOL_SECTION ".teff_symbols"
#define SYMBOL_TABLE "teff_symbol_table_"
#define REACH_PREFIX "teff_reach_of_"

#define UNIT_MAGIC "teffIR6"

/* The function that stands in for a body that clang cannot compile. It takes clang's complaint. */
#define UNCOMPILED_MARKER "teff_gpu_uncompiled_"

/* Bitcode names this symbol if one of its kernels takes a type that has members. */
#define MEMBERS_MARKER "teff_has_members_"

/* The functions around a critical section in a file that is compiled without OpenMP. Only the host has them.
 */
#define CRITICAL_ENTRY "teff_enter_critical_"
#define CRITICAL_EXIT "teff_leave_critical_"

/* A note on members has these fields, with tabs between them. The text is a member's path, and the numbers
 * are bytes in the role's type. An array's note comes before those on its first element. A note on a
 * difference between the compilers ends with its text, which is the deed of a refusal. */
enum { NOTE_KIND, NOTE_KERNEL, NOTE_ROLE, NOTE_TEXT, NOTE_START, NOTE_SIZE, NOTE_STRIDE, NOTE_FIELDS };
#define POINTER_NOTE "pointer"
#define INTEGER_NOTE "integer"
#define ARRAY_NOTE "array"
#define DIFFERENCE_NOTE "difference"
#define OTHER_ROLES_DEED "has other roles for the host's compiler than for clang"

typedef struct {
  char magic[sizeof UNIT_MAGIC];
  char name[24];        /* the value of TEFF_UNIT_ */
  uint64_t wants_lines; /* whether the user asked for debug information */
  uint64_t tests_pass;  /* whether the user's own files name TEFF_DEVICE_PASS */
  uint64_t wants_gpu;   /* otherwise nothing about the file is refused */
  uint64_t
      wants_plain_loops;  /* it is not optimized, or has checks or counters that only the host's code has */
  uint64_t may_fuse;      /* its dialect lets the host's compiler fuse multiplications and additions */
  uint64_t wants_report;  /* on its loops */
  uint64_t hides_statics; /* the host's compiler may have split or narrowed its static variables */
  uint64_t source_size, notes_size, bitcode_size;
} unit_header;

/* Whether the file is an ELF object that is yet to be linked. */
bool is_relocatable(byte_range file);

/* The section's contents, which are empty if there is none or if the file is not 64-bit ELF. */
byte_range elf_section(byte_range file, const char *name);
uint64_t elf_section_address(byte_range file, const char *name);

/* A function or a variable, or a name that another file defines. */
typedef struct {
  const char *name; /* without a version */
  const char *file; /* the source of a static one, and otherwise NULL */
  uint64_t address, size;
  bool is_defined, is_function;
} elf_symbol;

typedef struct {
  elf_symbol *item;
  size_t count;
} symbol_list;

symbol_list elf_symbols(byte_range file);

#endif
