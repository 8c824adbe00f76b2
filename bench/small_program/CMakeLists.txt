# Only for bench/build_time, which needs the commands that Kokkos' package asks for.
cmake_minimum_required(VERSION 3.22)
project(SmallProgram LANGUAGES CXX)
find_package(Kokkos 5 REQUIRED)
set(SOURCE axpy_dot.cpp CACHE STRING "The program to build")
add_executable(program ${SOURCE})
target_link_libraries(program PRIVATE Kokkos::kokkos)
