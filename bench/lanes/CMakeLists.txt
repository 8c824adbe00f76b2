find_program(TEFF_ISPC ispc DOC "The ISPC compiler that bench/lanes compares with")
if(NOT TEFF_ISPC OR NOT OpenMP_C_FOUND OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(STATUS "Benchmarks: lanes-bench is left out; it needs x86-64, OpenMP, and ispc or TEFF_ISPC")
  return()
endif()

# ispc writes an object for each target, and one that chooses among them.
set(ispc_objects kernels.o kernels_avx2.o kernels_avx512skx.o)
add_custom_command(OUTPUT ${ispc_objects}
  COMMAND ${TEFF_ISPC} -O2 --pic --target=avx2-i32x8,avx512skx-i32x16 ${CMAKE_CURRENT_SOURCE_DIR}/kernels.ispc -o kernels.o
  DEPENDS kernels.ispc constants.h)

add_library(lanes-openmp OBJECT blocks.c plain.c)
target_link_libraries(lanes-openmp PRIVATE bench-harness PUBLIC OpenMP::OpenMP_C)
target_compile_options(lanes-openmp PRIVATE -O3 -fno-tree-vectorize -fno-tree-slp-vectorize)
teff_strict_warnings(lanes-openmp)
# clang-tidy does not have gcc's omp.h.
set_target_properties(lanes-openmp PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(lanes-teff OBJECT main.c teff_kernels.c)
target_link_libraries(lanes-teff PRIVATE bench-harness)
teff_enable(lanes-teff)
teff_strict_warnings(lanes-teff)

add_executable(lanes-bench ${ispc_objects})
target_link_libraries(lanes-bench PRIVATE lanes-teff lanes-openmp bench-openmp bench-harness)
teff_enable(lanes-bench)
set_target_properties(lanes-bench PROPERTIES LINKER_LANGUAGE C)
