/* Sharing a node that is larger than the one at hand: hwloc makes up two sockets of eight cores with two
 * threads each, and this program keeps the affinity masks. It plays the launcher, and its children the ranks.
 */
#include "support.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool is_rank;
static unsigned long own_mask, launcher_mask;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's names are reserved. */
int sched_getaffinity(pid_t process, size_t bytes, cpu_set_t *mask) {
  memset(mask, 0, bytes);
  const unsigned long bits = !is_rank ? ~0UL : process == getppid() ? launcher_mask : own_mask;
  memcpy(mask, &bits, sizeof bits);
  return 0;
}

int sched_setaffinity(pid_t process, size_t bytes, const cpu_set_t *mask) {
  (void)process, (void)bytes;
  memcpy(&own_mask, mask, sizeof own_mask);
  return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The scenario has the two masks. Teff starts twice, since the second start finds the mask that the first
 * left. */
void run_child(const char *scenario) {
  char *end;
  own_mask = strtoul(scenario, &end, 16);
  launcher_mask = strtoul(end, NULL, 16);
  is_rank = true;
  setpgid(0, 0);
  const int threads = teff_thread_count();
  teff_shutdown();
  if (teff_thread_count() == threads) printf("%d on %08lx\n", threads, own_mask);
}

/* With nothing `wanted`, it skips the test where a quota of CPU time on the real machine lowers the counts.
 */
static void check(const char *wanted, const char *masks, const char *const *settings) {
  char output[1024];
  assert_int_equal(run_in_child(masks, settings, output, sizeof output), 0);
  output[strcspn(output, "\n")] = '\0';
  if (!wanted && strcmp(output, "16 on ffffffff") != 0) skip();
  if (wanted) assert_string_equal(output, wanted);
}

#define assert_share(wanted, masks, ...)                                                         \
  check(wanted, masks,                                                                           \
        (const char *const[]){"TEFF_BACKEND=threads", "TEFF_THREADS=", "HOME=/nonexistent",      \
                              "HWLOC_THISSYSTEM=1", "HWLOC_SYNTHETIC=pack:2 [numa] core:8 pu:2", \
                              __VA_ARGS__, NULL})
#define require_large_node() assert_share(NULL, "ffffffff ffffffff", NULL)

#define RANK(rank, count, world) \
  "OMPI_COMM_WORLD_LOCAL_RANK=" #rank, "OMPI_COMM_WORLD_LOCAL_SIZE=" #count, "OMPI_COMM_WORLD_SIZE=" #world
#define VERSION_4 "OMPI_MCA_orte_bound_at_launch=1"
#define VERSION_5 "PRTE_LAUNCHED=1"

DEFINE_TEST(both_open_mpis_default_bindings_give_even_shares) {
  require_large_node();
  prctl(PR_SET_NAME, "prterun");
  assert_share("16 on ffffffff", "3 ffffffff", VERSION_4, RANK(0, 1, 1));
  assert_share("16 on ffffffff", "3 ffffffff", VERSION_5, RANK(0, 1, 1));
  assert_share("8 on ffff0000", "c ffffffff", VERSION_4, RANK(1, 2, 2));
  assert_share("8 on ffff0000", "c ffffffff", VERSION_5, RANK(1, 2, 2));
  assert_share("6 on fff00000", "ffff ffffffff", VERSION_4, RANK(2, 3, 3));
  assert_share("6 on fff00000", "30 ffffffff", VERSION_5, RANK(2, 3, 3));
  /* One rank on each of four nodes. */
  assert_share("16 on ffffffff", "ffff ffffffff", VERSION_4, RANK(0, 1, 4));
  assert_share("16 on ffffffff", "3 ffffffff", VERSION_5, RANK(0, 1, 4));
  /* Ranks that fill their sockets evenly stay with their memory. */
  assert_share("4 on ffff0000", "ffff0000 ffffffff", VERSION_4, RANK(1, 4, 4));
  assert_share("4 on 0000ff00", "c ffffffff", VERSION_5, RANK(1, 4, 4));
}

DEFINE_TEST(ranks_stay_within_the_launchers_mask) {
  require_large_node();
  prctl(PR_SET_NAME, "prterun");
  assert_share("2 on 00f00000", "c ff0000", VERSION_4, RANK(1, 2, 2));
  assert_share("2 on 00f00000", "c0000 ff0000", VERSION_5, RANK(1, 2, 2));
}

DEFINE_TEST(a_binding_that_may_be_somebodys_wish_is_kept) {
  require_large_node();
  prctl(PR_SET_NAME, "prterun");
  assert_share("1 on 00000003", "3 ffffffff", VERSION_4, RANK(0, 4, 4));
  assert_share("1 on 00000300", "300 ffffffff", VERSION_5, RANK(0, 1, 1));
  assert_share("8 on 0000ffff", "ffff ffffffff", VERSION_5, RANK(0, 1, 1));
  assert_share("8 on 0000ffff", "ffff ffffffff", VERSION_4, RANK(0, 1, 4),
               "OMPI_MCA_rmaps_base_mapping_policy=ppr:1:socket");
  assert_share("1 on 00000003", "3 ffffffff", "SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=1");
  prctl(PR_SET_NAME, "prted");
  assert_share("1 on 00000003", "3 ffffffff", VERSION_5, RANK(0, 1, 4));
}

DEFINE_TEST(the_rank_is_the_launchers_and_not_the_batch_scripts) {
  require_large_node();
  assert_share("5 on ffffffff", "ffffffff ffffffff", "SLURM_LOCALID=0", "PALS_LOCAL_RANKID=1",
               "PALS_LOCAL_SIZE=3");
  assert_share("6 on ffffffff", "ffffffff ffffffff", "SLURM_LOCALID=0", "PALS_LOCAL_RANKID=2",
               "PALS_LOCAL_SIZE=3");
}

RUN_TESTS(TEST(both_open_mpis_default_bindings_give_even_shares), TEST(ranks_stay_within_the_launchers_mask),
          TEST(a_binding_that_may_be_somebodys_wish_is_kept),
          TEST(the_rank_is_the_launchers_and_not_the_batch_scripts))
