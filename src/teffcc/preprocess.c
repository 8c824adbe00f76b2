/* -E, -M and -MM. Compiler caches and build systems learn from these what an object depends on, so they cover
 * the device pass and the tools too. */
#include "compiler/front/preprocessed.h"
#include "host_compiler.h"
#include "process.h"
#include "steps.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In its direct and depend modes ccache finds an object without running the compiler, and without a look at
 * TEFF_CC. It leaves both modes if an input has this word. So teffcc names itself as an input, unless the
 * command line says which compiler it wraps. */
__attribute__((used)) static const char time_macro[] = " __TIME__ ";

static const char *find_program(const char *name) {
  const char *path = getenv("PATH");
  for (char *rest = format("%s", path && !strchr(name, '/') ? path : ""); rest && *rest;) {
    const char *candidate = format("%s/%s", strsep(&rest, ":"), name);
    if (is_regular_file(candidate) && access(candidate, X_OK) == 0) return candidate;
  }
  return name;
}

word_list tool_files(const command *user) {
  word_list files = {0};
  if (!user->names_compiler) ADD(&files, realpath("/proc/self/exe", NULL));
  if (user->makes_bitcode) ADD(&files, TEFF_CLANG, front_program());
  return files;
}

static uint64_t hash_tools(const command *user) {
  uint64_t hash = hash_bytes(EMPTY_HASH, read_file("/proc/self/exe"));
  hash = hash_words(hash_text(hash, describe_host_compiler(user)->version), user->compiler);
  word_list files = tool_files(user);
  for (size_t i = 0; i < user->compiler.count; i++) ADD(&files, find_program(user->compiler.item[i]));
  struct stat status;
  for (size_t i = 0; i < files.count; i++)
    if (stat(files.item[i], &status) == 0)
      hash = hash_text(hash, format("%jd %jd", (intmax_t)status.st_size, (intmax_t)status.st_mtime));
  return hash;
}

/* The names of files are left out of the hash, since a cache may make them relative. */
static uint64_t hash_device_text(uint64_t hash, const char *text, word_list *files) {
  for (const char *line = text; *line; line = next_line(line)) {
    const line_marker marker = read_line_marker(line);
    hash = marker.file ? hash_text(hash, format("%u", marker.line))
                       : hash_bytes(hash, (byte_range){line, (size_t)(next_line(line) - line)});
    if (marker.file && marker.enters && *marker.file != '<' && !starts_with(marker.file, scratch_path("")) &&
        !has_word(*files, marker.file))
      ADD(files, marker.file);
  }
  return hash;
}

/* Unlike in a C string, bytes beyond ASCII stay as they are, since ccache undoes no escapes. */
static const char *quoted_path(const char *path) {
  return strpbrk(path, "\"\\\n") ? quoted(bytes_of(path)) : format("\"%s\"", path);
}

static void write_output(const char *path, const char *text, bool appends) {
  if (!path || equal(path, "-"))
    fputs(text, stdout);
  else if (appends)
    append_to_file(path, text);
  else
    write_file(path, bytes_of(text));
}

/* Line markers that no code follows mean nothing to a compiler. */
static int preprocess(const command *user) {
  const pid_t host = start(whole_command(user), NULL);
  word_list files = tool_files(user);
  uint64_t hash = hash_tools(user);
  const argument *source = NULL;
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++)
    if (user->makes_bitcode && next->kind == C_SOURCE && !is_preprocessed(next) &&
        is_regular_file(next->word))
      hash = hash_device_text(hash, preprocess_for_device(user, (source = next)->word), &files);
  const int status = exit_status(host);
  if (status) return status;
  if (source && last_option(user, "-MF* -Wp,-M*")) complete_dependency_file(user, source->word);
  const char *markers = "";
  for (size_t i = 0; i < files.count; i++)
    markers = format("%s# 1 %s\n", markers, quoted_path(files.item[i]));
  write_output(user->output, format("%s# 1 \"<teffcc %016" PRIx64 ">\"\n", markers, hash), true);
  return 0;
}

static int list_dependencies(const command *user) {
  const char *rules = "", *destination = user->output;
  word_list host = compiler_with_options(user);
  add_arguments(&host, user, STAGE_OPTION);
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++) {
    if (starts_with(next->word, "-MF"))
      destination = next->value ? next->value : next->word + strlen("-MF");
    else if (next->kind == DEPENDENCY_OPTION)
      add_argument(&host, next);
  }
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++) {
    if (next->kind != C_SOURCE && next->kind != OTHER_INPUT) continue;
    word_list words = joined(host, (word_list){0});
    add_argument(&words, next);
    const pid_t process = start_apart(words, scratch_path("rules"), NULL);
    const bool has_device_pass =
        next->kind == C_SOURCE && !is_preprocessed(next) && is_regular_file(next->word);
    if (has_device_pass) preprocess_for_device(user, next->word);
    const int status = exit_status(process);
    if (status) return status;
    const char *own = read_file(scratch_path("rules")).data;
    rules = format("%s%s", rules, has_device_pass ? with_device_dependencies(user, own) : own);
  }
  write_output(destination, rules, false);
  return 0;
}

void preprocess_if_asked(const command *user) {
  if (!count_arguments(user, C_SOURCE) || !last_option(user, "-E -M -MM")) return;
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++)
    if (next->kind == STAGE_OPTION && !matches(next->word, "-E -M -MM -c -S")) return;
  if (!last_option(user, "-M -MM")) {
    if (!last_option(user, "-P -dM -Wp,-P --no-line-commands")) exit(preprocess(user));
  } else if (user->makes_bitcode && !last_option(user, "-MD -MMD")) {
    exit(list_dependencies(user));
  }
}
