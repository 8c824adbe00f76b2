"""A mistake in the use of Teff's macros gets a few lines, with the user's line and the cure."""

import pty

from support import *

COMPILERS = [name for name in ("gcc", CLANG) if name]
PRELUDE = """#include <teff.h>
#include <teff/list.h>
typedef double real_t; typedef real_t length; typedef struct { int a; } pair; enum { RANK = 2 };
"""


def kernel(roles, start="k, (i)"):
    return f"TEFF_KERNEL({start}, {roles}) {{}}"


# Each is line 4 of its file.
MISTAKES = [
    (kernel("each_in(real_t, x), inout(real_t, 1, y)"), r"'real_t' is not an element type.*TEFF_ALIAS\(real_t, double\);"),
    ("teff_view(length, 1) v;", r"TEFF_ALIAS\(length, double\);"),
    (kernel("scatter(sum, pair, 1, x)"), r"TEFF_ELEMENT\(pair\);"),
    (kernel("reduce_array(sum, pair, x)"), r"TEFF_ELEMENT\(pair\);"),
    (kernel("reduce(minloc, real_t, x)"), "TEFF_ALIAS"),
    ('void f(void) { teff_new(pair, "p", 3); }', r"TEFF_ELEMENT\(pair\);"),
    ("TEFF_LIST(pairs, pair);", r"TEFF_ELEMENT\(pair\);"),
    ("TEFF_BUNDLE(b, view(pair, 1, p));", r"TEFF_ELEMENT\(pair\);"),
    ("TEFF_ELEMENT(double);", "already"),
    (kernel("each_in(bool, x)"), "<stdbool.h>"),
    (kernel("value(dubble, x)"), "'dubble' is not a type"),
    (kernel("in(unsigned int, 1, x)"), "one word.*write unsigned"),
    (kernel("in(double *, 1, x)"), "one word.*typedef"),
    (f"int main(void) {{ {kernel('value(int, a)')} }}", "inside a function.*file scope"),
    (kernel("inuot(double, 1, x)"), "'inuot.*is not a role.*inout"),
    (kernel("value(int, a) value(int, b)"), "put a comma"),
    (kernel("value(int, a),"), "spare comma"),
    (kernel("in(double, x)"), r"write in\(T, rank, name\)"),
    (kernel("each_in(double, 1, x)"), r"write each_in\(T, name\)"),
    (kernel("in(double, RANK, x)"), "'RANK' is not a rank"),
    (kernel("in_array(double, *x)"), "one identifier"),
    (kernel("value(int, a), each_in(int, a)"), "'a' is already"),
    (kernel("reduce(+, double, r)"), "not an operation.*sum"),
    (kernel("in_bundle(pair, p)"), r"TEFF_BUNDLE\(pair"),
    (kernel("value(int, a)", "k, i"), "indices"),
    (kernel("value(int, a)", "k, (int i)"), "one identifier"),
    (kernel("value(int, a)") + kernel("value(int, a)"), "'k' is already"),
    (kernel(", ".join(f"value(int, a{n})" for n in range(33))), "over 32"),
    ("struct s { int a; }; TEFF_ELEMENT(s);", "arguments of this TEFF_ELEMENT"),
    ("TEFF_BUNDLE(b, value(void, x));", "arguments of this TEFF_BUNDLE"),
    (kernel("reduce(sum, pair, r)"), "arguments of this TEFF_KERNEL"),
    (kernel("value(int, for)"), "arguments of this TEFF_KERNEL"),
]

