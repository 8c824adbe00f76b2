/* Copying parts of teffcc's PTX images into a new one, as text. */
#ifndef CUDA_PASTE_H
#define CUDA_PASTE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  const char *begin, *end;
} text;

static inline int length_of(text part) { return (int)(part.end - part.begin); }

typedef struct {
  text version, before, name, parameter, body, after;
  int number;    /* keeps its private names apart from those of other images */
  size_t offset; /* of its block within the new kernel's, which is called teff_block */
} image_parts;

image_parts split_image(const char *image, int number, size_t offset);

typedef struct new_image {
  FILE *out;
  void (*fill_marker)(struct new_image *image); /* writes what stands for teff_gpu_chain_run_ */
  bool has_locks;
  char *contents;
  size_t length;
} new_image;

/* These give false or NULL if memory runs out. The caller frees the finished text. */
bool start_image(new_image *image, text version);
char *finish_image(new_image *image);

/* All that is outside the entry. */
void put_definitions(new_image *image, const image_parts *parts);
void put_body(new_image *image, const image_parts *parts);

/* A body inside another's. The caller puts it in braces, which keep its registers and labels apart. */
void paste_body(new_image *image, const image_parts *parts);

#endif
