/* Times teff_halo_exchange against hand-packed MPI, turn and turn about, on one field.
 *
 *   TEFF_BACKEND=serial mpiexec -n 8 halo-bench [sides of a rank's block...]
 *   TEFF_BACKEND=cuda mpiexec -n 2 halo-bench-cuda [sides of a rank's block...] */
#include "by_hand.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <teff.h>
#include <teff/mpi.h>

enum { SAMPLES = 15, BY_HAND = 0, BY_TEFF = 1 };
static const double sample_seconds = 0.004;

typedef struct {
  const char *name;
  bool periodic, cuts_fastest_axis;
} arrangement;

typedef struct {
  MPI_Comm grid;
  teff_halo *halo;
  teff_view(double, 3) field;
} contest;

TEFF_KERNEL(number, (i, j, k), value(int, rank), each_out(double, u)) {
  *u = (double)(((rank * 1024L + i) * 1024 + j) * 1024 + k);
}

TEFF_KERNEL(differ, (i, j, k), each_in(double, a), each_in(double, b), reduce(sum, int, count)) {
  *count += a != b;
}

/* The slowest rank's time for one exchange. */
static double time_exchanges(const contest *both, int who, int repeats) {
  double *data = who == BY_HAND ? teff_open_write(both->field, TEFF_DEVICE).data : NULL;
  teff_wait();
  MPI_Barrier(both->grid);
  const double start = MPI_Wtime();
  for (int k = 0; k < repeats; k++) {
    if (who == BY_HAND) {
      hand_exchange(data);
    } else {
      teff_halo_exchange(both->halo, both->field);
      if (hand_is_on_gpu()) teff_wait();
    }
  }
  double seconds = (MPI_Wtime() - start) / repeats;
  if (who == BY_HAND) teff_close(both->field);
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, both->grid);
  return seconds;
}

static bool both_agree(const contest *both, int rank) {
  const teff_view(double, 3) field = both->field;
  TEFF_SCOPED teff_view(double, 3) expected =
      teff_new(double, "expected", field.extent[0], field.extent[1], field.extent[2]);
  number(teff_over(field), rank, field);
  time_exchanges(both, BY_HAND, 1);
  teff_copy(expected, field);
  number(teff_over(field), rank, field);
  time_exchanges(both, BY_TEFF, 1);
  int differences;
  differ(teff_over(field), field, expected, &differences);
  MPI_Allreduce(MPI_IN_PLACE, &differences, 1, MPI_INT, MPI_MAX, both->grid);
  return differences == 0;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool run_row(arrangement how, int n) {
  int count, rank, ranks[3] = {0};
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Dims_create(count, 3, ranks);
  const int sizes[] = {ranks[how.cuts_fastest_axis ? 2 : 0], ranks[1], ranks[how.cuts_fastest_axis ? 0 : 2]};
  contest both = {.field = teff_new(double, "field", n + 2, n + 2, n + 2)};
  MPI_Cart_create(MPI_COMM_WORLD, 3, sizes, (int[]){how.periodic, how.periodic, how.periodic}, 0, &both.grid);
  both.halo = teff_halo_new_with(TEFF_HALO_FACES_ONLY, both.grid, both.field, 1, 1, 1);
  hand_start(both.grid, n, teff_mpi_is_gpu_aware());
  const bool right = both_agree(&both, rank);

  const int repeats = (int)teff_min(sample_seconds / time_exchanges(&both, BY_HAND, 5), 2000.0) + 1;
  double times[2][SAMPLES];
  for (int sample = 0; sample < SAMPLES; sample++)
    for (int who = 0; who < 2; who++) times[who][sample] = time_exchanges(&both, who, repeats);
  for (int who = 0; who < 2; who++) qsort(times[who], SAMPLES, sizeof(double), compare_times);
  const double hand = times[BY_HAND][SAMPLES / 2], teff = times[BY_TEFF][SAMPLES / 2];
  if (rank == 0)
    printf("| %d x %d x %d, %s | %d^3 | %.2f | %.2f | %.2f |%s\n", sizes[0], sizes[1], sizes[2], how.name, n,
           1e6 * hand, 1e6 * teff, hand / teff, right ? "" : " WRONG");
  hand_stop();
  teff_halo_free(both.halo);
  teff_release(&both.field);
  MPI_Comm_free(&both.grid);
  return right;
}

int main(int argc, char **argv) {
  static const arrangement arrangements[] = {
      {"walls", false, false}, {"walls", false, true}, {"periodic", true, false}};
  static const char *const usual_sides[] = {"16", "64", "256", NULL};
  if (hand_is_on_gpu() != (teff_stream() != NULL)) {
    fputs("halo-bench is for the CPU back ends, and halo-bench-cuda for cuda; set TEFF_BACKEND\n", stderr);
    return EXIT_FAILURE;
  }
  int rank;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    printf("%s, with %s buffers\n| Ranks | Block | By hand, µs | Teff, µs | Ratio |\n|---|---|--:|--:|--:|\n",
           teff_backend_name(), teff_mpi_is_gpu_aware() ? "device" : "host");
  bool right = true;
  for (const char *const *side = argc > 1 ? (const char *const *)argv + 1 : usual_sides; *side && right;
       side++) {
    char *end;
    const long n = strtol(*side, &end, 10);
    right = !*end && n >= 1 && n <= 1000;
    if (!right) fprintf(stderr, "halo-bench: a side is from 1 to 1000, not \"%s\"\n", *side);
    for (size_t k = 0; k < sizeof arrangements / sizeof *arrangements && right; k++)
      right = run_row(arrangements[k], (int)n);
  }
  MPI_Finalize();
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
