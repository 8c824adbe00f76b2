/* SLEEF's math functions. The library is loaded when the first is needed, so that others start without it. */
#ifndef CPU_SLEEF_H
#define CPU_SLEEF_H

typedef void any_function(void);

/* Takes a name as jit/cpu_image.h describes it. Gives NULL if there is no such function, or no SLEEF. */
any_function *find_in_sleef(const char *name);

/* These give what SLEEF's scalar function does, but trap only if the C library's would. A function of one
 * argument ignores the second. */
double call_sleef_double(double x, double y, any_function *own, any_function *standard);
float call_sleef_float(float x, float y, any_function *own, any_function *standard);

#endif
