teff_add_test(jit failures.c workload.c)
