"""What the host's compiler, and its debugger, make of teff.h."""

from support import *

STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
COMPILERS = [name for name in ("gcc", CLANG) if name]

KERNELS = """#include <complex.h>
#include <teff.h>
TEFF_KERNEL(total, (i), in(double, 1, x), reduce(sum, double, r)) { *r += teff_at(x, i); }
TEFF_KERNEL(zero, (i), inout(double, 1, x)) { teff_at(x, i) = 0; }
void use(teff_view(double, 1) v, teff_view(double, 2) m, teff_view(float, 1) f, teff_view(double, 0) s);
void use(teff_view(double, 1) v, teff_view(double, 2) m, teff_view(float, 1) f, teff_view(double, 0) s) {
  double r;
  float narrow;
  (void)v, (void)m, (void)f, (void)s, (void)r, (void)narrow;
  %s;
}
"""


class Header(TeffccTest):
    def check(self, compiler, text, *flags, **options):
        self.here.write("main.c", text)
        return self.here.run(compiler, f"-I{PREFIX}/include", "-fsyntax-only", *flags, "main.c", **options)

    def test_unused_parts_draw_no_warning(self):
        text = KERNELS % "total(teff_over(v), teff_pick(teff_reshape(v, 1, 1), 0, 0), &r)" + """
            TEFF_KERNEL(idle, (i, j), value(int, a), each_in(double, b), reduce(max, int, c)) {}
            TEFF_KERNEL(no_roles, (i)) {}
            typedef struct { int a; } pair;
            TEFF_ELEMENT(pair);
            TEFF_ALIAS(real, double);
            #define NUMBER double
            TEFF_KERNEL(named, (i), in(pair, 1, p), inout(real, 1, a), inout(NUMBER, 1, b)) { __typeof__(a) same = b; (void)same; }
            _Static_assert(sizeof(teff_view(real, 2)) == sizeof(teff_view(pair, 2)), "");\n"""
        for compiler in COMPILERS:
            for unit in ([], ["-DTEFF_UNIT_=u"]):
                self.check(compiler, text, *STRICT, *unit)

    def test_mistakes_at_a_call_are_errors(self):
        for statement, pattern in [
                ("total(teff_over(v), f, &r)", "teff_view_double_1.*teff_view_float_1|teff_view_float_1.*teff_view_double_1"),
                ("total(teff_over(v), m, &r)", "teff_view_double_2"),
                ("total(teff_over(v), v, &narrow)", r"float \*"),
                ("teff_const_span(double, 1) c = {0}; teff_at(c, 0) = 1", "read-only"),
                ("teff_span(double, 2) p = {0}; teff_at(p, 0) = 1", "must equal the rank"),
                ("teff_get(v, 0, 0)", "must equal the rank"),
                ("teff_pick(s, 0, 0)", "storage size|rank_0_has_no_axis")]:
            for compiler in COMPILERS:
                with self.subTest(statement, compiler=compiler):
                    self.assertRegex(self.check(compiler, KERNELS % statement, fails=True), f"(?s){pattern}")

    def test_mistakes_in_a_role_are_short(self):
        for role, pattern in [("inuot(double, 1, x)", "inuot"), ("in(unsigned int, 1, x)", "one word|one-word")]:
            for compiler in COMPILERS:
                with self.subTest(role, compiler=compiler):
                    printed = self.check(compiler, f"#include <teff.h>\nTEFF_KERNEL(k, (i), value(int, a), {role}) {{}}\n", fails=True)
                    errors = re.findall(r"error: .*", printed)
                    self.assertRegex(errors[0], pattern)
                    self.assertLessEqual(len(errors), 2, printed)

    def test_nested_windows_grow_linearly(self):
        def size(depth):
            text = f"#include <teff.h>\nMARK {'teff_pick(' * depth}v{', 0, 0)' * depth}\n"
            return len(self.here.run("gcc", f"-I{PREFIX}/include", "-E", "-P", "-", input=text).split("MARK")[-1])

        self.assertLess(size(6), 7 * size(1))

    @needs("gdb")
    def test_gdb_stops_in_a_body(self):
        self.here.write("main.c", program(body="\n*y = helper((double)i);\n"))
        self.here.teffcc("--teff-cpu-only -g -O0 main.c")
        printed = self.here.run("gdb", "-nx", "-batch", "-ex", "break main.c:5 if i == 2", "-ex", "run", "-ex", "print i", "a.out")
        self.assertIn("$1 = 2", printed)

    def test_address_sanitizer_names_the_line(self):
        self.here.write("main.c", program(body="\nconst volatile double local[2] = {0};\n*y = local[i];"))
        self.here.teffcc("--teff-cpu-only -g -fsanitize=address main.c")
        self.assertRegex(self.here.run("./a.out", fails=True), r"#0 .*main.c:6")


main()
