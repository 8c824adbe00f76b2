/* teff-info: what this Teff can run on, found by running a kernel on each back end and GPU. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff.h>

enum { COUNT = 1000 };

static const struct {
  const char *name, *unset;
  bool profiles;
} settings[] = {
    {"TEFF_BACKEND", "cuda if there is a GPU and the program has GPU code, else threads", false},
    {"TEFF_THREADS", "one for each core", false},
    {"TEFF_DEVICE_ID", "chosen by the MPI rank on the node", false},
    {"TEFF_VECTORS", "the widest that the processor has", false},
    {"TEFF_DEFER", "1", false},
    {"TEFF_FORCE_TILES", "off", false},
    {"TEFF_FORCE_LANES", "off", false},
    {"TEFF_LEAKS", "off", false},
    {"TEFF_MPI_GPU_AWARE", "as the MPI says", false},
    {"TEFF_MPI_SHARED_MEMORY", "1", false},
    {"TEFF_PROFILE", "off", true},
    {"TEFF_TRACE", "off", true},
    {"KOKKOS_TOOLS_LIBS", "none", true},
    {"CUDA_VISIBLE_DEVICES", "all", false},
    {"TEFF_CC", "gcc", false},
    {"TEFF_COMPILER", "the one in this installation", false},
    {"TEFF_CACHE_DIR", "$XDG_CACHE_HOME/teff or ~/.cache/teff", false},
};

static char reason[1024];

static void note_reason(const teff_error *error, void *context) {
  (void)context;
  snprintf(reason, sizeof reason, "%s", error->message);
  if (error->code == TEFF_ERROR_KERNEL) fprintf(stderr, "teff-info: %s\n", reason);
}

TEFF_KERNEL(add_indices, (i), reduce(sum, teff_index, total)) { *total += i; }

/* Leaves Teff running if it works, and else the reason why not. */
static bool try_back_end(const teff_settings *wanted) {
  teff_index total = 0;
  teff_shutdown();
  if (teff_start(wanted) != TEFF_OK || add_indices(teff_range(0, COUNT), &total) != TEFF_OK) return false;
  snprintf(reason, sizeof reason, "a test kernel gave a wrong sum");
  return total == COUNT * (COUNT - 1) / 2;
}

static void print_running(void) {
  const teff_device_info gpu = teff_device();
  if (gpu.id >= 0)
    printf("GPU %d, %s, with %d multiprocessors and %.1f GB\n", gpu.id, gpu.name, gpu.processors,
           1e-9 * (double)gpu.memory);
  else
    printf("%d CPU thread%s\n", teff_thread_count(), teff_thread_count() == 1 ? "" : "s");
}

static bool print_back_end(const char *name, const int *device) {
  const bool works = try_back_end(&(teff_settings){.backend = name, .device = device});
  printf("  %-8s ", name);
  if (works)
    print_running();
  else
    printf("unavailable: %s\n", reason);
  return works;
}

/* Gives whether a GPU works. */
static bool print_back_ends(void) {
  static const char *const on_cpu[] = {"serial", "threads", "openmp", "debug"};
  puts("\nBack ends");
  for (size_t k = 0; k < sizeof on_cpu / sizeof *on_cpu; k++) print_back_end(on_cpu[k], NULL);
  bool works = false;
  for (int id = 0, count = 1; id < count; id++) {
    if (!print_back_end("cuda", &id)) continue;
    works = true;
    count = teff_device().count;
  }
  return works;
}

/* The back ends' test has already used it. */
static void print_compiler(void) {
  const teff_compiler_info compiler = teff_compiler();
  printf("\nCompiler for code at run time\n  %s\n", *compiler.path ? compiler.path : "none");
  if (compiler.problem)
    printf("  unavailable, as %s. Kernels give the same results from slower code, and graphs are not fused\n",
           compiler.problem);
}

static void print_settings(void) {
  puts("\nSettings");
  for (size_t k = 0; k < sizeof settings / sizeof *settings; k++) {
    const char *value = getenv(settings[k].name);
    if (value)
      printf("  %-22s \"%s\"\n", settings[k].name, value);
    else
      printf("  %-22s unset: %s\n", settings[k].name, settings[k].unset);
    /* This program's own profile must not replace the files of a real one. */
    if (settings[k].profiles) unsetenv(settings[k].name);
  }
}

int main(int argc, char **argv) {
  const bool wants_version = argc == 2 && strcmp(argv[1], "--version") == 0;
  if (argc > 1 && !wants_version) {
    const bool wants_help = argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
    fputs(
        "usage: teff-info [--version]\nPrints Teff's settings, back ends and GPUs, and what a program would "
        "run on.\n",
        wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : 2;
  }
  printf("Teff %s, built %s GPU support\n", TEFF_VERSION, TEFF_GPU_ENABLED ? "with" : "without");
  if (wants_version) return EXIT_SUCCESS;
  teff_on_error(note_reason, NULL);
  print_settings();
  const bool has_gpu = print_back_ends();
  char why_no_gpu[sizeof reason];
  memcpy(why_no_gpu, reason, sizeof reason);
  if (TEFF_LLVM_ENABLED) print_compiler();

  if (!try_back_end(NULL)) {
    printf("\nA program would not start: %s\n", reason);
    return EXIT_FAILURE;
  }
  printf("\nA program built with teffcc runs on %s: ", teff_backend_name());
  print_running();
  if (teff_device().id >= 0) return EXIT_SUCCESS;
  const char *named = getenv("TEFF_BACKEND");
  printf("No GPU is in use, because %s\n", !has_gpu ? why_no_gpu
                                           : named && named[0]
                                               ? "TEFF_BACKEND asks for the CPU"
                                               : "the one that the settings choose cannot start");
  return EXIT_SUCCESS;
}
