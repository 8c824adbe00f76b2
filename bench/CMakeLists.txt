set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(harness)
teff_strict_warnings(bench-harness)
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  add_library(bench-openmp STATIC harness/openmp_processors.c)
  target_link_libraries(bench-openmp PRIVATE OpenMP::OpenMP_C)
  teff_strict_warnings(bench-openmp)
  # clang-tidy does not have gcc's omp.h.
  set_target_properties(bench-openmp PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
add_subdirectory(lanes)
add_subdirectory(loops)
add_subdirectory(scale)
add_subdirectory(teff)
add_subdirectory(wide)
if(TARGET Teff::mpi)
  add_subdirectory(mpi)
endif()

# Kokkos is built apart, because finding it changes how its whole project is compiled.
find_path(Kokkos_DIR KokkosConfig.cmake
  HINTS ${Kokkos_ROOT} ENV Kokkos_ROOT
  PATH_SUFFIXES lib/cmake/Kokkos lib64/cmake/Kokkos lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/Kokkos
  DOC "The folder of an installed Kokkos' CMake files")
if(Kokkos_DIR)
  message(STATUS "Benchmarks: comparing with the Kokkos in ${Kokkos_DIR}")
  include(ExternalProject)
  ExternalProject_Add(kokkos-bench
    SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/kokkos
    CMAKE_ARGS -DKokkos_DIR=${Kokkos_DIR} -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${CMAKE_CURRENT_BINARY_DIR}
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
else()
  message(STATUS "Benchmarks: Teff alone; set Kokkos_ROOT to compare with an installed Kokkos")
endif()
