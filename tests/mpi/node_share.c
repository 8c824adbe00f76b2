/* Ranks share out a node's cores by what their launcher tells them. cores.sh tries a real launcher. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void run_child(const char *scenario) {
  (void)scenario;
  printf("%d\n", teff_thread_count());
}

#define threads_given(...) \
  threads_under((const char *const[]){"TEFF_BACKEND=threads", "TEFF_THREADS=", __VA_ARGS__, NULL})

static int threads_under(const char *const *settings) {
  char output[1024];
  if (run_in_child("count", settings, output, sizeof output) != 0) fail_msg("%s", output);
  return (int)strtol(output, NULL, 10);
}

DEFINE_TEST(each_launchers_ranks_get_equal_parts) {
  const int cores = threads_given(NULL), lower = teff_max(cores / 2, 1), upper = cores - cores / 2;
  assert_int_equal(threads_given("OMPI_COMM_WORLD_LOCAL_RANK=0", "OMPI_COMM_WORLD_LOCAL_SIZE=1"), cores);
  assert_int_equal(threads_given("OMPI_COMM_WORLD_LOCAL_RANK=0", "OMPI_COMM_WORLD_LOCAL_SIZE=2"), lower);
  assert_int_equal(threads_given("MV2_COMM_WORLD_LOCAL_RANK=1", "MV2_COMM_WORLD_LOCAL_SIZE=2"), upper);
  assert_int_equal(threads_given("MPI_LOCALRANKID=1", "MPI_LOCALNRANKS=2"), upper);
  assert_int_equal(threads_given("PMI_LOCAL_RANK=7", "PMI_LOCAL_SIZE=100000"), 1);
  assert_int_equal(threads_given("SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=2(x3),1", "SLURM_NODEID=2"),
                   lower);
  assert_int_equal(threads_given("SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=2(x3),1", "SLURM_NODEID=3"),
                   cores);
  /* A batch script is no job step, and has the node to itself. */
  assert_int_equal(threads_given("SLURM_LOCALID=0", "SLURM_TASKS_PER_NODE=2"), cores);
  assert_int_equal(threads_given("SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=,(x"), cores);
}

/* Slurm gives these to a launcher's daemon, whose ranks inherit them. A batch script gets the first. */
#define FROM_SLURM "SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=1", "SLURM_NODEID=0"

DEFINE_TEST(a_launchers_own_variables_come_before_slurms) {
  static const char *const launchers[][3] = {{"OMPI_COMM_WORLD_LOCAL_RANK=1", "OMPI_COMM_WORLD_LOCAL_SIZE=2"},
                                             {"MV2_COMM_WORLD_LOCAL_RANK=1", "MV2_COMM_WORLD_LOCAL_SIZE=2"},
                                             {"MVP_COMM_WORLD_LOCAL_RANK=1", "MVP_COMM_WORLD_LOCAL_SIZE=2"},
                                             {"MPI_LOCALRANKID=1", "MPI_LOCALNRANKS=2"},
                                             {"FLUX_TASK_LOCAL_ID=1", "FLUX_JOB_SIZE=5", "FLUX_JOB_NNODES=3"},
                                             {"PALS_LOCAL_RANKID=1", "PALS_LOCAL_SIZE=2"},
                                             {"PALS_LOCAL_RANKID=1", "PMI_LOCAL_SIZE=2"},
                                             {"PMI_LOCAL_RANK=1", "PMI_LOCAL_SIZE=2"},
                                             {"JSM_NAMESPACE_LOCAL_RANK=1", "JSM_NAMESPACE_LOCAL_SIZE=2"}};
  const int cores = threads_given(NULL);
  if (cores == 1) skip();
  for (size_t k = 0; k < sizeof launchers / sizeof *launchers; k++) {
    const char *const *own = launchers[k];
    assert_int_equal(threads_given(FROM_SLURM, own[0], own[1], own[2]), cores - cores / 2);
    /* A count never comes from another launcher than the rank. */
    assert_int_equal(threads_given("SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=2", own[0]), cores);
  }
  assert_int_equal(threads_given("PALS_LOCAL_RANKID=0", "PALS_LOCAL_SIZE=1", "OMPI_COMM_WORLD_LOCAL_RANK=1",
                                 "OMPI_COMM_WORLD_LOCAL_SIZE=2"),
                   cores - cores / 2);
}

DEFINE_TEST(a_stated_thread_count_stands) {
  assert_int_equal(threads_given("MPI_LOCALRANKID=1", "MPI_LOCALNRANKS=8", "TEFF_THREADS=5"), 5);
}

DEFINE_TEST(a_count_that_is_no_number_is_refused) {
  char output[1024];
  const char *const settings[] = {"MPI_LOCALRANKID=0", "MPI_LOCALNRANKS=many", NULL};
  assert_int_not_equal(run_in_child("count", settings, output, sizeof output), 0);
  assert_non_null(strstr(output, "MPI_LOCALNRANKS is \"many\""));
}

RUN_TESTS(TEST(each_launchers_ranks_get_equal_parts), TEST(a_launchers_own_variables_come_before_slurms),
          TEST(a_stated_thread_count_stands), TEST(a_count_that_is_no_number_is_refused))
