"""`omp atomic`, `acc atomic` and `omp critical` hold in a kernel's helpers when OpenMP is off."""

from support import *

COMPILERS = [name for name in ("gcc", CLANG) if name]

RACE = """#include <teff.h>
void update(double *t);
TEFF_KERNEL(tally, (i), inout_array(double, t)) { update(t); }
int main(void) {
  teff_view(double, 1) t = teff_new(double, "t", 1);
  tally(teff_range(0, 2000000), t);
  return teff_get(t, 0) != 2000000;
}
"""

FORMS = """#include <complex.h>
#include <pthread.h>
#ifdef _OPENMP
#error OpenMP must stay off
#endif
#define HINT 0
enum { THREADS = 3, ROUNDS = 20000, ALL = THREADS * ROUNDS };
static long double wide;
static double complex pair;
static long sum, odd, tickets, most, first, second, regions;
static struct { unsigned bits : 20; } packed;
static long next(long n) { return n + 1; }
static void nested(void) {
#pragma omp critical(inner)
  second++;
}
static void *work(void *unused) {
  for (long k = 0, ticket; k < ROUNDS; k++) {
#pragma omp atomic
    wide += 1;
#pragma omp atomic hint(HINT)
    pair += 1;
#pragma omp atomic seq_cst
    packed.bits++;
#pragma acc atomic
    sum = sum + 1;
#pragma omp atomic capture
    { ticket = tickets; tickets += 1; }
#pragma omp atomic compare
    if (most < ticket) { most = ticket; }
#ifdef INVALID_FORM
#pragma omp atomic
#else
#pragma omp critical
#endif
    odd = next(odd);
#ifdef INVALID_FORM
#pragma omp atomic
#else
#pragma omp critical
#endif
    odd--;
    if (k >= 0)
#pragma omp critical(outer)
      if (k < 0) first--; else do { first++; nested(); } while (0);
    else
      first = 0;
  }
  return unused;
}
int main(void) {
  pthread_t threads[THREADS];
#pragma omp parallel num_threads(4)
#pragma omp atomic
  regions++;
#pragma omp parallel for simd
  for (int k = 0; k < THREADS; k++) pthread_create(&threads[k], 0, work, 0);
  for (int k = 0; k < THREADS; k++) pthread_join(threads[k], 0);
  return !(wide == ALL && pair == ALL && packed.bits == ALL && sum == ALL && odd == 0 && most == ALL - 1 &&
           first == ALL && second == ALL && regions == 1);
}
"""


def helper(directive="#pragma omp atomic"):
    return f"void update(double *t) {{\n{directive}\n  *t += 1;\n}}\n"


