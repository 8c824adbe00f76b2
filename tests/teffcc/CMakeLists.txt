# What teffcc makes, run on each back end. A GPU machine needs test-teffcc and the two libraries beside it.
set(md ${PROJECT_SOURCE_DIR}/examples/md)
teff_add_test(teffcc
  run/directives.c run/dynamics.c run/formats.c run/language.c run/linking.c run/main.c run/math.c run/output.c
  run/tables.c
  ${md}/atoms.c ${md}/forces.c ${md}/neighbours.c ${md}/physics.c ${md}/verlet.c)
target_include_directories(test-teffcc PRIVATE ${md})
set_source_files_properties(run/output.c PROPERTIES COMPILE_OPTIONS -g)
set_source_files_properties(run/directives.c PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
# It tests fences, which gcc warns that ThreadSanitizer cannot see.
set_source_files_properties(run/language.c PROPERTIES COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)

function(teffcc_add_part name type number)
  add_library(teffcc_${name} ${type} run/part.c run/helper.c)
  target_compile_definitions(teffcc_${name} PRIVATE PART_FUNCTION=${name}_mark PART_NUMBER=${number})
  set_target_properties(teffcc_${name} PROPERTIES
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  teff_enable(teffcc_${name})
  teff_strict_warnings(teffcc_${name})
endfunction()
teffcc_add_part(archive STATIC 1)
target_sources(teffcc_archive PRIVATE run/archived_state.c)
teffcc_add_part(library SHARED 2)
teffcc_add_part(plugin MODULE 3)
add_library(teffcc_plain OBJECT run/plain.c)
target_link_libraries(teffcc_plain PRIVATE Teff::teff)
target_link_libraries(test-teffcc PRIVATE teffcc_plain teffcc_archive teffcc_library atomic ${CMAKE_DL_LIBS})
add_dependencies(test-teffcc teffcc_plugin)
set_target_properties(test-teffcc teffcc_library teffcc_plugin PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

# The portable parts of the device library, built for the host. Its memcpy would call itself there.
set(device ${PROJECT_SOURCE_DIR}/src/compiler/device)
add_library(teffcc_device_on_host MODULE ${device}/complex.c ${device}/int128.c ${device}/memory.c ${device}/string.c)
target_compile_definitions(teffcc_device_on_host PRIVATE
  _GNU_SOURCE memcpy=device_memcpy memmove=device_memmove memset=device_memset)
target_compile_options(teffcc_device_on_host PRIVATE -fno-builtin -ffp-contract=off -U_FORTIFY_SOURCE)
target_link_options(teffcc_device_on_host PRIVATE LINKER:-Bsymbolic)
target_link_libraries(teffcc_device_on_host PRIVATE m)
add_executable(teffcc_device_library device_library.c)
target_compile_definitions(teffcc_device_library PRIVATE DEVICE_LIBRARY="$<TARGET_FILE:teffcc_device_on_host>")
target_link_libraries(teffcc_device_library PRIVATE test-support ${CMAKE_DL_LIBS})
add_dependencies(teffcc_device_library teffcc_device_on_host)
teff_strict_warnings(teffcc_device_library)
add_test(NAME teffcc.device_library COMMAND teffcc_device_library)

# teffcc itself, run as users run it.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_program(TEFF_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} PATHS /usr/local/cuda/bin)
set(settings PYTHONDONTWRITEBYTECODE=1 TEFF_TEST_PREFIX=${PROJECT_BINARY_DIR}
  TEFF_TEST_PROGRAM=$<TARGET_FILE:test-teffcc>
  TEFF_TEST_CLANG=$<$<BOOL:${TEFF_CLANG}>:${TEFF_CLANG}> TEFF_TEST_PTXAS=$<$<BOOL:${TEFF_PTXAS}>:${TEFF_PTXAS}>)
foreach(script command_line compiler_caches directives flags guide header installation mistakes ptx refusals wrappers)
  add_test(NAME teffcc.${script} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/scripts/${script}.py)
  set_tests_properties(teffcc.${script} PROPERTIES
    ENVIRONMENT "${settings}" LABELS tools SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
