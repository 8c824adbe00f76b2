teff_add_test(lanes-math math_functions.c)
teff_add_test(lanes-contraction contraction.c)
teff_add_test(lanes-traps traps.c)
teff_add_test(lanes-own-names own_names.c)
target_compile_options(test-lanes-own-names PRIVATE -Wno-shadow)
set(forced_tests math contraction traps own-names)

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(Python3_FOUND AND TEFF_LLVM_ENABLED)
  set(TEFF_LANES_SEED 0 CACHE STRING "The number of the first random kernel of tests/lanes")
  set(TEFF_LANES_COUNT 10 CACHE STRING "How many random kernels tests/lanes makes")
  set(generated kernels.c callees.c loops.c)
  list(TRANSFORM generated PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
  add_custom_command(OUTPUT ${generated}
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py ${CMAKE_CURRENT_BINARY_DIR}
            --seed ${TEFF_LANES_SEED} --count ${TEFF_LANES_COUNT}
    DEPENDS generator/generate.py generator/functions.py generator/statements.py generator/expressions.py)
  # Random code is full of unused variables and of comparisons with known results.
  set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS -w)
  teff_add_test(lanes-random random_kernels.c ${generated})
  target_include_directories(test-lanes-random PRIVATE .)
  target_compile_options(test-lanes-random PRIVATE -ffp-contract=off)
  list(APPEND forced_tests random)
else()
  teff_skip_test(lanes-random "it needs LLVM and Python 3.9")
endif()

function(teff_add_lanes_run name variant)
  add_test(NAME lanes-${name}.${variant} COMMAND test-lanes-${name})
  set_tests_properties(lanes-${name}.${variant} PROPERTIES ENVIRONMENT "${ARGN}" TIMEOUT 900)
endfunction()

foreach(name IN LISTS forced_tests)
  teff_add_lanes_run(${name} ready TEFF_BACKEND=serial TEFF_COMPILER=off)
  teff_add_lanes_run(${name} 4-baseline TEFF_BACKEND=serial TEFF_FORCE_LANES=4 TEFF_VECTORS=baseline)
  teff_add_lanes_run(${name} 8-avx2 TEFF_BACKEND=serial TEFF_FORCE_LANES=8 TEFF_VECTORS=avx2)
  teff_add_lanes_run(${name} 16-avx512 TEFF_BACKEND=serial TEFF_FORCE_LANES=16 TEFF_VECTORS=avx512)
endforeach()

# It tries the widths itself, and they mean the same on each CPU back end.
add_executable(test-lanes-same-bits same_bits.c)
target_link_libraries(test-lanes-same-bits PRIVATE test-support)
set_target_properties(test-lanes-same-bits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
teff_enable(test-lanes-same-bits)
teff_strict_warnings(test-lanes-same-bits)
teff_add_lanes_run(same-bits threads TEFF_BACKEND=threads TEFF_THREADS=3)
