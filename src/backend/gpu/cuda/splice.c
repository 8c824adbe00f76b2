/* Filling a kernel's gap with pieces of PTX. The driver's compiler drops the moves between them. */
#include "backend/gpu/cuda/splice.h"

#include "backend/gpu/cuda/paste.h"
#include <inttypes.h>
#include <string.h>

typedef struct {
  new_image image;
  const splice_plan *plan;
} splicing;

/* A piece has the number of its first step, counted from 1, so all its uses share its tables and functions.
 */
static image_parts split_piece(const splice_plan *plan, const teff_gpu_code_ *piece) {
  int first = 0;
  while (plan->steps[first].piece != piece) first++;
  return split_image(piece->image[0], first + 1, 0);
}

static void put_move(FILE *out, const splice_step *step) {
  uint32_t words[2];
  memcpy(words, &step->constant, sizeof words);
  for (int word = 0; word < 2; word++) {
    fprintf(out, "mov.b32 teff_word%d, ", 2 * step->to + word);
    if (step->from == NO_CELL)
      fprintf(out, "%" PRIu32 ";\n", words[word]);
    else
      fprintf(out, "teff_word%d;\n", 2 * step->from + word);
  }
}

static void put_guard(FILE *out, int cell) {
  fprintf(out,
          ".reg .f64 teff_guard;\n.reg .pred teff_skip;\nmov.b64 teff_guard, {teff_word%d, teff_word%d};\n"
          "setp.eq.f64 teff_skip, teff_guard, 0.0;\n@teff_skip bra teff_done;\n",
          2 * cell, 2 * cell + 1);
}

static void put_steps(new_image *image) {
  const splice_plan *plan = ((splicing *)image)->plan;
  for (const splice_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    if (!step->piece) {
      put_move(image->out, step);
      continue;
    }
    const image_parts piece = split_piece(plan, step->piece);
    fputs("{\n", image->out);
    if (step->from != NO_CELL) put_guard(image->out, step->from);
    paste_body(image, &piece);
    fputs("}\n", image->out);
  }
}

char *splice_ptx(const char *image, const splice_plan *plan) {
  splicing all = {.image.fill_marker = put_steps, .plan = plan};
  const image_parts kernel = split_image(image, 0, 0);
  if (!start_image(&all.image, kernel.version)) return NULL;
  put_definitions(&all.image, &kernel);
  for (int k = 0; k < plan->step_count; k++) {
    if (!plan->steps[k].piece) continue;
    const image_parts piece = split_piece(plan, plan->steps[k].piece);
    if (piece.number == k + 1) put_definitions(&all.image, &piece);
  }
  /* The entry's heading stays as it is, but for the name of its block. */
  const text heading = {kernel.before.end, kernel.parameter.begin},
             rest = {kernel.parameter.end, kernel.body.begin};
  fprintf(all.image.out, "\n%.*steff_block%.*s\n", length_of(heading), heading.begin, length_of(rest),
          rest.begin);
  fprintf(all.image.out, ".reg .b32 teff_word<%d>, teff_flags0;\nmov.b32 teff_flags0, %" PRIu32 ";\n",
          2 * plan->cell_count, plan->flags);
  put_body(&all.image, &kernel);
  fputs("\n}\n", all.image.out);
  return finish_image(&all.image);
}
