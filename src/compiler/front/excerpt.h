/* A preprocessed file as a list of declarations, from which those that hold a mistake in one of Teff's macros
 * can be cut. Compiling the rest shows the errors that do not follow from the mistake. */
#ifndef COMPILER_FRONT_EXCERPT_H
#define COMPILER_FRONT_EXCERPT_H

#include "compiler/front/mistakes.h"

typedef struct {
  declaration text;
  const token *first, *end;
  macro_use *origin; /* the definition that it is part of the expansion of, or NULL */
  bool is_cut;
} excerpt_part;

typedef struct {
  findings found;
  excerpt_part *parts;
  size_t count;
} excerpt;

/* `text` is the file in which the findings were made, now with Teff's macros expanded. */
void split_into_parts(excerpt *file, const char *text);

/* Cuts the declarations that hold a use that is wrong, and those that depend on them. */
void cut_mistakes(excerpt *file);

/* Writes the first `count` declarations, but for those that are cut. */
void write_excerpt(const excerpt *file, size_t count, bool with_users_bodies, const char *path);

#endif
