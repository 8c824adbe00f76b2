/* Makes what one kernel carries: its facts, its bitcode and its ready code. */
#ifndef COMPILER_LINK_KERNEL_CODE_H
#define COMPILER_LINK_KERNEL_CODE_H

#include "compiler/link/program.h"

/* The footprints follow this, then the facts of its reach, the CPU's bitcode and ready code, the GPU's
 * bitcode, and one packed image for each target. */
typedef struct {
  uint32_t is_straight, work, footprints_size, bitcode_size;
  uint32_t is_heavy, cpu_bitcode_size, cpu_ready_size, reach_size;
} kernel_code_header;

/* Exits with a message if the kernel is refused, or if LLVM fails. */
byte_range make_kernel_code(const program *whole, const kernel *source);

/* For a failure that no check foresaw. */
void report_llvm_failure(const kernel *source, const char *reason);

#endif
