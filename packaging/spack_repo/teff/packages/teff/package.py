from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Teff(CMakePackage):
    """Parallel kernels in C, for CPU cores and GPUs."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("llvm", default=True, description="Make vector code, and run launches together")
    variant("cuda", default=False, description="Make code for NVIDIA GPUs")
    variant("mpi", default=False, description="Build the MPI library")

    depends_on("c", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("hwloc@2.2:")
    depends_on("mpi@3:", when="+mpi")
    depends_on("llvm@17:22 +clang +llvm_dylib", type=("build", "link", "run"), when="+llvm")
    depends_on("llvm targets=nvptx", when="+cuda")
    depends_on("elfutils", when="+llvm")
    depends_on("sleef@3.5:3", type=("link", "run"), when="+llvm")
    # Teff copies libdevice, and loads only the driver.
    depends_on("cuda@12.1:", type="build", when="+cuda")

    conflicts("+cuda ~llvm", msg="GPU code comes from LLVM")
    requires("platform=linux", msg="Teff runs on Linux")

    def cmake_args(self):
        has_mpi = self.spec.satisfies("+mpi")
        arguments = [
            self.define("BUILD_TESTING", False),
            self.define("TEFF_EXAMPLES", False),
            self.define("TEFF_BENCH", False),
            self.define_from_variant("TEFF_LLVM", "llvm"),
            self.define_from_variant("TEFF_GPU", "cuda"),
            self.define("CMAKE_REQUIRE_FIND_PACKAGE_MPI" if has_mpi else "CMAKE_DISABLE_FIND_PACKAGE_MPI", True),
        ]
        if self.spec.satisfies("+llvm"):
            arguments.append(self.define("TEFF_LLVM_CONFIG", join_path(self.spec["llvm"].prefix.bin, "llvm-config")))
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("CUDAToolkit_ROOT", self.spec["cuda"].prefix))
        return arguments

    def test_info(self):
        """a kernel runs on the CPU"""
        printed = Executable(join_path(self.prefix.bin, "teff-info"))(output=str)
        assert "CPU thread" in printed
