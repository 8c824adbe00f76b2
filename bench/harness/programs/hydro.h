/* The compressible Euler equations on a staggered grid of unit cells, between reflecting walls. Density,
 * energy and pressure are at the cells' centres, and velocity is at the nodes. A step is a Lagrangian
 * predictor and corrector with artificial viscosity, and then a remap to the fixed grid, one axis at a time.
 *
 * Node (i, j) is the lower corner of cell (i, j), and face (i, j) of either axis is the cell's lower face.
 * The first cell has the indices HYDRO_HALO. */
#ifndef BENCH_PROGRAMS_HYDRO_H
#define BENCH_PROGRAMS_HYDRO_H

#include "pattern.h"

enum { HYDRO_STEPS = 8, HYDRO_HALO = 2 };

#define HYDRO_GAMMA 1.4

/* Where a pair of fields lives. The pairs on faces and nodes are the two components of a vector. */
typedef enum { HYDRO_CELLS, HYDRO_FACES, HYDRO_NODES } hydro_place;

/* The four nodes of a cell, or the four cells around a node. The first digit counts along x. */
typedef struct {
  double at00, at10, at01, at11;
} hydro_square;

/* Two cells on each side of a face. */
typedef struct {
  double far_below, below, above, far_above;
} hydro_line;

/* One number for each of the four directions from a node. */
typedef struct {
  double west, east, south, north;
} hydro_cross;

/* Blocks of hot, dense gas stand in a thin one. */
BENCH_INLINE bool hydro_starts_hot(int64_t i, int64_t j) {
  return bench_mirrored_phase(i - HYDRO_HALO) < 4 && bench_mirrored_phase(j - HYDRO_HALO) < 3;
}
BENCH_INLINE double hydro_first_density(int64_t i, int64_t j) { return hydro_starts_hot(i, j) ? 1 : 0.25; }
BENCH_INLINE double hydro_first_energy(int64_t i, int64_t j) { return hydro_starts_hot(i, j) ? 2.5 : 1; }

BENCH_INLINE double hydro_least(double a, double b) { return a < b ? a : b; }
BENCH_INLINE double hydro_most(double a, double b) { return a > b ? a : b; }

BENCH_INLINE double hydro_mean(hydro_square s) { return ((s.at00 + s.at10) + (s.at01 + s.at11)) / 4; }
BENCH_INLINE double hydro_x_slope(hydro_square s) { return ((s.at10 + s.at11) - (s.at00 + s.at01)) / 2; }
BENCH_INLINE double hydro_y_slope(hydro_square s) { return ((s.at01 + s.at11) - (s.at00 + s.at10)) / 2; }
BENCH_INLINE double hydro_divergence(hydro_square u, hydro_square v) {
  return hydro_x_slope(u) + hydro_y_slope(v);
}

BENCH_INLINE double hydro_pressure(double density, double energy) {
  return (HYDRO_GAMMA - 1) * density * energy;
}
BENCH_INLINE double hydro_sound_speed(double density, double pressure) {
  return sqrt(HYDRO_GAMMA * pressure / density);
}

/* Von Neumann and Richtmyer's, which acts only under compression. */
BENCH_INLINE double hydro_viscosity(double density, double divergence) {
  const double compression = hydro_least(divergence, 0);
  return 2 * density * compression * compression;
}

BENCH_INLINE double hydro_stable_step(double density, double sound, double viscosity, hydro_square u,
                                      hydro_square v) {
  const double signal = sqrt(sound * sound + 2 * viscosity / density);
  return 0.4 / (signal + fabs(hydro_mean(u)) + fabs(hydro_mean(v)));
}

/* What crosses a face with the flow: the donor cell's value, with a slope limited by minmod. `share` is the
 * part of the donor that leaves, and is positive if the donor is the lower cell. */
BENCH_INLINE double hydro_carried(hydro_line f, double share) {
  const double across = f.above - f.below;
  const double behind = share > 0 ? f.below - f.far_below : f.far_above - f.above;
  const double slope =
      hydro_most(hydro_least(across, behind), 0) + hydro_least(hydro_most(across, behind), 0);
  return share > 0 ? f.below + (1 - share) * slope / 2 : f.above - (1 + share) * slope / 2;
}

BENCH_INLINE double hydro_energy_flux(hydro_line density, hydro_line energy, double mass_flux) {
  return mass_flux * hydro_carried(energy, mass_flux / (mass_flux > 0 ? density.below : density.above));
}

/* A node's velocity after it has mixed with the mass that arrived from its neighbours. `flux` runs along the
 * axes, and `mass` is the node's after the remap. */
BENCH_INLINE double hydro_mixed_velocity(double own, hydro_cross neighbours, hydro_cross flux, double mass) {
  const double gain = hydro_most(flux.west, 0) * (neighbours.west - own) -
                      hydro_least(flux.east, 0) * (neighbours.east - own) +
                      hydro_most(flux.south, 0) * (neighbours.south - own) -
                      hydro_least(flux.north, 0) * (neighbours.north - own);
  return own + gain / mass;
}

/* Takes the time reached, and the sums over the cells of the mass and of the internal and kinetic energies.
 * The mass is conserved. The rest are recorded values, which the repeating pattern makes the same at every
 * size. */
static inline bool hydro_is_right(int64_t n, double time, double mass, double internal, double kinetic) {
  const double cells = (double)(n * n), first_mass = (12 * 1 + 52 * 0.25) / 64;
  return fabs(mass / cells - first_mass) < 1e-8 && fabs(time - 1.90237699742) < 1e-8 &&
         fabs(internal / cells - 0.616585892056) < 1e-8 && fabs(kinetic / cells - 0.0430270223945) < 1e-8;
}

#endif
