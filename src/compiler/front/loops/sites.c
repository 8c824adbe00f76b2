/* Finds the directives that mark loops. */
#include "compiler/front/loops/syntax.h"
#include <string.h>

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t"); }

/* What follows if the text starts with one of the words, and otherwise NULL. */
static const char *after_word(const char *text, const char *words) {
  return text && is_word_part(*text) && token_is(text, words) ? skip_blanks(skip_token(text)) : NULL;
}

const char *directive_words(const char *text, const char *api) {
  return *text == '#' ? after_word(after_word(skip_blanks(text + 1), "pragma"), api) : NULL;
}

/* The clauses, if the words start with `for`, `for simd` or `loop`. */
static const char *after_for(const char *words) {
  const char *rest = after_word(words, "for loop"), *after_simd = after_word(rest, "simd");
  return after_simd ? after_simd : rest;
}

const token *token_at(const loop_text *file, const char *position) {
  size_t low = 0;
  for (size_t high = file->token_count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (file->tokens[middle].at < position)
      low = middle + 1;
    else
      high = middle;
  }
  return &file->tokens[low];
}

/* The first such directive before the next statement, or NULL. */
static const char *find_directive(const char *text, const char *api) {
  for (const char *end = skip_layout(text); text < end; text = skip_token(text))
    if (directive_words(text, api)) return text;
  return NULL;
}

static loop_site *add_site(loop_text *file, const char *directive, const char *clauses) {
  loop_site *added = APPEND(file->sites, file->site_count);
  *added = (loop_site){.is_openmp = directive_words(directive, "omp"),
                       .begin = directive,
                       .end = statement_end(directive),
                       .directive = directive,
                       .clauses = clauses,
                       .first = token_at(file, directive)};
  line_marker place = {"", 1, false};
  for (const char *line = file->text; line < directive && next_line(line) <= directive;
       line = next_line(line)) {
    const line_marker marker = read_line_marker(line);
    place = marker.file ? marker : (line_marker){place.file, place.line + 1, false};
  }
  added->file = place.file;
  added->line = place.line;
  return added;
}

static void leave_loops(loop_text *file, const char *text, const char *end, obstacle problem) {
  for (; text < end; text = skip_token(text)) {
    const char *words = directive_words(text, "omp"), *ours = directive_words(text, "teff");
    while (words && after_word(words, "parallel target teams distribute master masked"))
      words = after_word(words, "*");
    if (after_word(words, "for loop taskloop")) add_site(file, text, "")->problem = problem;
    if (ours)
      add_site(file, text, "")->problem = (obstacle){"lies inside a construct of OpenMP's",
                                                     "mark only the outer loop, or only this one", NULL};
  }
}

/* Gives false, and adds nothing, if the region holds more than loops and barriers. */
static bool add_region(loop_text *file, const char *region, const char *clauses, const char *end) {
  const size_t earlier = file->site_count;
  const char *text = line_end(region);
  const bool has_braces = !find_directive(text, "omp") && *skip_layout(text) == '{';
  if (has_braces) text = skip_layout(text) + 1;
  for (const char *next; text < end && (next = find_directive(text, "omp"));) {
    const char *words = directive_words(next, "omp");
    if (after_word(words, "barrier")) {
      text = line_end(next);
      continue;
    }
    if (!after_for(words)) break;
    loop_site *added = add_site(file, next, after_for(words));
    added->region = region;
    added->region_clauses = clauses;
    added->region_end = end;
    text = added->end;
  }
  if (has_braces ? !find_directive(text, "omp") && skip_layout(text) + 1 == end : text == end) return true;
  file->site_count = earlier;
  return false;
}

/* Gives the place from which to look for more. */
static const char *read_openmp(loop_text *file, const char *directive, const char *words) {
  const char *after_parallel = after_word(words, "parallel"), *end = statement_end(directive);
  if (after_for(after_parallel)) {
    add_site(file, directive, after_for(after_parallel));
  } else if (after_parallel && !after_word(after_parallel, "sections master masked")) {
    if (!add_region(file, directive, after_parallel, end))
      leave_loops(file, directive, end,
                  (obstacle){"is in a parallel region that holds more than loops",
                             "give the loop an 'omp parallel for' of its own, outside the region", NULL});
  } else if (after_word(words, "for loop")) {
    leave_loops(file, directive, end,
                (obstacle){"has its parallel region in another function",
                           "write 'omp parallel for', and call the function outside any region", NULL});
  } else if (after_parallel || after_word(words, "teams taskloop") ||
             (after_word(words, "target") &&
              !after_word(after_word(words, "target"), "data enter exit update"))) {
    leave_loops(
        file, directive, end,
        (obstacle){"belongs to a construct that Teff does not take", "write 'omp parallel for'", NULL});
  } else {
    return line_end(directive);
  }
  return end;
}

loop_text find_sites(const char *text, bool takes_openmp) {
  loop_text file = {.text = text, .tokens = read_tokens(text)};
  while (*file.tokens[file.token_count].text) file.token_count++;
  for (const char *next = text; *next;) {
    const char *words = directive_words(next, "omp");
    /* A loop may carry OpenMP's directive too, for other compilers. */
    const char *ours = directive_words(next, "teff") || after_for(after_word(words, "parallel"))
                           ? find_directive(next, "teff")
                           : NULL;
    if (ours) {
      const char *clauses = after_for(after_word(directive_words(ours, "teff"), "parallel"));
      loop_site *added = add_site(&file, ours, clauses ? clauses : "");
      added->begin = next;
      if (!clauses)
        added->problem =
            (obstacle){"has a directive that Teff does not know", "write '#pragma teff parallel for'", NULL};
      next = added->end > line_end(ours) ? added->end : line_end(ours);
    } else {
      next = words && takes_openmp ? read_openmp(&file, next, words) : skip_token(next);
    }
  }
  return file;
}
