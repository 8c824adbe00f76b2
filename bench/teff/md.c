/* Steps of examples/md, whose sources are linked in as they are. Every repeat starts from the crystal, so
 * that both sides take the same steps and rebuild their lists equally often. */
#include "answers.h"
#include "harness.h"

#include <md/md.h>

BENCH_ROW(md, size) {
  atoms crystal = make_crystal(bench_md_lattice(size), BENCH_MD_DENSITY, BENCH_MD_TEMPERATURE);
  atoms all = make_crystal(bench_md_lattice(size), BENCH_MD_DENSITY, BENCH_MD_TEMPERATURE);
  neighbours near = make_neighbours(&all);
  double first = 0, last = 0;
  while (bench_repeat_many(BENCH_MD_STEPS)) {
    teff_copy(all.position, crystal.position);
    teff_copy(all.velocity, crystal.velocity);
    rebuild_neighbours(&near, &all);
    first = compute_forces(&all, &near);
    teff_wait();
    bench_restart_clock();
    for (int step = 0; step < BENCH_MD_STEPS; step++) last = advance(&all, &near, BENCH_MD_DT);
    teff_wait();
  }
  bench_report("scatter", bench_md_is_right(all.count, first, last, kinetic_energy(&all)));
  free_neighbours(&near);
  free_atoms(&all);
  free_atoms(&crystal);
}
