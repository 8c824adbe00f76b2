// Staggered hydrodynamics. A step has 13 kernels and 12 halo kernels, and brings its dt to the host.
#include "timing.hpp"

#include <programs/hydro.h>

namespace {

using Field = Kokkos::View<double **>;
using Values = Kokkos::View<const double **>;

// The square whose lower corner is (i, j).
KOKKOS_INLINE_FUNCTION hydro_square square(const Values &f, int i, int j) {
  return {f(i, j), f(i + 1, j), f(i, j + 1), f(i + 1, j + 1)};
}

// The line through face (i, j) in the direction (di, dj).
KOKKOS_INLINE_FUNCTION hydro_line line(const Values &f, int i, int j, int di, int dj) {
  return {f(i - 2 * di, j - 2 * dj), f(i - di, j - dj), f(i, j), f(i + di, j + dj)};
}

KOKKOS_INLINE_FUNCTION hydro_cross cross(const Values &f, int i, int j) {
  return {f(i - 1, j), f(i + 1, j), f(i, j - 1), f(i, j + 1)};
}

struct Grid {
  static constexpr int first = HYDRO_HALO;
  Loops<2> loops;
  int end;

  template <class Body> void over_cells(const char *label, const Body &body) const {
    loops.run(label, {first, first}, {end, end}, body);
  }
  template <class Body> void over_nodes(const char *label, const Body &body) const {
    loops.run(label, {first, first}, {end + 1, end + 1}, body);
  }
};

void ideal_gas(const Grid &grid, Values density, Values energy, Field pressure, Field sound) {
  auto cell = KOKKOS_LAMBDA(int i, int j) {
    const double rho = density(i, j), p = hydro_pressure(rho, energy(i, j));
    pressure(i, j) = p;
    sound(i, j) = hydro_sound_speed(rho, p);
  };
  grid.over_cells("ideal gas", cell);
}

void find_viscosity(const Grid &grid, Values density, Values u, Values v, Field viscosity) {
  auto cell = KOKKOS_LAMBDA(int i, int j) {
    viscosity(i, j) = hydro_viscosity(density(i, j), hydro_divergence(square(u, i, j), square(v, i, j)));
  };
  grid.over_cells("viscosity", cell);
}

double find_time_step(const Grid &grid, Values density, Values sound, Values viscosity, Values u, Values v) {
  auto cell = KOKKOS_LAMBDA(int i, int j, double &dt) {
    dt = hydro_least(
        hydro_stable_step(density(i, j), sound(i, j), viscosity(i, j), square(u, i, j), square(v, i, j)), dt);
  };
  return grid.loops.reduce<Kokkos::Min<double>>("time step", {Grid::first, Grid::first}, {grid.end, grid.end},
                                                cell);
}

void predict(const Grid &grid, double dt, Values density, Values energy, Values pressure, Values viscosity,
             Values u, Values v, Field density1, Field energy1) {
  auto cell = KOKKOS_LAMBDA(int i, int j) {
    const double growth = dt / 2 * hydro_divergence(square(u, i, j), square(v, i, j)), rho = density(i, j);
    energy1(i, j) = energy(i, j) - (pressure(i, j) + viscosity(i, j)) * growth / rho;
    density1(i, j) = rho / (1 + growth);
  };
  grid.over_cells("predict", cell);
}

void accelerate(const Grid &grid, double dt, Values density, Values pressure, Values viscosity, Values u,
                Values v, Field u1, Field v1) {
  auto node = KOKKOS_LAMBDA(int i, int j) {
    const hydro_square p = square(pressure, i - 1, j - 1), q = square(viscosity, i - 1, j - 1);
    const double dt_over_mass = dt / hydro_mean(square(density, i - 1, j - 1)), old_u = u(i, j),
                 old_v = v(i, j);
    u1(i, j) = old_u - dt_over_mass * (hydro_x_slope(p) + hydro_x_slope(q));
    v1(i, j) = old_v - dt_over_mass * (hydro_y_slope(p) + hydro_y_slope(q));
  };
  grid.over_nodes("accelerate", node);
}

void correct(const Grid &grid, double dt, Values density, Values energy, Values pressure, Values viscosity,
             Values u, Values v, Values u1, Values v1, Field density1, Field energy1) {
  auto cell = KOKKOS_LAMBDA(int i, int j) {
    const double growth = dt / 2 *
                          (hydro_divergence(square(u, i, j), square(v, i, j)) +
                           hydro_divergence(square(u1, i, j), square(v1, i, j)));
    const double rho = density(i, j);
    energy1(i, j) = energy(i, j) - (pressure(i, j) + viscosity(i, j)) * growth / rho;
    density1(i, j) = rho / (1 + growth);
  };
  grid.over_cells("correct", cell);
}

void sweep_volumes(const Grid &grid, double dt, Values u, Values v, Values u1, Values v1, Field volume_x,
                   Field volume_y) {
  auto node = KOKKOS_LAMBDA(int i, int j) {
    const double x = dt / 4 * (u(i, j) + u(i, j + 1) + u1(i, j) + u1(i, j + 1));
    const double y = dt / 4 * (v(i, j) + v(i + 1, j) + v1(i, j) + v1(i + 1, j));
    volume_x(i, j) = x;
    volume_y(i, j) = y;
  };
  grid.over_nodes("swept volumes", node);
}

template <int di, int dj>
void carry(const Grid &grid, Values volume, Values density, Values energy, Field mass, Field heat) {
  auto face = KOKKOS_LAMBDA(int i, int j) {
    const hydro_line densities = line(density, i, j, di, dj);
    const double flux = volume(i, j) * hydro_carried(densities, volume(i, j));
    heat(i, j) = hydro_energy_flux(densities, line(energy, i, j, di, dj), flux);
    mass(i, j) = flux;
  };
  grid.loops.run("carry", {Grid::first, Grid::first}, {grid.end + di, grid.end + dj}, face);
}

void remap_x(const Grid &grid, Values volume_x, Values volume_y, Values mass, Values heat, Field density,
             Field energy) {
  auto cell = KOKKOS_LAMBDA(int i, int j) {
    const double volume_after = 1 + volume_y(i, j + 1) - volume_y(i, j);
    const double before = density(i, j) * (volume_after + volume_x(i + 1, j) - volume_x(i, j));
    const double after = before + mass(i, j) - mass(i + 1, j);
    energy(i, j) = (energy(i, j) * before + heat(i, j) - heat(i + 1, j)) / after;
    density(i, j) = after / volume_after;
  };
  grid.over_cells("remap x", cell);
}

void remap_y(const Grid &grid, Values volume_y, Values mass, Values heat, Values density1, Values energy1,
             Field density, Field energy) {
  auto cell = KOKKOS_LAMBDA(int i, int j) {
    const double before = density1(i, j) * (1 + volume_y(i, j + 1) - volume_y(i, j));
    const double after = before + mass(i, j) - mass(i, j + 1);
    energy(i, j) = (energy1(i, j) * before + heat(i, j) - heat(i, j + 1)) / after;
    density(i, j) = after;
  };
  grid.over_cells("remap y", cell);
}

void remap_momentum(const Grid &grid, Values density, Values mass_x, Values mass_y, Values u1, Values v1,
                    Field u, Field v) {
  auto node = KOKKOS_LAMBDA(int i, int j) {
    const hydro_cross flux = {hydro_mean(square(mass_x, i - 1, j - 1)), hydro_mean(square(mass_x, i, j - 1)),
                              hydro_mean(square(mass_y, i - 1, j - 1)), hydro_mean(square(mass_y, i - 1, j))};
    const double mass = hydro_mean(square(density, i - 1, j - 1));
    const double new_u = hydro_mixed_velocity(u1(i, j), cross(u1, i, j), flux, mass);
    const double new_v = hydro_mixed_velocity(v1(i, j), cross(v1, i, j), flux, mass);
    u(i, j) = new_u;
    v(i, j) = new_v;
  };
  grid.over_nodes("remap momentum", node);
}

// A field that has points on the walls has one more than there are cells, which shifts its mirror image.
void fill_halos(int end, hydro_place place, Field x, Field y) {
  const int normal_shift = place != HYDRO_CELLS, tangent_shift = place == HYDRO_NODES;
  const double sign = place == HYDRO_CELLS ? 1 : -1;
  auto reflect_x = KOKKOS_LAMBDA(int j) {
    for (int d = 0; d < HYDRO_HALO; d++) {
      x(HYDRO_HALO - 1 - d, j) = sign * x(HYDRO_HALO + d + normal_shift, j);
      x(end + d + normal_shift, j) = sign * x(end - 1 - d, j);
      y(HYDRO_HALO - 1 - d, j) = y(HYDRO_HALO + d + tangent_shift, j);
      y(end + d + tangent_shift, j) = y(end - 1 - d, j);
    }
  };
  auto reflect_y = KOKKOS_LAMBDA(int i) {
    for (int d = 0; d < HYDRO_HALO; d++) {
      y(i, HYDRO_HALO - 1 - d) = sign * y(i, HYDRO_HALO + d + normal_shift);
      y(i, end + d + normal_shift) = sign * y(i, end - 1 - d);
      x(i, HYDRO_HALO - 1 - d) = x(i, HYDRO_HALO + d + tangent_shift);
      x(i, end + d + tangent_shift) = x(i, end - 1 - d);
    }
  };
  Kokkos::parallel_for("reflect x", Range(Grid::first, end + 1), reflect_x);
  Kokkos::parallel_for("reflect y", Range(0, end + 1 + HYDRO_HALO), reflect_y);
}

// The names that end in 1 hold the state within a step. The last five fields are what crosses the faces.
struct Gas {
  int side;
  Field make(const std::string &label) const { return Field(label, side, side); }
  Field density = make("density"), energy = make("energy"), u = make("u"), v = make("v");
  Field density1 = make("density1"), energy1 = make("energy1"), u1 = make("u1"), v1 = make("v1");
  Field pressure = make("pressure"), sound = make("sound"), viscosity = make("viscosity");
  Field volume_x = make("volume_x"), volume_y = make("volume_y");
  Field mass_x = make("mass_x"), mass_y = make("mass_y"), heat = make("heat");
};

// Returns the time that passed.
double advance(const Grid &grid, const Gas &g) {
  ideal_gas(grid, g.density, g.energy, g.pressure, g.sound);
  find_viscosity(grid, g.density, g.u, g.v, g.viscosity);
  const double dt = find_time_step(grid, g.density, g.sound, g.viscosity, g.u, g.v);

  predict(grid, dt, g.density, g.energy, g.pressure, g.viscosity, g.u, g.v, g.density1, g.energy1);
  ideal_gas(grid, g.density1, g.energy1, g.pressure, g.sound);
  fill_halos(grid.end, HYDRO_CELLS, g.pressure, g.viscosity);
  accelerate(grid, dt, g.density, g.pressure, g.viscosity, g.u, g.v, g.u1, g.v1);
  fill_halos(grid.end, HYDRO_NODES, g.u1, g.v1);
  correct(grid, dt, g.density, g.energy, g.pressure, g.viscosity, g.u, g.v, g.u1, g.v1, g.density1,
          g.energy1);

  sweep_volumes(grid, dt, g.u, g.v, g.u1, g.v1, g.volume_x, g.volume_y);
  fill_halos(grid.end, HYDRO_CELLS, g.density1, g.energy1);
  carry<1, 0>(grid, g.volume_x, g.density1, g.energy1, g.mass_x, g.heat);
  remap_x(grid, g.volume_x, g.volume_y, g.mass_x, g.heat, g.density1, g.energy1);
  fill_halos(grid.end, HYDRO_CELLS, g.density1, g.energy1);
  carry<0, 1>(grid, g.volume_y, g.density1, g.energy1, g.mass_y, g.heat);
  remap_y(grid, g.volume_y, g.mass_y, g.heat, g.density1, g.energy1, g.density, g.energy);
  fill_halos(grid.end, HYDRO_CELLS, g.density, g.energy);
  fill_halos(grid.end, HYDRO_FACES, g.mass_x, g.mass_y);
  remap_momentum(grid, g.density, g.mass_x, g.mass_y, g.u1, g.v1, g.u, g.v);
  return dt;
}

void start_gas(int side, Field density, Field energy, Field u, Field v) {
  auto point = KOKKOS_LAMBDA(int i, int j) {
    density(i, j) = hydro_first_density(i, j);
    energy(i, j) = hydro_first_energy(i, j);
    u(i, j) = v(i, j) = 0;
  };
  Kokkos::parallel_for("start", Box<2>({0, 0}, {side, side}), point);
}

bool is_right(int end, double time, Values density, Values energy, Values u, Values v) {
  auto cell = KOKKOS_LAMBDA(int i, int j, double &mass, double &internal, double &kinetic) {
    const double x_speed = hydro_mean(square(u, i, j)), y_speed = hydro_mean(square(v, i, j));
    mass += density(i, j);
    internal += density(i, j) * energy(i, j);
    kinetic += density(i, j) * (x_speed * x_speed + y_speed * y_speed) / 2;
  };
  double mass, internal, kinetic;
  Kokkos::parallel_reduce("totals", Box<2>({Grid::first, Grid::first}, {end, end}), cell, mass, internal,
                          kinetic);
  return hydro_is_right(end - Grid::first, time, mass, internal, kinetic);
}

} // namespace

BENCH_ROW(hydro, size) {
  const int end = HYDRO_HALO + bench_whole_periods(size);
  const Gas g{end + 1 + HYDRO_HALO};
  double time = 0;
  auto start = [&] {
    start_gas(g.side, g.density, g.energy, g.u, g.v);
    time = 0;
  };
  time_variants<Loops<2>>(
      square_tiles(g.side), HYDRO_STEPS, start,
      [&](const Loops<2> &loops, int) { time += advance({loops, end}, g); },
      [&] { return is_right(end, time, g.density, g.energy, g.u, g.v); });
}
