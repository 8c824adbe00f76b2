set(TEFF_WIDE_MARCH native CACHE STRING "The processor that the OpenMP side of bench/wide is built for")

add_library(wide-teff OBJECT main.c measure.c teff_elements.c teff_reductions.c teff_shapes.c)
target_link_libraries(wide-teff PRIVATE bench-harness)
teff_enable(wide-teff)
teff_strict_warnings(wide-teff)

function(teff_add_wide_bench name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE wide-teff bench-harness)
  teff_enable(${name})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

if(OpenMP_C_FOUND)
  add_library(wide-openmp OBJECT plain.c)
  target_link_libraries(wide-openmp PRIVATE bench-harness PUBLIC OpenMP::OpenMP_C)
  target_compile_options(wide-openmp PRIVATE -O3 -march=${TEFF_WIDE_MARCH} $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
  teff_strict_warnings(wide-openmp)
  # clang-tidy does not have gcc's omp.h.
  set_target_properties(wide-openmp PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  teff_add_wide_bench(wide-bench)
  target_link_libraries(wide-bench PRIVATE wide-openmp bench-openmp)
endif()

# Built only when it is asked for.
find_package(CUDAToolkit QUIET)
if(TEFF_GPU_ENABLED AND CUDAToolkit_NVCC_EXECUTABLE)
  set(TEFF_WIDE_ARCH native CACHE STRING "The GPU that the CUDA side of bench/wide is built for, such as sm_90")
  add_custom_command(OUTPUT plain_cuda.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O3 -x cu --extended-lambda -arch=${TEFF_WIDE_ARCH}
            -I${CMAKE_CURRENT_SOURCE_DIR}/../harness -c ${CMAKE_CURRENT_SOURCE_DIR}/plain.c -o plain_cuda.o
    DEPENDS plain.c plain_cuda.h arithmetic.h wide.h)
  teff_add_wide_bench(wide-bench-cuda EXCLUDE_FROM_ALL plain_cuda.o)
  target_link_libraries(wide-bench-cuda PRIVATE CUDA::cudart_static stdc++)
endif()
