/* Seeded random programs must leave the same bits whether their launches run one by one or together. */
#include "settings.h"
#include "words.h"
#include <math.h>
#include <string.h>

TEFF_KERNEL(seed_grid, (i, j), value(word, salt), each_out(word, v)) {
  *v = mix(mix(salt, (word)i), (word)j);
}
TEFF_KERNEL(star, (i, j), in(word, 2, u), each_out(word, v)) {
  *v = mix(mix(teff_at(u, i - 1, j), teff_at(u, i + 1, j)), mix(teff_at(u, i, j - 1), teff_at(u, i, j + 1)));
}
TEFF_KERNEL(upwind, (i, j), in(word, 2, u), each_inout(word, v)) {
  *v = mix(*v, mix(teff_at(u, i - 2, j), teff_at(u, i, j - 1)));
}
TEFF_KERNEL(downwind, (i, j), in(word, 2, u), inout(word, 2, v)) {
  teff_at(v, i + 1, j - 1) = mix(teff_at(u, i + 2, j + 2), teff_at(v, i + 1, j - 1));
}
TEFF_KERNEL(shifted, (i, j), value(int, down), value(teff_index, across), in(word, 2, u),
            each_inout(word, v)) {
  *v = mix(*v, teff_at(u, i + down, j + across));
}
TEFF_KERNEL(blend, (i, j), each_in(word, u), each_inout(word, v)) { *v = mix(*v, u); }
TEFF_KERNEL(transposed, (i, j), in(word, 2, u), each_inout(word, v)) { *v = mix(*v, teff_at(u, j, i)); }
TEFF_KERNEL(coarsen, (i, j), in(word, 2, u), each_inout(word, v)) {
  *v = mix(*v, teff_at(u, 2 * i + 1, 2 * j));
}
TEFF_KERNEL(by_data, (i, j), value(int, rows), in(word, 2, u), each_inout(word, v)) {
  *v = mix(*v, teff_at(u, *v % (word)rows, j));
}
TEFF_KERNEL(by_pointer, (i, j), in(word, 2, u), each_inout(word, v)) {
  *v = mix(*v, (&teff_at(u, i, j))[u.stride[0]]);
}
TEFF_KERNEL(copy_row, (j), value(int, to), value(int, from), inout(word, 2, u)) {
  teff_at(u, to, j) = mix(teff_at(u, from, j), 1);
}
TEFF_KERNEL(copy_column, (i), value(int, to), value(int, from), inout(word, 2, u)) {
  teff_at(u, i, to) = mix(teff_at(u, i, from), 2);
}
TEFF_KERNEL(along_line, (i), in(word, 1, u), each_inout(word, v)) {
  *v = mix(*v, mix(teff_at(u, i - 1), teff_at(u, i + 1)));
}
TEFF_KERNEL(add_up, (i, j), each_in(word, u), reduce(sum, word, total)) { *total += u; }

enum { GRIDS = 3, HALO = 2 };

typedef struct {
  uint64_t seed;
  int rows, columns, variety;
  teff_view(word, 2) grids[GRIDS];
  teff_queue *other_queue;
  word seen; /* all that the host has read */
} program;

static int below(program *state, int limit) { return (int)random_below(&state->seed, (uint64_t)limit); }

static teff_view(word, 2) new_grid(program *state, unsigned flags) {
  const teff_view(word, 2) grid = teff_new_with(flags, word, "grid", state->rows, state->columns);
  seed_grid(teff_range(0, state->rows, 0, state->columns), (word)below(state, 1000), grid);
  return grid;
}

static void launch_nearby(program *state, teff_range inside, teff_view(word, 2) u, teff_view(word, 2) v) {
  const int rows = state->rows, columns = state->columns, down = below(state, 2 * HALO + 1) - HALO,
            across = below(state, 2 * HALO + 1) - HALO;
  switch (below(state, 11)) {
  case 0:
  case 1: star(inside, u, v); break;
  case 2: upwind(inside, u, v); break;
  case 3: downwind(inside, u, v); break;
  case 4: shifted(inside, down, across, u, v); break;
  case 5: blend(inside, u, v); break;
  case 6: copy_row(teff_range(0, columns), down > 0 ? 0 : rows - 1, down > 0 ? 2 : rows - 3, v); break;
  case 7: copy_column(teff_range(0, rows), down > 0 ? 0 : columns - 1, down > 0 ? 1 : columns - 2, v); break;
  case 8:
    along_line(teff_range(1, columns - 1), teff_pick(u, 0, rows / 3 + down), teff_pick(v, 0, rows / 3));
    break;
  case 9: along_line(teff_range(1, rows - 1), teff_pick(u, 1, HALO + across), teff_pick(v, 1, 1)); break;
  default:
    star(teff_range(1, rows - 2 * HALO - 1, 1, columns - 1),
         teff_slice(u, 0, HALO + down, rows - HALO + down), teff_slice(v, 0, HALO, rows - HALO));
  }
}

