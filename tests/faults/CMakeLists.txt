add_library(test-intercept OBJECT intercept.c)
target_include_directories(test-intercept PUBLIC ../views)
target_link_libraries(test-intercept PUBLIC test-support ${CMAKE_DL_LIBS})
teff_strict_warnings(test-intercept)

function(teff_add_fault_test name)
  teff_add_test(faults-${name} ${ARGN})
  target_link_libraries(test-faults-${name} PRIVATE test-intercept test-views-common)
endfunction()

teff_add_fault_test(kernels failing_kernels.c)
teff_add_fault_test(others others.c)
teff_add_fault_test(soak soak.c)


teff_add_fault_test(full-gpu full_gpu.c)
set_tests_properties(faults-full-gpu.cuda PROPERTIES RUN_SERIAL ON)

add_library(test-sweep OBJECT sweep.c)
target_link_libraries(test-sweep PUBLIC test-intercept)
teff_strict_warnings(test-sweep)
foreach(topic kernels libraries views)
  teff_add_test(faults-sweep-${topic} sweep_${topic}.c)
  target_link_libraries(test-faults-sweep-${topic} PRIVATE test-sweep test-intercept)
endforeach()

# The profilers take memory of their own.
add_test(NAME faults-sweep-views.profiled COMMAND test-faults-sweep-views)
set_tests_properties(faults-sweep-views.profiled PROPERTIES
  ENVIRONMENT "TEFF_BACKEND=debug;TEFF_PROFILE=1;TEFF_TRACE=/dev/null")
