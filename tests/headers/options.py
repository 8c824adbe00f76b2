"""The compiler's options do not change what Teff's macros mean."""

from support import *

COMPILERS = [name for name in ("gcc", CLANG) if name]

RESULTS = r"""#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <teff/algorithm.h>
TEFF_KERNEL(survey, (i), each_in(double, x), reduce(max, double, peak), reduce(fmin, double, low)) {
  *peak = teff_max(*peak, x);
  *low = teff_fmin(*low, x);
}
TEFF_KERNEL(add_up, (i), reduce(compensated, float, total)) { teff_compensated_add(total, i ? 1 : 1 << 30); }
TEFF_KERNEL(draw, (i), each_out(double, x)) { teff_random own = teff_random_stream(1, (uint64_t)i); *x = teff_random_normal(&own); }
int main(void) {
  teff_view(float, 1) floats = teff_new(float, "floats", 100);
  teff_view(double, 1) x = teff_new(double, "x", 1000);
  teff_fill(floats, 3);
  teff_eval_into(x, teff_formula_new("2*t", "t"), 3);
  printf("%g %g ", teff_sum(floats), teff_get(x, 0));
  double peak, low;
  teff_set(x, 500, strtod("nan", NULL));
  survey(teff_over(x), x, &peak, &low);
  teff_compensated(float) total;
  add_up(teff_range(0, 1 + 12800), &total);
  draw(teff_over(x), x);
  printf("%g %g %.0f %.12f\n", peak, low, total.sum - (double)(1 << 30), teff_get(x, 7));
}
"""

POINTERS = """#include <teff/map.h>
TEFF_MAP(table, int, double);
TEFF_KERNEL(total, (i), reduce(sum, double, r)) { *r += 1; }
TEFF_KERNEL(count, (i), scan(sum, long, r)) { *r += 1; }
TEFF_TEAM_KERNEL(inside, (i), inout_array(double, p), inout_bundle(table, map)) {
  float narrow = 0;
  char letter = 0;
  %s;
}
int main(void) {
  float narrow = 0;
  long number = 0;
  double wide = 0, grid[2][2] = {{0}};
  table map = teff_map_new(table, "map", 1);
  %s;
  return 0;
}
"""


class Options(TeffccTest):
    def test_results_are_the_same(self):
        self.here.write("main.c", RESULTS)
        self.here.teffcc("--teff-cpu-only -O0 main.c")
        expected = self.here.run("./a.out")
        self.assertRegex(expected, r"^300 6 nan 6 12800 ")
        for compiler, flags in [("gcc", "-fsingle-precision-constant"), ("gcc", "-ffast-math"), (CLANG, "-ffast-math"),
                                ("gcc", "-funsafe-math-optimizations -funsigned-char -fwrapv")]:
            if compiler:
                with self.subTest(flags, compiler=compiler):
                    self.here.teffcc(f"--teff-cpu-only -O2 {flags} main.c", TEFF_CC=compiler)
                    self.assertEqual(self.here.run("./a.out"), expected)

    def test_a_pointer_of_another_type_is_refused_without_warnings(self):
        for in_kernel, on_host in [
                ("", "total(teff_range(0, 1), &narrow)"), ("", "total(teff_range(0, 1), &number)"),
                ("", "count(teff_range(0, 1), number)"), ("", 'teff_wrap(double, "x", &narrow, 1)'),
                ("", 'teff_wrap(double, "x", number, 1)'), ("", "teff_map_get(map, 1, &narrow)"),
                ("", "teff_map_get(map, 1, (const double *)&wide)"), ("teff_map_entry(map, 0, &letter)", ""),
                ("teff_atomic_compare_exchange(p, &narrow, 1)", ""), ("teff_team_scan(sum, double, 1, &narrow)", ""),
                ("teff_vector_scan(sum, double, 1, &narrow)", "")]:
            self.here.write("main.c", POINTERS % (in_kernel, on_host))
            for compiler in COMPILERS:
                for flags in "-w", "-Wno-incompatible-pointer-types -Wno-int-conversion":
                    with self.subTest(in_kernel + on_host, compiler=compiler, flags=flags):
                        self.here.teffcc(f"--teff-cpu-only -fsyntax-only {flags} main.c", TEFF_CC=compiler, fails=True)

    def test_fitting_pointers_pass(self):
        self.here.write("main.c", POINTERS % ("*p = teff_team_scan(sum, double, 1, NULL) + teff_vector_scan(sum, float, 1, &narrow) + letter", """
            teff_status (*const launch)(teff_range, double *) = total;
            launch(teff_range(0, 3), &wide), total(teff_range(0, 3), (void *)&wide), count(teff_range(0, 3), 0);
            teff_map_get(map, 1, 0), teff_map_get(map, 1, NULL), (void)teff_wrap(double, "grid", grid, 2, 2);
            (void)teff_wrap(uint64_t, "number", &number, 1), (void)teff_wrap(float, "narrow", (void *)&narrow, 1);
            if (wide != 3) return 1"""))
        for compiler in COMPILERS:
            for flags in "-w", "-Wall -Wextra -Wpedantic -Werror":
                with self.subTest(compiler=compiler, flags=flags):
                    self.here.teffcc(f"--teff-cpu-only {flags} main.c", TEFF_CC=compiler)
                    self.here.run("./a.out")

    def test_without_teffcc_a_small_result_is_refused_at_the_launch(self):
        self.here.write("main.c", POINTERS % ("", "total(teff_range(0, 1), &narrow)"))
        self.here.run("gcc", "-O2", "-w", f"-I{PREFIX}/include", "main.c", f"-L{PREFIX}/lib", "-lteff", "-lm")
        self.assertIn("its variable is smaller", self.here.run("./a.out", fails=True, LD_LIBRARY_PATH=f"{PREFIX}/lib"))


main()
