/* The mistakes in the arguments of Teff's macros for which a compiler prints hundreds of lines. */
#ifndef COMPILER_FRONT_MISTAKES_H
#define COMPILER_FRONT_MISTAKES_H

#include "compiler/front/preprocessed.h"

/* A use of one of those macros. */
typedef struct {
  const token *first, *last;
  bool is_definition, is_in_function, is_wrong;
} macro_use;

typedef struct {
  const token *place;
  const char *what, *cure;
} mistake;

typedef struct {
  macro_use *uses;
  mistake *mistakes; /* none is repeated */
  size_t use_count, mistake_count;
  bool is_certain; /* whether one is a mistake even if the declarations at file scope compile */
} findings;

/* The macros that must be left unexpanded in the tokens that find_mistakes gets. */
word_list checked_macros(void);
findings find_mistakes(const token *tokens);

#endif
