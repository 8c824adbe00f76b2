if(NOT TEFF_LLVM_ENABLED)
  return()
endif()
add_executable(loops-bench main.c)
target_link_libraries(loops-bench PRIVATE bench-harness)
teff_enable(loops-bench)
teff_strict_warnings(loops-bench)
# For clang-tidy, which reads the file without teffcc.
target_compile_options(loops-bench PRIVATE -Wno-unknown-pragmas)
