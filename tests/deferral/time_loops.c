/* A seeded random step, repeated as in a time loop, must leave the same bits under every schedule. The steps
 * have what real ones have: walls, components, staggered ranges, swapped buffers and temporaries, in ranks 1
 * to 3. */
#include "settings.h"
#include "words.h"

enum { FIELDS = 3, HALO = 2, COMPONENTS = 3, TURNS = 3 };

typedef struct {
  uint64_t seed;
  int sides[3];
  unsigned flags;
  word turn;
  teff_any_view fields[FIELDS];
} program;

static int below(program *state, int limit) { return (int)random_below(&state->seed, (uint64_t)limit); }

static teff_range inside(program *state, int rank) {
  teff_range range = {.rank = rank};
  for (int axis = 0; axis < rank; axis++) {
    range.begin[axis] = HALO + (below(state, 4) == 0);
    range.end[axis] = state->sides[axis] - HALO - (below(state, 4) == 0);
  }
  return range;
}

TEFF_KERNEL(line_stencil, (i), value(word, salt), in_array(word, u), each_out(word, v)) {
  *v = mix(mix(u[i - 2], salt), u[i + 1]);
}
TEFF_KERNEL(line_update, (i), in(word, 1, u), inout_array(word, v)) { v[i] = mix(v[i], teff_at(u, i - 1)); }
TEFF_KERNEL(line_ends, (unused), inout(word, 1, u)) {
  teff_at(u, 0) = mix(teff_at(u, 2), 1);
  teff_at(u, u.extent[0] - 1) = mix(teff_at(u, u.extent[0] - 3), 2);
}
TEFF_KERNEL(line_start, (i), inout_array(word, u)) { u[i] = mix(u[3 - i], 3); }
TEFF_KERNEL(line_ring, (unused), value(int, n), inout_array(word, u)) {
  u[0] = u[n - 2];
  u[n - 1] = u[1];
}

static void launch_on_lines(program *state, teff_any_view read, teff_any_view written) {
  const teff_view(word, 1) u = teff_as(word, 1, read), v = teff_as(word, 1, written);
  const int n = state->sides[0];
  switch (below(state, 9)) {
  case 0: line_ends(teff_range(0, 1), v); break;
  case 1: line_start(teff_range(0, 2), v); break;
  case 2: line_ring(teff_range(0, 1), n, v); break;
  case 3: line_update(inside(state, 1), u, v); break;
  case 4: line_update(teff_range(6, n), teff_origin(teff_slice(u, 0, 2, n), 5), v); break;
  case 5: {
    TEFF_SCOPED teff_view(word, 1) flux = teff_new(word, "flux", n);
    line_stencil(inside(state, 1), state->turn, u, flux);
    line_update(teff_range(1, n), flux, v);
    break;
  }
  default: line_stencil(inside(state, 1), state->turn, u, v);
  }
}

typedef struct {
  word weights[2];
  uint8_t tag;
} recipe;
TEFF_BUNDLE(pair, value(uint8_t, bias), view(word, 3, first), value(word, salt), view(word, 3, second));

