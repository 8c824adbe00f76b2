/* Finds a body that assigns a partial result, or folds into it with another operation than it declared.
 *
 * A right body that starts from any partial result gives the join of that and of what it gives from the
 * identity. A few iterations are run again from several, and compared. */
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
