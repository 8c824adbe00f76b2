"""Options and source meant for the host's compiler leave the GPU code as it is."""

from support import *

LIBRARY_USER = program(
    before="#include <math.h>\n#include <stdio.h>\n#include <string.h>\n"
           "inline double doubled(double x) { return x + x; }\nextern double doubled(double x);",
    body='char text[8] = {0}; memcpy(text, "ok", (size_t)i % 3); if (i > 9) printf("%s %g\\n", text, sin((double)i));'
         "*y = doubled((double)i);")

GCC_ONLY = """
#include <quadmath.h>
_Float128 precise(_Float128 x) { return x * x; }
int with_nested_function(int n) {
  int inner(int m) { return m + n; }
  _Pragma("GCC unroll 2") for (int k = 0; k < 9; k++) n += k;
  struct { char text[n]; } sized_at_run_time;
  return inner((int)sizeof sized_at_run_time) + undeclared("}");
}
int old_style(n) int n; { int inner(void) { return n; } return inner(); }
int undeclared(const char *text) { int (*wrong)(int) = undeclared; return !wrong + *text; }
struct __attribute__((packed)) { _Float128 x; } packed_global;
#ifdef __x86_64__
#include <immintrin.h>
#pragma GCC push_options
#pragma GCC target("avx")
void fails_only_when_code_is_made(double *x) { _mm256_storeu_pd(x, _mm256_setzero_pd()); }
#pragma GCC pop_options
#endif
"""


