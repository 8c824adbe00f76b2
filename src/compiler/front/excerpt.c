#include "compiler/front/excerpt.h"

static bool lies_in(const token *given, const macro_use *use) {
  return given->file && given->line >= use->first->line && given->line <= use->last->line &&
         equal(given->file, use->first->file);
}

static bool head_contains(declaration given, const char *word) {
  return contains((byte_range){given.begin, (size_t)((given.body ? given.body : given.end) - given.begin)},
                  word);
}

void split_into_parts(excerpt *file, const char *text) {
  const token *end = read_tokens(text);
  for (declaration next = {.end = text}; *next.end;) {
    next = next_declaration(next.end);
    excerpt_part *added = APPEND(file->parts, file->count);
    *added = (excerpt_part){.text = next, .first = end};
    while (end->at < next.end) end++;
    added->end = end;
    for (macro_use *use = file->found.uses; use < file->found.uses + file->found.use_count; use++)
      if (use->is_definition && lies_in(added->first, use) && (!next.body || head_contains(next, "teff_")))
        added->origin = use;
  }
}

/* Adds the names that a declaration is the first to mention, outside its brackets. */
static void add_declared_names(word_list *names, const excerpt *file, const excerpt_part *given) {
  int depth = 0;
  for (const token *next = given->first; next < given->end; next++) {
    depth += matches(next->text, "( [ {") - matches(next->text, ") ] }");
    if (depth || !is_word_part(*next->text) || has_word(*names, next->text)) continue;
    const token *earliest = file->parts->first;
    while (!equal(earliest->text, next->text)) earliest++;
    if (earliest == next) ADD(names, next->text);
  }
}

void cut_mistakes(excerpt *file) {
  word_list lost = {0};
  for (excerpt_part *next = file->parts; next < file->parts + file->count; next++) {
    for (const token *word = next->first; word < next->end && !next->is_cut; word++)
      next->is_cut = has_word(lost, word->text);
    for (const macro_use *use = file->found.uses; use < file->found.uses + file->found.use_count; use++)
      for (const token *word = next->first; use->is_wrong && word < next->end && !next->is_cut; word++)
        next->is_cut = lies_in(word, use);
    if (next->is_cut) add_declared_names(&lost, file, next);
  }
}

void write_excerpt(const excerpt *file, size_t count, bool with_users_bodies, const char *path) {
  FILE *output = create_file(path);
  for (const excerpt_part *next = file->parts; next < file->parts + count; next++) {
    /* The body of a kernel is the function that has this parameter. */
    const bool is_generated = next->origin && !head_contains(next->text, "teff_final");
    if (next->is_cut)
      write_line_structure(output, next->text.begin, next->text.end);
    else if (with_users_bodies || is_generated)
      write_text(output, next->text.begin, next->text.end);
    else
      write_without_body(output, next->text);
  }
  finish_file(output, path);
}
