/* Dependency files. The host compiler writes them, but never sees a header that only the device pass
 * includes. They also tell which files each pass has read. */
#include "compiler/front/preprocessed.h"
#include "process.h"
#include "steps.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICE_RULE "device.d"
#define HOST_RULE "host.d"

static bool wants_dependencies(const command *user) {
  return last_option(user, "-MD -MMD -Wp,-MD,* -Wp,-MMD,*");
}

static bool omits_system_headers(const command *user) { return last_option(user, "-MM -MMD -Wp,-MMD,*"); }

static const char *default_target(const command *user, const char *source) {
  return user->output ? user->output : with_suffix(basename(source), ".o");
}

static const char *file_of(const command *user, const char *source) {
  const char *path = with_suffix(default_target(user, source), ".d");
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++) {
    if (starts_with(next->word, "-MF")) path = next->value ? next->value : next->word + strlen("-MF");
    if (matches(next->word, "-Wp,-MD,* -Wp,-MMD,*")) {
      const char *name = strchr(next->word + strlen("-Wp,"), ',') + 1;
      path = format("%.*s", (int)strcspn(name, ","), name);
    }
  }
  return path;
}

void ask_host_for_dependencies(word_list *host, const command *user, const char *source) {
  add_arguments(host, user, DEPENDENCY_OPTION);
  unlink(scratch_path(HOST_RULE));
  if (!count_arguments(user, DEPENDENCY_OPTION) && !getenv("DEPENDENCIES_OUTPUT") &&
      !getenv("SUNPRO_DEPENDENCIES"))
    ADD(host, "-MD", "-MF", scratch_path(HOST_RULE));
  if (user->last_stage != STAGE_LINK || !last_option(user, "-MD -MMD")) return;
  /* The compiler would name these after the temporary object. */
  if (!last_option(user, "-MF*")) ADD(host, "-MF", file_of(user, source));
  if (!last_option(user, "-MT* -MQ*")) ADD(host, "-MQ", default_target(user, source));
}

void ask_clang_for_dependencies(word_list *clang, const command *user) {
  unlink(scratch_path(DEVICE_RULE));
  if (last_option(user, "-MG"))
    ADD(clang, omits_system_headers(user) ? "-MM" : "-M", "-MG");
  else
    ADD(clang, omits_system_headers(user) ? "-MMD" : "-MD");
  ADD(clang, "-MF", scratch_path(DEVICE_RULE), "-MT", "unit");
}

static const char *first_rule_end(const char *rules) {
  while (*rules && *rules != '\n') rules += rules[0] == '\\' && rules[1] ? 2 : 1;
  return rules;
}

/* Those of the first rule, with make's escapes. `rules` may be NULL. */
static word_list prerequisites_in(const char *rules) {
  word_list words = {0};
  const char *last = rules ? first_rule_end(rules) : NULL, *end = rules ? strstr(rules, ": ") : NULL;
  for (end += end != NULL; end && (rules = end + strspn(end, " \n")) < last;) {
    for (end = rules; *end && *end != ' ' && *end != '\n';) end += end[0] == '\\' && end[1] == ' ' ? 2 : 1;
    const char *word = format("%.*s", (int)(end - rules), rules);
    if (!equal(word, "\\")) ADD(&words, word);
  }
  return words;
}

static const char *escaped(const char *path) {
  const char *word = "";
  for (; *path; path++)
    word = format("%s%s%c", word, *path == '$' ? "$" : strchr(" #", *path) ? "\\" : "", *path);
  return word;
}

static const char *unescaped(const char *word) {
  char *path = format("%s", word), *to = path;
  for (; *word; word++) {
    word += starts_with(word, "\\ ") || starts_with(word, "\\#") || starts_with(word, "$$");
    *to++ = *word;
  }
  *to = 0;
  return path;
}

static word_list files_in(const char *rule_file) {
  word_list files = prerequisites_in(is_regular_file(rule_file) ? read_file(rule_file).data : NULL);
  for (size_t i = 0; i < files.count; i++) files.item[i] = unescaped(files.item[i]);
  return files;
}

word_list files_read_by_clang(void) { return files_in(scratch_path(DEVICE_RULE)); }

/* Only a forced header or the first that the source includes can be precompiled. */
static bool may_use_precompiled_header(const command *user, const char *source, word_list files) {
  if (last_option(user, "-include*")) return true;
  const char *name = first_included_name(read_file(source).data);
  if (!name) return false;
  for (size_t i = 0; i < files.count; i++)
    if (equal(basename(files.item[i]), basename(name))) return false;
  return true;
}

word_list files_read_by_host(const command *user, word_list compiler, const argument *source,
                             const char *name) {
  word_list files = files_in(scratch_path(HOST_RULE));
  if (wants_dependencies(user) && !omits_system_headers(user)) files = files_in(file_of(user, name));
  /* A compilation lists neither a precompiled header nor what that holds. */
  if (files.count && !may_use_precompiled_header(user, source->word, files)) return files;
  const bool listed =
      succeeded(start_compiler(compiler, "-w -M -MF", HOST_RULE, "c", source->word, "host.log"));
  return listed ? files_in(scratch_path(HOST_RULE)) : (word_list){0};
}

/* ccache sets the first variable for what it runs. In its depend mode, the rules are all that it sees. */
static bool is_under_ccache(void) { return getenv("CCACHE_DISABLE") || getenv("CCACHE_DEPEND"); }

/* They join the first rule, because ccache renames only that rule's target when it reuses an object. */
const char *with_device_dependencies(const command *user, const char *rules) {
  word_list known = prerequisites_in(rules),
            needed = prerequisites_in(try_read_file(scratch_path(DEVICE_RULE)).data);
  if (!known.count) return rules;
  /* The first is the source. */
  if (needed.count) needed.item[0] = known.item[0];
  const word_list tools =
      is_under_ccache() && user->last_stage != STAGE_NO_CODE ? tool_files(user) : (word_list){0};
  for (size_t i = 0; i < tools.count; i++) ADD(&needed, escaped(tools.item[i]));
  const char *added = "", *phony = "", *end = first_rule_end(rules), *temporary = escaped(scratch_path(""));
  for (size_t i = 0; i < needed.count; i++) {
    if (has_word(known, needed.item[i]) || starts_with(needed.item[i], temporary)) continue;
    ADD(&known, needed.item[i]);
    added = format("%s \\\n %s", added, needed.item[i]);
    if (last_option(user, "-MP")) phony = format("%s%s:\n", phony, needed.item[i]);
  }
  return format("%.*s%s%s%s", (int)(end - rules), rules, added, end, phony);
}

void complete_dependency_file(const command *user, const char *source) {
  const char *path = file_of(user, source);
  if (wants_dependencies(user) && is_regular_file(path))
    write_file(path, bytes_of(with_device_dependencies(user, read_file(path).data)));
}
