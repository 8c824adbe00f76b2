teff_add_test(footprints footprints.c other_on_host.c)
teff_add_test(deferred-programs programs.c)
teff_add_test(time-loops time_loops.c)
teff_add_test(gpu-window gpu_window.c)

add_library(test-deferred-plugin MODULE plugin.c)
target_link_libraries(test-deferred-plugin PRIVATE Teff::teff)
set_target_properties(test-deferred-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
teff_enable(test-deferred-plugin)
teff_add_test(observers observers.c)
add_dependencies(test-observers test-deferred-plugin)
target_link_libraries(test-observers PRIVATE ${CMAKE_DL_LIBS})

# These tests of other layers must also pass when their small launches wait.
foreach(name faults-soak faults-sweep-kernels faults-sweep-views lifetime ranges roles views-copies views-property
    views-queues views-sides views-windows)
  add_test(NAME ${name}.tiled COMMAND test-${name})
  set_tests_properties(${name}.tiled PROPERTIES
    ENVIRONMENT "TEFF_BACKEND=threads;TEFF_THREADS=3;TEFF_FORCE_TILES=1" LABELS threads TIMEOUT 900)
endforeach()