TEFF_KERNEL(cell_stencil, (i, j), value(recipe, how), in(word, 3, u), inout(word, 3, v)) {
  for (int c = 0; c < COMPONENTS; c++)
    teff_at(v, i, j, c) = mix(mix(teff_at(u, i - 1, j, c), how.weights[c % 2] + how.tag),
                              mix(teff_at(u, i + 1, j + 1, 2 - c), teff_at(u, i, j - 1, c)));
}
TEFF_KERNEL(by_component, (i, j, c), in(word, 3, u), each_out(word, v)) {
  *v = mix(teff_at(u, i, j + 2, c), teff_at(u, i - 2, j, 0) + (word)(i + 3 * j));
}
TEFF_KERNEL(one_component, (i, j), in(word, 2, u), each_out(word, v)) {
  *v = mix(teff_at(u, i + 1, j), teff_at(u, i, j));
}
typedef word taps[3];
TEFF_KERNEL(weigh, (i, j), value(taps, weights), in(word, 3, u), inout(word, 3, v)) {
  teff_at(v, i, j, 0) += weights[teff_at(u, i, j + 1, 0) % 3];
}
TEFF_KERNEL(sometimes, (i, j), in(word, 3, u), inout(word, 3, v)) {
  for (int c = 0; c < COMPONENTS; c++)
    if (teff_at(u, i, j - 1, 1) & 16) teff_at(v, i, j, c) = teff_at(u, i + 1, j, c);
}
TEFF_KERNEL(until_small, (i, j), inout_bundle(pair, both)) {
  word number = teff_at(both.first, i - 1, j, 2) | 256;
  while (number > 200) number = number / 3 + both.bias;
  teff_at(both.second, i, j, 1) += number + both.salt;
}
TEFF_KERNEL(four_walls, (along), value(int, rows), value(int, columns), inout(word, 3, u)) {
  for (int c = 0; c < COMPONENTS; c++) {
    teff_at(u, 0, along, c) += mix(teff_at(u, 1, along, c), 1);
    teff_at(u, rows - 1, along, c) = mix(teff_at(u, rows - 2, along, 0), 2);
    teff_at(u, along, 0, c) = mix(teff_at(u, along, 1, c), 3);
    teff_at(u, along, columns - 1, c) = mix(teff_at(u, along, columns - 2, c), 4);
  }
}
TEFF_KERNEL(thick_walls, (i), value(int, columns), inout(word, 3, u), inout(word, 3, v)) {
  for (int d = 0; d < HALO; d++) {
    teff_at(u, i, HALO - 1 - d, 0) = mix(teff_at(u, i, HALO + d, 0), 5);
    teff_at(v, i, columns - HALO + d, 1) =
        mix(teff_at(v, i, columns - HALO - 1 - d, 1), teff_at(u, i, columns - 4, 2));
  }
}
/* The far wall decides whether the near one is set. */
TEFF_KERNEL(tied_walls, (j), value(int, rows), inout(word, 3, u)) {
  teff_at(u, rows - 1, j, 0) = teff_at(u, rows - 2, j, 0);
  if (teff_at(u, rows - 3, j, 1) & 8) teff_at(u, 0, j, 0) = 7;
}
TEFF_KERNEL(inner_wall, (j), value(int, row), inout(word, 3, u)) {
  teff_at(u, row, j, 2) = mix(teff_at(u, row - 2, j, 2), teff_at(u, row + 1, j, 0));
}

static void launch_on_cells(program *state, teff_any_view read, teff_any_view written) {
  const teff_view(word, 3) u = teff_as(word, 3, read), v = teff_as(word, 3, written);
  const int rows = state->sides[0], columns = state->sides[1];
  teff_range cells = inside(state, 2);
  switch (below(state, 14)) {
  case 8: teff_copy(v, u); break;
  case 9: teff_fill(teff_slice(v, below(state, 2), 0, HALO), state->turn); break;
  case 10: weigh(cells, (taps){3, state->turn, 5}, u, v); break;
  case 0: four_walls(teff_range(2, teff_min(rows, columns) - 2), rows, columns, v); break;
  case 1: thick_walls(teff_range(0, rows), columns, u, v); break;
  case 2: tied_walls(teff_range(0, columns), rows, v); break;
  case 3: inner_wall(teff_range(1, columns), 2 + below(state, rows - 3), v); break;
  case 4: one_component(cells, teff_pick(u, 2, 0), teff_pick(v, 2, 1)); break;
  case 5: sometimes(cells, u, v); break;
  case 6: until_small(cells, (pair){5, u, state->turn, v}); break;
  case 7:
    cells.end[cells.rank++] = COMPONENTS;
    by_component(cells, u, v);
    break;
  default: cell_stencil(cells, (recipe){{state->turn, 9}, 4}, u, v);
  }
}

