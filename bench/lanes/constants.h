/* What the C and the ISPC forms of the kernels share. */
#ifndef BENCH_LANES_CONSTANTS_H
#define BENCH_LANES_CONSTANTS_H

#define FRACTAL_LIMIT 256

#define INTEREST 0.03f

#define SPECIES 5
#define CHEMISTRY_STEPS 8
#define MOST_NEWTON_STEPS 20

#define GAMMA 1.4f

#define PATH_STEPS 64
#define BARRIER 140.0f

#endif
