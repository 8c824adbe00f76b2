/* Staggered hydrodynamics. A step has 13 kernels and 12 halo kernels, and brings its dt to the host. */
#include "../support.h"

#include <programs/hydro.h>

typedef teff_view(double, 2) field;
typedef teff_const_span(double, 2) values;

/* The square whose lower corner is (i, j). */
static inline hydro_square square(values f, teff_index i, teff_index j) {
  return (hydro_square){teff_at(f, i, j), teff_at(f, i + 1, j), teff_at(f, i, j + 1),
                        teff_at(f, i + 1, j + 1)};
}

/* The line through face (i, j) in the direction (di, dj). */
static inline hydro_line line(values f, teff_index i, teff_index j, teff_index di, teff_index dj) {
  return (hydro_line){teff_at(f, i - 2 * di, j - 2 * dj), teff_at(f, i - di, j - dj), teff_at(f, i, j),
                      teff_at(f, i + di, j + dj)};
}

static inline hydro_cross cross(values f, teff_index i, teff_index j) {
  return (hydro_cross){teff_at(f, i - 1, j), teff_at(f, i + 1, j), teff_at(f, i, j - 1),
                       teff_at(f, i, j + 1)};
}

TEFF_KERNEL(start_gas, (i, j), each_out(double, density), each_out(double, energy), each_out(double, u),
            each_out(double, v)) {
  *density = hydro_first_density(i, j);
  *energy = hydro_first_energy(i, j);
  *u = *v = 0;
}

TEFF_KERNEL(ideal_gas, (i, j), each_in(double, density), each_in(double, energy), each_out(double, pressure),
            each_out(double, sound)) {
  *pressure = hydro_pressure(density, energy);
  *sound = hydro_sound_speed(density, *pressure);
}

TEFF_KERNEL(find_viscosity, (i, j), each_in(double, density), in(double, 2, u), in(double, 2, v),
            each_out(double, viscosity)) {
  *viscosity = hydro_viscosity(density, hydro_divergence(square(u, i, j), square(v, i, j)));
}

TEFF_KERNEL(find_time_step, (i, j), each_in(double, density), each_in(double, sound),
            each_in(double, viscosity), in(double, 2, u), in(double, 2, v), reduce(min, double, dt)) {
  *dt = teff_min(*dt, hydro_stable_step(density, sound, viscosity, square(u, i, j), square(v, i, j)));
}

TEFF_KERNEL(predict, (i, j), value(double, dt), each_in(double, density), each_in(double, energy),
            each_in(double, pressure), each_in(double, viscosity), in(double, 2, u), in(double, 2, v),
            each_out(double, density1), each_out(double, energy1)) {
  const double growth = dt / 2 * hydro_divergence(square(u, i, j), square(v, i, j));
  *density1 = density / (1 + growth);
  *energy1 = energy - (pressure + viscosity) * growth / density;
}

TEFF_KERNEL(accelerate, (i, j), value(double, dt), in(double, 2, density), in(double, 2, pressure),
            in(double, 2, viscosity), each_in(double, u), each_in(double, v), each_out(double, u1),
            each_out(double, v1)) {
  const hydro_square p = square(pressure, i - 1, j - 1), q = square(viscosity, i - 1, j - 1);
  const double dt_over_mass = dt / hydro_mean(square(density, i - 1, j - 1));
  *u1 = u - dt_over_mass * (hydro_x_slope(p) + hydro_x_slope(q));
  *v1 = v - dt_over_mass * (hydro_y_slope(p) + hydro_y_slope(q));
}

TEFF_KERNEL(correct, (i, j), value(double, dt), each_in(double, density), each_in(double, energy),
            each_in(double, pressure), each_in(double, viscosity), in(double, 2, u), in(double, 2, v),
            in(double, 2, u1), in(double, 2, v1), each_out(double, density1), each_out(double, energy1)) {
  const double growth = dt / 2 *
                        (hydro_divergence(square(u, i, j), square(v, i, j)) +
                         hydro_divergence(square(u1, i, j), square(v1, i, j)));
  *density1 = density / (1 + growth);
  *energy1 = energy - (pressure + viscosity) * growth / density;
}

TEFF_KERNEL(sweep_volumes, (i, j), value(double, dt), in(double, 2, u), in(double, 2, v), in(double, 2, u1),
            in(double, 2, v1), each_out(double, volume_x), each_out(double, volume_y)) {
  *volume_x = dt / 4 * (teff_at(u, i, j) + teff_at(u, i, j + 1) + teff_at(u1, i, j) + teff_at(u1, i, j + 1));
  *volume_y = dt / 4 * (teff_at(v, i, j) + teff_at(v, i + 1, j) + teff_at(v1, i, j) + teff_at(v1, i + 1, j));
}

