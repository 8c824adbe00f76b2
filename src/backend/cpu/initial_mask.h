/* The affinity mask that the process had before any library could change it. */
#ifndef CPU_INITIAL_MASK_H
#define CPU_INITIAL_MASK_H

#include <hwloc.h>

/* Gives the mask of the thread that loaded Teff, as it was then, or an empty set if it is not known. In a
 * program that is linked to Teff, that is the mask that the program was started with. */
void get_initial_mask(hwloc_cpuset_t mask);

#endif
