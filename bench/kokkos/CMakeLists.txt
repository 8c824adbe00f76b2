# A project of its own, so that one checkout can be built against several Kokkos installations.
cmake_minimum_required(VERSION 3.22)
project(KokkosBench LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(Kokkos 5 REQUIRED)
add_subdirectory(../harness harness)

add_executable(kokkos-bench
  main.cpp
  matrix.cpp

  atomic.cpp
  cg.cpp
  copy.cpp
  graph.cpp
  heat.cpp
  launch.cpp
  lbm.cpp
  map.cpp
  md.cpp
  memory.cpp
  random.cpp
  scan.cpp
  scatter.cpp
  sort.cpp
  spmv.cpp
  start_up.cpp
  stencil.cpp
  stream.cpp

  programs/burgers.cpp
  programs/conduction.cpp
  programs/fdtd.cpp
  programs/gray_scott.cpp
  programs/hydro.cpp
  programs/jacobi.cpp
  programs/multigrid.cpp
  programs/nbody.cpp
  programs/shallow_water.cpp
)
target_link_libraries(kokkos-bench PRIVATE bench-harness Kokkos::kokkos)

if(Kokkos_ENABLE_CUDA)
  set_target_properties(kokkos-bench PROPERTIES OUTPUT_NAME kokkos-cuda)
elseif(Kokkos_ENABLE_OPENMP)
  set_target_properties(kokkos-bench PROPERTIES OUTPUT_NAME kokkos-openmp)
else()
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has neither CUDA nor OpenMP.")
endif()
