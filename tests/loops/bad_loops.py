"""A loop that cannot be a kernel gets its line, the reason and a cure. An OpenMP one stays on the host."""

import random

from support import *

# The clauses, the loop, and what its message must say. The body takes the line after the directive's.
IN_SOURCE = [
    ("", "for (int i = 0; i < n; i++) { if (x[i] < 0) break; x[i] = 1; }", "is left by 'break'.*cure: use 'continue'"),
    ("", "for (int i = 0; i < n; i++) if (x[i] < 0) return;", "is left by 'return'"),
    ("", "for (int i = 0; i < n; i++) if (x[i] < 0) goto end;", "is left by 'goto'"),
    ("linear(t)", "for (int i = 0; i < n; i++) x[i] = 1;", "the clause 'linear'.*cure: use only collapse"),
    ("ordered", "for (int i = 0; i < n; i++) x[i] = 1;", "the clause 'ordered'"),
    ("reduction(/ : t)", "for (int i = 0; i < n; i++) t /= 2;", "reduces with '/'"),
    ("reduction(+ : x)", "for (int i = 0; i < n; i++) x[0] += 2;", r"reduces 'x'.*bins\[0:n\]"),
    ("reduction(& : t)", "for (int i = 0; i < n; i++) t = 0;", "bit by bit"),
    ("private(nothing)", "for (int i = 0; i < n; i++) x[i] = 1;", "lists 'nothing' in a clause"),
    ("private(t) reduction(+ : t)", "for (int i = 0; i < n; i++) t += 1;", "lists 't' twice"),
    ("private(t", "for (int i = 0; i < n; i++) x[i] = 1;", "brackets that do not pair"),
    ("collapse(2)", "for (int i = 0; i < n; i++) x[i] = 1;", "collapses 2 loops, but has only 1"),
    ("", "for (int i = 0; i < n; i++) t += x[i];", r"reads and writes 't'.*private\(t\) or in a reduction"),
    ("", "for (int i = 0; i < n; i++) x[i++] = 1;", "changes its own variable 'i'"),
    ("", "for (int i = 0; i < n && x[i]; i++) x[i] = 1;", "more than a comparison"),
    ("", "for (int i = 1; i < n; i *= 2) x[i] = 1;", "add a fixed amount to 'i'"),
    ("", "for (int i = 0, j = 0; i < n; i++) x[j] = 1;", "setting one variable"),
    ("", "for (double y = 0; y < n; y++) x[0] = y;", "no integer|neither an integer"),
    ("", "while (n--) x[n] = 1;", "does not start with 'for'"),
    ("", "for (int i = 0; i < n; i++) { static int calls; x[i] = calls; }", "declares the static variable 'calls'"),
    ("", 'for (int i = 0; i < n; i++) { _Pragma("omp critical") x[0]++; }', "'omp critical'.*'omp atomic'"),
]
AT_LINK = [
    ("", "for (int i = 0; i < n; i++) x[i] = rand();", "calls 'rand', which exists only on the host.*cure: "),
    ("", "for (int i = 0; i < n; i++) x[i] = chosen(x[i]);", "calls a function through 'chosen'.*switch"),
    ("", "for (int i = 0; i < n; i++) x[i] = next_number();", "reads and writes 'state'"),
]
PRELUDE = """#include <stdlib.h>
double (*chosen)(double);
int state;
static int next_number(void) { return state = 5 * state + 1; }
"""


def source_of(cases):
    return PRELUDE + "".join(f"void f{k}(double *x, int n, double t) {{\n#pragma teff parallel for {clauses}\n{loop}\nend:; }}\n"
                             for k, (clauses, loop, _) in enumerate(cases)) + "int main(void) { return 0; }\n"


