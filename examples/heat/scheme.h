/* What the solvers for one process and for MPI share: the kernels, and how they read their arguments. */
#ifndef HEAT_SCHEME_H
#define HEAT_SCHEME_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <teff.h>

static const double pi = 3.14159265358979323846;

/* The time step over the square of the spacing. The scheme is stable up to 1/6. */
static const double courant = 0.125;

static double mode(int a, int b, int c, double x, double y, double z, double t) {
  return exp(-(a * a + b * b + c * c) * pi * pi * t) * sin(a * pi * x) * sin(b * pi * y) * sin(c * pi * z);
}

static double exact(double x, double y, double z, double t) {
  return mode(1, 1, 1, x, y, z, t) + 2 * mode(1, 2, 3, x, y, z, t);
}

/* The exact solution at time 0. */
static const char two_modes[] = "sin(pi*x) * (sin(pi*y)*sin(pi*z) + 2*sin(2*pi*y)*sin(3*pi*z))";

TEFF_KERNEL(sample, (i, j, k), in_bundle(teff_formula, f), value(double, h), each_out(double, u)) {
  *u = teff_eval(f, i * h, j * h, k * h);
}

static void start(teff_range cells, const char *formula, double h, teff_view(double, 3) u) {
  teff_formula f = teff_formula_new(formula, "x, y, z");
  sample(cells, f, h, u);
  teff_formula_free(&f);
}

TEFF_KERNEL(advance, (i, j, k), in(double, 3, u), each_out(double, next)) {
  const double neighbours = teff_at(u, i - 1, j, k) + teff_at(u, i + 1, j, k) + teff_at(u, i, j - 1, k) +
                            teff_at(u, i, j + 1, k) + teff_at(u, i, j, k - 1) + teff_at(u, i, j, k + 1);
  *next = teff_at(u, i, j, k) + courant * (neighbours - 6 * teff_at(u, i, j, k));
}

/* A sum, unlike a maximum, lets no NaN go unseen. */
TEFF_KERNEL(compare, (i, j, k), value(double, h), value(double, t), each_in(double, u),
            reduce(max, double, hottest), reduce(sum, double, squares)) {
  const double error = u - exact(i * h, j * h, k * h, t);
  *hottest = teff_max(*hottest, u);
  *squares += error * error;
}

static inline long read_count(const char *text, long lowest, long highest, const char *what,
                              const char *usage) {
  char *end;
  const long count = strtol(text, &end, 10);
  if (*end == '\0' && count >= lowest && count <= highest) return count;
  fprintf(stderr, "heat: %s must be from %ld to %ld, not \"%s\"\nusage: %s\n", what, lowest, highest, text,
          usage);
  exit(2);
}

#endif
