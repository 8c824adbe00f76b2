/* Lets the threads of plain loops and those of Teff take turns in one process. */
#ifndef BENCH_PROCESSORS_H
#define BENCH_PROCESSORS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Between these the plain side has the processors; after them its threads do not spin. */
void plain_take_processors(int threads);
void plain_leave_processors(void);

#ifdef __cplusplus
}
#endif

#endif
