/* A square drumhead rings in one of its modes. This is a plain OpenMP program, which names nothing of Teff:
 *
 *   teffcc --teff-openmp -O2 drum.c -o drum
 *
 * Its loops follow a struct of row pointers and read a global, and its serial code touches the same arrays.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int cells; /* along a side */
  double **now, **before;
} drumhead;

static const double pi = 3.14159265358979323846;
static double courant_squared;

static double **new_grid(int cells) {
  const size_t points = (size_t)cells + 1;
  double **rows = (double **)malloc(points * sizeof *rows), *all = calloc(points * points, sizeof *all);
  if (!rows || !all) {
    fputs("drum: out of memory\n", stderr);
    exit(EXIT_FAILURE);
  }
  for (size_t i = 0; i < points; i++) rows[i] = all + i * points;
  return rows;
}

static void free_grid(double **rows) {
  free(rows[0]);
  free((void *)rows);
}

static double mode(const drumhead *drum, int i, int j) {
  return sin(pi * i / drum->cells) * sin(3 * pi * j / drum->cells);
}

static double curvature(double *const *u, int i, int j) {
  return u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j];
}

static void advance(drumhead *drum) {
#pragma omp parallel for collapse(2)
  for (int i = 1; i < drum->cells; i++)
    for (int j = 1; j < drum->cells; j++)
      drum->before[i][j] =
          2 * drum->now[i][j] - drum->before[i][j] + courant_squared * curvature(drum->now, i, j);
  double **const newest = drum->before;
  drum->before = drum->now;
  drum->now = newest;
}

static double largest_error(const drumhead *drum, double amplitude) {
  double largest = 0;
#pragma omp parallel for collapse(2) reduction(max : largest)
  for (int i = 0; i <= drum->cells; i++)
    for (int j = 0; j <= drum->cells; j++) {
      const double error = fabs(drum->now[i][j] - amplitude * mode(drum, i, j));
      if (error > largest) largest = error;
    }
  return largest;
}

static int read_number(const char *text) {
  char *end;
  const long number = strtol(text, &end, 10);
  if (!*end && number >= 4 && number <= 40000) return (int)number;
  fprintf(stderr, "drum: \"%s\" is not a number from 4 to 40000\nusage: drum [cells per side] [steps]\n",
          text);
  exit(2);
}

int main(int argc, char **argv) {
  const int cells = argc > 1 ? read_number(argv[1]) : 2000, steps = argc > 2 ? read_number(argv[2]) : 1000;
  drumhead drum = {cells, new_grid(cells), new_grid(cells)};
  courant_squared = 0.4;
  /* The scheme turns the mode's phase by exactly this much in a step. */
  const double turn = 2 * asin(sqrt(courant_squared) * hypot(sin(pi / 2 / cells), sin(3 * pi / 2 / cells)));
  for (int i = 1; i < cells; i++)
    for (int j = 1; j < cells; j++) {
      drum.now[i][j] = mode(&drum, i, j);
      drum.before[i][j] = drum.now[i][j] * cos(turn);
    }

  for (int step = 0; step < steps; step++) advance(&drum);

  const double error = largest_error(&drum, cos(steps * turn)), centre = drum.now[cells / 2][cells / 2];
  const int is_right =
      error < 1e-8 && fabs(centre - cos(steps * turn) * mode(&drum, cells / 2, cells / 2)) < 1e-8;
  printf("%s: after %d steps the centre is at %.6f, and the largest error is %.1e\n",
         is_right ? "Right" : "Wrong", steps, centre, error);
  free_grid(drum.now);
  free_grid(drum.before);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
