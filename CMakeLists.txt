cmake_minimum_required(VERSION 3.21)
project(Teff VERSION 0.1.0 LANGUAGES C DESCRIPTION "Parallel kernels in C, for CPU cores and GPUs")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Teff's figures are for plain -O2.
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TEFF_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(TEFF_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
include(cmake/Warnings.cmake)

# The build tree is laid out like an installation, so that teffcc finds its files beside itself in both.
include(cmake/Headers.cmake)

include(cmake/TeffEnable.cmake)
add_subdirectory(src/compiler)
add_subdirectory(src/teffcc)
add_subdirectory(src)
add_subdirectory(src/info)
include(cmake/Static.cmake)
include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

# -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves it out, and -DCMAKE_REQUIRE_FIND_PACKAGE_MPI=ON insists on it.
find_package(MPI 3 COMPONENTS C)
if(MPI_C_FOUND)
  add_subdirectory(src/mpi)
endif()

if(TEFF_EXAMPLES)
  add_subdirectory(examples)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TEFF_BENCH)
  add_subdirectory(bench)
endif()
