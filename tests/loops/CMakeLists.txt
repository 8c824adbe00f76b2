if(NOT TEFF_LLVM_ENABLED)
  teff_skip_test(loops "loops in place need LLVM")
  return()
endif()

foreach(topic clauses forms guards pointers)
  teff_add_test(loops-${topic} ${topic}.c)
  target_include_directories(test-loops-${topic} PRIVATE ../views)
  target_link_libraries(test-loops-${topic} PRIVATE test-views-common)
  # For clang-tidy, which reads these files without teffcc.
  target_compile_options(test-loops-${topic} PRIVATE -Wno-unknown-pragmas -Wno-vla)
endforeach()
target_sources(test-loops-pointers PRIVATE elsewhere.c)

foreach(script bad_loops neighbours openmp_programs)
  teff_add_script_test(loops-${script} ${script}.py)
endforeach()