static void launch_far(program *state, teff_range inside, teff_view(word, 2) u, teff_view(word, 2) v) {
  const int rows = state->rows, columns = state->columns, side = teff_min(rows, columns);
  switch (below(state, 7)) {
  case 0: transposed(teff_range(0, side, 0, side), u, v); break;
  case 1: coarsen(teff_range(0, rows / 2, 0, columns / 2), u, v); break;
  case 2: by_data(inside, rows, u, v); break;
  case 3: by_pointer(inside, u, v); break;
  case 4: copy_row(teff_range(0, columns), 0, rows - 2, v); break;
  case 5: blend(teff_range(0, side, 0, side), teff_transpose(u, 0, 1), v); break;
  default:
    blend(teff_range(0, rows / 2, 0, columns), teff_slice(v, 0, 0, rows / 2),
          teff_slice(v, 0, rows / 2, rows));
  }
}

static void observe(program *state, teff_range inside, teff_view(word, 2) * grid) {
  word found = 0;
  switch (below(state, 7)) {
  case 0: found = teff_get(*grid, state->rows / 2, 3); break;
  case 1: teff_set(*grid, state->rows / 2, 3, 7); break;
  case 2: add_up(inside, *grid, &found); break;
  case 3: teff_fill(teff_slice(*grid, 0, 1, 3), 5); break;
  case 4: state->other_queue = teff_use(state->other_queue); break;
  case 5: teff_copy(*grid, state->grids[below(state, GRIDS)]); break;
  default: teff_release(grid); *grid = new_grid(state, 0);
  }
  state->seen = mix(state->seen, found);
}

static word digest_of(teff_view(word, 2) grid, word digest) {
  const teff_const_span(word, 2) all = teff_open_read(grid, TEFF_HOST);
  for (teff_index i = 0; i < all.extent[0]; i++)
    for (teff_index j = 0; j < all.extent[1]; j++) digest = digest * 31 + teff_at(all, i, j);
  teff_close(grid);
  return digest;
}

static word run_program(uint64_t seed, int launches) {
  program state = {.seed = seed};
  state.rows = 16 + below(&state, 90);
  state.columns = 12 + below(&state, 50);
  const int layouts = below(&state, 4), rarity = 6 + below(&state, 60);
  teff_queue *queue = state.other_queue = teff_queue_new(TEFF_DEVICE);
  for (int k = 0; k < GRIDS; k++)
    state.grids[k] = new_grid(&state, layouts == 0 || (layouts == 1 && k == 0) ? TEFF_COLUMN_MAJOR : 0);
  while (launches-- > 0) {
    const int read = below(&state, GRIDS), written = (read + 1 + below(&state, GRIDS - 1)) % GRIDS,
              stagger = below(&state, 16);
    const teff_range inside = teff_range(HALO + (stagger & 1), state.rows - HALO - (stagger >> 1 & 1),
                                         HALO + (stagger >> 2 & 1), state.columns - HALO - (stagger >> 3));
    const int kind = below(&state, rarity);
    if (kind == 0)
      observe(&state, inside, &state.grids[written]);
    else
      (kind == 1 ? launch_far : launch_nearby)(&state, inside, state.grids[read], state.grids[written]);
  }
  for (int k = 0; k < GRIDS; k++) {
    state.seen = digest_of(state.grids[k], state.seen);
    teff_release(&state.grids[k]);
  }
  teff_use(NULL);
  teff_queue_free(queue);
  return state.seen;
}

