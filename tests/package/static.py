"""libteff.a, through teffcc, pkg-config and CMake, in the build tree and in an installation that was moved."""

from support import *

# Its own names are those of functions inside libteff, and it launches before main.
USER = program(before=HELPER + """
int enter, report, fail, runtime;
__attribute__((constructor)) static void early(void) { TEFF_SCOPED teff_view(int, 1) v = teff_new(int, "v", 1 << 20); teff_fill(v, 1); }
""")

WITHOUT_KERNELS = """#include <stdio.h>
#include <teff.h>
int main(void) {
  teff_view(int, 1) v = teff_new(int, "v", 9);
  teff_fill(v, 7);
  return printf("%s %d", teff_backend_name(), teff_get(v, 8)) < 0;
}
"""

PROJECT = """cmake_minimum_required(VERSION 3.21)
project(User C)
find_package(Teff REQUIRED)
add_library(helper STATIC helper.c)
teff_enable(helper)
add_executable(user main.c)
teff_enable(user)
target_link_libraries(user PRIVATE helper Teff::static)
"""

EMULATOR = PREFIX / "tests" / "emulator"
needs_static_libraries = unittest.skipUnless(
    all(os.path.isabs(subprocess.getoutput(f"gcc -print-file-name=lib{name}.a")) for name in ("c", "hwloc")),
    "the system has no static C library or hwloc")


class Static(TeffccTest):
    @classmethod
    def setUpClass(cls):
        folder = Folder(cls.addClassCleanup)
        folder.run("cmake", "--install", PREFIX, "--prefix", "first")
        cls.moved = (folder.path / "first").rename(folder.path / "moved")

    def setUp(self):
        super().setUp()
        self.here.write("main.c", USER)

    def assert_static(self, name="a.out"):
        self.assertNotIn("[libteff", self.here.run("readelf", "-d", name))
        self.assertNotRegex(self.here.run("readelf", "-SW", name), r"\.teff_(?!runtime|symbols)")
        self.here.run(self.here.path / name, TEFF_BACKEND="threads", TEFF_THREADS="3")

    def test_the_archive_shows_only_teffs_names(self):
        def names(*options):
            listing = self.here.run("nm", "--defined-only", "--extern-only", *options)
            return set(re.findall(r"(?m)^\w+ \w (?!TEFF_ABI_)(\w+)", listing)) - {"_init", "_fini", "_end", "_edata", "__bss_start"}

        self.assertEqual(names(PREFIX / "lib/libteff.a"), names("-D", PREFIX / "lib/libteff.so"))

    def test_teffcc(self):
        for prefix, options in (PREFIX, []), (self.moved, ["-lteff", "-s", "-Wl,--gc-sections"]):
            self.assertEqual(self.here.run(prefix / "bin/teffcc", "--teff-static", "main.c", *options), "")
            self.assert_static()
            self.assert_works()

    @unittest.skipUnless((EMULATOR / "libcuda.so.1").exists(), "the emulated GPU is not built")
    def test_the_gpu_is_the_default(self):
        self.here.write("main.c", WITHOUT_KERNELS)
        self.here.teffcc("--teff-static main.c -s -Wl,--gc-sections")
        self.assertEqual(self.here.run("./a.out", TEFF_BACKEND="", LD_LIBRARY_PATH=str(EMULATOR)), "cuda 7")

    @needs_static_libraries
    def test_a_fully_static_program_runs_on_the_cpu(self):
        self.here.write("fill.c", WITHOUT_KERNELS)
        for option in "-static", "-static-pie":
            self.here.teffcc(f"{option} -O2 main.c")
            self.assert_static()
            self.here.teffcc(f"{option} fill.c")
            self.assertNotIn("NEEDED", self.here.run("readelf", "-d", "a.out"))
            self.assertEqual(self.here.run("./a.out", TEFF_BACKEND="", LD_LIBRARY_PATH=str(EMULATOR)), "threads 7")

    def link_with_pkg_config(self, *options):
        for prefix in PREFIX, self.moved:
            flags = self.here.run("pkg-config", "--static", "--cflags", "--libs", "teff", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
            self.here.run("cc", "-Wl,--no-as-needed", *options, "main.c", *shlex.split(flags))
            self.assert_static()

    @needs("pkg-config")
    def test_pkg_config(self):
        self.link_with_pkg_config()

    @needs("pkg-config")
    @needs_static_libraries
    def test_pkg_config_for_a_fully_static_program(self):
        self.link_with_pkg_config("-static")

    def test_cmake(self):
        self.here.write("CMakeLists.txt", PROJECT)
        self.here.write("main.c", CALLER)
        self.here.write("helper.c", HELPER)
        self.here.run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.moved}", "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--no-as-needed")
        self.here.run("cmake", "--build", "build")
        self.assert_static("build/user")
        self.assert_works("build/user")


main()
