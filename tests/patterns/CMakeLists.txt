foreach(name scans teams atomics scatter)
  teff_add_test(${name} ${name}.c)
endforeach()
teff_add_test(reduce-array reduce_array.c)
