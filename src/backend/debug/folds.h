/* Finds a body that assigns to a partial result, or folds into it with another operation than it declared.
 *
 * Suppose that an iteration gives r when it starts from the identity. If the body is right, it gives join(s,
 * r) when it starts from any other partial result s, which is called a seed. A few iterations are run again
 * from several seeds to check that. */
#ifndef DEBUG_FOLDS_H
#define DEBUG_FOLDS_H

#include "backend/backend.h"

enum { SAMPLES_FOR_A_RESULT = 8, MOST_SAMPLES = (MAX_ROLES + 1) * SAMPLES_FOR_A_RESULT };

/* The first iterations, and for each result the first that contribute to it. */
typedef struct {
  teff_index iterations[MOST_SAMPLES];
  int count, contributors[MAX_ROLES];
} sample_list;

/* `partial` is what the iteration gave from `identity`. */
void consider_sample(sample_list *samples, const teff_kernel_ *kernel, teff_index iteration,
                     const char *partial, const char *identity);

/* The number of the partial results that make_seed gives. */
enum { SEEDS = 6 };

/* `total` is the result of the whole launch. */
void make_seed(const teff_kernel_ *kernel, int number, const char *total, char *seed);

/* `clean` is what an iteration gave from the identity, and `seeded` what it gave from seed `number`. Gives a
 * result whose fold is wrong, or NULL. `*suspects` starts at zero, and carries over to the next seed. */
const teff_role_ *find_wrong_fold(const teff_kernel_ *kernel, int number, const char *seed, const char *clean,
                                  const char *seeded, uint32_t *suspects);

#endif
