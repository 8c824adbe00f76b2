/* Dependency files. The host compiler writes them, but never sees a header that only the device pass
 * includes. */
#include "process.h"
#include "steps.h"
#include <string.h>
#include <sys/stat.h>

static bool wants_dependencies(const command *user) {
  return last_option(user, "-MD -MMD -Wp,-MD,* -Wp,-MMD,*");
}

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
  if (user->last_stage != STAGE_LINK || !last_option(user, "-MD -MMD")) return;
  /* The compiler would name these after the temporary object. */
  if (!last_option(user, "-MF*")) ADD(host, "-MF", file_of(user, source));
  if (!last_option(user, "-MT* -MQ*")) ADD(host, "-MQ", default_target(user, source));
}

void ask_clang_for_dependencies(word_list *clang, const command *user) {
  if (wants_dependencies(user))
    ADD(clang, last_option(user, "-MD -Wp,-MD,*") ? "-MD" : "-MMD", "-MF", scratch_path("unit.d"), "-MT",
        "unit");
}

/* They keep make's escapes. */
static word_list words_of(const char *rules) {
  word_list words = {0};
  for (const char *end = rules; *(rules = end + strspn(end, " \n"));) {
    for (end = rules; *end && *end != ' ' && *end != '\n';) end += end[0] == '\\' && end[1] == ' ' ? 2 : 1;
    const char *word = format("%.*s", (int)(end - rules), rules);
    if (!equal(word, "\\")) ADD(&words, word);
  }
  return words;
}

void add_device_dependencies(const command *user, const char *source) {
  const char *path = file_of(user, source), *device_rule = try_read_file(scratch_path("unit.d")).data;
  struct stat status;
  if (!device_rule || stat(path, &status) || !S_ISREG(status.st_mode)) return;
  const char *rules = read_file(path).data, *colon = strstr(rules, ": ");
  if (!colon) return;
  const word_list known = words_of(rules), needed = words_of(device_rule);
  FILE *file = create_file(path);
  fputs(rules, file);
  /* The first two are the target and the source. */
  for (size_t i = 2; i < needed.count; i++) {
    if (has_word(known, needed.item[i]) || starts_with(needed.item[i], scratch_path(""))) continue;
    fprintf(file, "%.*s: %s\n", (int)(colon - rules), rules, needed.item[i]);
    if (last_option(user, "-MP")) fprintf(file, "%s:\n", needed.item[i]);
  }
  finish_file(file, path);
}
