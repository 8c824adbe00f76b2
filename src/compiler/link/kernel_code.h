/* Makes what one kernel carries: its facts, its bitcode and its ready code. */
#ifndef COMPILER_LINK_KERNEL_CODE_H
#define COMPILER_LINK_KERNEL_CODE_H

#include "compiler/link/program.h"

/* The footprints follow this, then the bitcode, and then one packed image for each target. */
typedef struct {
  uint32_t is_straight, work, footprints_size, bitcode_size;
} kernel_code_header;

/* Exits with a message if the kernel is refused, or if LLVM fails. */
byte_range make_kernel_code(const program *whole, const kernel *source);

/* For a failure that no check foresaw. */
void report_llvm_failure(const kernel *source, const char *reason);

#endif
