/* Many small copies between a field and a buffer, in one launch. */
#ifndef MPI_PATCHES_H
#define MPI_PATCHES_H

#include "checks.h"

/* Where a box of elements lies, in words: those of the field count from its lowest. */
typedef struct {
  bool in_field;
  teff_index first, stride[TEFF_MAX_RANK + 1];
} box_place;

/* A copy of a box. Its axes go from the fastest to the slowest. */
typedef struct {
  int rank;
  teff_index extent[TEFF_MAX_RANK + 1];
  box_place to, from;
} box_copy;

typedef struct {
  teff_index first, row_step, column_step;
} patch_end;

/* The part of a copy that one team makes. */
typedef struct {
  patch_end to, from;
  int rows, columns;
  bool to_field, from_field;
} patch;
TEFF_ELEMENT(patch);

typedef struct {
  patch *items;
  teff_index count;
  size_t word_size;
  teff_view(patch, 1) view; /* of the items, once a launch has needed it */
} patch_list;

/* Cuts the copies into the list, which must be empty. */
teff_status teff_mpi_cut_patches_(patch_list *list, const box_copy *copies, int count, size_t word_size);

/* Leaves the list empty. */
void teff_mpi_free_patches_(patch_list *list);

/* The second copies on the calling thread, with no launch. */
teff_status teff_mpi_launch_patches_(patch_list *list, const teff_word_row_ *field,
                                     const teff_word_row_ *buffer);
teff_status teff_mpi_copy_patches_(const patch_list *list, const teff_word_row_ *field, void *buffer,
                                   const char *who);

#endif
