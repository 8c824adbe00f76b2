#include "compiler/compose/request.h"

#include "compiler/compose/variant.h"
#include "compiler/cpu/cpu.h"
#include "jit/cache.h"
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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

static byte_range make_image(const code_order *order) {
  if (order->fixed.target != TEFF_TARGET_CPU_) {
    variant made = compose_variant(order, true);
    optimize_variant(&made);
    return finish_variant(&made);
  }
  const byte_range code = make_cpu_variant(order);
  if (!code.size) fail("its code calls a function that libteff does not offer");
  const image_header header = {TEFF_TARGET_CPU_, 0, 0, (uint32_t)code.size};
  return concatenated((const byte_range[]){{(const char *)&header, sizeof header}, code}, 2);
}

/* The child keeps none of the program's files open, takes only idle processors, and cannot run for ever. */
static void go_to_background(void) {
  enum { LONGEST_SECONDS = 60, LOWEST_PRIORITY = 19 };
  const pid_t child = fork();
  if (child) _exit(child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
  DIR *files = opendir("/proc/self/fd");
  for (const struct dirent *next; files && (next = readdir(files));) {
    const int number = (int)strtol(next->d_name, NULL, 10);
    if (number != dirfd(files)) close(number);
  }
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) open("/dev/null", O_RDWR);
  setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
  alarm(LONGEST_SECONDS);
}

void answer_request(bool in_background) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  byte_range rest = read_stream(stdin, "the request");
  const digest key = *(const digest *)take(&rest, sizeof key);
  const code_order order = read_order(&rest);
  handle_llvm_failures(report_failure);

  if (in_background) go_to_background();
  const byte_range image = make_image(&order);
  store_in_cache(key, image.data, image.size);
  const seal ending = make_seal(key, image.data, image.size);
  fwrite(image.data, 1, image.size, stdout);
  fwrite(&ending, 1, sizeof ending, stdout);
  /* LLVM's destructors would only keep the program waiting. */
  _exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}
