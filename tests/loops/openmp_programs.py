"""With --teff-openmp, a program that knows nothing of Teff prints what its own OpenMP build does."""

from devices import DEVICES
from support import *

# Each directive's line says what must become of its loop.
PROGRAM = r"""#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#define N 3000
#define EACH(i) _Pragma("omp parallel for") for (int i = 0; i < N; i++)
static long a[N], b[N], total, order;
static int mine, work[4];
#pragma omp threadprivate(mine, work)
static int through_work(int i) { return work[i % 4] = i, work[(i + 4) % 4]; }
static int by_value(const void *x, const void *y) { return *(const int *)x - *(const int *)y; }
static void orphan(void) {
#pragma omp for // stays: in another function
  for (int i = 0; i < N; i++) a[i] += 1;
}
static void nested(long *row) {
#pragma omp parallel for // taken
  for (int i = 0; i < 10; i++) row[i] += 3;
}
static void show(void) {
  long sum = 0;
  for (int i = 0; i < N; i++) sum += (i + 1) * a[i] + b[i];
  printf("%ld %ld %ld\n", sum, total, order);
}
int main(void) {
  int i, t;
  EACH(k) a[k] = k; // taken
#pragma omp parallel private(t) shared(a) // region
  {
#pragma omp for nowait schedule(static) // taken
    for (i = 0; i < N; i++) t = i % 7, b[i] = t;
#pragma omp barrier
#pragma omp for simd reduction(+ : total) // taken
    for (i = 1; i < N; i++) total += b[i - 1] * a[i];
  }
  show();
#pragma omp parallel reduction(+ : total) // region
  {
#pragma omp for // taken
    for (i = 0; i < N; i++) total += a[i];
  }
#pragma omp parallel
  {
    long own = 0;
#pragma omp for // stays: more than loops
    for (i = 0; i < N; i++) own += a[i];
#pragma omp atomic
    total += own;
  }
#pragma omp parallel
  orphan();
  show();
#pragma omp parallel for // stays: 'qsort'
  for (i = 0; i < N; i++) {
    int three[] = {i % 5, i % 3, 2};
    qsort(three, 3, sizeof *three, by_value);
    b[i] += three[0];
  }
#pragma omp parallel for // stays: 'omp critical'
  for (i = 0; i < N; i++) {
#pragma omp critical
    total += b[i];
  }
#pragma omp parallel for ordered // stays: 'ordered'
  for (i = 0; i < N; i++) {
#pragma omp ordered
    order = (3 * order + a[i]) % 1000003;
  }
#pragma omp parallel for // stays: each thread has its own
  for (i = 0; i < N; i++) mine = i, a[i] += mine;
#pragma omp parallel for // stays: thread-local
  for (i = 0; i < N; i++) a[i] += through_work(i);
#pragma omp parallel for // stays: omp_get_thread_num
  for (i = 0; i < N; i++) a[i] += omp_get_thread_num() < 1000;
  show();
#pragma omp parallel sections
  {
    nested(a);
#pragma omp section
    nested(b);
  }
  nested(a + 100);
#pragma omp parallel for num_threads(1) // taken
  for (i = 1; i < N; i++) b[i] += b[i - 1];
  long *mapped = mmap(NULL, sizeof a, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (t = 0; t < 2; t++) {
#pragma omp parallel for // taken, and warns
    for (i = 0; i < N; i++) a[i] += mapped[i] += b[i];
  }
  show();
}
"""


def lines_with(word):
    return {number: line.split(word)[1] for number, line in enumerate(PROGRAM.splitlines(), 1) if word in line}


@needs_gpu_support
class OpenMP(TeffccTest):
    def check(self, compiler):
        self.here.write("main.c", PROGRAM)
        self.here.run(compiler, "-O2", "-fopenmp", "main.c", "-o", "plain")
        wanted = self.here.run("./plain", OMP_NUM_THREADS="3")
        report = self.here.teffcc(f"--teff-cc={compiler} --teff-openmp --teff-report -O2 -Wall -Werror main.c")
        for number in lines_with("// taken"):
            self.assertRegex(report, f"main.c:{number}: note: this loop is the kernel")
        for number, reason in lines_with("// stays: ").items():
            self.assertRegex(report, f"main.c:{number}: note: this loop stays on the host, since .*{reason}.*\n  cure: ")
        self.assertEqual(self.here.run("./a.out", TEFF_BACKEND="threads", OMP_NUM_THREADS="3"), wanted)
        for device in DEVICES:
            output = self.here.run("./a.out", OMP_NUM_THREADS="3", **device)
            warning = f"teff: warning: main.c:{min(lines_with('and warns'))}: the loop runs on the host.*mapped points to.*\n"
            self.assertEqual(re.subn(warning, "", output), (wanted, 1))
            self.assertIn("main_loop_", self.here.run("./a.out", TEFF_PROFILE="1", **device))

    def test_with_gcc(self):
        self.check("gcc")

    @needs(CLANG)
    def test_with_clang(self):
        self.here.write("empty.c", "#include <omp.h>\nint main(void) { return omp_get_level(); }\n")
        if subprocess.run([CLANG, "-fopenmp", "empty.c"], cwd=self.here.path, capture_output=True).returncode:
            self.skipTest("clang has no OpenMP runtime")
        self.check(CLANG)

    def test_without_the_option_no_loop_is_taken(self):
        self.here.write("main.c", PROGRAM)
        self.assertEqual(self.here.teffcc("--teff-report -fopenmp -O2 main.c"), "")
        self.assertEqual(self.here.images(), {})

    def test_a_stripped_program_of_several_parts(self):
        loop = "static double scale = 2; void set_%s(double s) { scale = s; }\nvoid %s(double *x) {\n#pragma omp parallel for\nfor (int i = 0; i < 2000; i++) x[i] += scale * i; }\n"
        for name in ("archived", "shared"):
            self.here.write(f"{name}.c", loop % (name, name))
        self.here.write("main.c", """#include <stdio.h>
#include <stdlib.h>
void archived(double *), shared(double *), set_archived(double), set_shared(double);
int main(void) { double *x = calloc(2000, 8); set_archived(3); set_shared(4); archived(x); shared(x); printf("%g", x[1000]); }
""")
        self.here.teffcc("--teff-openmp -O2 -fPIC -shared -s shared.c -o libshared.so")
        self.here.teffcc("--teff-openmp -O2 -flto -c archived.c")
        self.here.run("gcc-ar", "rc", "libarchived.a", "archived.o")
        self.here.teffcc("--teff-openmp -O2 -flto -s main.c -L. -larchived -lshared -Wl,-rpath,.")
        for device in DEVICES:
            self.assertEqual(self.here.run("./a.out", **device), "7000")


main()
