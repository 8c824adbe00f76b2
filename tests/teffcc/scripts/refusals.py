"""What would go wrong on a GPU stops the link, with the place, the culprit, the chain of calls and the cure."""

from support import *

# A kernel's name, its body, and what its message must say. Each kernel takes one line of one file.
KERNELS = [
    ("counter", "static int calls; x[0] = calls++;", "uses 'calls', a static variable of a function.*cure: make it a local"),
    ("per_thread", "x[0] = mine;", "uses 'mine', a thread-local"),
    ("through_table", "x[0] = *places[i];", "uses the address of 'dt' in a constant"),
    ("shared_sum", "dt += x[i];", "reads and writes 'dt', which all its iterations share.*cure: make it a local"),
    ("held_string", 'printf("%%s %*d %5s", 2, 1, (char *)v.data);', "prints the string at 'v.data'"),
    ("held_line", "puts((char *)v.data);", "prints the string at 'v.data'"),
    ("held_function", "x[0] = v.function(x[1]);", "function through 'v.function'.*const table"),
    ("escaping", "double own = 1; *(double **)v.data = &own;", "stores the address of a local variable.*'v.data'"),
    ("stored_function", "x[0] = (*(double (**)(double))x)(1);", "function through a pointer held in a view"),
    ("stored_pointer", "x[0] = ((holder *)x)[i].data[1];", "follows a pointer held in a view.*cure: store an index"),
    ("stored_integer", "*(double *)((uintptr_t *)x)[i] = 1;", "follows a pointer held in a view"),
    ("stored_copy", "holder h = ((holder *)x)[i]; x[0] = first_of(&h);", "pointer held in a view.*in first_of"),
    ("stored_chain", "for (void **p = (void **)x; *p; p = *p) x[i + 1]++;", "follows a pointer held in a view"),
    ("host_function", 'x[0] = !fopen("a", "r");', "calls 'fopen', which exists only on the host"),
    ("other_stream", 'fprintf((FILE *)x, "%g", x[1]);', "calls 'fprintf'"),
    ("put_string", 'fputs("text", stderr);', "calls 'fputs'.*cure: print with printf"),
    ("sorting", "qsort(x, 4, sizeof *x, 0);", "calls 'qsort'.*cure: .*insertion sort.*teff_sort"),
    ("parsing", "x[0] = strtod((char *)x, 0);", "calls 'strtod'.*cure: call it outside the kernel"),
    ("scanning", 'sscanf((char *)x, "%lf", x);', "calls 'sscanf'.*cure: call it outside the kernel"),
    ("exclusive", '_Pragma("omp critical") x[0]++;', "'omp critical'.*cure: .*teff_atomic_add"),
    ("thread_number", "x[omp_get_thread_num()]++;", "cure: .*reduce or scatter"),
    ("allocation", "*(void **)x = malloc(8);", "calls 'malloc'.*scratch"),
    ("error_number", "x[0] = errno;", "uses 'errno'"),
    ("runtime_call", "teff_wait();", "calls 'teff_wait'.*TEFF_HOST_KERNEL"),
    ("long_double", "x[0] *= 0.1L;", "'long double'.*cure: use double"),
    ("toward", "x[0] = nexttoward(x[0], x[1]);", "'long double'"),
    ("local_vla", "double t[i + 1]; t[i] = t[0] = 1; x[0] = t[(int)x[1]];", r"not a constant.*t\[i \+ 1\].*scratch"),
    ("local_alloca", "char *t = __builtin_alloca(i); *t = 1; x[0] = t[(int)x[1]];", "not a constant"),
    ("wide_atomic", "__atomic_fetch_add((__int128 *)x, 1, __ATOMIC_SEQ_CST);", "over 8 bytes.*teff_atomic_add"),
    ("assembly", '__asm__("nop");', "inline assembly"),
    ("region", '_Pragma("omp parallel") x[0] = 1;', "OpenMP's runtime"),
    ("unforeseen", "x[0] = (long)__builtin_thread_pointer();", "LLVM cannot compile.*thread.pointer"),
]

