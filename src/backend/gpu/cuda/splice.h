#ifndef CUDA_SPLICE_H
#define CUDA_SPLICE_H

#include "backend/backend.h"

char *splice_ptx(const char *image, const splice_plan *plan);

#endif
