/* A library that is unloaded while its launch may still be waiting. */
#include <teff.h>

TEFF_KERNEL(add_two, (i), each_inout(double, x)) { *x += 2; }

void launch_from_plugin(teff_view(double, 1) x);
void launch_from_plugin(teff_view(double, 1) x) { add_two(teff_range(0, x.extent[0]), x); }