TEFF_KERNEL(carry_x, (i, j), each_in(double, volume), in(double, 2, density), in(double, 2, energy),
            each_out(double, mass), each_out(double, heat)) {
  const hydro_line densities = line(density, i, j, 1, 0);
  *mass = volume * hydro_carried(densities, volume);
  *heat = hydro_energy_flux(densities, line(energy, i, j, 1, 0), *mass);
}

TEFF_KERNEL(carry_y, (i, j), each_in(double, volume), in(double, 2, density), in(double, 2, energy),
            each_out(double, mass), each_out(double, heat)) {
  const hydro_line densities = line(density, i, j, 0, 1);
  *mass = volume * hydro_carried(densities, volume);
  *heat = hydro_energy_flux(densities, line(energy, i, j, 0, 1), *mass);
}

TEFF_KERNEL(remap_x, (i, j), in(double, 2, volume_x), in(double, 2, volume_y), in(double, 2, mass),
            in(double, 2, heat), each_inout(double, density), each_inout(double, energy)) {
  const double volume_after = 1 + teff_at(volume_y, i, j + 1) - teff_at(volume_y, i, j);
  const double before = *density * (volume_after + teff_at(volume_x, i + 1, j) - teff_at(volume_x, i, j));
  const double after = before + teff_at(mass, i, j) - teff_at(mass, i + 1, j);
  *energy = (*energy * before + teff_at(heat, i, j) - teff_at(heat, i + 1, j)) / after;
  *density = after / volume_after;
}

TEFF_KERNEL(remap_y, (i, j), in(double, 2, volume_y), in(double, 2, mass), in(double, 2, heat),
            each_in(double, density1), each_in(double, energy1), each_out(double, density),
            each_out(double, energy)) {
  const double before = density1 * (1 + teff_at(volume_y, i, j + 1) - teff_at(volume_y, i, j));
  *density = before + teff_at(mass, i, j) - teff_at(mass, i, j + 1);
  *energy = (energy1 * before + teff_at(heat, i, j) - teff_at(heat, i, j + 1)) / *density;
}

TEFF_KERNEL(remap_momentum, (i, j), in(double, 2, density), in(double, 2, mass_x), in(double, 2, mass_y),
            in(double, 2, u1), in(double, 2, v1), each_out(double, u), each_out(double, v)) {
  const hydro_cross flux = {hydro_mean(square(mass_x, i - 1, j - 1)), hydro_mean(square(mass_x, i, j - 1)),
                            hydro_mean(square(mass_y, i - 1, j - 1)), hydro_mean(square(mass_y, i - 1, j))};
  const double mass = hydro_mean(square(density, i - 1, j - 1));
  *u = hydro_mixed_velocity(teff_at(u1, i, j), cross(u1, i, j), flux, mass);
  *v = hydro_mixed_velocity(teff_at(v1, i, j), cross(v1, i, j), flux, mass);
}

/* A field that has points on the walls has one more than there are cells, which shifts its mirror image. */
TEFF_KERNEL(reflect_x, (j), value(teff_index, end), value(hydro_place, place), inout(double, 2, normal),
            inout(double, 2, tangent)) {
  const int normal_shift = place != HYDRO_CELLS, tangent_shift = place == HYDRO_NODES;
  const double sign = place == HYDRO_CELLS ? 1 : -1;
  for (int d = 0; d < HYDRO_HALO; d++) {
    teff_at(normal, HYDRO_HALO - 1 - d, j) = sign * teff_at(normal, HYDRO_HALO + d + normal_shift, j);
    teff_at(normal, end + d + normal_shift, j) = sign * teff_at(normal, end - 1 - d, j);
    teff_at(tangent, HYDRO_HALO - 1 - d, j) = teff_at(tangent, HYDRO_HALO + d + tangent_shift, j);
    teff_at(tangent, end + d + tangent_shift, j) = teff_at(tangent, end - 1 - d, j);
  }
}

TEFF_KERNEL(reflect_y, (i), value(teff_index, end), value(hydro_place, place), inout(double, 2, normal),
            inout(double, 2, tangent)) {
  const int normal_shift = place != HYDRO_CELLS, tangent_shift = place == HYDRO_NODES;
  const double sign = place == HYDRO_CELLS ? 1 : -1;
  for (int d = 0; d < HYDRO_HALO; d++) {
    teff_at(normal, i, HYDRO_HALO - 1 - d) = sign * teff_at(normal, i, HYDRO_HALO + d + normal_shift);
    teff_at(normal, i, end + d + normal_shift) = sign * teff_at(normal, i, end - 1 - d);
    teff_at(tangent, i, HYDRO_HALO - 1 - d) = teff_at(tangent, i, HYDRO_HALO + d + tangent_shift);
    teff_at(tangent, i, end + d + tangent_shift) = teff_at(tangent, i, end - 1 - d);
  }
}

