/* The D3Q19 lattice Boltzmann method with one relaxation time, in a periodic box. The spacing and the time
 * step are 1. */
#ifndef LBM_LATTICE_H
#define LBM_LATTICE_H

#include <teff.h>

enum { DIRECTIONS = 19 };

/* At rest, through the faces of a cell, and through its edges. */
static const int direction[DIRECTIONS][3] = {{0, 0, 0},  {1, 0, 0},   {-1, 0, 0},  {0, 1, 0},   {0, -1, 0},
                                             {0, 0, 1},  {0, 0, -1},  {1, 1, 0},   {-1, -1, 0}, {1, -1, 0},
                                             {-1, 1, 0}, {1, 0, 1},   {-1, 0, -1}, {1, 0, -1},  {-1, 0, 1},
                                             {0, 1, 1},  {0, -1, -1}, {0, 1, -1},  {0, -1, 1}};

typedef struct {
  double density, x, y, z; /* the last three are the velocity */
} flow;

static inline double equilibrium(int q, flow here) {
  const double weight = q == 0 ? 1.0 / 3 : q <= 6 ? 1.0 / 18 : 1.0 / 36;
  const double along = direction[q][0] * here.x + direction[q][1] * here.y + direction[q][2] * here.z;
  const double squared = here.x * here.x + here.y * here.y + here.z * here.z;
  return weight * here.density * (1 + 3 * along + 4.5 * along * along - 1.5 * squared);
}

static inline flow flow_of(const double populations[DIRECTIONS]) {
  flow sum = {0};
  for (int q = 0; q < DIRECTIONS; q++) {
    sum.density += populations[q];
    sum.x += direction[q][0] * populations[q];
    sum.y += direction[q][1] * populations[q];
    sum.z += direction[q][2] * populations[q];
  }
  return (flow){sum.density, sum.x / sum.density, sum.y / sum.density, sum.z / sum.density};
}

static inline flow flow_at(teff_const_span(double, 4) f, teff_index i, teff_index j, teff_index k) {
  double populations[DIRECTIONS];
  for (int q = 0; q < DIRECTIONS; q++) populations[q] = teff_at(f, i, j, k, q);
  return flow_of(populations);
}

static inline teff_index wrapped(teff_index i, teff_index n) { return i < 0 ? n - 1 : i == n ? 0 : i; }

/* A cell pulls each population from the neighbour behind it, and relaxes it towards equilibrium. */
TEFF_KERNEL(stream_and_collide, (i, j, k), value(double, rate), in(double, 4, f), inout(double, 4, next)) {
  double arrived[DIRECTIONS];
  for (int q = 0; q < DIRECTIONS; q++)
    arrived[q] =
        teff_at(f, wrapped(i - direction[q][0], f.extent[0]), wrapped(j - direction[q][1], f.extent[1]),
                wrapped(k - direction[q][2], f.extent[2]), q);
  const flow here = flow_of(arrived);
  for (int q = 0; q < DIRECTIONS; q++)
    teff_at(next, i, j, k, q) = arrived[q] + rate * (equilibrium(q, here) - arrived[q]);
}

typedef struct {
  teff_range cells;
  teff_view(double, 4) f, next;
} lattice;

/* The native layout puts a cell's populations side by side on the CPU, and a population's cells on a GPU. */
static inline lattice new_lattice(teff_index n) {
  return (lattice){teff_range(0, n, 0, n, 0, n),
                   teff_new_with(TEFF_NATIVE_LAYOUT, double, "f", n, n, n, DIRECTIONS),
                   teff_new_with(TEFF_NATIVE_LAYOUT, double, "next", n, n, n, DIRECTIONS)};
}

static inline void free_lattice(lattice *box) {
  teff_release(&box->f);
  teff_release(&box->next);
}

static inline void advance(lattice *box, double viscosity) {
  stream_and_collide(box->cells, 1 / (3 * viscosity + 0.5), box->f, box->next);
  *box = (lattice){box->cells, box->next, box->f};
}

#endif
