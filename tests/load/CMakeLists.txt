set(workloads ${PROJECT_SOURCE_DIR}/bench/scale)
teff_add_test(scale scale.c ${workloads}/graphs.c ${workloads}/views.c)
target_include_directories(test-scale PRIVATE ${workloads})

foreach(topic crowding lifetime text)
  teff_add_test(${topic} ${topic}.c)
endforeach()
# It answers libteff's questions about control groups with its own fopen.
set_target_properties(test-crowding PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(test-crowding PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(test-lifetime PRIVATE ${CMAKE_DL_LIBS})

if(NOT TEFF_GPU_ENABLED)
  teff_skip_test(drivers "this Teff has no GPU support")
  return()
endif()
# A file that is no library ends the loader's search, so it hides the machine's own driver too.
file(CONFIGURE OUTPUT empty/libcuda.so.1 CONTENT "")
add_library(ancient-driver MODULE ancient_driver.c)
set_target_properties(ancient-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ancient)
add_executable(test-drivers drivers.c)
target_link_libraries(test-drivers PRIVATE test-support)
target_compile_definitions(test-drivers PRIVATE
  MOCKS="${CMAKE_CURRENT_BINARY_DIR}" EMULATOR="$<TARGET_FILE_DIR:emulated-gpu>")
add_dependencies(test-drivers ancient-driver emulated-gpu)
teff_enable(test-drivers)
teff_strict_warnings(test-drivers)
add_test(NAME drivers COMMAND test-drivers)
set_tests_properties(drivers PROPERTIES ENVIRONMENT TEFF_BACKEND=serial LABELS tools)