@needs_gpu_support
class BadLoops(TeffccTest):
    def assert_all_refused(self, cases):
        self.here.write("main.c", source_of(cases))
        output = self.here.teffcc("-O2 main.c", fails=True)
        messages = re.split(r"^(?=main.c:\d+: error)", output, flags=re.M)[1:]
        for k, (_, loop, pattern) in enumerate(cases):
            with self.subTest(loop):
                own = [text for text in messages if f"the loop at line {6 + 4 * k} " in text]
                self.assertTrue(own, output)
                self.assertRegex(own[0], "(?s)" + pattern)
                self.assertLess(own[0].count("\n"), 7)
        self.assertFalse((self.here.path / "a.out").exists())

    def test_what_the_source_shows(self):
        self.assert_all_refused(IN_SOURCE)

    def test_what_only_the_link_shows(self):
        self.assert_all_refused(AT_LINK)

    def test_an_unknown_directive(self):
        self.here.write("main.c", source_of(IN_SOURCE[:1]).replace("parallel for", "paralel for"))
        self.assertIn("cure: write '#pragma teff parallel for'", self.here.teffcc("-c main.c", fails=True))

    def test_a_mistake_in_the_body_has_the_compilers_own_message(self):
        self.here.write("main.c", source_of([("", "for (int i = 0; i < n; i++)\n  x[i] = missing;", "")]))
        self.assertRegex(self.here.teffcc("-c main.c", fails=True), r"main.c:8:\d+: error: 'missing' undeclared")

    def test_a_pointer_to_freed_memory(self):
        self.here.write("main.c", """#include <stdlib.h>
int main(void) {
  double *volatile kept = malloc(80000), *x = kept;
  free(kept);
#pragma teff parallel for
  for (int i = 0; i < 10; i++) x[i] = 1;
}
""")
        self.here.teffcc("-O2 main.c")
        self.assertRegex(self.here.run("./a.out", fails=True, TEFF_BACKEND="debug"), "main.c:5: .* x points to memory that was freed")

    def test_random_clauses_are_taken_or_refused_with_a_cure(self):
        words = ("private firstprivate lastprivate shared reduction collapse if schedule num_threads default nowait simd "
                 "( ( ( ) ) ) [ ] : : , , + * && max ? t x n i 0 1 2 99999999999 dynamic none % @ é ; 'c' \"s\"").split()
        valid = ["private ( t )", "reduction ( + : x [ 0 : n ] )", "reduction ( max : t )", "collapse ( 1 )", "if ( n > 1 ? 1 : 0 )",
                 "schedule ( dynamic , 2 )", "num_threads ( n )", "lastprivate ( i )", "default ( none )"]
        generator = random.Random(19)
        cases = []
        for _ in range(600):
            parts = " ".join(generator.sample(valid, generator.randint(1, 3))).split()
            for _ in range(generator.randint(0, 3)):
                place = generator.randrange(len(parts) + 1)
                parts[place:place + generator.randint(0, 2)] = generator.choices(words, k=generator.randint(0, 2))
            cases.append((" ".join(parts), "for (int i = 0; i < n; i++) x[i] = 1;", ""))
        self.here.write("main.c", source_of(cases))
        output = self.here.teffcc("-w -c main.c", fails=True)
        refused = {int(line) for line in re.findall(r"^main.c:\d+: error: the loop at line (\d+) ", output, re.M)}
        self.assertEqual(len(refused), output.count("\n  cure: "))
        self.assertEqual(len(refused), output.count("error: "))
        self.assertTrue(100 < len(refused) < 550, len(refused))

        # A clause's expressions are the compiler's to judge, at the directive's line.
        self.here.write("main.c", source_of([case for k, case in enumerate(cases) if 6 + 4 * k not in refused][:60]))
        result = subprocess.run([TEFFCC, "-w", "-c", "main.c"], cwd=self.here.path, env=self.here.environment, text=True, capture_output=True)
        self.assertIn(result.returncode, (0, 1))
        for line in re.findall(r"^.*error.*", result.stderr, re.M):
            self.assertRegex(line, r"^main.c:\d+:")


main()