TEFF_KERNEL(box_stencil, (i, j, k), in(word, 3, u), each_out(word, v)) {
  *v = mix(mix(mix(teff_at(u, i - 1, j, k), teff_at(u, i + 1, j, k)),
               mix(teff_at(u, i, j - 1, k), teff_at(u, i, j + 1, k))),
           mix(teff_at(u, i, j, k - 1), teff_at(u, i, j, k + 1)));
}
TEFF_KERNEL(box_update, (i, j, k), value(word, salt), in(word, 3, u), each_inout(word, v)) {
  *v = mix(*v + salt, mix(teff_at(u, i + 2, j, k - 1), teff_at(u, i + 1, j - 1, k)));
}
TEFF_KERNEL(box_shifted, (i, j, k), each_in(word, u), inout(word, 3, v)) {
  teff_at(v, i - 1, j, k + 1) = mix(u, (word)k);
}
TEFF_KERNEL(box_from_coarse, (i, j, k), in(word, 3, u), each_inout(word, v)) {
  *v += teff_at(u, i / 2, j / 2, k / 2);
}
TEFF_KERNEL(six_walls, (a, b), inout(word, 3, u)) {
  teff_at(u, 0, a, b) = mix(teff_at(u, 1, a, b), 1);
  teff_at(u, u.extent[0] - 1, a, b) = mix(teff_at(u, u.extent[0] - 2, a, b), 2);
  teff_at(u, a, 0, b) = mix(teff_at(u, a, 1, b), 3);
  teff_at(u, a, u.extent[1] - 1, b) = mix(teff_at(u, a, u.extent[1] - 2, b), 4);
  teff_at(u, a, b, 0) = mix(teff_at(u, a, b, 1), 5);
  teff_at(u, a, b, u.extent[2] - 1) = mix(teff_at(u, a, b, u.extent[2] - 2), 6);
}

static void launch_on_boxes(program *state, teff_any_view read, teff_any_view written) {
  const teff_view(word, 3) u = teff_as(word, 3, read), v = teff_as(word, 3, written);
  const int side = teff_min(teff_min(state->sides[0], state->sides[1]), state->sides[2]);
  switch (below(state, 11)) {
  case 6: teff_copy(teff_slice(v, 1, 1, side), teff_slice(u, 1, 0, side - 1)); break;
  case 7: teff_fill(teff_pick(v, 2, 0), state->turn); break;
  case 0:
  case 1: six_walls(teff_range(1, side - 1, 1, side - 1), v); break;
  case 2:
  case 3: box_update(inside(state, 3), state->turn, u, v); break;
  case 4: box_shifted(inside(state, 3), u, v); break;
  case 5: box_from_coarse(inside(state, 3), u, v); break;
  default: box_stencil(inside(state, 3), u, v);
  }
}

static word *open_words(teff_any_view field, teff_index *count) {
  teff_any_span span;
  teff_any_open(field, TEFF_HOST, TEFF_WRITE, &span);
  *count = 1;
  for (int axis = 0; axis < field.rank; axis++) *count *= field.extent[axis];
  return span.data;
}

static teff_any_view new_field(const program *state, int rank, word salt) {
  const int *sides = state->sides;
  const teff_any_view field = rank == 1
                                  ? teff_any(teff_new(word, "line", sides[0]))
                                  : teff_any(teff_new_with(state->flags, word, "field", sides[0], sides[1],
                                                           rank == 2 ? COMPONENTS : sides[2]));
  teff_index count;
  word *words = open_words(field, &count);
  for (teff_index k = 0; k < count; k++) words[k] = mix(mix(salt, (word)k), 1);
  teff_any_close(field);
  return field;
}

