"""Slips in a body that the compiler or its sanitizer must find, and right bodies that it must leave in peace."""

from support import *

COMPILERS = [name for name in ("gcc", CLANG) if name]
TYPES = """#include <teff/map.h>
typedef struct { double x; } point;
typedef double real3[3];
TEFF_ELEMENT(point);
TEFF_ELEMENT(real3);
TEFF_BUNDLE(pack, value(int, count));
"""


class Slips(TeffccTest):
    def refusal(self, compiler, text):
        self.here.write("main.c", TYPES + text)
        return self.here.run(compiler, f"-I{PREFIX}/include", "-fsyntax-only", "-w", "main.c", fails=True)

    def test_a_change_to_a_pointer_or_a_copy_does_not_compile(self):
        for role, body in [
                ("reduce(sum, long, r)", "r++"), ("reduce(sum, long, r)", "r += i"), ("reduce(sum, long, r)", "*r++"),
                ("reduce_into(sum, long, r)", "r = 0"), ("scan(sum, int, r)", "++r"), ("each_inout(int, r)", "r += 1"),
                ("each_out(int, r)", "r = 0"), ("each_in(double, r)", "r *= 2"), ("each_in(point, r)", "r.x = 0"),
                ("each_in(real3, r)", "r[0] = 0"), ("value(double, r)", "r += 1"), ("value(real3, r)", "r[0] = 1"),
                ("reduce_array(sum, long, r)", "r++"),
                ("inout_array(int, r)", "r++"), ("inout(int, 1, r)", "r.data++"), ("inout_bundle(pack, r)", "r.count++")]:
            for compiler in COMPILERS:
                with self.subTest(role, body=body, compiler=compiler):
                    printed = self.refusal(compiler, f"TEFF_KERNEL(k, (i), {role}) {{ {body}; }}")
                    self.assertRegex(printed, r"main.c:7:\d+: error: .*(read-only|const-qualified)")
                    self.assertEqual(printed.count("error:"), 1, printed)

    def test_an_array_is_refused_where_it_would_decay(self):
        for text in ["TEFF_MAP(map, real3, int);", "TEFF_MAP(map, int, real3);",
                     "TEFF_TEAM_KERNEL(k, (i)) { real3 own = {0}; teff_team_broadcast(own, 0); }",
                     "TEFF_KERNEL(k, (i), inout_array(real3, p)) { teff_atomic_load(p); }"]:
            with self.subTest(text):
                self.assertIn("put it in a struct", self.refusal("gcc", text))

    def test_an_array_reduction_is_refused_beside_a_scan_or_teams(self):
        for text in ["TEFF_KERNEL(k, (i), reduce_array(sum, int, r), scan(sum, int, s)) { r[0] += *s; }",
                     "TEFF_TEAM_KERNEL(k, (i), reduce_array(sum, int, r)) { r[0]++; }"]:
            with self.subTest(text):
                self.assertIn("reduce_array has no scan and no teams", self.refusal("gcc", text))

    def test_a_short_table_draws_no_warning(self):
        self.here.write("main.c", """#include <teff.h>
            static const double weights[3] = {1, 2, 3}, grid[2][5] = {{1}, {2}};
            TEFF_KERNEL(total, (i), reduce(sum, double, r)) { *r += weights[i]; }
            TEFF_KERNEL(peak, (i, j), reduce(max, double, r)) { *r = teff_max(*r, grid[i][j] * weights[j % 3]); }
            TEFF_KERNEL(copy, (i), each_out(double, y)) { *y = weights[i]; }
            TEFF_KERNEL(prefix, (i), scan(sum, double, r)) { const double own[2] = {1, 2}; *r += own[i]; }
            int main(void) {
              double sum, most, all;
              teff_view(double, 1) y = teff_new(double, "y", 3);
              total(teff_range(0, 3), &sum), peak(teff_range(0, 2, 0, 5), &most), prefix(teff_range(0, 2), &all);
              copy(teff_over(y), y);
              return sum != 6 || most != 2 || all != 3 || teff_get(y, 2) != 3;
            }""")
        for level in "-O2", "-O3":
            self.assertEqual(self.here.teffcc(f"--teff-cpu-only {level} -Wall -Wextra main.c"), "")
            self.here.run("./a.out")

    def test_address_sanitizer_sees_one_past_a_view(self):
        self.here.write("main.c", """#include <stdlib.h>
            #include <teff.h>
            TEFF_KERNEL(touch, (i), inout_array(float, x)) { x[i] = 1; }
            int main(int count, char **words) {
              const int length = atoi(words[count - 2]), index = atoi(words[count - 1]);
              teff_view(float, 1) x = teff_new(float, "earlier", length + 1);
              touch(teff_over(x), x);
              teff_release(&x);
              x = teff_new(float, "x", length);
              touch(teff_range(index, index + 1), x);
              teff_release(&x);
            }""")
        self.here.teffcc("--teff-cpu-only -O1 -g -fsanitize=address main.c")
        for length in 1, 1001, 1024, 20000, 1000000:
            self.here.run("./a.out", str(length), str(length - 1))
            for index in length, -1:
                with self.subTest(length=length, index=index):
                    self.assertRegex(self.here.run("./a.out", str(length), str(index), fails=True),
                                     r"(?s)AddressSanitizer.*main.c:3")


main()