DEFINE_TEST(random_programs_keep_their_bits) {
  enum { MOST = 600 };
  const int programs = !DEFERS(star) || backend_is("cuda") ? 3
                       : can_be_large()                    ? MOST
                                                           : 60,
            launches = DEFERS(star) ? 150 : 40;
  word expected[MOST];
  restart_to_run(ONE_BY_ONE, 0);
  for (int k = 0; k < programs; k++) expected[k] = run_program((uint64_t)k, launches);
  for (int threads = 1; threads <= (backend_is("cuda") ? 1 : 4); threads++) {
    restart_to_run(IN_TINY_TILES, threads);
    for (int k = 0; k < programs; k++)
      if (run_program((uint64_t)k, launches) != expected[k])
        fail_msg("program %d differs on %d threads", k, threads);
  }
}

TEFF_KERNEL(seed_box, (i, j, k), each_out(float, u)) { *u = sinf((float)(i * 7 + j * 3 + k)); }
TEFF_KERNEL(diffuse, (i, j, k), in(float, 3, u), each_out(float, v)) {
  /* In a GPU's tiles the extents are constants, which the compiler must not round in its own way. */
  *v = 0.4F * cosf(1 / (float)u.extent[0]) * (float)pow((double)u.extent[1], -0.01) * teff_at(u, i, j, k) +
       0.1F * (teff_at(u, i - 1, j, k) + teff_at(u, i + 1, j, k) + teff_at(u, i, j - 1, k) +
               teff_at(u, i, j + 1, k) + teff_at(u, i, j, k - 1) + teff_at(u, i, j, k + 1));
}
TEFF_KERNEL(react, (i, j, k), each_inout(float, u)) {
  *u += 0.3F * expf(-*u * *u) + 1e-3F * (float)(i - j + k);
}
TEFF_KERNEL(floor_wall, (j, k), inout(float, 3, u)) { teff_at(u, 0, j, k) = teff_at(u, 1, j, k); }

/* Real numbers show whether a tile rounds as the whole launch does. */
static teff_view(float, 3) run_box(const teff_index *n, unsigned flags, int steps) {
  teff_view(float, 3) u = teff_new_with(flags, float, "u", n[0], n[1], n[2]),
                      v = teff_new_with(flags, float, "v", n[0], n[1], n[2]);
  const teff_range all = teff_range(0, n[0], 0, n[1], 0, n[2]);
  seed_box(all, u);
  for (int step = 1; step <= steps; step++) {
    diffuse(teff_range(1, n[0] - 1, 1, n[1] - 1, 1, n[2] - 1), u, v);
    react(all, v);
    floor_wall(teff_range(0, n[1], 0, n[2]), v);
    const teff_view(float, 3) old = u;
    u = v;
    v = old;
    if (step % 8 == 0) teff_wait();
  }
  teff_release(&v);
  return u;
}

static void compare_boxes(const teff_index *n, unsigned flags, int steps, launch_manner manner) {
  restart_to_run(ONE_BY_ONE, 0);
  TEFF_SCOPED teff_view(float, 3) expected = run_box(n, flags, steps);
  restart_to_run(manner, 0);
  TEFF_SCOPED teff_view(float, 3) got = run_box(n, flags, steps);
  assert_memory_equal(teff_open_read(got, TEFF_HOST).data, teff_open_read(expected, TEFF_HOST).data,
                      (size_t)(n[0] * n[1] * n[2]) * sizeof(float));
  teff_close(got);
  teff_close(expected);
}

DEFINE_TEST(tiles_round_as_whole_launches_do) {
  static const teff_index sizes[][3] = {{31, 13, 3}, {25, 11, 37}, {19, 9, 270}, {270, 9, 19}};
  if (!DEFERS(diffuse)) skip();
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
    compare_boxes(sizes[k], 0, 7, IN_TINY_TILES);
    compare_boxes(sizes[k], TEFF_COLUMN_MAJOR, 7, IN_TINY_TILES);
  }
}

/* There are enough windows for each schedule to have its trials. */
DEFINE_TEST(large_launches_keep_their_bits_under_default_settings) {
  if (!DEFERS(diffuse) || !can_be_large()) skip();
  compare_boxes((const teff_index[]){90, 101, 261}, 0, 64, AS_TIMED);
}

RUN_TESTS(TEST(random_programs_keep_their_bits), TEST(tiles_round_as_whole_launches_do),
          TEST(large_launches_keep_their_bits_under_default_settings))