static word digest_and_release(teff_any_view *field, word digest) {
  teff_index count;
  const word *words = open_words(*field, &count);
  for (teff_index k = 0; k < count; k++) digest = digest * 31 + words[k];
  teff_any_close(*field);
  teff_any_release(field);
  return digest;
}

static word run_program(uint64_t seed, int rank, int scale, int rounds) {
  static void (*const launch[])(program *, teff_any_view, teff_any_view) = {launch_on_lines, launch_on_cells,
                                                                            launch_on_boxes};
  program state = {.seed = seed};
  for (int axis = 0; axis < rank; axis++)
    state.sides[axis] = scale * (14 + below(&state, rank == 1 ? 900 : rank == 2 ? 40 : 14));
  state.flags = below(&state, 3) ? 0 : TEFF_COLUMN_MAJOR;
  for (int k = 0; k < FIELDS; k++) state.fields[k] = new_field(&state, rank, (word)k);
  const int length = 1 + below(&state, 5), swaps = below(&state, 2);
  const uint64_t start_of_step = state.seed;
  for (state.turn = 1; state.turn <= (word)(rounds * TURNS); state.turn++) {
    state.seed = start_of_step;
    for (int k = 0; k < length; k++) {
      const int read = below(&state, FIELDS);
      launch[rank - 1](&state, state.fields[read],
                       state.fields[(read + 1 + below(&state, FIELDS - 1)) % FIELDS]);
    }
    const teff_any_view first = state.fields[0];
    state.fields[0] = state.fields[swaps];
    state.fields[swaps] = first;
    if (state.turn % TURNS == 0) teff_wait();
  }
  word digest = 0;
  for (int k = 0; k < FIELDS; k++) digest = digest_and_release(&state.fields[k], digest);
  return digest;
}

/* On a GPU each program costs a few compilations. TEFF_TEST_PROGRAMS asks for more of them. */
static void compare_programs(int rank, int scale, int rounds, launch_manner manner, int programs) {
  const char *asked = getenv("TEFF_TEST_PROGRAMS");
  if (asked) programs = (int)strtol(asked, NULL, 10);
  word *expected = calloc((size_t)programs, sizeof *expected);
  assert_non_null(expected);
  restart_to_run(ONE_BY_ONE, 0);
  for (int k = 0; k < programs; k++) expected[k] = run_program((uint64_t)k, rank, scale, rounds);
  restart_to_run(manner, 3);
  int wrong = 0;
  while (wrong < programs && run_program((uint64_t)wrong, rank, scale, rounds) == expected[wrong]) wrong++;
  free(expected);
  if (wrong < programs) fail_msg("program %d differs", wrong);
  if (backend_is("cuda") && *teff_compiler().path && teff_compiler().problem)
    fail_msg("%s", teff_compiler().problem);
}

/* The first round loads the kernels, the second is planned, and the later ones are replayed. */
static void compare_in_tiny_tiles(int rank) {
  if (!DEFERS(line_stencil)) skip();
  compare_programs(rank, 1, 4, IN_TINY_TILES, backend_is("cuda") ? 12 : 100);
}

DEFINE_TEST(lines_keep_their_bits) { compare_in_tiny_tiles(1); }
DEFINE_TEST(cells_keep_their_bits) { compare_in_tiny_tiles(2); }
DEFINE_TEST(boxes_keep_their_bits) { compare_in_tiny_tiles(3); }

DEFINE_TEST(long_runs_keep_their_bits_under_default_settings) {
  if (!DEFERS(line_stencil) || !can_be_large()) skip();
  static const int scales[] = {1000, 17, 5};
  for (int rank = 1; rank <= 3; rank++)
    compare_programs(rank, scales[rank - 1], backend_is("cuda") ? 400 : 6, AS_TIMED, 6);
}

RUN_TESTS(TEST(lines_keep_their_bits), TEST(cells_keep_their_bits), TEST(boxes_keep_their_bits),
          TEST(long_runs_keep_their_bits_under_default_settings))
