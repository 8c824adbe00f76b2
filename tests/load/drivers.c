/* Machines whose NVIDIA driver is missing, damaged, too old or at odds with the kernel. */
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

TEFF_KERNEL(add_up, (i), reduce(sum, long, total)) { *total += i; }

void run_child(const char *scenario) {
  (void)scenario;
  long total;
  add_up(teff_range(0, 10), &total);
  printf("%ld on %s\n", total, teff_backend_name());
}

static char output[2048];

static int run_with(const char *folder, const char *setting, const char *backend) {
  char path[1024];
  snprintf(path, sizeof path, "LD_LIBRARY_PATH=%s", folder);
  return run_in_child("", (const char *const[]){path, backend, setting, NULL}, output, sizeof output);
}

static void assert_cpu_takes_over(const char *folder, const char *setting, const char *reason, bool warns) {
  assert_int_equal(run_with(folder, setting, "TEFF_BACKEND="), 0);
  if (!warns) assert_string_equal(output, "45 on threads\n");
  if (warns && !(strstr(output, "warning: running on the CPU") && strstr(output, reason) &&
                 strstr(output, "45 on threads")))
    fail_msg("%s", output);
  assert_int_equal(run_with(folder, setting, "TEFF_BACKEND=cuda"), 128 + SIGABRT);
  if (!strstr(output, "the cuda back end cannot start") || !strstr(output, reason)) fail_msg("%s", output);
}

DEFINE_TEST(with_no_driver_or_no_gpu_the_cpu_runs_quietly) {
  assert_cpu_takes_over(MOCKS "/empty", NULL, "no NVIDIA driver is installed", false);
  assert_cpu_takes_over(EMULATOR, "TEFF_EMULATE_INIT_ERROR=100", "offers no GPU", false);
  assert_cpu_takes_over(EMULATOR, "TEFF_EMULATE_INIT_ERROR=34", "offers no GPU", false);
}

DEFINE_TEST(with_an_unfit_driver_or_gpu_the_cpu_runs_after_a_warning) {
  assert_cpu_takes_over(MOCKS "/ancient", NULL, "driver is too old, as it lacks", true);
  assert_cpu_takes_over(EMULATOR, "TEFF_EMULATE_VERSION=11080", "for CUDA 11.8; Teff needs one for CUDA 12.0",
                        true);
  assert_cpu_takes_over(EMULATOR, "TEFF_EMULATE_INIT_ERROR=803", "offers no GPU", true);
  assert_cpu_takes_over(EMULATOR, "TEFF_EMULATE_CAPABILITY=6", "GPU 0 is too old", true);
}

DEFINE_TEST(the_oldest_driver_that_fits_is_used) {
  assert_int_equal(run_with(EMULATOR, "TEFF_EMULATE_VERSION=12000", "TEFF_BACKEND="), 0);
  assert_string_equal(output, "45 on cuda\n");
}

RUN_TESTS(TEST(with_no_driver_or_no_gpu_the_cpu_runs_quietly),
          TEST(with_an_unfit_driver_or_gpu_the_cpu_runs_after_a_warning),
          TEST(the_oldest_driver_that_fits_is_used))
