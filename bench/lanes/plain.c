/* The kernels as scalar loops, which are also the reference for the other sides' results. */
#include "lanes.h"
#include "models.h"

#include <stddef.h>

void nbody_in_c(int begin, int end, int n, const float *in, float *out) {
  for (int i = begin; i < end; i++) {
    const force total = force_on(i, n, in, in + n, in + (ptrdiff_t)2 * n);
    out[i] = total.x;
    out[n + i] = total.y;
    out[2 * n + i] = total.z;
  }
}

void fractal_in_c(int begin, int end, int n, const float *in, float *out) {
  for (int i = begin; i < end; i++) out[i] = (float)escape_time(in[i], in[n + i]);
}

void options_in_c(int begin, int end, int n, const float *in, float *out) {
  for (int i = begin; i < end; i++)
    price_options(in[i], in[n + i], in[2 * n + i], in[3 * n + i], &out[i], &out[n + i]);
}

void chemistry_in_c(int begin, int end, int n, const double *in, double *out) {
  for (int i = begin; i < end; i++) {
    double y[SPECIES];
    react(in[i], in[n + i], y);
    for (int k = 0; k < SPECIES; k++) out[k * n + i] = y[k];
  }
}

void riemann_in_c(int begin, int end, int n, const float *in, float *out) {
  for (int i = begin; i < end; i++) {
    const gas left = {in[i], in[n + i], in[2 * n + i]}, right = {in[3 * n + i], in[4 * n + i], in[5 * n + i]};
    const gas middle = solve_riemann(left, right);
    out[i] = middle.density;
    out[n + i] = middle.velocity;
    out[2 * n + i] = middle.pressure;
  }
}

void paths_in_c(int begin, int end, int n, const float *in, float *out) {
  for (int i = begin; i < end; i++) out[i] = follow_path((uint32_t)i, in[i], in[n + i]);
}
