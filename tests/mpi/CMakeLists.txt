teff_add_test(pinned pinned.c)
teff_add_test(node-share node_share.c)

add_executable(test-large-node large_node.c)
target_link_libraries(test-large-node PRIVATE test-support)
set_target_properties(test-large-node PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
teff_strict_warnings(test-large-node)
add_test(NAME large-node COMMAND test-large-node)
# The sanitizers' runtimes call the functions that it replaces.
set_tests_properties(large-node PROPERTIES ENVIRONMENT TEFF_BACKEND=serial LABELS tools)

if(NOT TARGET Teff::mpi OR NOT MPIEXEC_EXECUTABLE)
  teff_skip_test(mpi "no MPI is installed")
  return()
endif()
# Ranks that wait give up their processor, since there may be more of them than cores.
set(run_ranks env MPIEXEC=${MPIEXEC_EXECUTABLE} OMPI_MCA_mpi_yield_when_idle=1 ${PROJECT_SOURCE_DIR}/tools/run-ranks)

function(teff_test_on_ranks name)
  teff_test_on_backends(${name} ${ARGN})
  # The debug back end's device memory is a stand-in that any MPI can reach.
  add_test(NAME ${name}.gpu-aware COMMAND ${ARGN})
  set_tests_properties(${name}.gpu-aware PROPERTIES ENVIRONMENT "TEFF_BACKEND=debug;TEFF_MPI_GPU_AWARE=1" TIMEOUT 900)
endfunction()

foreach(name messages halo gpu-memory deferral)
  string(REPLACE - _ source ${name}.c)
  add_executable(test-mpi-${name} ${source})
  target_link_libraries(test-mpi-${name} PRIVATE test-support Teff::mpi)
  set_target_properties(test-mpi-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  teff_enable(test-mpi-${name})
  teff_strict_warnings(test-mpi-${name})
endforeach()
teff_test_on_ranks(mpi-messages ${run_ranks} 3 $<TARGET_FILE:test-mpi-messages>)
teff_test_on_ranks(mpi-halo ${run_ranks} 6 $<TARGET_FILE:test-mpi-halo>)
teff_test_on_backends(mpi-deferral ${run_ranks} 2 $<TARGET_FILE:test-mpi-deferral>)

target_link_libraries(test-mpi-gpu-memory PRIVATE test-intercept)
target_include_directories(test-mpi-gpu-memory PRIVATE ../faults)
add_test(NAME mpi-gpu-memory.cuda COMMAND ${run_ranks} 3 $<TARGET_FILE:test-mpi-gpu-memory>)
set_tests_properties(mpi-gpu-memory.cuda PROPERTIES
  ENVIRONMENT "TEFF_BACKEND=cuda;TEFF_MPI_GPU_AWARE=1" LABELS cuda SKIP_RETURN_CODE 77 TIMEOUT 900)
if(TEFF_GPU_ENABLED)
  # The emulator's device memory is the host's, so any MPI can play a GPU-aware one.
  set(emulated LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/emulator TEFF_BACKEND=cuda TEFF_MPI_GPU_AWARE=1
    TEFF_TEST_SMALL=1 TEFF_TEST_NEEDS_GPU=1)
  foreach(name deferral gpu-memory messages)
    add_test(NAME mpi-${name}.emulated COMMAND ${run_ranks} 3 $<TARGET_FILE:test-mpi-${name}>)
    set_tests_properties(mpi-${name}.emulated PROPERTIES ENVIRONMENT "${emulated}" LABELS emulated TIMEOUT 900)
  endforeach()
endif()

# A compiler that is itself MPI's wrapper lists no libraries.
set(libraries ${MPI_C_LIBRARIES} libmpi.so)
list(GET libraries 0 libmpi)
add_test(NAME mpi-cores COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cores.sh $<TARGET_FILE:probe-gnu> ${libmpi} ${run_ranks})
set_tests_properties(mpi-cores PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME mpi-installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${MPI_C_COMPILER} ${run_ranks})
if(TEFF_EXAMPLES)
  teff_test_on_backends(mpi-heat ${CMAKE_CURRENT_SOURCE_DIR}/same_heat.sh $<TARGET_FILE:heat_mpi> ${run_ranks})
endif()

# The sanitizers report on MPI's own memory and threads.
get_property(tests DIRECTORY PROPERTY TESTS)
list(FILTER tests INCLUDE REGEX ^mpi-)
set_property(TEST ${tests} APPEND PROPERTY LABELS tools)
