/* Each kernel is compiled by a process of its own, which uses all cores and keeps a crash in LLVM from
 * reaching the user unexplained. */
#include "compiler/link/link.h"

#include "compiler/analysis/refusal.h"
#include "compiler/common/sections.h"
#include "compiler/link/kernel_code.h"
#include "compiler/link/shortcuts.h"
#include "compiler/reach/reach.h"
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *header_path;

static const char *work_path(const kernel *source, const char *suffix) {
  return format("%s.%s.%s", header_path, source->id, suffix);
}

typedef struct {
  kernel *source;
  pid_t process;
  int status;
} worker;

static pid_t start_worker(const program *whole, const kernel *source) {
  /* The workers inherit the lists, which each would otherwise make. */
  if (source->home->wants_gpu) device_library(targets[0]);
  cpu_library();
  pid_t process = fork();
  if (process < 0) fail("cannot start a process: %s", strerror(errno));
  if (process) return process;
  if (!freopen(work_path(source, "log"), "w", stderr)) _exit(EXIT_FAILURE);
  setvbuf(stderr, NULL, _IONBF, 0);
  write_file(work_path(source, "code"), make_kernel_code(whole, source));
  _exit(EXIT_SUCCESS);
}

static void await_one(worker *workers, size_t count) {
  int status;
  pid_t process = wait(&status);
  if (process < 0) fail("cannot wait for a process: %s", strerror(errno));
  while (count && workers[count - 1].process != process) count--;
  if (count) workers[count - 1].status = status;
}

static bool report_failures(const worker *workers, size_t count) {
  bool any = false;
  for (const worker *next = workers; next < workers + count; next++) {
    if (!next->status) continue;
    next->source->is_dropped = true;
    if (!next->source->home->wants_gpu) continue;
    any |= !(next->source->traits & TEFF_OPTIONAL_);
    const char *log = try_read_file(work_path(next->source, "log")).data;
    if (WIFSIGNALED(next->status))
      report_llvm_failure(next->source, strsignal(WTERMSIG(next->status)));
    else if (log)
      fputs(log, stderr);
  }
  return any;
}

static bool compile_kernels(const program *whole) {
  cpu_set_t allowed;
  size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
  worker *workers = NULL;
  size_t started = 0, finished = 0;
  for (kernel *source = whole->kernels; source < whole->kernels + whole->kernel_count; source++) {
    if (source->is_dropped) continue;
    const byte_range code = follow_shortcut(whole, source);
    if (code.data) {
      write_file(work_path(source, "code"), code);
      continue;
    }
    for (; started - finished >= cores; finished++) await_one(workers, started);
    const pid_t process = start_worker(whole, source);
    *APPEND(workers, started) = (worker){source, process, 0};
  }
  for (; finished < started; finished++) await_one(workers, started);
  return !report_failures(workers, started);
}

/* `facts` is at the start of the bytes that `address` stands for in C. */
static void write_reach(FILE *file, const kernel *source, const char *facts, const char *address) {
  reach_header header;
  memcpy(&header, facts, sizeof header);
  const size_t paths = sizeof header + header.target_count * sizeof(teff_target_),
               texts = paths + header.path_count * sizeof(teff_path_);
  const char *variables = "";
  for (uint32_t number = 0; number < header.target_count; number++) {
    teff_target_ goal;
    memcpy(&goal, facts + sizeof header + number * sizeof goal, sizeof goal);
    const char *label = facts + texts + goal.symbol,
               *alias = format("teff_variable_%s_%u", source->id, number);
    const bool is_external = *label && !strchr(label, ':');
    if (is_external)
      fprintf(file, "extern char %s[] __asm__(%s) __attribute__((visibility(\"default\")));\n", alias,
              quoted(bytes_of(label)));
    variables = format("%s{%s, %s},", variables, is_external ? alias : "0",
                       *label && !is_external ? quoted(bytes_of(label)) : "0");
  }
  fprintf(file,
          "static const teff_variable_ teff_variables_%s[] = {%s};\nstatic const teff_reach_ " REACH_PREFIX
          "%s = "
          "{(const void *)(%s + %zu), (const void *)(%s + %zu), %s + %zu, %u, %u, %u, %u, teff_variables_%s, "
          "&" SYMBOL_TABLE "};\n",
          source->id, variables, source->id, address, sizeof header, address, paths, address, texts,
          header.target_count, header.path_count, header.translation_offset, header.block_size, source->id);
}

