#ifndef COMPILER_LINK_LINK_H
#define COMPILER_LINK_LINK_H

#include <stdbool.h>

/* Makes the code for the kernels in a linked program, and writes a C header that defines it. Gives false,
 * after messages, if a kernel is refused. */
bool link_kernels(const char *program_path, const char *header, bool for_gpu);

#endif
