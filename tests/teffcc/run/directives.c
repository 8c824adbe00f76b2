/* OpenMP's and OpenACC's atomic constructs hold in a file that is compiled without either. */
#include "cases.h"
#include <stdlib.h>

#ifdef _OPENMP
#error "this file must be compiled without OpenMP"
#endif

typedef struct {
  double sum;
  float narrow;
  long tickets, ticket_sum, flag;
  unsigned bits;
  short small;
} tally;
TEFF_ELEMENT(tally);

#define DIRECTIVE(text) _Pragma(#text)

__attribute__((noinline)) static void add(double *to, double term) {
#pragma omp atomic
  *to += term;
}

static void triple(int *number) {
#pragma omp atomic update
  *number *= 3;
}

static void update(tally *all, teff_index i) {
  long ticket, flag;
#pragma omp atomic capture
  ticket = all->tickets++;
#pragma acc atomic update
  all->ticket_sum += ticket;
#pragma omp atomic write seq_cst
  all->flag = 1;
#pragma omp atomic read
  flag = all->flag;
  DIRECTIVE(omp atomic)
  all->bits |= (unsigned)flag << i % 32;
#pragma acc atomic
#pragma omp atomic
  all->small++;
}

TEFF_KERNEL(count_up, (i), inout_array(tally, all), reduce(sum, double, total)) {
  update(all, i);
  add(&all->sum, 0.5);
#pragma omp atomic
  all->narrow -= 1;

  /* The same helpers serve an iteration's own variables. */
  double own = 1;
  int numbers[2] = {1, 1};
  add(&own, 1);
  triple(&numbers[i % 2]);
  add(total, own + numbers[0] + numbers[1]);
}

DEFINE_CASE(atomic_directives_hold) {
  const long count = can_be_large() ? 1 << 20 : 1000;
  if (getenv("TEFF_TEST_EMULATOR")) skip(); /* a cross build does not go through teffcc */
  tally all = {0};
  double total;
  teff_view(tally, 1) view = teff_wrap(tally, "tally", &all, 1);
  count_up(teff_range(0, count), view, &total);
  teff_release(&view);
  assert_true(all.sum == 0.5 * count && all.narrow == -count && total == 6.0 * count);
  assert_true(all.tickets == count && all.ticket_sum == count * (count - 1) / 2);
  assert_true(all.bits == ~0U && all.small == (short)count);
}
