/* teff-lower PROGRAM HEADER: makes GPU code for the kernels in a linked program, and writes it as C.
 * It is apart from teffcc so that only links with kernels pay for loading LLVM. Each image is made by a
 * process of its own, which uses all cores and keeps a crash in LLVM from reaching the user unexplained. */
#include "compiler/analysis/refusal.h"
#include "compiler/link/cache.h"
#include "compiler/lower/image.h"
#include "compiler/lower/passes.h"
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *header_path;

static const char *image_label(const kernel *source, unsigned variant) {
  return format("teff_image_%s_%u", source->id, variant);
}

static const char *work_path(const kernel *source, unsigned variant, const char *suffix) {
  return format("%s.%s.%s", header_path, image_label(source, variant), suffix);
}

typedef struct {
  const kernel *source;
  unsigned variant;
  pid_t process;
  int status;
} worker;

static pid_t start_worker(const program *whole, const kernel *source, unsigned variant) {
  pid_t process = fork();
  if (process < 0) fail("cannot start a process: %s", strerror(errno));
  if (process) return process;
  start_log(work_path(source, variant, "log"));
  write_file(work_path(source, variant, "ptx"), make_image(whole, source, variant));
  _exit(EXIT_SUCCESS);
}

static void await_one(worker *workers, size_t count) {
  int status;
  pid_t process = wait(&status);
  if (process < 0) fail("cannot wait for a process: %s", strerror(errno));
  while (count && workers[count - 1].process != process) count--;
  if (count) workers[count - 1].status = status;
}

/* A kernel's variants share their source, and so most of their messages. */
static bool report_failures(const worker *workers, size_t count) {
  const kernel *failed = NULL, *crashed = NULL;
  word_list seen = {0};
  for (const worker *next = workers; next < workers + count; next++) {
    if (!next->status) continue;
    if (next->source != failed) seen = (word_list){0};
    failed = next->source;
    if (!WIFSIGNALED(next->status)) {
      print_new_messages(work_path(failed, next->variant, "log"), &seen);
    } else if (failed != crashed) {
      report_llvm_failure(failed, strsignal(WTERMSIG(next->status)));
      crashed = failed;
    }
  }
  return failed;
}

static bool make_images(const program *whole) {
  cpu_set_t allowed;
  size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
  worker *workers = NULL;
  size_t started = 0, finished = 0;
  for (const kernel *source = whole->kernels; source < whole->kernels + whole->kernel_count; source++) {
    for (unsigned variant = 0; variant < TEFF_GPU_VARIANTS_; variant++) {
      if (!source->entry[variant]) continue;
      byte_range image = follow_shortcut(whole, source, variant);
      if (image.data) {
        write_file(work_path(source, variant, "ptx"), image);
        continue;
      }
      for (; started - finished >= cores; finished++) await_one(workers, started);
      *APPEND(workers, started) = (worker){source, variant, start_worker(whole, source, variant), 0};
    }
  }
  for (; finished < started; finished++) await_one(workers, started);
  return !report_failures(workers, started);
}

static void write_kernel(FILE *file, const kernel *source) {
  const char *images = "";
  for (unsigned variant = 0; variant < TEFF_GPU_VARIANTS_; variant++) {
    const char *label = image_label(source, variant);
    images = format("%s%s, ", images, source->entry[variant] ? label : "0");
    if (!source->entry[variant]) continue;
    /* With a section each, --gc-sections drops the images of kernels that are never launched. */
    const char *assembly = format(".pushsection .rodata.%s,\"a\"\n%s: .incbin %s\n.byte 0\n.popsection",
                                  label, label, quoted(bytes_of(work_path(source, variant, "ptx"))));
    fprintf(file, "__asm__(%s);\nextern const char %s[];\n", quoted(bytes_of(assembly)), label);
  }
  fprintf(file, "const teff_gpu_code_ teff_code_%s = {TEFF_GPU_PTX_, \"%s\", {%s}};\n", source->id,
          ptx_entry_name(source), images);
}

int main(int count, char **words) {
  if (count != 3) fail("teff-lower is run by teffcc, as: teff-lower PROGRAM HEADER");
  header_path = words[2];
  byte_range linked = read_file(words[1]);
  program whole = read_program(linked);
  const bool layouts_agree = check_layouts(&whole, linked);
  open_cache(&whole);
  start_llvm();
  if (!make_images(&whole) || !layouts_agree) return EXIT_FAILURE;

  FILE *file = create_file(header_path);
  fputs("#pragma GCC visibility push(hidden)\n", file);
  for (size_t i = 0; i < whole.kernel_count; i++) write_kernel(file, &whole.kernels[i]);
  fputs("#pragma GCC visibility pop\n", file);
  finish_file(file, header_path);
  return EXIT_SUCCESS;
}
