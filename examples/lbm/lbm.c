/* A decaying Arnold-Beltrami-Childress flow, carried along by a steady wind, by the lattice Boltzmann method.
 *
 *   lbm [cells per side] [steps]
 *
 * Like the Taylor-Green vortex, this flow solves the Navier-Stokes equations exactly, but it varies along all
 * three axes. Its shape stays, and it fades as exp(-viscosity * wavenumber^2 * time). */
#include "lattice.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REPORTS = 10 };

static const double pi = 3.14159265358979323846, viscosity = 0.1;

/* The speed falls as the grid gets finer, so every size is the same flow. */
static double speed(double n) { return 0.25 / n; }

static flow exact(double n, double i, double j, double k, double t) {
  const double wavenumber = 2 * pi / n, wind = speed(n);
  const double size = speed(n) * exp(-viscosity * wavenumber * wavenumber * t);
  const double x = wavenumber * (i - wind * t), y = wavenumber * (j + wind * t), z = wavenumber * k;
  const double u = size * (sin(z) + cos(y)), v = size * (sin(x) + cos(z)), w = size * (sin(y) + cos(x));
  /* The pressure is a third of the density, and balances the swirl. */
  return (flow){1 - 1.5 * (u * u + v * v + w * w), u + wind, v - wind, w};
}

TEFF_KERNEL(start, (i, j, k), inout(double, 4, f)) {
  const flow here = exact(f.extent[0], i, j, k, 0);
  for (int q = 0; q < DIRECTIONS; q++) teff_at(f, i, j, k, q) = equilibrium(q, here);
}

TEFF_KERNEL(compare, (i, j, k), value(double, t), in(double, 4, f), reduce(sum, double, mass),
            reduce(sum, double, squares)) {
  const flow got = flow_at(f, i, j, k), want = exact(f.extent[0], i, j, k, t);
  const double x = got.x - want.x, y = got.y - want.y, z = got.z - want.z;
  *mass += got.density;
  *squares += x * x + y * y + z * z;
}

static long read_count(const char *text, long least, long most) {
  char *end;
  const long count = strtol(text, &end, 10);
  if (*end == '\0' && count >= least && count <= most) return count;
  fprintf(stderr, "lbm: \"%s\" is not a number from %ld to %ld\nusage: lbm [cells per side] [steps]\n", text,
          least, most);
  exit(2);
}

static double seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv) {
  const long n = argc > 1 ? read_count(argv[1], 8, 2000) : 64;
  const long steps = argc > 2 ? read_count(argv[2], 1, 1000000000) : n * n / 4;
  const double cells = pow((double)n, 3);
  printf("Flow in a box of %ld^3 cells for %ld steps, on the %s back end\n", n, steps, teff_backend_name());
  lattice box = new_lattice(n);
  start(box.cells, box.f);

  double worst = 0, stepping = 0;
  for (long report = 1, step = 0; report <= REPORTS && !isnan(worst); report++) {
    const double began = seconds();
    for (; step < (steps * report + REPORTS - 1) / REPORTS; step++) advance(&box, viscosity);
    teff_wait();
    stepping += seconds() - began;
    double mass, squares;
    compare(box.cells, (double)step, box.f, &mass, &squares);
    const double error = sqrt(squares / cells) / speed((double)n);
    printf("step %8ld  mean density %.12f  rms error %.2e of the first speed\n", step, mass / cells, error);
    if (!(error <= worst)) worst = error;
  }
  free_lattice(&box);

  /* The method is of second order, and this constant suits the flow. */
  const double tolerance = 5 / (double)(n * n);
  printf("%s: the rms error was at most %.2e, against a tolerance of %.2e; %.3g cell updates a second\n",
         worst <= tolerance ? "Right" : "WRONG", worst, tolerance, cells * (double)steps / stepping);
  return worst <= tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}