class Flags(TeffccTest):
    plain_images = None

    def build(self, flags, source=LIBRARY_USER, **variables):
        self.here.write("main.c", source)
        printed = self.here.teffcc(f"{flags} main.c", **variables)
        self.assert_works(ASAN_OPTIONS="detect_leaks=0")
        return printed

    def assert_same_gpu_code(self, flags, **variables):
        if Flags.plain_images is None:
            self.build("-O2")
            Flags.plain_images = self.here.images()
        printed = self.build(flags, **variables)
        self.assertEqual(self.here.images(), Flags.plain_images)
        return printed

    def test_unoptimized_and_instrumented(self):
        self.assert_same_gpu_code("-O0 -fno-builtin -frounding-math -ftrapv -pg --coverage")
        self.assertTrue((self.here.path / "a-main.gcda").exists())

    def test_hardening(self):
        self.assertEqual(self.assert_same_gpu_code(
            "-Os -D_FORTIFY_SOURCE=2 -Wp,-D_FORTIFY_SOURCE=2 -fstack-protector-all -fstack-clash-protection -fPIC "
            "-fvisibility=hidden -fexceptions -Wl,-z,relro,-z,now,--fatal-warnings"), "")
        self.assertNotRegex(self.here.run("readelf", "-lW", "a.out"), "GNU_STACK.*RWE")

    def test_gcc_only_flags(self):
        x86 = "-mfpmath=387 -fcf-protection" if os.uname().machine == "x86_64" else ""
        self.assert_same_gpu_code("-O1 -fopt-info-vec -fipa-pta -fanalyzer -fvect-cost-model=cheap -fconserve-stack "
                                  f"-Werror -Wlogical-op --param max-unroll-times=2 -march=native {x86}")

    def test_sanitizers(self):
        self.assert_same_gpu_code("-fsanitize=address,undefined")
        self.here.teffcc("-fsanitize=thread main.c")
        self.assertEqual(self.here.images(), Flags.plain_images)

    @needs(CLANG)
    def test_clang_as_the_host_compiler(self):
        self.assertEqual(self.assert_same_gpu_code("-O2 -Wall -Werror -fprofile-instr-generate", TEFF_CC=CLANG), "")

    @needs(CLANG)
    def test_precompiled_header(self):
        self.here.write("all.h", "#include <teff.h>")
        self.here.teffcc("-x c-header all.h -o all.pch", TEFF_CC=CLANG)
        self.build("-include-pch all.pch", TEFF_CC=CLANG)

    def test_link_time_optimization(self):
        self.here.write("helper.c", HELPER)
        self.here.teffcc("-O2 -flto -c helper.c")
        self.here.run("gcc-ar", "rcs", "libhelper.a", "helper.o")
        self.here.write("main.c", CALLER)
        self.assertEqual(self.here.teffcc("-O2 -flto main.c libhelper.a"), "")
        self.assert_works()

    @needs("mpicc")
    def test_mpicc(self):
        self.build("--teff-cc=mpicc", program(before="#include <mpi.h>\nint ranks(int *n) { return "
                                              "MPI_Comm_size(MPI_COMM_WORLD, n); }", body="*y = 2. * i + MPI_SUCCESS;"))

    def test_openmp(self):
        self.build("-fopenmp", program(before="""#include <omp.h>
            int threads(void) { int n = 0; _Pragma("omp parallel") n = omp_get_num_threads(); return n; }""",
            body="""double sum = 0;
            _Pragma("omp simd reduction(+ : sum)") for (int k = 0; k < i; k++) sum += 1;
            _Pragma("omp atomic") *y += 2 * sum;"""))

    def test_gcc_only_source_that_no_kernel_reaches(self):
        self.here.write("elsewhere.c", "#ifdef __clang__\n#include <only-for-gcc.h>\n#endif\nint elsewhere;\n")
        self.assertEqual(self.build("-w elsewhere.c", program(before=GCC_ONLY + HELPER)), "")

    def test_a_declaration_outlives_the_gcc_only_one_before_it(self):
        rejected = ["_Decimal32 money = 1.5df;", "int forward(int n; int a[n], int n) { return n; }",
                    "int forward_only(int n; int a[n], int n);", "const double table[] = {1, 2.5dd};",
                    "void nests(void) { void inner(void) {} }", "struct { _Decimal64 d; } one, two;",
                    "int old_style(d) _Decimal32 d; { return d > 0; }",
                    "int (*rows(void))[3] { void inner(void) {} return 0; }"]
        if os.uname().machine != "x86_64":
            rejected = [text for text in rejected if not re.search(r"_Decimal|\ddd", text)]
        before = "".join(f"{text} static const int zero{n} = 0;\n" for n, text in enumerate(rejected))
        zeros = " + ".join(f"zero{n}" for n in range(len(rejected)))
        self.build("-w", program(before=before + HELPER, body=f"*y = helper((double)i) + {zeros};"))

    def test_what_gcc_only_warns_of_reaches_the_gpu(self):
        self.build("-std=gnu11 -fpermissive -w", program(before="""static first(x) long *x; { return *x; }
            static nothing() { return; }
            double helper(double x) { unsigned long zero = 0; void *same = zero; nothing(); return 2 * x + first(&same); }"""))

    @unittest.skipUnless(os.uname().machine == "x86_64", "the option is for x86")
    def test_machine_options_that_clang_lacks(self):
        self.assert_same_gpu_code("-O2 -mavx256-split-unaligned-load")
        self.here.write("device.h", "")
        self.here.write("main.c", '#ifdef TEFF_DEVICE_PASS\n#include "device.h"\n#endif\n')
        self.assertEqual("device.h" in self.here.teffcc("-mavx256-split-unaligned-load -M main.c"), HAS_GPU_SUPPORT)

    def test_language_options_reach_the_device_pass(self):
        self.here.write("forced.h", "enum { ONE = 1 };")
        self.here.write("forced.h.gch", "not for clang")
        self.build("-std=c11 -funsigned-char -include forced.h -D TWO=2", program(
            body='_Static_assert((char)-1 > 0 && __STDC_VERSION__ == 201112, ""); *y = ONE * TWO * (double)i;'))

    def test_options_that_would_change_libteffs_types_are_refused(self):
        self.here.write("main.c", "#include <teff.h>")
        for flag in ("-fshort-enums", "-fpack-struct"):
            self.assertIn(flag, self.here.teffcc(f"{flag} -c main.c", fails=True))

    @needs_gpu_support
    def test_debug_information_gives_lines_and_costs_nothing(self):
        self.build("-g")
        for image in self.here.images()["twice"]:
            self.assertIn(".target sm_70\n", image)
            file = re.search(r'\.file\s+(\d+) ".*main.c"', image)[1]
            self.assertRegex(image, rf"\.loc\s+{file} 8 ")
            self.assert_assembles(image)

    @needs_gpu_support
    def test_every_copy_of_a_store_keeps_its_line(self):
        self.here.write("main.c", "#include <teff.h>\nTEFF_KERNEL(set, (i), inout_array(double, x)) {\n  x[i] = 1;\n}\n"
                                  "int main(void) { return 0; }\n")
        self.here.teffcc("-g main.c")
        for image in self.here.images()["set"]:
            stores = [part for part in re.split(r"\.loc\s+\d+ ", image) if "st.global" in part]
            self.assertEqual({part.split()[0] for part in stores}, {"3"})

    @needs_gpu_support
    def test_contraction_is_the_users_choice(self):
        source = program(before="", body="double x = (double)i; *y = x * x - x;")
        for flags, fused in [("", True), ("-ffp-contract=off", False)]:
            self.build(flags, source)
            image = self.here.images()["twice"][0]
            self.assertEqual(("fma.rn.f64" in image, "mul.rn.f64" in image), (fused, not fused))


main()
