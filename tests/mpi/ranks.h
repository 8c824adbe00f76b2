/* What the test programs that run on several ranks share. */
#ifndef TESTS_MPI_RANKS_H
#define TESTS_MPI_RANKS_H

#include "support.h"
#include <stdio.h>
#include <stdlib.h>
#include <teff/mpi.h>

static int own_rank, rank_count;

/* A rank that fails aborts, or the others would wait for it for ever. Only the first reports progress. */
#define RUN_TESTS_ON_RANKS(...)                                                       \
  int main(int argc, char **argv) {                                                   \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                  \
    setenv("CMOCKA_TEST_ABORT", "1", 1);                                              \
    start_tests(argc, argv);                                                          \
    assert_error(TEFF_ERROR_CONFLICT, teff_mpi_is_gpu_aware(), "MPI_Init");           \
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});                    \
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);                                         \
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);                                       \
    if (own_rank > 0 && !freopen("/dev/null", "w", stdout)) return EXIT_FAILURE;      \
    printf("MPI gets %s memory\n", teff_mpi_is_gpu_aware() ? "device" : "host");      \
    if (cmocka_run_group_tests(tests, NULL, NULL) != 0) MPI_Abort(MPI_COMM_WORLD, 1); \
    return MPI_Finalize();                                                            \
  }

#endif
