/* A program that holds libteff.a. It runs a kernel of its own and some of Teff's, and prints the back end. */
#include <stdio.h>
#include <teff.h>
#include <teff/sort.h>

enum { COUNT = 1000 };

TEFF_KERNEL(count_down, (i), each_out(int, x)) { *x = COUNT - (int)i; }

int main(void) {
  TEFF_SCOPED teff_view(int, 1) x = teff_new(int, "x", COUNT);
  count_down(teff_over(x), x);
  teff_sort(x);
  const int right = teff_get(x, 0) == 1 && teff_get(x, COUNT - 1) == COUNT;
  printf("%s on %s\n", right ? "right" : "wrong", teff_backend_name());
  return !right;
}
