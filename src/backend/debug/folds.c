#include "backend/debug/folds.h"

#include <math.h>
#include <string.h>

/* The seeds of a type that Teff knows nothing about. */
enum { POISON_SEED, TOTAL_SEED };

static bool is_result(const teff_role_ *role) {
  return role->kind == TEFF_RESULT_ || role->kind == TEFF_RESULT_VIEW_;
}

void consider_sample(sample_list *samples, const teff_kernel_ *kernel, teff_index iteration,
                     const char *partial, const char *identity) {
  bool wanted = samples->count < SAMPLES_FOR_A_RESULT;
  for (const teff_role_ *role = kernel->roles; role->name; role++) {
    int *contributors = &samples->contributors[role - kernel->roles];
    if (!is_result(role) || *contributors == SAMPLES_FOR_A_RESULT ||
        memcmp(partial + role->source, identity + role->source, role->size) == 0)
      continue;
    ++*contributors;
    wanted = true;
  }
  if (wanted) samples->iterations[samples->count++] = iteration;
}

/* A complex number counts as its real part. */
static size_t real_bytes(teff_numbers_ numbers) {
  const size_t bytes = numbers.kind == TEFF_REAL      ? numbers.size
                       : numbers.kind == TEFF_COMPLEX ? numbers.size / 2
                                                      : 0;
  return bytes == sizeof(float) || bytes == sizeof(double) ? bytes : 0;
}

static bool is_integer(teff_numbers_ numbers) {
  return (numbers.kind == TEFF_SIGNED || numbers.kind == TEFF_BOOL) && numbers.size <= sizeof(int64_t);
}

static bool is_opaque(const teff_role_ *role) {
  return !is_integer(role->numbers) && !real_bytes(role->numbers);
}

static double real_at(const teff_role_ *role, const char *partial, size_t number) {
  const void *place = partial + role->source + number * role->numbers.size;
  return real_bytes(role->numbers) == sizeof(float) ? *(const float *)place : *(const double *)place;
}

static void set_numbers(const teff_role_ *role, char *partial, double value) {
  for (size_t number = 0; number < role->numbers.count; number++) {
    void *place = partial + role->source + number * role->numbers.size;
    if (is_integer(role->numbers))
      memcpy(place, &(int64_t){role->numbers.kind == TEFF_BOOL ? value != 0 : (int64_t)value},
             role->numbers.size);
    else if (real_bytes(role->numbers) == sizeof(float))
      *(float *)place = (float)value;
    else
      *(double *)place = value;
  }
}

/* Joining to the identity turns any true value of land and lor into 1. */
static void normalize(const teff_kernel_ *kernel, char *partial) {
  char *given = memcpy(STACK_BYTES(kernel->partial_size), partial, kernel->partial_size);
  kernel->join(partial, NULL);
  kernel->join(partial, given);
}

/* Whether the operation chooses, as min and bor do, and so never rounds. */
static bool is_idempotent(const teff_kernel_ *kernel, const teff_role_ *role) {
  char *once = STACK_BYTES(kernel->partial_size), *twice = STACK_BYTES(kernel->partial_size);
  kernel->join(once, NULL);
  set_numbers(role, once, 3);
  normalize(kernel, once);
  kernel->join(memcpy(twice, once, kernel->partial_size), once);
  return memcmp(once + role->source, twice + role->source, role->numbers.size) == 0;
}

/* A real sum or product gets only huge seeds, beside which its rounding is negligible even if its terms
 * cancel. An integer one gets only positive seeds, from which a fractional term is cut off as it is from
 * zero. */
static void seed_numbers(const teff_kernel_ *kernel, const teff_role_ *role, int number, char *seed) {
  const double huge = real_bytes(role->numbers) == sizeof(float) ? 1e30 : 1e200;
  const double integers[SEEDS] = {1, 100, 30000, 0, -1, -100},
               reals[SEEDS] = {huge, -huge, huge / 3, 0, 1, -100};
  if (number < SEEDS / 2 || is_idempotent(kernel, role))
    set_numbers(role, seed, is_integer(role->numbers) ? integers[number] : reals[number]);
}

void make_seed(const teff_kernel_ *kernel, int number, const char *total, char *seed) {
  kernel->join(seed, NULL);
  for (const teff_role_ *role = kernel->roles; role->name; role++)
    if (is_result(role) && !is_opaque(role)) seed_numbers(kernel, role, number, seed);
  normalize(kernel, seed);
  for (const teff_role_ *role = kernel->roles; role->name; role++) {
    if (!is_result(role) || !is_opaque(role)) continue;
    if (number == POISON_SEED) memset(seed + role->source, POISON, role->size);
    if (number == TOTAL_SEED) memcpy(seed + role->source, total + role->source, role->size);
  }
}

static bool numbers_differ(const teff_role_ *role, const char *seed, const char *expected,
                           const char *found) {
  if (is_integer(role->numbers))
    return memcmp(expected + role->source, found + role->source,
                  (size_t)role->numbers.count * role->numbers.size) != 0;
  for (size_t number = 0; number < role->numbers.count; number++) {
    const double wanted = real_at(role, expected, number), got = real_at(role, found, number);
    const double tolerance = fmax(fabs(wanted), fabs(real_at(role, seed, number))) / 64;
    if (isfinite(got) && fabs(got - wanted) > tolerance) return true;
  }
  return false;
}

const teff_role_ *find_wrong_fold(const teff_kernel_ *kernel, int number, const char *seed, const char *clean,
                                  const char *seeded, uint32_t *suspects) {
  char *expected = memcpy(STACK_BYTES(kernel->partial_size), seed, kernel->partial_size);
  char *found = memcpy(STACK_BYTES(kernel->partial_size), seeded, kernel->partial_size);
  kernel->join(expected, clean);
  normalize(kernel, found);
  for (const teff_role_ *role = kernel->roles; role->name; role++) {
    if (!is_result(role)) continue;
    if (!is_opaque(role)) {
      if (numbers_differ(role, seed, expected, found)) return role;
      continue;
    }
    /* Rounding is unknown here, so only a body that ignores both seeds, where the join does not, is wrong. */
    const uint32_t bit = UINT32_C(1) << (role - kernel->roles);
    const char *own = clean + role->source;
    if (memcmp(seeded + role->source, own, role->size) != 0) continue;
    if (number == POISON_SEED) *suspects |= bit;
    if (number == TOTAL_SEED && (*suspects & bit) && memcmp(expected + role->source, own, role->size) != 0)
      return role;
  }
  return NULL;
}
