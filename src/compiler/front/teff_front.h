/* The commands of teff-front, the program that holds all use of libclang and libdw. It is apart from teffcc
 * because loading those libraries takes time, and most files need neither.
 *
 *   teff-front prune TEXT DIAGNOSTICS
 *   teff-front members HOST_OBJECT DEVICE_OBJECT
 *   teff-front outline|outline-with-openmp FOLDER CLANG_OPTION... */
#ifndef COMPILER_FRONT_TEFF_FRONT_H
#define COMPILER_FRONT_TEFF_FRONT_H

#include "compiler/common/support.h"

/* Rewrites a preprocessed file without the declarations and function bodies that have errors. `diagnostics`
 * is the file that clang's --serialize-diagnostics wrote when it compiled the text. */
void prune(const char *path, const char *diagnostics);

/* Prints the notes of common/sections.h on the structs that kernels take, one on each line. The objects are
 * what the two compilers made in the type pass of teff/detail/abi/gpu_code.h. */
void print_member_notes(const char *host_object, const char *device_object);

/* The files in the folder. The first three hold the preprocessed source, and the last of those may be
 * missing. */
#define LOOPS_TO_PARSE "loops_to_parse.i"
#define LOOPS_FOR_HOST "loops_for_host.i"
#define LOOPS_FOR_DEVICE "loops_for_device.i"
#define LOOP_KERNELS "loop_kernels.c"
#define LOOP_KERNELS_START "teff_loop_kernels_start_"

/* If any loop is taken, rewrites the second and third file and makes the fourth. Gives false, after messages,
 * if a loop that is marked for Teff cannot be taken. */
bool outline_loops(const char *folder, bool takes_openmp, word_list options);

#endif
