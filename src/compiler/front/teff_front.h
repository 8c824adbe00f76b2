/* The commands of teff-front, the program that holds all use of libclang and libdw. It is apart from teffcc
 * because loading those libraries takes time, and most files need neither.
 *
 *   teff-front prune TEXT DIAGNOSTICS
 *   teff-front members HOST_OBJECT DEVICE_OBJECT */
#ifndef COMPILER_FRONT_TEFF_FRONT_H
#define COMPILER_FRONT_TEFF_FRONT_H

#include "compiler/common/support.h"

/* Rewrites a preprocessed file without the declarations and function bodies that have errors. `diagnostics`
 * is the file that clang's --serialize-diagnostics wrote when it compiled the text. */
void prune(const char *path, const char *diagnostics);

/* Prints the notes of common/sections.h on the structs that kernels take, one on each line. The objects are
 * what the two compilers made in the type pass of teff/detail/abi/gpu_code.h. */
void print_member_notes(const char *host_object, const char *device_object);

#endif
