"""Teff, installed outside the checkout from each package and from a git URL, builds and runs the heat example."""

from support import *


class Packages(TeffccTest):
    def pack(self, generator, pattern):
        self.here.run("cpack", "-G", generator, "--config", PREFIX / "CPackConfig.cmake", "-B", "packages")
        (package,) = (self.here.path / "packages").glob(pattern)
        return package

    def assert_runs_heat(self, prefix, has_gpu_code):
        example = prefix / "share" / "teff" / "examples" / "heat"
        self.here.run(prefix / "bin" / "teffcc", "-O2", *example.glob("*.c"), "-o", "heat")
        self.assertIn("Right:", self.here.run("./heat", "16", "20"))
        self.assertEqual("advance" in self.here.images("heat"), has_gpu_code)
        self.assertIn("runs on serial", self.here.run(prefix / "bin" / "teff-info"))
        for program in "heat", prefix / "bin" / "teff-info":
            self.assertRegex(self.here.run("ldd", program), rf"libteff\S* => {re.escape(str(prefix))}")

    def test_tarball(self):
        self.here.run("tar", "xf", self.pack("TGZ", "*.tar.gz"))
        (prefix,) = self.here.path.glob("teff-*")
        self.assert_runs_heat(prefix, HAS_GPU_SUPPORT)

    @needs("dpkg-shlibdeps")
    def test_deb(self):
        package = self.pack("DEB", "teff_*.deb")
        depends = self.here.run("dpkg-deb", "--field", package, "Depends")
        self.assertIn("libhwloc", depends)
        self.assertEqual(re.search(r"\bclang-\d+", depends) is not None, HAS_GPU_SUPPORT, depends)
        self.here.run("dpkg-deb", "--extract", package, "root")
        self.assert_runs_heat(self.here.path / "root" / "usr", HAS_GPU_SUPPORT)

    @needs("git")
    @unittest.skipUnless((SOURCE / ".git").exists(), "the source is no git checkout")
    def test_git_url(self):
        # No optimization and no GPU code, to be quick.
        self.here.run("git", "clone", "--depth=1", SOURCE.as_uri(), "clone")
        self.here.run("cmake", "-S", "clone", "-B", "clone/build", "-DCMAKE_BUILD_TYPE=None", "-DTEFF_GPU=OFF",
                      "-DBUILD_TESTING=OFF", "-DTEFF_EXAMPLES=OFF", "-DTEFF_BENCH=OFF")
        self.here.run("cmake", "--build", "clone/build", "-j2")
        self.here.run("cmake", "--install", "clone/build", "--prefix", self.here.path / "installed")
        shutil.rmtree(self.here.path / "clone")
        self.assert_runs_heat(self.here.path / "installed", False)


main()
