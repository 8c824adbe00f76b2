/* Compiles one C file for the host and for the GPU, and puts the second result into the first. */
#include "compiler/common/sections.h"
#include "compiler/front/teff_front.h"
#include "host_compiler.h"
#include "process.h"
#include "steps.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *with_suffix(const char *path, const char *suffix) {
  const char *dot = strrchr(basename(path), '.');
  return format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

pid_t start_compiler(word_list compiler, const char *action, const char *output, const char *language,
                     const char *source, const char *log) {
  word_list words = joined(compiler, split_words(action));
  ADD(&words, scratch_path(output), "-x", language, source);
  return start(words, scratch_path(log));
}

/* The same command on the same text in the same folder gives the same name, and so the same object. */
static const char *unit_name(const command *user, const char *source) {
  word_list identity = {0};
  const char *folder = realpath(".", NULL), *text = try_read_file(source).data;
  ADD(&identity, folder ? folder : "", text ? text : "", source, user->output ? user->output : "");
  add_arguments(&identity, user, GENERAL_OPTION);
  return format("u%016" PRIx64, hash_words(EMPTY_HASH, identity));
}

static bool optimizes(const command *user) {
  const char *level = last_option(user, "-O*");
  return level && !equal(level, "-O0");
}

/* A kernel reads a static variable where the program's symbols say that it is. clang would split a struct
 * into its members, or narrow a variable that takes only two values. */
static void keep_statics(word_list *compiler, const command *user) {
  const host_compiler *host = describe_host_compiler(user);
  if (host->is_clang && host->can_keep_statics) ADD(compiler, "-fkeep-persistent-storage-variables");
}

static bool wants_plain_loops(const command *user) {
  return !optimizes(user) || equal(last_option(user, "-O*"), "-Og") ||
         option_is_on(user, "-fsanitize=*", "-fno-sanitize=all") ||
         last_option(
             user, "--coverage -ftest-coverage -fprofile-arcs -fprofile-generate* -fprofile-instr-generate* "
                   "-fsanitize-coverage=* -finstrument-functions* -pg -p -ftrapv -fsignaling-nans");
}

/* gcc does not in the ISO dialects. The device pass sees the other options that decide this. */
static bool may_fuse(const command *user) {
  return !option_is_on(user, "-std=c* -std=iso* -ansi", "-std=gnu*") ||
         last_option(user, "-ffp-contract=* -ffast-math -Ofast");
}

static const char *write_unit(const command *user, const char *name, const char *source, device_code code,
                              word_list member_notes) {
  word_list notes = {0};
  ADD(&notes, code.complaint);
  add_list(&notes, member_notes);
  unit_header header = {.magic = UNIT_MAGIC,
                        .wants_lines = option_is_on(user, "-g -g1 -g2 -g3 -ggdb* -gdwarf* -gline-*", "-g0"),
                        .tests_pass = code.tests_pass,
                        .wants_gpu = user->gpu,
                        .wants_plain_loops = wants_plain_loops(user),
                        .may_fuse = may_fuse(user),
                        .wants_report = user->wants_report,
                        .hides_statics = optimizes(user) && !describe_host_compiler(user)->can_keep_statics,
                        .source_size = strlen(source) + 1,
                        .bitcode_size = code.bitcode.size};
  for (size_t i = 0; i < notes.count; i++) header.notes_size += strlen(notes.item[i]) + 1;
  snprintf(header.name, sizeof header.name, "%s", name);
  const char *path = scratch_path("unit");
  FILE *file = create_file(path);
  fwrite(&header, sizeof header, 1, file);
  fwrite(source, 1, header.source_size, file);
  for (size_t i = 0; i < notes.count; i++) fwrite(notes.item[i], 1, strlen(notes.item[i]) + 1, file);
  fwrite(code.bitcode.data, 1, header.bitcode_size, file);
  finish_file(file, path);
  return path;
}

/* ccache may have made the object a hard link into its cache, which must not change with it. */
static void unshare_file(const char *path) {
  struct stat status;
  if (stat(path, &status) || status.st_nlink < 2) return;
  const byte_range contents = read_file(path);
  unlink(path);
  write_file(path, contents);
}

static void embed_in_object(const char *unit, const char *object) {
  word_list objcopy = {0};
  ADD(&objcopy, "objcopy", "--add-section", format(UNIT_SECTION "=%s", unit), "--", object);
  run(objcopy);
}

/* Link-time optimization drops an object's extra sections, and assembly text has none. Both keep file-scope
 * assembly, so the file is compiled again with the unit written that way. */
static void embed_by_recompiling(const char *unit, word_list host, bool compiles_host_text) {
  const char *assembly =
      format(".pushsection " UNIT_SECTION ",\"\"\n.ascii %s\n.popsection", quoted(read_file(unit)));
  const char *statement = format("__asm__(%s);\n", quoted(bytes_of(assembly)));
  if (compiles_host_text) {
    append_to_file(host.item[host.count - 1], statement);
  } else {
    write_file(scratch_path("unit.h"), bytes_of(statement));
    ADD(&host, "-w", "-include", scratch_path("unit.h"));
  }
  run(host);
}

