/* Takes one variant of a kernel through the passes, to PTX. */
#ifndef COMPILER_LOWER_IMAGE_H
#define COMPILER_LOWER_IMAGE_H

#include "compiler/link/program.h"

void start_llvm(void);

/* Exits with a message if the kernel is refused, or if LLVM fails. */
byte_range make_image(const program *whole, const kernel *source, unsigned variant);

/* For a failure that no check foresaw. */
void report_llvm_failure(const kernel *source, const char *reason);

#endif
