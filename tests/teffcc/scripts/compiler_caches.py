"""Objects stay fresh through ccache, and build systems learn of both passes' headers."""

from support import *

SCALED = program(before="""#ifdef TEFF_DEVICE_PASS
#include "gpu.h"
#else
#define SCALE 2
#endif
double helper(double x) { return SCALE * x; }""")

MODES = {"direct": {}, "preprocessor": {"CCACHE_NODIRECT": "1"}, "depend": {"CCACHE_DEPEND": "1"}}


def scale_in(here, name="a.out"):
    """The constant by which the linked kernel multiplies, in PTX's notation."""
    return re.search(r"mul\S*f64.*0d(\w{4})", here.images(name)["twice"][0])[1]


@needs("ccache")
class Ccache(TeffccTest):
    def setUp(self):
        super().setUp()
        self.here.environment.update(CCACHE_DIR=str(self.here.path / "ccache"),
                                     CCACHE_SLOPPINESS="include_file_mtime,include_file_ctime")

    def compile(self, *options, teffcc=TEFFCC, **variables):
        """Gives whether it was a hit."""
        self.here.write("outcome", "")
        self.here.run("ccache", teffcc, *options, "-MMD", "-c", "main.c", CCACHE_STATSLOG="outcome", **variables)
        return "_cache_hit" in (self.here.path / "outcome").read_text()

    @needs_gpu_support
    def test_a_header_that_only_the_gpu_sees(self):
        self.here.write("main.c", SCALED)
        for mode, variables in MODES.items():
            for options in [], ["--teff-cc=gcc"]:
                with self.subTest(mode, options=options):
                    shutil.rmtree(self.here.path / "ccache", ignore_errors=True)
                    for scale, pattern in (3, "4008"), (5, "4014"):
                        self.here.write("gpu.h", f"#define SCALE {scale}\n")
                        self.compile(*options, **variables)
                        self.here.teffcc("main.o")
                        self.assertEqual(scale_in(self.here), pattern)
                    self.assertEqual(self.compile(*options, **variables), mode != "depend" or bool(options))

    def test_another_wrapped_compiler(self):
        self.here.write("main.c", "int main(void) { return 0; }\n")
        self.here.write("other-cc", '#!/bin/sh\nexec gcc -ffunction-sections "$@"\n')
        (self.here.path / "other-cc").chmod(0o755)
        for mode, variables in MODES.items():
            with self.subTest(mode):
                shutil.rmtree(self.here.path / "ccache", ignore_errors=True)
                self.compile(**variables)
                self.compile(TEFF_CC="./other-cc", **variables)
                self.assertIn(b".text.main", (self.here.path / "main.o").read_bytes())

    def test_another_teff(self):
        self.here.write("main.c", "int main(void) { return 0; }\n")
        (self.here.path / "bin").mkdir()
        copy = Path(shutil.copy(TEFFCC, self.here.path / "bin"))
        for mode, variables in MODES.items():
            with self.subTest(mode):
                self.compile(teffcc=copy, CCACHE_COMPILERCHECK="none", **variables)
                copy.write_bytes(copy.read_bytes() + b"newer")
                self.assertFalse(self.compile(teffcc=copy, CCACHE_COMPILERCHECK="none", **variables))


class Preprocessing(TeffccTest):
    def setUp(self):
        super().setUp()
        self.here.write("main.c", SCALED)
        self.here.write("gpu.h", "#define SCALE 3\n")

    def test_the_text_is_valid_input(self):
        self.here.write("main.i", self.here.teffcc("-E main.c"))
        self.here.teffcc("-pedantic-errors main.i")
        self.here.run("./a.out")
        self.here.write("plain.c", "text\n")
        self.assertEqual(self.here.teffcc("-E -P plain.c"), "text\n")

    @needs_gpu_support
    def test_rules_list_both_passes_headers(self):
        self.here.write("plain.c", "")
        self.assertEqual(self.here.teffcc("-MM plain.c"), "plain.o: plain.c\n")
        for options in "-M", "-MM":
            rules = self.here.teffcc(f"{options} main.c plain.c").replace("\\\n", "").splitlines()
            self.assertRegex(rules[0], r"^main.o: main.c .*cpu/kernel.h.* gpu.h")
            self.assertRegex(rules[1], "^plain.o: plain.c")
            self.assertEqual("stdint.h" in rules[0], options == "-M")
        (self.here.path / "gpu.h").unlink()
        for options in "-MF rules", "-o rules":
            self.assertEqual(self.here.teffcc(f"-MM -MG -MP -MT all main.c {options}"), "")
            self.assertRegex((self.here.path / "rules").read_text(), r"(?s)^all: main.c .* gpu.h.*\ngpu.h:\n")


class Launchers(TeffccTest):
    def configure(self, ending, *options):
        self.here.run("cmake", "--install", PREFIX, "--prefix", "teff")
        self.here.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(User C)\nfind_package(Teff REQUIRED)\n"
                                          f"add_executable(user main.c)\nteff_enable(user)\nteff_enable(user)\n{ending}\n")
        self.here.write("main.c", SCALED)
        self.here.write("gpu.h", "#define SCALE 3\n")
        self.here.run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.here.path}/teff", *options)

    def test_both_run(self):
        log = self.here.path / "log"
        self.here.write("launch", f'#!/bin/sh\necho "$1" >> {log}\nshift\nexec "$@"\n')
        (self.here.path / "launch").chmod(0o755)
        self.configure('set_property(TARGET user PROPERTY C_COMPILER_LAUNCHER ${CMAKE_SOURCE_DIR}/launch "a compilation")',
                       f"-DCMAKE_C_LINKER_LAUNCHER={self.here.path}/launch;a link")
        log.write_text("")
        self.here.run("cmake", "--build", "build")
        self.assertEqual(set(log.read_text().splitlines()), {"a compilation", "a link"})
        self.assert_works("build/user")

    @needs("ccache")
    @needs_gpu_support
    def test_gpu_code_stays_fresh_with_ccache(self):
        self.here.environment.update(CCACHE_DIR=str(self.here.path / "ccache"), CCACHE_HARDLINK="1")
        self.configure("", "-DCMAKE_C_COMPILER_LAUNCHER=ccache")
        for scale, pattern in (3, "4008"), (5, "4014"):
            self.here.write("gpu.h", f"#define SCALE {scale}\n")
            self.here.run("cmake", "--build", "build")
            self.assertEqual(scale_in(self.here, "build/user"), pattern)
        self.assertRegex(self.here.run("ccache", "--print-stats"), r"_cache_hit\s+1")


main()