static void write_kernel(FILE *file, const kernel *source) {
  const char *path = work_path(source, "code"), *label = format("teff_bytes_%s", source->id);
  /* With a section each, --gc-sections drops the code of kernels that are never launched. */
  const char *assembly = format(".pushsection .rodata.%s,\"a\"\n.balign 8\n%s: .incbin %s\n.popsection",
                                label, label, quoted(bytes_of(path)));
  fprintf(file, "__asm__(%s);\nextern const char %s[];\n", quoted(bytes_of(assembly)), label);

  const byte_range code = read_file(path);
  kernel_code_header header;
  memcpy(&header, code.data, sizeof header);
  const char *cpu_code = code.data + sizeof header + header.footprints_size + header.reach_size,
             *bitcode = cpu_code + header.cpu_bitcode_size + header.cpu_ready_size;
  if (header.reach_size)
    write_reach(file, source, code.data + sizeof header, format("%s + %zu", label, sizeof header));
  const char *reach = header.reach_size ? format("&" REACH_PREFIX "%s", source->id) : "0";
  unsigned count = 0;
  fprintf(file, "static const teff_gpu_image_ teff_ready_%s[] = {", source->id);
  for (const char *next = bitcode + header.bitcode_size; next < code.data + code.size; count++) {
    const teff_gpu_image_ image = unpack_image(&next);
    fprintf(file, "{%u, %u, %s + %td, %s + %td, %zu},", image.target, image.flags, label,
            image.entry - code.data, label, (const char *)image.code - code.data, image.size);
  }
  const digest name = add_to_digest(EMPTY_DIGEST, bitcode, header.bitcode_size);
  fprintf(file,
          "};\nconst teff_gpu_code_ teff_code_%s = {%" PRIu64 ", %u, %u, %u, teff_ready_%s, %s + %td, %u, "
          "{%" PRIu64 "U, %" PRIu64 "U}, (const void *)(%s + %zu), %zu, 0, ",
          source->id, source->block_alignment, header.is_straight, header.work, count, source->id, label,
          bitcode - code.data, header.bitcode_size, name.high, name.low, label, sizeof header,
          header.footprints_size / sizeof(teff_footprint_));
  if (!header.cpu_ready_size) {
    fprintf(file, "{0}, %s};\n", reach);
    return;
  }
  const digest cpu_name = add_to_digest(EMPTY_DIGEST, cpu_code, (size_t)(bitcode - cpu_code));
  fprintf(file, "{%s + %td, %s + %td, %u, %u, {%" PRIu64 "U, %" PRIu64 "U}}, %s};\n", label,
          cpu_code + header.cpu_bitcode_size - code.data, label, cpu_code - code.data,
          header.cpu_bitcode_size, header.is_heavy, cpu_name.high, cpu_name.low, reach);
}

bool link_kernels(const char *program_path, const char *header, bool for_gpu) {
  header_path = header;
  const byte_range linked = read_file(program_path);
  const program whole = read_program(linked, for_gpu);
  const bool layouts_agree = check_layouts(&whole, linked);
  if (!compile_kernels(&whole) || !layouts_agree) return false;

  FILE *file = create_file(header_path);
  fputs("#pragma GCC visibility push(hidden)\n", file);
  fputs("extern const teff_symbols_ " SYMBOL_TABLE ";\n", file);
  for (const kernel *source = whole.kernels; source < whole.kernels + whole.kernel_count; source++) {
    if (source->is_dropped) continue;
    write_kernel(file, source);
    if ((source->traits & TEFF_IN_PLACE_) && source->home->wants_report)
      fprintf(stderr, "%s:%" PRIu64 ": note: this loop is the kernel %s, for the %s\n", source->file,
              source->line, source->name,
              !source->home->wants_gpu          ? "CPU"
              : source->traits & TEFF_OPTIONAL_ ? "GPU"
                                                : "CPU and the GPU");
  }
  fputs("#pragma GCC visibility pop\n", file);
  finish_file(file, header_path);
  return true;
}
