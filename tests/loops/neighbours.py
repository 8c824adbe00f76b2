"""Loops in place and guards, beside other compilers, AddressSanitizer, gdb and MPI."""

from devices import DEVICES
from support import *

PROGRAM = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 5000, *x = calloc(n, sizeof *x);
  for (int step = 0; step < 3; step++) {
#pragma teff parallel for
    for (int i = 0; i < n + argc - 1; i++) {
      int square = i * i;
      x[i] += square;
    }
    x[2000]++;
  }
  printf("%d\\n", x[2000]);
  free(x);
}
"""

RING = """#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 40000 };
static void add(int *x, int amount) {
#pragma teff parallel for
  for (int i = 0; i < N; i++) x[i] += amount;
}
int main(int argc, char **argv) {
  int rank, *x = calloc(N, sizeof *x), *y = calloc(N, sizeof *y), *z = calloc(N, sizeof *z);
  add(x, 1);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 3; step++) {
    add(x, rank + x[N / 2]);
    add(y, 1);
    MPI_Sendrecv(x, N, MPI_INT, !rank, 0, y, N, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    add(y, 1);
    MPI_Allreduce(MPI_IN_PLACE, y, N, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    add(y, 1);
    MPI_Request requests[2];
    MPI_Irecv(z, N, MPI_INT, !rank, 1, MPI_COMM_WORLD, requests);
    MPI_Isend(y, N, MPI_INT, !rank, 1, MPI_COMM_WORLD, requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    add(z, step);
  }
  if (rank == 0) printf("%d %d %d\\n", x[N / 2], y[N / 2], z[N / 2]);
  MPI_Finalize();
}
"""


@needs_gpu_support
class Neighbours(TeffccTest):
    def setUp(self):
        super().setUp()
        self.here.write("main.c", PROGRAM)

    def test_another_compiler_runs_the_loop_serially(self):
        self.here.run("gcc", "main.c")
        self.assertEqual(self.here.run("./a.out"), "12000003\n")

    def test_every_way_to_build(self):
        for options in ("-O0", "-O2 -std=c99 -pedantic -Wall -Wextra -Wno-unused-parameter -Werror", "-O2 -flto", "-O2 --teff-static",
                        "-O2 --teff-cpu-only", f"-O2 --teff-cc={CLANG}", "-O2 -no-pie -Wl,--gc-sections"):
            self.here.teffcc(f"{options} main.c")
            for settings in [{"TEFF_BACKEND": "threads"}] + DEVICES[:1 if "cpu-only" in options else None]:
                with self.subTest(options, **settings):
                    self.assertEqual(self.here.run("./a.out", **settings), "12000003\n")

    def test_static_variables_of_one_name_are_never_confused(self):
        part = "static int own; void set_%s(int x) { own = x; } int get_%s(void) { return own; }\n"
        self.here.write("main.c", """#include <stdio.h>
void set_a(int), set_b(int);
int get_a(void), get_b(void);
int main(void) {
  int sum = 0;
  set_a(1), set_b(10);
#pragma teff parallel for reduction(+ : sum)
  for (int i = 0; i < 2; i++) sum += get_a() + get_b();
  printf("%d", sum);
}
""")
        for name, letter in ("a/part.c", "a"), ("b/part.c", "b"), ("other.c", "b"):
            self.here.write(name, part % (letter, letter))
        self.here.teffcc("-O2 main.c a/part.c other.c -o apart")
        self.here.teffcc("-O2 main.c a/part.c b/part.c -o alike")
        for device in DEVICES:
            self.assertEqual(self.here.run("./apart", **device), "22")
            self.assertIn("own cannot be found", self.here.run("./alike", fails=True, **device))

    def test_a_kernel_never_reads_static_variables_that_clang_has_reshaped(self):
        self.here.write("part.c", """static _Bool is_first = 1;
static int mode;
static struct { int count, step; } settings;
static int table[2] = {1000, 2000}, *chosen;
void change(int step) { is_first = 0, mode = 50, settings.count = 2, settings.step = step, chosen = table; }
int look(int i) { return is_first + mode + settings.count * settings.step + chosen[i]; }
""")
        self.here.write("main.c", """#include <stdio.h>
void change(int);
int look(int);
static int own;
int main(int argc, char **argv) {
  int sum = 0;
  change(3), own = 7;
#pragma teff parallel for reduction(+ : sum)
  for (int i = 0; i < 2; i++) sum += own;
  printf("%d ", sum), fflush(stdout);
#pragma teff parallel for reduction(+ : sum)
  for (int i = 0; i < 2; i++) sum += look(i);
  printf("%d", sum);
}
""")
        for compiler in "gcc", *filter(shutil.which, ["clang-14", "clang-19"]):
            self.here.teffcc(f"--teff-cc={compiler} -O2 main.c part.c")
            self.assertEqual(self.here.run("./a.out"), "14 3126")
            for device in DEVICES:
                with self.subTest(compiler, **device):
                    if compiler != "clang-14":
                        self.assertEqual(self.here.run("./a.out", **device), "14 3126")
                    else:
                        self.assertRegex(self.here.run("./a.out", fails=True, **device), "^14 .*a clang before 17")

    def test_a_loop_on_views_and_plain_memory_has_ended_when_it_returns(self):
        self.here.write("main.c", """#include <stdlib.h>
#include <teff.h>
int main(void) {
  enum { N = 4000000 };
  teff_view(double, 1) x = teff_new(double, "x", N);
  double *gain = malloc(sizeof *gain);
  for (int step = 1; step <= 40; step++) {
    *gain = step;
#pragma teff parallel for
    for (int i = 0; i < N; i++) teff_at(x, i) += *gain;
  }
  return teff_get(x, N - 1) != 820;
}
""")
        for options in "", "--teff-cpu-only":
            self.here.teffcc(f"-O2 {options} main.c")
            self.here.run("./a.out", TEFF_BACKEND="threads", TEFF_FORCE_TILES="1")

    def test_address_sanitizer_runs_beside_guards_and_names_the_line(self):
        self.here.teffcc("-O1 -g -fsanitize=address main.c")
        for device in DEVICES:
            self.assertEqual(self.here.run("./a.out", **device), "12000003\n")
        self.assertRegex(self.here.run("./a.out", "overrun", fails=True), r"(?s)heap-buffer-overflow.*#0 [^\n]*main.c:9")

    @needs("gdb")
    def test_gdb_stops_in_the_body_and_never_at_a_guard(self):
        self.here.teffcc("-O0 -g main.c")
        for settings in [{}, DEVICES[0]]:
            output = self.here.run("gdb", "-q", "-batch", "-ex", "tbreak main.c:9 if i == 12", "-ex", "run", "-ex", "print square",
                                   "-ex", "continue", "./a.out", **settings)
            self.assertRegex(output, r"(?s)9\s+x\[i\] \+= square;.*= 144\n.*12000003\n.*exited normally")

    @needs("mpicc")
    def test_mpi_gets_the_right_values_also_beside_a_library_that_calls_it(self):
        self.here.write("main.c", RING)
        self.here.write("solver.c", """#include <mpi.h>
int total(int *x) { return MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); }
""")
        self.here.run("mpicc", "-fPIC", "-shared", "solver.c", "-o", "libsolver.so")
        self.here.teffcc("--teff-cc=mpicc -O2 main.c -L. -Wl,--no-as-needed,-rpath,. -lsolver")
        for device in DEVICES:
            self.assertIn("8 26 28\n", self.here.run(SOURCE / "tools" / "run-ranks", "2", "./a.out", **device))


main()