# The same for a culprit in a function that the kernel calls.
HELPERS = [
    ("jumps", "static void *const to[] = {&&a, &&b, &&c}; goto *to[(int)*x]; a: x[1]++; b: x[2]++; c: goto *to[(int)x[3]];",
     "computed goto"),
    ("nests", "double inner(void) { return *x; } x[1] = inner();", "clang cannot compile: function definition"),
]
if os.uname().machine == "x86_64":
    KERNELS.append(("quadruple", "x[0] = (double)((__float128)x[1] / 3 + x[2]);", "'__float128'"))
    HELPERS.append(("sse", "_mm_storeu_pd(x, _mm_max_pd(_mm_loadu_pd(x), _mm_loadu_pd(x + 2)));", "intrinsic"))

PRELUDE = """#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <teff.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif
double dt = 0.5;
_Thread_local int mine;
static double *const places[] = {&dt, 0};
typedef struct { double *data, *rows[4], (*function)(double); uintptr_t address; } holder;
__attribute__((noinline)) static double first_of(const holder *h) { return *h->data; }
TEFF_ELEMENT(holder);
TEFF_BUNDLE(parts, view(double, 1, x), value(holder, held), views(double, 1, more, 3));
TEFF_BUNDLE(nest, value(int, n), bundle(parts, inner));
double outer(double x), sum_of(int count, ...), unprototyped();
"""

OTHER_FILE = """#include <stdarg.h>
static _Thread_local double gain = 2;

void set_gain(double x) { gain = x; }
static double inner(double x) { return gain * x; }
__attribute__((noinline)) double outer(double x) { return inner(x) + 1; }
double sum_of(int count, ...) { va_list rest; va_start(rest, count); return va_arg(rest, double); }
double unprototyped(int n) { return n; }
"""


def kernel(name, body):
    return f"TEFF_KERNEL({name}, (i), inout_array(double, x), value(holder, v)) {{ {body} }}\n"


@needs_gpu_support
class Refusals(TeffccTest):
    @classmethod
    def setUpClass(cls):
        text = PRELUDE
        for name, body, _ in HELPERS:
            text += f"static void {name}_helper(double *x) {{ {body} }}\n" + kernel(name, f"{name}_helper(x);")
        for name, body, *_ in KERNELS + [("chained", "x[0] = outer(x[1]);"), ("variadic", "x[0] = sum_of(1, x[1]);"),
                                         ("mistyped", "x[0] = unprototyped(x[1], x);")]:
            text += kernel(name, body)
        text += "TEFF_KERNEL(bundled, (i), inout_bundle(nest, b)) { teff_at(b.inner.x, i) = b.inner.held.function(1); }\n"
        text += "TEFF_KERNEL(innocent, (i), inout_bundle(nest, b)) { teff_at(b.inner.more[i], i) = !b.inner.held.data; }\n"
        text += "TEFF_KERNEL(element, (i), each_in(holder, h), each_out(double, y)) { *y = *h.rows[i % 4]; }\n"
        text += """TEFF_KERNEL(innocent_mover, (i), each_in(holder, h), inout(holder, 1, to), in_array(long, at)) {
                     teff_at(to, at[i]) = h; ((char *)to.data)[at[i]] = h.data != 0; }
                   TEFF_TEAM_KERNEL(innocent_team, (i), inout_array(double, x), scratch(holder, 1, s)) {
                     teff_team_single teff_at(s, 0).data = x + i;
                     teff_team_barrier();
                     teff_at(s, 0).data[teff_this_team.rank] = 1; }
                """
        text += kernel("innocent_printer", 'printf("%p %s %%s", (void *)v.data, i ? "a" : (char *)x);')
        folder = Folder(cls.addClassCleanup)
        folder.write("main.c", text + "int main(void) { return 0; }\n")
        folder.write("other.c", OTHER_FILE)
        cls.lines = text.splitlines()
        cls.printed = folder.teffcc("-fopenmp -w main.c other.c -latomic", fails=True)
        cls.left_output = (folder.path / "a.out").exists()

    def line_of(self, text):
        return next(number for number, line in enumerate(self.lines, 1) if text in line)

    def message(self, name):
        found = re.findall(rf"(?ms)^\S+ error: kernel '{name}' .*?^  cure: [^\n]*", self.printed)
        self.assertEqual(len(found), 1, self.printed)
        return found[0]

    def test_each_culprit_in_a_kernel(self):
        for name, _, pattern in KERNELS:
            with self.subTest(name):
                self.assertRegex(self.message(name), f"(?s){pattern}")
                self.assertIn(f"main.c:{self.line_of(f'KERNEL({name},')}", self.message(name))

    def test_each_culprit_in_a_helper(self):
        for name, _, pattern in HELPERS:
            with self.subTest(name):
                self.assertRegex(self.message(name), f"(?s){pattern}.*{name}_helper \\(main.c:"
                                 f"{self.line_of(f'void {name}_helper')}\\).*called from kernel {name}")

    def test_the_whole_message(self):
        self.assertEqual(self.message("chained"), f"""\
other.c:5: error: kernel 'chained' uses 'gain', a thread-local variable
    5 | static double inner(double x) {{ return gain * x; }}
  in inner (other.c:5)
  called from outer (other.c:6)
  called from kernel chained (main.c:{self.line_of('KERNEL(chained,')})
  cure: make it a local variable, and pass it to the functions that need it""")

    def test_a_bundles_values_are_told_from_its_views(self):
        self.assertIn("calls a function through 'b.inner.held.function'", self.message("bundled"))
        self.assertNotIn("innocent", self.printed)

    def test_a_pointer_in_an_element_may_be_moved_but_not_followed(self):
        self.assertIn("follows a pointer held in a view, as 'h.rows[]'", self.message("element"))
        self.assertNotIn("innocent", self.printed)

    def test_calls_that_the_gpu_would_make_wrongly(self):
        self.assertRegex(self.message("variadic"), "(?s)other.c:7.*variable arguments.*in sum_of")
        self.assertIn("'unprototyped' with types that differ", self.message("mistyped"))

    def test_nothing_crashes_or_is_left(self):
        self.assertNotRegex(self.printed, "LLVM ERROR|Stack dump|Segmentation")
        self.assertFalse(self.left_output)


