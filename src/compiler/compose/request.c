#include "compiler/compose/request.h"

#include "compiler/compose/variant.h"
#include "jit/cache.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Gives an aligned copy. */
static void *take(byte_range *rest, size_t size) {
  if (size > rest->size) fail("the request is cut short");
  void *copy = aligned_alloc(_Alignof(teff_step_), (size / _Alignof(teff_step_) + 1) * _Alignof(teff_step_));
  if (!copy) fail("out of memory");
  memcpy(copy, rest->data, size);
  *rest = (byte_range){rest->data + size, rest->size - size};
  return copy;
}

static code_order read_order(byte_range *rest) {
  if (rest->size >= sizeof(uint32_t) && memcmp(rest->data, &(uint32_t){TEFF_ABI_}, sizeof(uint32_t)) != 0)
    fail("this compiler belongs to another version of Teff");
  code_order order = {.fixed = *(const code_request *)take(rest, sizeof order.fixed)};
  if (!order.fixed.link_count) fail("the request has no kernel");
  order.links = take(rest, order.fixed.link_count * sizeof *order.links);
  order.steps = take(rest, order.fixed.step_count * sizeof *order.steps);
  if (order.fixed.has_tiles) order.tiles = take(rest, sizeof *order.tiles);
  const void **bitcode = NULL;
  for (size_t k = 0; k < order.fixed.link_count;) {
    const void *own = take(rest, order.links[k].bitcode_size);
    *APPEND(bitcode, k) = own;
  }
  order.bitcode = bitcode;
  return order;
}

static void report_failure(const char *reason) { fail("%s", reason); }

void answer_request(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  byte_range rest = read_stream(stdin, "the request");
  const digest key = *(const digest *)take(&rest, sizeof key);
  const code_order order = read_order(&rest);
  handle_llvm_failures(report_failure);

  variant made = compose_variant(&order, true);
  optimize_variant(&made);
  const byte_range image = finish_variant(&made);
  store_in_cache(key, image.data, image.size);
  const seal ending = make_seal(key, image.data, image.size);
  fwrite(image.data, 1, image.size, stdout);
  fwrite(&ending, 1, sizeof ending, stdout);
  /* LLVM's destructors would only keep the program waiting. */
  _exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}
