"""teffcc stands in for the compiler in builds that know nothing of it."""

import re
from concurrent.futures import ThreadPoolExecutor

from support import *

PLAIN = "int main(void) { return 0; }\n"


class CommandLine(TeffccTest):
    def test_configure_checks(self):
        here = self.here
        here.write("conftest.c", PLAIN)
        self.assertEqual(here.teffcc("--version"), here.run("gcc", "--version"))
        self.assertIn("gcc version", here.teffcc("-v"))
        self.assertEqual(here.teffcc("-dumpmachine"), here.run("gcc", "-dumpmachine"))
        self.assertIn("no input files", here.teffcc("", fails=True))
        self.assertIn("-qversion", here.teffcc("-qversion conftest.c", fails=True))
        self.assertEqual(here.teffcc("conftest.c"), "")
        here.run("./a.out")
        self.assertNotIn("libteff", here.run("readelf", "-d", "a.out"))
        self.assertEqual(here.teffcc("-c conftest.c -o /dev/null"), "")
        self.assertEqual(here.teffcc("conftest.c -o /dev/null"), "")
        self.assertEqual(here.teffcc("-fsyntax-only conftest.c"), "")
        self.assertIn("int main", here.teffcc("-E conftest.c"))
        here.write("local.h", PLAIN)
        here.teffcc("-x c - -o piped", input='#include "local.h"\n')
        here.run("./piped")
        here.teffcc("local.h")
        self.assertTrue((here.path / "local.h.gch").exists())
        here.write("absent.c", "char absent(); int main(void) { return absent(); }")
        self.assertIn("undefined reference", here.teffcc("absent.c -o absent", fails=True))
        self.assertFalse((here.path / "absent").exists())
        self.assertEqual(list((here.path / "tmp").iterdir()), [])

    def test_errors_come_once_from_the_host_compiler(self):
        self.here.write("wrong.c", "int main(void) { return undeclared; }")
        self.assertEqual(self.here.teffcc("-c wrong.c", fails=True), self.here.run("gcc", "-c", "wrong.c", fails=True))
        self.assertFalse((self.here.path / "wrong.o").exists())

    def test_bad_command_lines(self):
        self.here.write("loop", "@loop")
        self.here.write("same.c", PLAIN)
        for arguments, message in [("--teff-typo", "unknown option --teff-typo"), ("a.c -o", "-o needs a value"),
                                   ("@loop", "loop includes itself"), ("missing.c", "missing.c: No such file"),
                                   ("--teff-cc=no-such-cc a.c", "cannot run no-such-cc"),
                                   ("--teff-cc=teffcc a.c", "cannot wrap itself"), ("same.c -o same.c", "output file")]:
            self.assertIn(message, self.here.teffcc(arguments, fails=True))
        self.assertEqual((self.here.path / "same.c").read_text(), PLAIN)

    def test_awkward_paths_and_response_files(self):
        here, odd = self.here, """a b,"c'$(d)\\"""
        here.write(f"{odd}/main file.c", CALLER)
        here.write("helper.txt", HELPER)
        here.write("inner", "-o 'the program' -x c helper.txt -x none")
        here.write("outer", "-O1 @inner\n" + re.sub(r"(\W)", r"\\\1", f"{odd}/main file.c"))
        here.teffcc("@outer", TMPDIR=str(here.path / odd))
        self.assert_works("the program")

    def test_command_too_long_for_the_system(self):
        self.here.write("empty.c", "")
        self.here.write("main.c", PLAIN)
        self.here.teffcc("-c empty.c main.c")
        self.here.write("objects", f"{'./' * 1000}empty.o\n" * 1500)
        self.here.teffcc("main.o @objects")
        self.here.run("./a.out")

    def test_dependency_files_are_the_compilers(self):
        here = self.here
        here.write("main.c", '#include "local.h"\n')
        here.write("local.h", PLAIN)
        for arguments, name in [("-MMD -MP -c main.c", "main.d"), ("-MMD -flto -c main.c -o other.o", "other.d"),
                                ("-MMD main.c -o whole", "whole.d"), ("-MMD -MF x.d -MT y -c main.c", "x.d")]:
            here.run("gcc", *arguments.split())
            expected = (here.path / name).read_text()
            (here.path / name).unlink()
            here.teffcc(arguments)
            self.assertEqual((here.path / name).read_text(), expected)

    def test_a_header_that_only_the_gpu_sees_is_a_dependency(self):
        here = self.here
        here.write("main.c", '#ifdef TEFF_DEVICE_PASS\n#include "gpu only.h"\n#endif\n' + PLAIN)
        here.write("gpu only.h", "")
        for options, name in [("-MMD -MP", "main.d"), ("-MD -MF x.d", "x.d"), ("-Wp,-MMD,y.d,-MP", "y.d")]:
            here.teffcc(f"{options} -c main.c")
            self.assertRegex((here.path / name).read_text().replace("\\\n", ""), r"^main.o: main.c .*gpu\\ only.h\n")
        self.assertIn("\ngpu\\ only.h:\n", (here.path / "main.d").read_text())
        here.write("main.c", "#ifdef TEFF_DEVICE_PASS\n#include <omp.h>\n#include <wctype.h>\n#endif\n" + PLAIN)
        here.teffcc("-MD -c main.c")
        listed = (here.path / "main.d").read_text().replace("\\\n", "").split()
        self.assertIn("/usr/include/wctype.h", listed)
        self.assertEqual([word for word in listed if word != "main.o:" and not (here.path / word).exists()], [])

    def test_assembly_and_partial_links_keep_device_code(self):
        self.here.write("main.c", CALLER)
        self.here.write("helper.c", HELPER)
        self.here.teffcc("-S helper.c")
        self.here.teffcc("-r main.c helper.s -o both.o")
        self.here.teffcc("both.o -s -Wl,--gc-sections")
        self.assert_works()

    def test_every_way_to_ask_for_a_partial_link(self):
        self.here.write("main.c", CALLER)
        self.here.write("helper.c", HELPER)
        self.here.write("options", "--relocatable")
        self.here.teffcc("-c main.c helper.c")
        for option in "-Wl,--relocatable", "-Wl,-i", "-Wl,-Ur", "-Xlinker -r", "-Wl,-O1,-r,-O1", "-Wl,@options":
            with self.subTest(option):
                self.here.teffcc(f"-nostdlib -no-pie {option} main.o -o part.o")
                self.here.teffcc("part.o helper.o")
                self.assert_works()

    def test_builds_are_reproducible(self):
        self.here.write("main.c", program())
        built = []
        for cache in ("one", "other"):
            self.here.teffcc("-g main.c", TEFF_CACHE_DIR=cache)
            built.append((self.here.path / "a.out").read_bytes())
        self.assertTrue(built[0] == built[1])

    def test_a_parent_that_ignores_its_children(self):
        self.here.write("main.c", program())
        self.here.run(sys.executable, "-c", "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN);"
                                            "os.execv(sys.argv[1], sys.argv[1:])", TEFFCC, "main.c")
        self.assert_works()

    @needs_gpu_support
    def test_only_files_that_need_libclang_or_libdw_load_them(self):
        self.assertNotRegex(self.here.run("readelf", "-d", TEFFCC), r"\[lib(clang|LLVM|dw)")
        for extra, commands in [("", []), ("void nests(void) { void inner(void) {} }", ["prune"]),
                                ("typedef struct { int a; } pair; TEFF_KERNEL(k, (i), value(pair, p)) {}", ["members"])]:
            self.here.write("main.c", program() + extra)
            self.assertEqual(re.findall(r"teff-front (\w+)", self.here.teffcc("--teff-verbose -c main.c")), commands)

    def test_cpu_only_on_request(self):
        self.here.write("main.c", program())
        self.here.teffcc("--teff-cpu-only main.c")
        self.here.run("./a.out")
        self.assertEqual(self.here.images(), {})


