teff_add_test(thread-pool thread_pool.c)

find_package(OpenMP COMPONENTS C)
# The thread sanitizer cannot see how an OpenMP runtime orders the test's own regions, hence the label.
# clang-tidy has neither gcc's omp.h nor its options, so these programs stay out of the compile commands.
function(teff_add_openmp_test name)
  add_executable(test-${name} openmp.c)
  target_link_libraries(test-${name} PRIVATE test-support ${ARGN})
  target_compile_options(test-${name} PRIVATE -fopenmp)
  set_target_properties(test-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin EXPORT_COMPILE_COMMANDS OFF)
  teff_enable(test-${name})
  teff_strict_warnings(test-${name})
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "TEFF_BACKEND=openmp;OMP_NUM_THREADS=3" LABELS "openmp;tools")
endfunction()

if(OpenMP_C_FOUND)
  teff_add_openmp_test(openmp ${OpenMP_C_LIBRARIES})
else()
  teff_skip_test(openmp "the C compiler has no OpenMP")
endif()
# LLVM's runtime also runs what gcc compiled.
find_library(LLVM_OPENMP NAMES libomp.so.5 omp)
if(OpenMP_C_FOUND AND LLVM_OPENMP)
  teff_add_openmp_test(openmp-llvm ${LLVM_OPENMP})
else()
  teff_skip_test(openmp-llvm "LLVM's OpenMP runtime is not installed")
endif()

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  find_package(TBB QUIET)
endif()
if(TBB_FOUND)
  add_executable(test-tbb tbb.c tbb_pool.cpp)
  target_link_libraries(test-tbb PRIVATE test-support TBB::tbb)
  set_target_properties(test-tbb PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  teff_enable(test-tbb)
  teff_strict_warnings(test-tbb)
  add_test(NAME tbb COMMAND test-tbb)
  set_tests_properties(tbb PROPERTIES ENVIRONMENT TEFF_BACKEND=threads LABELS "threads;tools")
else()
  teff_skip_test(tbb "TBB is not installed")
endif()

# gcc's libraries for the GPU are PTX for targets that a new ptxas no longer knows, though the driver does.
set(offload -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_70 -foffload-options=nvptx-none=-Wa,--no-verify
  -foffload-options=-lm)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-prog-name=accel/nvptx-none/mkoffload
  OUTPUT_VARIABLE offload_compiler OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

function(teff_add_offload_test name source flag)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR NOT IS_ABSOLUTE "${offload_compiler}" OR CMAKE_C_FLAGS MATCHES -fsanitize)
    teff_skip_test(${name} "it needs gcc with its offloading for nvptx, and no sanitizer")
    return()
  endif()
  teff_add_test(${name} offload.c ${source})
  set_target_properties(test-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(test-${name} PRIVATE ${flag} ${offload})
  # gcc 12 makes its table of regions unfit for a position-independent program.
  target_link_options(test-${name} PRIVATE ${flag} ${offload} -no-pie)
endfunction()

teff_add_offload_test(omp-target target_regions.c -fopenmp)
teff_add_offload_test(openacc openacc_regions.c -fopenacc)
