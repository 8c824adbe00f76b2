/* With a deep halo, the steps between two exchanges run together. */
#include "../deferral/settings.h"
#include "../deferral/words.h"
#include "ranks.h"

enum { DEPTH = 3, ROWS = 30 + 2 * DEPTH, COLUMNS = 40, EXCHANGES = 5 };

TEFF_KERNEL(seed, (i, j), value(word, salt), each_out(word, u)) { *u = mix(mix(salt, (word)i), (word)j); }
TEFF_KERNEL(relax, (i, j), in(word, 2, u), each_out(word, v)) {
  *v = mix(mix(teff_at(u, i - 1, j), teff_at(u, i + 1, j)), teff_at(u, i, j - 1));
}
TEFF_KERNEL(add_up, (i, j), each_in(word, u), reduce(sum, word, total)) { *total += mix(u, (word)(i * j)); }

static word run_ring(MPI_Comm ring, launch_manner manner) {
  restart_to_run(manner, 2);
  TEFF_SCOPED teff_view(word, 2) u = teff_new(word, "u", ROWS, COLUMNS),
                                 v = teff_new(word, "v", ROWS, COLUMNS);
  seed(teff_over(u), (word)own_rank, u);
  teff_halo *halo = teff_halo_new(ring, u, DEPTH);
  for (int exchange = 0; exchange < EXCHANGES; exchange++) {
    teff_halo_exchange(halo, u);
    for (int step = 1; step <= DEPTH; step++) {
      relax(teff_range(step, ROWS - step, 1, COLUMNS), u, v);
      const teff_view(word, 2) old = u;
      u = v;
      v = old;
    }
  }
  teff_halo_free(halo);
  word total;
  add_up(teff_over(u), u, &total);
  return total;
}

DEFINE_TEST(steps_between_exchanges_keep_their_bits) {
  if (!DEFERS(relax)) skip();
  MPI_Comm ring;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &rank_count, (const int[]){1}, 0, &ring);
  assert_int_equal(run_ring(ring, ONE_BY_ONE), run_ring(ring, IN_TINY_TILES));
  MPI_Comm_free(&ring);
}

RUN_TESTS_ON_RANKS(TEST(steps_between_exchanges_keep_their_bits))