@needs_gpu_support
class Declarations(TeffccTest):
    def assert_refused(self, definition, roles, pattern):
        self.here.write("main.c", f"#include <teff.h>\n{definition}\nTEFF_KERNEL(k, (i), {roles}) {{}}\n"
                                  "int main(void) { return 0; }\n")
        self.assertRegex(self.here.teffcc("main.c", fails=True), f"(?s){pattern}.*cure: ")

    def test_atomic_struct_has_two_sizes(self):
        self.assert_refused("typedef struct { char a; _Atomic struct { char b[3]; } c; char d; } odd;", "value(odd, v)",
                            "main.c:3: error: kernel 'k' takes 'v' of type 'odd', which has size 5 .* but 12")

    def test_element_depends_on_the_compiler(self):
        self.assert_refused("typedef struct { char a[__GNUC__ >= 5 ? 8 : 4]; } odd; TEFF_ELEMENT(odd);", "in(odd, 1, v)",
                            "main.c:3: error: kernel 'k' takes 'v' of type 'odd', which has size 8 .* but 4")

    def test_members_that_differ_in_a_type_of_one_size(self):
        def either(gcc, clang):
            return f"\n#ifdef __clang__\n{clang}\n#else\n{gcc}\n#endif\n"

        swapped = f"typedef struct {{ {either('int a, b;', 'int b, a;')} }} odd; TEFF_ELEMENT(odd);"
        for definition, roles, host, device in [
            (swapped, "value(odd, v)", "'v.a', a 32-bit integer at byte 0", "'v.b', a 32-bit integer at byte 0"),
            (swapped + "typedef struct { double d; odd in[2][3]; } outer; TEFF_ELEMENT(outer);"
             "TEFF_BUNDLE(parts, view(outer, 1, x)); TEFF_BUNDLE(nest, bundle(parts, p));",
             "in_bundle(nest, b)", "'b.p.x.in.a', .* at byte 8", "'b.p.x.in.b'"),
            (f"typedef struct {{ {either('float', 'int')} a; }} odd; TEFF_ELEMENT(odd);", "each_in(odd, v)",
             "32-bit real", "32-bit integer"),
            (f"typedef struct {{ unsigned {either('a:3, b:5', 'a:3, :2, b:5')}; }} odd;", "value(odd, v)",
             "'v.b', a 5-bit integer at bit 3", "at bit 5"),
            ("typedef struct { char a; _Atomic struct { char b[3]; } c; _Alignas(8) char d; } odd;", "value(odd, v)",
             "'v.c.b', an array of 3 8-bit integers at byte 1", "at byte 4"),
            ('typedef struct __attribute__((scalar_storage_order("big-endian"))) { int a; } odd;', "value(odd, v)",
             "big-endian 32-bit", "a 32-bit"),
        ]:
            with self.subTest(definition):
                self.assert_refused(definition, roles, f"main.c:\\d+: error: kernel 'k' takes .* members differ.*"
                                                       f"host's compiler has [^\n]*{host}.*clang[^\n]*{device}")
                self.assertEqual([path.name for path in self.here.path.glob("*.o*")], [])

    def test_members_that_agree_are_accepted(self):
        self.here.write("main.c", """#include <stdatomic.h>
            #include <stdio.h>
            #include <teff.h>
            typedef float triple[3];
            typedef struct node {
              enum { A, B } kind : 2; _Bool flag : 1; int : 0, whole : 32; unsigned long wide : 40;
              union { double d; struct { short s; volatile char c; }; }; triple rows[2]; struct {} nothing;
              atomic_flag busy; _Atomic long count; max_align_t aligned; teff_complex z; __int128 big; _Float16 h;
              float lanes __attribute__((vector_size(16))); FILE *log; struct node *next; void (*f)(void);
              struct __attribute__((packed)) { char c; int i; unsigned bits : 17; } packed[2];
              char none[0], large[1000];
            } node;
            TEFF_ELEMENT(node);
            TEFF_KERNEL(k, (i), value(node, v), each_out(node, y)) { y->whole = v.whole; }
            int main(void) { int inner(void) { return 0; } return inner(); }""")
        for options in ("", "-g3 -gsplit-dwarf -gdwarf-4 -flto -Wall -Werror", "-gz -fdebug-types-section",
                        "-gtoggle -femit-struct-debug-baseonly"):
            with self.subTest(options):
                self.here.teffcc(f"{options} main.c")
                self.assertIn("k", self.here.images())

    def test_bit_fields_agree_with_each_clang_on_the_host(self):
        """Older versions describe them in another way."""
        self.here.write("main.c", "#include <teff.h>\ntypedef struct { char c; unsigned a : 3, b : 9; double *p; } bits;\n"
                                  "TEFF_KERNEL(k, (i), value(bits, v), each_out(int, y)) { *y = v.b; }\n")
        for compiler in CLANG, *filter(shutil.which, ["clang-13", "clang-14"]):
            with self.subTest(compiler):
                self.here.teffcc("-S -emit-llvm main.c", TEFF_CC=compiler)
                text = (self.here.path / "main.s").read_text()
                self.assertIn("v.p", text)
                self.assertNotIn("members differ", text)

    def test_all_refusals_come_at_once(self):
        self.here.write("main.c", """#include <stdlib.h>
            #include <teff.h>
            _Thread_local double dt, gain;
            typedef struct { int n; struct { double *mass, *charge; } kinds[3]; double *atoms; } system_;
            typedef struct { char a[__GNUC__ >= 5 ? 8 : 4]; } sized;
            typedef struct { __typeof__(__builtin_choose_expr(__GNUC__ >= 5, 1, 1.f)) a; } typed;
            TEFF_KERNEL(one, (i, j), value(system_, s), value(sized, a), value(typed, b), each_out(double, y)) {
              *y = dt * s.atoms[i];
              *y += gain * s.kinds[j].charge[i] * rand();
              *y += dt * rand();
            }
            TEFF_KERNEL(two, (i), value(sized, a), value(sized, b), each_out(double, y)) { *y = dt; }
            int main(void) { return 0; }""")
        printed = self.here.teffcc("main.c", fails=True)
        found = re.findall(r"main.c:(\d+): error: kernel '(\w+)' \w+ '(.*?)'", printed)
        self.assertCountEqual([" ".join(parts) for parts in found], [
            "7 one a", "7 one b", "8 one dt", "9 one gain", "9 one rand",
            "12 two a", "12 two b", "12 two dt"], printed)
        self.assertIn("also at main.c:10", printed)

    def test_arguments_beyond_the_gpus_limit(self):
        self.assert_refused("typedef struct { char a[40000]; } large;", "value(large, v)", "at most 32764")

    def test_kernel_that_clang_cannot_compile(self):
        self.assert_refused("#ifdef __clang__\n#include <only-for-gcc.h>\n#endif", "value(int, v)",
                            "main.c: kernel 'k' has no GPU code.*only-for-gcc.h")


main()
