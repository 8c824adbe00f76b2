/* The inputs of every row, as functions of an index, so that kernels on any device can make them. */
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define BENCH_INLINE __host__ __device__ static inline
#else
#define BENCH_INLINE static inline
#endif

enum {
  BENCH_LAUNCHES_PER_WAIT = 1000,
  BENCH_TRIPS_UNTIL_STEADY = 4,
  BENCH_SCATTER_NEIGHBOURS = 10,
  BENCH_SCATTER_COLUMNS = 3,
  BENCH_HISTOGRAM_BINS = 256,
  BENCH_CHAIN_STEPS = 8,
  BENCH_MD_STEPS = 30,
  BENCH_RANDOM_SEED = 12345
};

#define BENCH_MD_DENSITY 0.8442
#define BENCH_MD_TEMPERATURE 1.44
#define BENCH_MD_DT 0.002

/* Lattice cells along an edge of the crystal of at least `atoms`. Fewer than 6 would be too few to list. */
BENCH_INLINE int bench_md_lattice(int64_t atoms) {
  int64_t cells = 6;
  while (4 * cells * cells * cells < atoms) cells++;
  return (int)cells;
}

/* SplitMix64. It is one-to-one, so it also gives distinct map keys. */
BENCH_INLINE uint64_t bench_hash(uint64_t i) {
  uint64_t z = (i + 1) * 0x9E3779B97F4A7C15u;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
  z = (z ^ z >> 27) * 0x94D049BB133111EBu;
  return z ^ z >> 31;
}

/* In [0, 1). */
BENCH_INLINE double bench_uniform(int64_t i) {
  return (double)(int64_t)(bench_hash((uint64_t)i) >> 11) * 0x1p-53;
}

/* A whole number from 0 to 15. Sums of these are exact in any order, so checks need no tolerance. */
BENCH_INLINE double bench_digit(int64_t i) { return (int)(bench_hash((uint64_t)i) & 15); }

/* Periodic, so that the host knows their dot product without a long loop. */
enum { BENCH_X_PERIOD = 13, BENCH_Y_PERIOD = 7 };
BENCH_INLINE double bench_stream_x(int64_t i) { return (int)(i % BENCH_X_PERIOD) + 1; }
BENCH_INLINE double bench_stream_y(int64_t i) { return (int)(i % BENCH_Y_PERIOD) + 1; }

BENCH_INLINE double bench_square_cell(int64_t i, int64_t j, int64_t side) {
  return bench_digit(i * side + j);
}

BENCH_INLINE double bench_cube_cell(int64_t i, int64_t j, int64_t k, int64_t side) {
  return bench_digit((i * side + j) * side + k);
}

BENCH_INLINE double bench_scatter_value(int i, int column) { return (i & 7) + column; }
BENCH_INLINE int bench_histogram_key(int64_t i) {
  return (int)(bench_hash((uint64_t)i) % BENCH_HISTOGRAM_BINS);
}

/* Iteration i of the atomic row adds 1 + bench_imaginary_term(i) I. */
enum { BENCH_IMAGINARY_PERIOD = 4 };
BENCH_INLINE double bench_imaginary_term(int64_t i) { return (int)(i & (BENCH_IMAGINARY_PERIOD - 1)); }

/* Step k of a chain is y = bench_chain_factor(k) * y + x. */
BENCH_INLINE double bench_chain_factor(int step) { return 0.5 + step / 32.0; }
BENCH_INLINE double bench_chain_x(int64_t i) { return bench_uniform(i); }
BENCH_INLINE double bench_chain_y(int64_t i) { return bench_uniform(i + 7); }

/* The sparse matrix joins each point of a cube to its 26 neighbours. Along one axis, these are the first
 * neighbour of a point, the last, and the number that the points before it have, itself included. */
BENCH_INLINE int bench_first_neighbour(int point) { return point > 0 ? point - 1 : 0; }
BENCH_INLINE int bench_last_neighbour(int point, int side) { return point < side - 1 ? point + 1 : point; }
BENCH_INLINE int bench_neighbours_before(int point, int side) {
  return 3 * point - (point > 0) - (point == side);
}

BENCH_INLINE int64_t bench_matrix_entries(int side) {
  int64_t per_axis = bench_neighbours_before(side, side);
  return per_axis * per_axis * per_axis;
}

/* Writes one row of the matrix in compressed sparse row form. Rows may be written in any order. */
BENCH_INLINE void bench_write_matrix_row(int row, int side, int *starts, int *columns, double *values) {
  int i = row / (side * side), j = row / side % side, k = row % side;
  int per_axis = bench_neighbours_before(side, side);
  int planes = bench_last_neighbour(i, side) - bench_first_neighbour(i) + 1;
  int lines = bench_last_neighbour(j, side) - bench_first_neighbour(j) + 1;
  int entry =
      bench_neighbours_before(i, side) * per_axis * per_axis +
      planes * (bench_neighbours_before(j, side) * per_axis + lines * bench_neighbours_before(k, side));
  if (row == 0) starts[0] = 0;
  for (int a = bench_first_neighbour(i); a <= bench_last_neighbour(i, side); a++)
    for (int b = bench_first_neighbour(j); b <= bench_last_neighbour(j, side); b++)
      for (int c = bench_first_neighbour(k); c <= bench_last_neighbour(k, side); c++, entry++) {
        columns[entry] = (a * side + b) * side + c;
        values[entry] = columns[entry] == row ? 26 : -1;
      }
  starts[row + 1] = entry;
}

/* The mean is zero, so the residual falls from the first iteration. */
BENCH_INLINE double bench_cg_right_side(int64_t row) { return bench_digit(row) - 7.5; }

/* Iterations in one timed solve: many where the final wait would show, and always an even number. */
BENCH_INLINE int bench_cg_iterations(int64_t rows) { return rows < 1000000 ? 20 : 4; }

/* The same for time steps on a cube. */
BENCH_INLINE int bench_time_steps(int64_t side) { return side < 80 ? 40 : 4; }

/* A simple stencil takes more, so that a library which runs several steps together can show it. */
enum { BENCH_STENCIL_STEPS = 24 };
BENCH_INLINE int bench_heat_steps(int64_t side) { return side < 80 ? 40 : BENCH_STENCIL_STEPS; }

#define BENCH_HEAT_COURANT 0.125
#define BENCH_LBM_VISCOSITY 0.1

/* The lattice Boltzmann flow repeats one small cube, so the host can work out every cell's answer. */
enum { BENCH_LBM_TILE = 8, BENCH_LBM_TILE_CELLS = BENCH_LBM_TILE * BENCH_LBM_TILE * BENCH_LBM_TILE };

typedef struct {
  double density, x, y, z;
} bench_flow;

BENCH_INLINE int64_t bench_lbm_side(int64_t at_least) {
  return (at_least + BENCH_LBM_TILE - 1) / BENCH_LBM_TILE * BENCH_LBM_TILE;
}

BENCH_INLINE int64_t bench_lbm_cell(int64_t i, int64_t j, int64_t k) {
  const int64_t last = BENCH_LBM_TILE - 1;
  return ((i & last) * BENCH_LBM_TILE + (j & last)) * BENCH_LBM_TILE + (k & last);
}

BENCH_INLINE bench_flow bench_first_flow(int64_t i, int64_t j, int64_t k) {
  const int64_t seed = 4 * bench_lbm_cell(i, j, k);
  const bench_flow flow = {1 + bench_uniform(seed) / 16, bench_uniform(seed + 1) / 16,
                           bench_uniform(seed + 2) / 16, -bench_uniform(seed + 3) / 16};
  return flow;
}

#endif
