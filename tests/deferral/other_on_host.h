#ifndef TESTS_OTHER_ON_HOST_H
#define TESTS_OTHER_ON_HOST_H

#include <teff.h>

const teff_kernel_ *kernel_with_other_host_code(void);

#endif
