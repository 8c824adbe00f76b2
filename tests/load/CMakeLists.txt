set(workloads ${PROJECT_SOURCE_DIR}/bench/scale)
teff_add_test(scale scale.c ${workloads}/graphs.c ${workloads}/views.c)
target_include_directories(test-scale PRIVATE ${workloads})

foreach(topic crowding lifetime text)
  teff_add_test(${topic} ${topic}.c)
endforeach()
# It answers libteff's questions about control groups with its own fopen.
set_target_properties(test-crowding PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(test-crowding PRIVATE ${CMAKE_DL_LIBS})
