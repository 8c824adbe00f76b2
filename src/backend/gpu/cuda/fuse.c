/* Fusing kernels with nothing but the driver's compiler, by joining their PTX as text.
 *
 * The last link's image has the loop, with a marker before its own iteration. Every other link's entry is one
 * iteration, and is pasted there inside braces, which keep its registers and labels apart. The links meet in
 * the registers that src/compiler/target/nvptx/primitives.c names. Their flags become constants, so the
 * compiler drops the loads and stores that the chain makes needless. */
#include "backend/gpu/cuda/fuse.h"

#include "backend/gpu/cuda/paste.h"
#include <string.h>
#include <teff/span.h>

typedef struct {
  new_image image;
  const chain_link *links;
  image_parts parts[MAX_CHAIN + 1];
  int count;
} fusion;

#define FOR_WORDS(link, cell, word)                     \
  for (int cell = 0; cell < (link)->cell_count; cell++) \
    for (size_t word = 0; 4 * word < (link)->cells[cell].size; word++)

static void declare_cells(FILE *out, const chain_link *link) {
  for (int cell = 0; cell < link->cell_count; cell++)
    fprintf(out, ".reg .b32 teff_flags%zu;\n", link->cells[cell].place);
  FOR_WORDS(link, cell, word)
  fprintf(out, ".reg .b32 teff_word%zu;\n", TEFF_GPU_CHAIN_WORD_(link->cells[cell].place, word));
}

static void take_cells(FILE *out, const chain_link *link) {
  for (int cell = 0; cell < link->cell_count; cell++)
    fprintf(out, "mov.b32 teff_flags%zu, %d;\n", link->cells[cell].place, link->cells[cell].flags);
  FOR_WORDS(link, cell, word) {
    if (link->cells[cell].flags & TEFF_CHAIN_TAKE_)
      fprintf(out, "mov.b32 teff_word%zu, teff_slot%zu;\n",
              TEFF_GPU_CHAIN_WORD_(link->cells[cell].place, word),
              (size_t)link->cells[cell].slot * (TEFF_GPU_CHAIN_BYTES_ / 4) + word);
  }
}

/* A link may read and write one element through two roles, so what it wrote goes last. */
static void give_cells(FILE *out, const chain_link *link) {
  for (int writes = 0; writes <= CHAIN_WRITES; writes += CHAIN_WRITES) {
    FOR_WORDS(link, cell, word) {
      if ((link->cells[cell].flags & CHAIN_WRITES) == writes)
        fprintf(out, "mov.b32 teff_slot%zu, teff_word%zu;\n",
                (size_t)link->cells[cell].slot * (TEFF_GPU_CHAIN_BYTES_ / 4) + word,
                TEFF_GPU_CHAIN_WORD_(link->cells[cell].place, word));
    }
  }
}

static void put_links(new_image *image) {
  const fusion *all = (fusion *)image;
  for (int k = 0; k < all->count - 1; k++) {
    fputs("{\n", all->image.out);
    declare_cells(all->image.out, &all->links[k]);
    take_cells(all->image.out, &all->links[k]);
    paste_body(image, &all->parts[k]);
    give_cells(all->image.out, &all->links[k]);
    fputs("}\n", all->image.out);
  }
  take_cells(all->image.out, &all->links[all->count - 1]);
}

static void put_entry(fusion *all, size_t block_size, size_t alignment) {
  const int last = all->count - 1;
  int slots = 1;
  for (const chain_link *link = all->links; link <= all->links + last; link++)
    for (int cell = 0; cell < link->cell_count; cell++) slots = teff_max(slots, link->cells[cell].slot + 1);
  fprintf(all->image.out, "\n.visible .entry %.*s(.param .align %zu .b8 teff_block[%zu])\n{\n",
          length_of(all->parts[last].name), all->parts[last].name.begin, alignment, block_size);
  fprintf(all->image.out, ".reg .b64 teff_index<%d>;\n.reg .b32 teff_slot<%d>;\n", TEFF_MAX_INDICES,
          slots * (TEFF_GPU_CHAIN_BYTES_ / 4));
  declare_cells(all->image.out, &all->links[last]);
  put_body(&all->image, &all->parts[last]);
  fputs("\n}\n", all->image.out);
}

char *fuse_ptx(const chain_link *links, int count, size_t block_size, size_t alignment) {
  fusion all = {.image.fill_marker = put_links, .links = links, .count = count};
  text version = split_image(links[0].image, 0, 0).version;
  for (int k = 0; k < count; k++) {
    all.parts[k] = split_image(links[k].image, k, links[k].offset);
    if (strverscmp(all.parts[k].version.begin, version.begin) > 0) version = all.parts[k].version;
  }
  if (!start_image(&all.image, version)) return NULL;
  for (int k = 0; k < count; k++) put_definitions(&all.image, &all.parts[k]);
  put_entry(&all, block_size, alignment);
  return finish_image(&all.image);
}
