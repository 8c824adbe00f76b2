#include "regions.h"

#include <math.h>
#include <teff/openacc.h>

teff_status share_device(void) { return teff_share_device_with_openacc(); }

bool regions_run_on_gpu(void) {
  int on_gpu = 0;
#pragma acc parallel num_gangs(1) copyout(on_gpu)
  on_gpu = acc_on_device(acc_device_nvidia);
  return on_gpu;
}

void double_on_device(double *numbers, int count) {
#pragma acc parallel loop deviceptr(numbers)
  for (int i = 0; i < count; i++) numbers[i] *= 2;
}

void with_mapped(double *numbers, int count, void (*use)(double *on_device, int count)) {
#pragma acc data copy(numbers[0 : count])
  {
#pragma acc parallel loop present(numbers[0 : count])
    for (int i = 0; i < count; i++) numbers[i] += sqrt(numbers[i] < HUGE_VAL);
#pragma acc host_data use_device(numbers)
    use(numbers, count);
  }
}
