add_executable(scale-bench main.c graphs.c views.c)
target_link_libraries(scale-bench PRIVATE bench-harness)
teff_enable(scale-bench)
teff_strict_warnings(scale-bench)