/* Both passes must read the source, and a pipe can be read only once. */
static const char *rereadable(const char *source, bool keeps_name) {
  struct stat status;
  bool is_input = equal(source, "-");
  if (!is_input && (stat(source, &status) || !S_ISFIFO(status.st_mode))) return source;
  const char *copy = scratch_path("stdin.c");
  write_file(
      copy,
      bytes_of(keeps_name ? format("#line 1 %s\n", quoted(bytes_of(is_input ? "<stdin>" : source))) : ""));
  append_to_file(copy, (is_input ? read_stream(stdin, "the standard input") : read_file(source)).data);
  return copy;
}

/* A copy of a source must still find the headers in the working folder. */
static const command *searching_here(const command *user) {
  static command wider;
  wider = *user;
  wider.arguments = NULL, wider.count = 0;
  *APPEND(wider.arguments, wider.count) = (argument){GENERAL_OPTION, "-iquote", ".", NULL};
  for (size_t i = 0; i < user->count; i++) *APPEND(wider.arguments, wider.count) = user->arguments[i];
  return &wider;
}

static bool keeps_only_assembly(const command *user) {
  return user->last_stage == STAGE_ASSEMBLY || last_option(user, "-emit-llvm") ||
         option_is_on(user, "-flto -flto=*", "-fno-lto");
}

int compile_source(const command *user, const argument *given, const char *output) {
  const bool is_text = is_preprocessed(given),
             has_device_pass = user->makes_bitcode && !is_text && (user->gpu || !wants_plain_loops(user));
  const argument source = {C_SOURCE, rereadable(given->word, !is_text), NULL, is_text ? "cpp-output" : "c"};
  const char *unit = unit_name(user, source.word), *unit_definition = format("-DTEFF_UNIT_=%s", unit);
  if (source.word != given->word && !is_text) user = searching_here(user);

  word_list compiler = compiler_with_options(user), ending = {0}, files = {0};
  if (has_device_pass) {
    ADD(&compiler, unit_definition);
    keep_statics(&compiler, user);
  }
  if (has_device_pass && contains(try_read_file(source.word), "TEFF_DEVICE_PASS"))
    ADD(&compiler, "-DTEFF_TESTS_PASS_");
  ADD(&ending, user->last_stage == STAGE_ASSEMBLY ? "-S" : "-c", "-o", output);
  word_list host = joined(compiler, ending);
  add_argument(&host, &source);
  word_list first = joined(user->launcher, host);
  const bool is_trial =
      user->makes_bitcode && !is_text && may_hold_own_loops(try_read_file(source.word).data);
  if (is_trial) ADD(&first, OUTLINING_OPTION, "-Wno-unknown-pragmas");
  if (!is_text) ask_host_for_dependencies(&first, user, given->word);
  /* The host's compiler usually takes longest, so it starts first. */
  const pid_t started = start_held(first);
  remove_unless_finished(output);
  device_pass pass =
      has_device_pass ? start_device_pass(user, source.word, unit_definition) : (device_pass){0};
  const int status = finish_compilation(user, &source, started);
  if (status) {
    if (has_device_pass) exit_status(pass.process);
    remove_unless_finished(NULL);
    return status;
  }

  unshare_file(output);
  if (is_text)
    ADD(&files, source.word);
  else
    files = files_read_by_host(user, compiler, &source, given->word);
  const bool may_have_directives = files_may_hold_directives(user, files);
  const compilation job = {compiler, ending, source.word, has_device_pass ? &pass : NULL};
  word_list last = is_text ? (word_list){0} : recompile_for_loops(user, &job, files, is_trial);
  const argument rewritten = {C_SOURCE, scratch_path(LOOPS_FOR_HOST), NULL, "cpp-output"};
  if (last.count) pass.text = scratch_path(LOOPS_FOR_DEVICE);
  const word_list with_directives =
      may_have_directives
          ? recompile_for_directives(user, compiler, ending, last.count ? &rewritten : &source, output)
          : (word_list){0};
  if (with_directives.count) last = with_directives;
  if (has_device_pass) {
    const device_code code = finish_device_pass(user, &pass, files, may_have_directives);
    const word_list notes =
        contains(code.bitcode, MEMBERS_MARKER) ? compare_members(user, &pass, given->word) : (word_list){0};
    const char *record = write_unit(user, unit, given->word, code, notes);
    if (keeps_only_assembly(user))
      embed_by_recompiling(record, last.count ? last : host, last.count);
    else
      embed_in_object(record, output);
  }
  if (!is_text) complete_dependency_file(user, given->word);
  remove_unless_finished(NULL);
  return 0;
}
