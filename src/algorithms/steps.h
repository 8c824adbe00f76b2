/* The algorithms that others are built from. They trust their input. */
#ifndef ALGORITHMS_STEPS_H
#define ALGORITHMS_STEPS_H

#include "algorithms/sequence.h"

teff_status sum_integers(const sequence *integers, uint64_t *sum);

/* Sums of integers may go on past the last term. */
teff_status sum_prefixes(const sequence *to, const sequence *from, bool inclusive);

/* Two copies in one launch, so that a failure leaves neither made. Unless `order` is {0}, they are gathers.
 */
teff_status copy_both(const sequence *to, const sequence *from, const sequence *other_to,
                      const sequence *other_from, teff_view(teff_index, 1) order);

/* Refuses integers outside [begin, end), which `reason` explains. */
teff_status expect_within(const sequence *integers, teff_index begin, teff_index end, const char *reason);

#endif