TEFF_KERNEL(add_up_gas, (i, j), each_in(double, density), each_in(double, energy), in(double, 2, u),
            in(double, 2, v), reduce(sum, double, mass), reduce(sum, double, internal),
            reduce(sum, double, kinetic)) {
  const double x_speed = hydro_mean(square(u, i, j)), y_speed = hydro_mean(square(v, i, j));
  *mass += density;
  *internal += density * energy;
  *kinetic += density * (x_speed * x_speed + y_speed * y_speed) / 2;
}

/* The names that end in 1 hold the state within a step. The last five fields are what crosses the faces. */
typedef struct {
  teff_index end;
  field density, energy, u, v, density1, energy1, u1, v1, pressure, sound, viscosity;
  field volume_x, volume_y, mass_x, mass_y, heat;
} gas;

static void fill_halos(teff_index end, hydro_place place, field x, field y) {
  reflect_x(teff_range(HYDRO_HALO, end + 1), end, place, x, y);
  reflect_y(teff_range(0, end + 1 + HYDRO_HALO), end, place, y, x);
}

/* Returns the time that passed. */
static double advance(const gas *g) {
  const teff_index first = HYDRO_HALO, end = g->end;
  const teff_range cells = teff_range(first, end, first, end),
                   nodes = teff_range(first, end + 1, first, end + 1);
  double dt;
  ideal_gas(cells, g->density, g->energy, g->pressure, g->sound);
  find_viscosity(cells, g->density, g->u, g->v, g->viscosity);
  find_time_step(cells, g->density, g->sound, g->viscosity, g->u, g->v, &dt);

  predict(cells, dt, g->density, g->energy, g->pressure, g->viscosity, g->u, g->v, g->density1, g->energy1);
  ideal_gas(cells, g->density1, g->energy1, g->pressure, g->sound);
  fill_halos(end, HYDRO_CELLS, g->pressure, g->viscosity);
  accelerate(nodes, dt, g->density, g->pressure, g->viscosity, g->u, g->v, g->u1, g->v1);
  fill_halos(end, HYDRO_NODES, g->u1, g->v1);
  correct(cells, dt, g->density, g->energy, g->pressure, g->viscosity, g->u, g->v, g->u1, g->v1, g->density1,
          g->energy1);

  sweep_volumes(nodes, dt, g->u, g->v, g->u1, g->v1, g->volume_x, g->volume_y);
  fill_halos(end, HYDRO_CELLS, g->density1, g->energy1);
  carry_x(teff_range(first, end + 1, first, end), g->volume_x, g->density1, g->energy1, g->mass_x, g->heat);
  remap_x(cells, g->volume_x, g->volume_y, g->mass_x, g->heat, g->density1, g->energy1);
  fill_halos(end, HYDRO_CELLS, g->density1, g->energy1);
  carry_y(teff_range(first, end, first, end + 1), g->volume_y, g->density1, g->energy1, g->mass_y, g->heat);
  remap_y(cells, g->volume_y, g->mass_y, g->heat, g->density1, g->energy1, g->density, g->energy);
  fill_halos(end, HYDRO_CELLS, g->density, g->energy);
  fill_halos(end, HYDRO_FACES, g->mass_x, g->mass_y);
  remap_momentum(nodes, g->density, g->mass_x, g->mass_y, g->u1, g->v1, g->u, g->v);
  return dt;
}

BENCH_ROW(hydro, size) {
  const teff_index n = bench_whole_periods(size), end = HYDRO_HALO + n, side = end + 1 + HYDRO_HALO;
  gas g = {.end = end};
  const struct {
    const char *label;
    field *view;
  } fields[] = {{"density", &g.density},
                {"energy", &g.energy},
                {"u", &g.u},
                {"v", &g.v},
                {"density1", &g.density1},
                {"energy1", &g.energy1},
                {"u1", &g.u1},
                {"v1", &g.v1},
                {"pressure", &g.pressure},
                {"sound", &g.sound},
                {"viscosity", &g.viscosity},
                {"volume_x", &g.volume_x},
                {"volume_y", &g.volume_y},
                {"mass_x", &g.mass_x},
                {"mass_y", &g.mass_y},
                {"heat", &g.heat}};
  const size_t count = sizeof fields / sizeof *fields;
  for (size_t f = 0; f < count; f++) *fields[f].view = teff_new(double, fields[f].label, side, side);
  double time = 0;
  while (bench_repeat_many(HYDRO_STEPS)) {
    start_gas(teff_over(g.density), g.density, g.energy, g.u, g.v);
    time = 0;
    start_clock_when_idle();
    for (int step = 0; step < HYDRO_STEPS; step++) time += advance(&g);
    teff_wait();
  }
  double mass, internal, kinetic;
  add_up_gas(teff_range(HYDRO_HALO, end, HYDRO_HALO, end), g.density, g.energy, g.u, g.v, &mass, &internal,
             &kinetic);
  bench_report("launches", hydro_is_right(n, time, mass, internal, kinetic));
  for (size_t f = 0; f < count; f++) teff_release(fields[f].view);
}