@needs_gpu_support
class Linking(TeffccTest):
    def setUp(self):
        super().setUp()
        self.here.write("main.c", CALLER)
        self.here.write("helper.c", HELPER)
        self.here.teffcc("-c main.c helper.c")

    def test_only_what_kernels_reach_stays(self):
        here = self.here
        here.write("unused.c", program(before="double dt;", body="*y = dt;").replace("main", "unused"))
        here.write("host.c", "#include <stdio.h>\nvoid host_only(void) { puts(\"host\"); }")
        here.teffcc("-c unused.c host.c")
        here.run("ar", "rcs", "libparts.a", "unused.o", "helper.o")
        here.teffcc("main.o host.o -L. -lparts")
        self.assert_works()
        self.assertNotIn(".teff_", here.run("readelf", "-SW", "a.out"))
        # The one kernel's bitcode stays, and that of the files goes.
        self.assertEqual((here.path / "a.out").read_bytes().count(b"BC\xc0\xde"), HAS_GPU_SUPPORT)
        self.assertNotIn("host_only", "".join(here.images()["twice"]))

    def test_other_linkers(self):
        for linker in ("gold", "lld"):
            with self.subTest(linker):
                if not shutil.which(f"ld.{linker}"):
                    self.skipTest(f"{linker} is not installed")
                self.here.teffcc(f"-fuse-ld={linker} main.o helper.o -Wl,--gc-sections -s")
                self.assert_works()

    def test_objects_also_link_with_plain_cc(self):
        self.here.run("gcc", "main.o", "helper.o", f"-L{PREFIX}/lib", "-lteff", f"-Wl,-rpath,{PREFIX}/lib")
        self.here.run("./a.out")

    def test_a_helper_from_plain_cc_is_refused(self):
        self.here.run("gcc", "-c", "helper.c")
        self.assertRegex(self.here.teffcc("main.o helper.o", fails=True),
                         r"(?s)main.c:4: error: kernel 'twice' calls 'helper'.*cure: compile the file .* with teffcc")
        self.assertFalse((self.here.path / "a.out").exists())

    def scale(self, objects, **variables):
        """The constant by which the linked kernel multiplies, in PTX's notation."""
        self.here.teffcc(f"main.o {objects}", **variables)
        return re.search(r"mul\S*f64.*0d(\w{4})", self.here.images()["twice"][0])[1]

    def test_cache_follows_the_definition_that_wins(self):
        here = self.here
        here.write("helper.c", "__attribute__((weak)) double helper(double x) { return 3 * x; }")
        self.assertEqual(self.scale("helper.c"), "4008")
        here.write("helper.c", "static double f(double x) { return 5 * x; }\n"
                               "double helper(double) __attribute__((weak, alias(\"f\")));")
        self.assertEqual(self.scale("helper.c"), "4014")
        here.write("strong.c", "double helper(double x) { return 7 * x; }")
        self.assertEqual(self.scale("helper.c strong.c"), "401C")

    def test_cache_is_used_but_not_needed(self):
        def entries():
            return {entry: entry.stat().st_ino for entry in (self.here.path / "cache").iterdir()}

        self.here.teffcc("main.o helper.o")
        stored, images = entries(), self.here.images()
        self.here.teffcc("main.o helper.o")
        self.assertEqual(entries(), stored)
        for entry in stored:
            entry.write_bytes(entry.read_bytes()[:-9])
        for cache in ("cache", "", "main.c/not-a-folder"):
            self.assertEqual(self.here.teffcc("main.o helper.o", TEFF_CACHE_DIR=cache), "")
            self.assertEqual(self.here.images(), images)

    def test_cache_drops_only_its_own_old_entries(self):
        for name in ("teff-old", "other"):
            self.here.write(f"cache/{name}", "")
            os.utime(self.here.path / "cache" / name, (0, 0))
        self.here.teffcc("main.o helper.o")
        self.assertEqual([(self.here.path / "cache" / name).exists() for name in ("teff-old", "other")], [False, True])

    def test_twenty_builds_share_a_cache(self):
        with ThreadPoolExecutor(20) as pool:
            printed = list(pool.map(lambda n: self.here.teffcc(f"main.o helper.o -o program{n}"), range(20)))
        self.assertEqual(printed, [""] * 20)
        self.assert_works("program0")
        self.assertEqual(len({(self.here.path / f"program{n}").read_bytes() for n in range(20)}), 1)


main()
