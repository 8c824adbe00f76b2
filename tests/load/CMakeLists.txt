set(workloads ${PROJECT_SOURCE_DIR}/bench/scale)
teff_add_test(scale scale.c ${workloads}/graphs.c ${workloads}/views.c)
target_include_directories(test-scale PRIVATE ${workloads})