VALID = """#include <stdbool.h>
#include <teff.h>
#include <teff/formula.h>
#include <teff/map.h>
#include <teff/sort.h>
#define NUMBER double
typedef struct { int a; } pair;
TEFF_ELEMENT(pair);
TEFF_ALIAS(real, float);
TEFF_MAP(table, long, pair);
TEFF_BUNDLE(parts, view(pair, 1, p), views(real, 2, q, 3), value(long long, n), bundle(table, t));
TEFF_REDUCER(first, pair, (total, part), {0}) { total->a += part->a; }
TEFF_SORTER(sort_pairs, pair, (a, b)) { return a->a < b->a; }
TEFF_KERNEL(k, (i), value(const char *, a), in(bool, 1, b), inout(NUMBER, 0, c), in_array(real, d), inout_array(pair, e),
            each_in(size_t, f), each_out(char, g), each_inout(long, h), reduce(first, pair, r), reduce_into(max, int, s),
            reduce_array(first, pair, w), scatter(sum, int, 1, t), in_bundle(parts, u), inout_bundle(table, v)) { undeclared = 1; }
TEFF_TEAM_KERNEL(team, (i, j), scratch(int, 1, s), in_bundle(teff_formula, f)) { int unused; }
void take(parts p, unknown_t u);
TEFF_HOST_KERNEL(host, (i), scan(sum, long, r)) { teff_at(r, i) = 1; }
"""


class Mistakes(TeffccTest):
    def assert_short(self, text, pattern, options):
        self.here.write("main.c", PRELUDE + text + "\n")
        printed = self.here.teffcc(f"{options} main.c", fails=True)
        self.assertRegex(printed, rf"(?s)main.c:4:\S* (fatal )?error: (?=.*cure: ).*{pattern}")
        self.assertLessEqual(len(printed.splitlines()), 8, printed)

    def test_each_mistake(self):
        for text, pattern in MISTAKES:
            with self.subTest(text):
                self.assert_short(text, pattern, "--teff-cpu-only -c")

    def test_each_way_to_compile(self):
        for options in ["", "-fsyntax-only", "-c -o /dev/null"] + [f"--teff-cc={CLANG}"] * bool(CLANG):
            for text, pattern in MISTAKES[0], MISTAKES[12], MISTAKES[-2]:
                with self.subTest(text, options=options):
                    self.assert_short(text, pattern, options)

    def test_other_errors_in_the_file_are_shown_too(self):
        self.here.write("main.c", PRELUDE + MISTAKES[0][0] + "\nint f(void) { return undeclared; }\n"
                                                             "void g(void) { teff_status (*p)() = k; }\n")
        printed = self.here.teffcc("-c main.c", fails=True)
        self.assertRegex(printed, "(?s)TEFF_ALIAS.*main.c:5:.*undeclared")
        self.assertEqual(printed.count("error:"), 2, printed)

    def test_valid_heads_leave_the_messages_alone(self):
        self.here.write("main.c", VALID)
        for compiler in COMPILERS:
            expected = self.here.run(compiler, f"-I{PREFIX}/include", "-Wall", "-c", "main.c", fails=True)
            self.assertEqual(self.here.teffcc("--teff-cpu-only -Wall -c main.c", TEFF_CC=compiler, fails=True), expected)

    def test_every_source_is_compiled(self):
        self.here.write("a.c", "int a = first;")
        self.here.write("b.c", "int b = second;")
        self.assertRegex(self.here.teffcc("a.c b.c", fails=True), "(?s)first.*second")

    def test_a_terminal_gets_colours(self):
        def on_terminal(compiler):
            master, slave = pty.openpty()
            subprocess.run([compiler, "-Wall", "-c", "main.c"], cwd=self.here.path, stderr=slave,
                           env={**self.here.environment, "TERM": "xterm", "GCC_COLORS": "warning=01;35"})
            os.write(slave, b"end")
            printed = b""
            while not printed.endswith(b"end"):
                printed += os.read(master, 4096)
            os.close(slave)
            os.close(master)
            return printed

        for text in "void f(void) { int unused; }\n", "void f(void) { int unused; wrong; }\n":
            self.here.write("main.c", text)
            self.assertIn(b"\033[01;35m", on_terminal(TEFFCC))
            self.assertEqual(on_terminal(TEFFCC), on_terminal("gcc"))


main()
