/* Compiles one C file twice, and puts the device pass's result into the host compiler's. */
#include "common/sections.h"
#include "process.h"
#include "steps.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *with_suffix(const char *path, const char *suffix) {
  const char *dot = strrchr(basename(path), '.');
  return format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

/* FNV-1a, with the final zero byte as a separator. */
static uint64_t mix(uint64_t hash, const char *text) {
  do hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
  while (*text++);
  return hash;
}

/* The same command on the same text in the same folder gives the same name, and so the same object. */
static const char *unit_name(const command *user, const char *source) {
  word_list identity = {0};
  const char *folder = realpath(".", NULL), *text = try_read_file(source).data;
  ADD(&identity, folder ? folder : "", text ? text : "", source, user->output ? user->output : "");
  add_arguments(&identity, user, GENERAL_OPTION);
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < identity.count; i++) hash = mix(hash, identity.item[i]);
  return format("u%016" PRIx64, hash);
}

static bool option_is_on(const command *user, const char *on, const char *off) {
  const char *last = last_option(user, format("%s %s", on, off));
  return last && !matches(last, off);
}

static const char *write_unit(const command *user, const char *name, const char *source, device_code code) {
  unit_header header = {.magic = UNIT_MAGIC,
                        .wants_lines = option_is_on(user, "-g -g1 -g2 -g3 -ggdb* -gdwarf* -gline-*", "-g0"),
                        .source_size = strlen(source) + 1,
                        .notes_size = strlen(code.complaint) + 1,
                        .bitcode_size = code.bitcode.size};
  snprintf(header.name, sizeof header.name, "%s", name);
  const char *path = scratch_path("unit");
  FILE *file = create_file(path);
  fwrite(&header, sizeof header, 1, file);
  fwrite(source, 1, header.source_size, file);
  fwrite(code.complaint, 1, header.notes_size, file);
  fwrite(code.bitcode.data, 1, header.bitcode_size, file);
  finish_file(file, path);
  return path;
}

static void embed_in_object(const char *unit, const char *object) {
  word_list objcopy = {0};
  ADD(&objcopy, "objcopy", "--add-section", format(UNIT_SECTION "=%s", unit), "--", object);
  run(objcopy);
}

/* Link-time optimization drops an object's extra sections, and assembly text has none. Both keep file-scope
 * assembly, so the file is compiled again with the unit written that way. */
static void embed_by_recompiling(const char *unit, word_list host) {
  const char *assembly =
      format(".pushsection " UNIT_SECTION ",\"\"\n.ascii %s\n.popsection", quoted(read_file(unit)));
  const char *header = scratch_path("unit.h");
  write_file(header, bytes_of(format("__asm__(%s);\n", quoted(bytes_of(assembly)))));
  ADD(&host, "-w", "-include", header);
  run(host);
}

/* Both passes must read the source, and a pipe can be read only once. */
static const char *rereadable(const char *source) {
  struct stat status;
  bool is_input = equal(source, "-");
  if (!is_input && (stat(source, &status) || !S_ISFIFO(status.st_mode))) return source;
  const char *copy = scratch_path("stdin.c");
  write_file(copy, is_input ? read_stream(stdin, "the standard input") : read_file(source));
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

void compile_source(const command *user, const argument *source, const char *output) {
  const char *path = rereadable(source->word), *unit = unit_name(user, path);
  const char *unit_definition = format("-DTEFF_UNIT_=%s", unit);
  if (path != source->word) user = searching_here(user);
  device_pass pass = start_device_pass(user, path, unit_definition);

  word_list compiler = compiler_with_header(user), host = {0}, first = {0};
  add_arguments(&compiler, user, GENERAL_OPTION);
  add_list(&host, compiler);
  ADD(&host, unit_definition, user->last_stage == STAGE_ASSEMBLY ? "-S" : "-c", "-o", output, "-x", "c",
      path);
  add_list(&first, host);
  ask_host_for_dependencies(&first, user, source->word);
  run(first);
  remove_unless_finished(output);

  const device_code code = finish_device_pass(&pass);
  add_device_dependencies(user, source->word);
  if (contains(code.bitcode, MEMBERS_MARKER)) compare_members(compiler, &pass, source->word);
  const char *record = write_unit(user, unit, source->word, code);
  if (user->last_stage == STAGE_ASSEMBLY || last_option(user, "-emit-llvm") ||
      option_is_on(user, "-flto -flto=*", "-fno-lto"))
    embed_by_recompiling(record, host);
  else
    embed_in_object(record, output);
  remove_unless_finished(NULL);
}