class Directives(TeffccTest):
    def assert_atomic(self, options, name="helper.o", **variables):
        """The object's code shows it even where there is only one core to race on."""
        self.here.teffcc(f"-O2 {options} -o {name}", **variables)
        self.assertRegex(self.here.run("objdump", "-dr", name), r"lock |ldx|cas")

    def test_a_helper_in_another_file_is_atomic_on_both_sides(self):
        self.here.write("main.c", RACE)
        self.here.write("helper.c", helper())
        self.here.teffcc("-O2 -c main.c")
        for options in ["", "-flto", "-fopenmp-simd", "--teff-cpu-only"] + [f"--teff-cc={CLANG}"] * bool(CLANG):
            with self.subTest(options):
                self.assertEqual(self.here.teffcc(f"-O2 {options} main.o helper.c"), "")
                self.here.run("./a.out", TEFF_BACKEND="threads", TEFF_THREADS="2")
                self.assertNotRegex(self.here.run("readelf", "-d", "a.out"), "libg?omp")
                if HAS_GPU_SUPPORT and options != "--teff-cpu-only":
                    self.assertRegex(self.here.images()["tally"][0], r"(red|atom)\S*add.f64")

    def test_every_way_to_write_it_is_found(self):
        here = self.here
        here.write("system/update.h", helper())
        here.write("header.c", "#include <update.h>")
        for options in "", "-MD", "-MMD", "-Wp,-MD,x.d", "--teff-cpu-only -MMD":
            self.assert_atomic(f"-isystem system {options} -c header.c")
        for directive in ['_Pragma("omp atomic")', "#pragma acc atomic update", "# pragma omp \\\n atomic", "GIVEN",
                          "#define TEXT(x) _Pragma(#x)\n#define OMP(x) TEXT(omp x)\nOMP(atomic)"]:
            with self.subTest(directive):
                here.write("helper.c", helper(directive))
                given = """'-DGIVEN=_Pragma("omp atomic")'""" * (directive == "GIVEN")
                self.assert_atomic(f"--teff-cpu-only {given} -c helper.c")
        here.write("helper.c", helper("#pragma acc atomic"))
        self.assert_atomic("-fopenmp -c helper.c")
        self.assert_atomic("-x c - -c", input=helper())
        here.teffcc("-E helper.c -o text.i")
        self.assert_atomic("-c text.i")

    def test_a_precompiled_header_hides_nothing(self):
        self.here.write("update.h", helper())
        self.here.write("helper.c", '#include "update.h"')
        self.here.teffcc("--teff-cpu-only -O2 update.h")
        self.assert_atomic("--teff-cpu-only -c helper.c")

    def test_all_forms_hold_and_the_rest_stays_ignored(self):
        self.here.write("forms.c", FORMS)
        for compiler in COMPILERS:
            for options in "-O0 -g -DINVALID_FORM", "-O2 -fopenmp-simd":
                with self.subTest(compiler=compiler, options=options):
                    self.assertEqual(self.here.teffcc(f"{options} forms.c", TEFF_CC=compiler), "")
                    self.here.run("./a.out")

    def test_old_dialects_and_strict_options(self):
        self.here.write("helper.c", helper("#pragma omp critical"))
        for compiler in COMPILERS:
            options = "-std=c89 -pedantic-errors -Wall -Wextra -Wno-unknown-pragmas -Werror --coverage -S helper.c"
            self.here.teffcc(options, TEFF_CC=compiler)
            self.assertIn("teff_enter_critical_", (self.here.path / "helper.s").read_text())
            self.assertIn("teff_enter_critical_", self.here.teffcc(f"{options} -o -", TEFF_CC=compiler))

    def test_a_critical_section_locks_on_the_cpu_and_is_refused_on_the_gpu(self):
        self.here.write("main.c", RACE + helper("#pragma omp critical"))
        self.here.teffcc("--teff-cpu-only -O2 main.c")
        self.here.run("./a.out", TEFF_BACKEND="threads", TEFF_THREADS="2")
        for options in ("", "-fopenmp") if HAS_GPU_SUPPORT else ():
            printed = self.here.teffcc(f"{options} main.c", fails=True)
            self.assertRegex(printed, "(?s)main.c:10: error: kernel 'tally' enters an 'omp critical'.*teff_atomic_add")
            self.assertEqual(printed.count("error:"), 1, printed)

    def test_other_files_are_compiled_once(self):
        self.here.write("main.c", "#include <math.h>\n" + program(
            before="double helper(double x) {\ndouble acc = 0;\n#pragma omp parallel for\n"
                   "for (int k = 0; k < 2; k++) acc += x;\nreturn acc; }"))
        self.assertEqual(self.here.teffcc("--teff-verbose -O2 -c main.c").count(" main.c "), 1 + HAS_GPU_SUPPORT)

    def test_debug_sees_no_race_in_a_directive(self):
        for directive in "omp atomic", "acc atomic", "omp critical":
            self.here.write("main.c", RACE.replace("2000000", "100").replace("inout_array(double, t)", "inout(double, 1, t)")
                            .replace("update(t)", "update(&teff_at(t, 0))") +
                            f"void update(double *t) {{\n#pragma {directive}\n  *t += 1;\n}}\n")
            for compiler in COMPILERS:
                with self.subTest(directive, compiler=compiler):
                    self.here.teffcc("--teff-cpu-only -O2 main.c", TEFF_CC=compiler)
                    self.here.run("./a.out", TEFF_BACKEND="debug")


main()
