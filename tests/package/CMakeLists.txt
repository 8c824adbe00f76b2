teff_add_script_test(package.info info.py)
teff_add_script_test(package.packages packages.py)
teff_add_script_test(package.static static.py)

add_executable(test-static static_program.c)
target_link_libraries(test-static PRIVATE Teff::static)
set_target_properties(test-static PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
teff_enable(test-static)
teff_strict_warnings(test-static)
add_test(NAME package.static_program COMMAND test-static)
if(TEFF_GPU_ENABLED)
  # No back end is named, since the GPU must be the default.
  add_test(NAME package.static_program.emulated COMMAND test-static)
  set_tests_properties(package.static_program.emulated PROPERTIES LABELS "emulated;tools"
    ENVIRONMENT "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/emulator;TEFF_BACKEND=" PASS_REGULAR_EXPRESSION "right on cuda")
endif()
