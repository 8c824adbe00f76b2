/* What teffcc keeps in object files. The linker joins these sections, so reading them from a first link
 * tells which files, and which members of which archives, make up a program. Neither is ever loaded. */
#ifndef TEFFCC_SECTIONS_H
#define TEFFCC_SECTIONS_H

#include "support.h"
#include <stdint.h>

/* For each compiled file: a unit_header, the source's name and clang's complaint with their final zeroes,
 * and the bitcode. After a complaint, the bitcode covers only part of the file, or is missing. */
#define UNIT_SECTION ".teff_units"
/* The host compiler's sizes and alignments for each kernel. teff/detail/gpu_code.h writes it. */
#define LAYOUT_SECTION ".teff_layouts"

#define UNIT_MAGIC "teffIR2"

/* The function that stands in for a body that clang cannot compile. It takes clang's complaint. */
#define UNCOMPILED_MARKER "teff_gpu_uncompiled_"

/* Bitcode names this symbol if one of its kernels takes a type that has members. */
#define MEMBERS_MARKER "teff_has_members_"

typedef struct {
  char magic[sizeof UNIT_MAGIC];
  char name[24];        /* the value of TEFF_UNIT_ */
  uint64_t wants_lines; /* whether the user asked for debug information */
  uint64_t source_size, complaint_size, bitcode_size;
} unit_header;

/* The section's contents, which are empty if there is none or if the file is not 64-bit ELF. */
byte_range elf_section(byte_range file, const char *name);

#endif
