/* Const tables that lead back to themselves, as the states of a machine do. */
#include "cases.h"
#include "parts.h"

static const machine_state ring[3] = {{1, &ring[1]}, {2, &ring[2]}, {3, &ring[0]}};
static const machine_state alone = {4, &alone};
static const machine_state pong;
static const machine_state ping = {5, &pong}, pong = {6, &ping};
static const machine_state last = {7, 0}, before_last = {8, &last};
const machine_state program_state = {9, &archive_state};
static const machine_state *const starts[] = {ring, &alone, &ping, &program_state, &before_last};

typedef struct __attribute__((packed)) packed_link {
  char weight;
  const struct packed_link *next;
} packed_link;
static const packed_link chain[2] = {{1, &chain[1]}, {2, chain}};

typedef struct rule {
  const struct rule *(*follow)(const struct rule *self);
  const struct rule *other;
  int weight;
} rule;
static const rule rules[2];
static const rule *stay_first(const rule *self) { return self->weight > 1 ? rules : self->other; }
static const rule *go_across(const rule *self) { return self->other; }
static const rule rules[2] = {{go_across, &rules[1], 1}, {stay_first, &rules[1], 2}};

static long walk_states(teff_index start, teff_index steps) {
  long path = 0;
  const rule *current = rules;
  for (const machine_state *at = starts[start]; at && steps--;
       at = at->next, current = current->follow(current))
    path = 100 * path + 10L * current->weight + at->weight;
  return path;
}

static long walk_links(teff_index steps) {
  long path = 0;
  for (const packed_link *at = chain; steps--; at = at->next) path = 10 * path + at->weight;
  return path;
}

TEFF_KERNEL(walk, (start, steps), each_out(long, path)) { *path = walk_states(start, steps); }
TEFF_KERNEL(walk_packed, (steps), each_out(long, path)) { *path = walk_links(steps); }

DEFINE_CASE(tables_may_be_circular) {
  enum { STEPS = 7 };
  TEFF_SCOPED teff_view(long, 2) paths = teff_new(long, "paths", COUNT_OF(starts), STEPS);
  walk(teff_over(paths), paths);
  assert_int_equal(teff_get(paths, 0, 4), 11221321);
  for (teff_index start = 0; start < paths.extent[0]; start++)
    for (teff_index steps = 0; steps < STEPS; steps++)
      assert_int_equal(teff_get(paths, start, steps), walk_states(start, steps));
  TEFF_SCOPED teff_view(long, 1) packed = teff_new(long, "packed", STEPS);
  walk_packed(teff_over(packed), packed);
  assert_int_equal(teff_get(packed, 5), 12121);
}
