"""The ways in which another project finds Teff. The installation is moved before it is used."""

from support import *

PROJECT = """cmake_minimum_required(VERSION 3.21)
project(User C)
{find}
add_library(helper STATIC helper.c)
add_library(caller OBJECT)
add_executable(user $<TARGET_OBJECTS:caller>)
foreach(target helper caller user)
  teff_enable(${{target}})
endforeach()
target_sources(caller PRIVATE main.c)
target_link_libraries(user helper)
"""


class Packaging(TeffccTest):
    @classmethod
    def setUpClass(cls):
        folder = Folder(cls.addClassCleanup)
        folder.run("cmake", "--install", PREFIX, "--prefix", "first place")
        cls.moved = (folder.path / "first place").rename(folder.path / "moved")

    def configure(self, find, *options):
        self.here.write("CMakeLists.txt", PROJECT.format(find=find))
        self.here.write("main.c", CALLER)
        self.here.write("helper.c", HELPER)
        return self.here.run("cmake", "-B", "build", *options)

    def test_makefile_in_parallel(self):
        shutil.copytree(SOURCE / "examples" / "md", self.here.path / "md", ignore=shutil.ignore_patterns("*.[od]", "md"))
        printed = self.here.run("make", "-s", "-j4", "-C", "md", PATH=f"{self.moved}/bin:{os.environ['PATH']}")
        self.assertEqual(printed, "")
        self.assertIn("energy is conserved", self.here.run("md/md", "6", "20"))
        self.assertIn(str(self.moved), self.here.run("ldd", "md/md"))
        self.assertEqual("pair_forces" in self.here.images("md/md"), HAS_GPU_SUPPORT)

    def test_a_struct_and_c_that_only_gcc_takes(self):
        """Both need teff-front, which must find its libraries from its new place."""
        self.here.write("main.c", program() + "typedef struct { int a; } pair; TEFF_KERNEL(k, (i), value(pair, p)) {}\n"
                                              "void nests(void) { void inner(void) {} }\n")
        self.here.run(self.moved / "bin" / "teffcc", "main.c")
        self.assert_works()

    def test_find_package(self):
        self.configure("find_package(Teff 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={self.moved}")
        self.here.run("cmake", "--build", "build")
        self.assert_works("build/user")
        (self.moved / "bin" / "teffcc").touch()
        self.assertIn("main.c.o", self.here.run("cmake", "--build", "build"))

    def test_fetch_content_without_the_gpu_tools(self):
        printed = self.configure(f"include(FetchContent)\nFetchContent_Declare(teff SOURCE_DIR [[{SOURCE}]])\n"
                                 "FetchContent_MakeAvailable(teff)\nadd_executable(static main.c helper.c)\n"
                                 "target_link_libraries(static Teff::static)\nteff_enable(static)", "-DTEFF_LLVM_CONFIG=/bin/false")
        self.assertIn("building for the CPU only. GPU code needs LLVM", printed)
        self.here.run("cmake", "--build", "build", "-j2")
        self.here.run("build/user")
        self.here.run("build/static")
        self.assertNotIn("[libteff", self.here.run("readelf", "-d", "build/static"))
        self.here.run("build/_deps/teff-build/bin/teffcc", "main.c", "helper.c")
        self.here.run("./a.out")
        self.assertEqual(self.here.images(), {})

    def test_an_old_cuda_toolkit_gives_a_build_for_the_cpu(self):
        self.here.write("cuda/bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
        (self.here.path / "cuda/bin/nvcc").chmod(0o755)
        for name in "include/cuda_runtime.h", "lib64/libcudart.so", "nvvm/libdevice/libdevice.10.bc":
            self.here.write(f"cuda/{name}", "")
        printed = self.configure(f"add_subdirectory([[{SOURCE}]] teff)", f"-DCUDAToolkit_ROOT={self.here.path}/cuda",
                                 "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON")
        self.assertRegex(printed, r"building for the CPU only. GPU code needs .*12.1 or later \(11.8.89 was found")

    @needs("pkg-config")
    def test_pkg_config_with_plain_cc(self):
        flags = self.here.run("pkg-config", "--cflags", "--libs", "teff", PKG_CONFIG_PATH=f"{self.moved}/lib/pkgconfig")
        self.here.write("main.c", program())
        self.here.run("cc", "main.c", *shlex.split(flags))
        self.here.run("./a.out")
        self.assertEqual(self.here.images(), {})


main()
