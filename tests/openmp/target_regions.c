#include "regions.h"

#include <math.h>
#include <teff/openmp.h>

teff_status share_device(void) { return teff_share_device_with_openmp(); }

bool regions_run_on_gpu(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  return !on_host;
}

void double_on_device(double *numbers, int count) {
#pragma omp target teams distribute parallel for is_device_ptr(numbers)
  for (int i = 0; i < count; i++) numbers[i] *= 2;
}

void with_mapped(double *numbers, int count, void (*use)(double *on_device, int count)) {
#pragma omp target data map(tofrom : numbers[0 : count])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++) numbers[i] += sqrt(numbers[i] < HUGE_VAL);
#pragma omp target data use_device_ptr(numbers)
    use(numbers, count);
  }
}
