#include "compiler/front/loops/syntax.h"
#include <stdlib.h>
#include <string.h>

#define KNOWN_CLAUSES \
  "use only collapse, reduction, private, firstprivate, lastprivate, shared, if, num_threads and schedule"

static obstacle malformed(const char *clause, const char *example) {
  return (obstacle){format("has a '%s' clause that Teff cannot read", clause),
                    format("write it as in %s", example), NULL};
}

static obstacle add_variable(loop_clauses *all, listed_variable added) {
  for (listed_variable *other = all->variables; other < all->variables + all->variable_count; other++) {
    if (!equal(other->name, added.name)) continue;
    /* A region's variable may be shared, and yet be private in one of its loops. */
    if (other->sharing == SHARED || (other->sharing == added.sharing && added.sharing == PRIVATE))
      *other = added;
    else if ((other->sharing | added.sharing) == (FIRSTPRIVATE | LASTPRIVATE) &&
             other->sharing != added.sharing)
      other->sharing |= added.sharing;
    else
      return (obstacle){format("lists '%s' twice in its clauses", added.name), "list it once", NULL};
    return (obstacle){0};
  }
  *APPEND(all->variables, all->variable_count) = added;
  return (obstacle){0};
}

/* The first colon that does not belong to a conditional expression. */
static const token *find_colon(token_span span) {
  for (int open = 0; (span.first = find_outside_brackets(span, "? :")) < span.end; span.first++)
    if ((open += is_word(span.first, "?") ? 1 : -1) < 0) break;
  return span.first;
}

/* Later subscripts are taken to cover whole rows, since a section must be contiguous. */
static bool read_section(token_span subscripts, listed_variable *found) {
  for (const token *next = subscripts.first; next < subscripts.end; next = after_group(next))
    if (!is_word(next, "[") || after_group(next) > subscripts.end || !is_word(after_group(next) - 1, "]"))
      return false;
  if (subscripts.first == subscripts.end) return true;
  const token_span inside = {subscripts.first + 1, after_group(subscripts.first) - 1};
  const token *colon = find_colon(inside);
  found->start = colon > inside.first ? text_of((token_span){inside.first, colon}) : "0";
  found->length = colon < inside.end ? text_of((token_span){colon + 1, inside.end}) : "1";
  return inside.first < inside.end;
}

static obstacle read_list(const char *clause, token_span list, listed_variable model, loop_clauses *all) {
  for (const token *end = NULL; end != list.end; list.first = end + 1) {
    end = find_outside_brackets(list, ",");
    listed_variable found = model;
    found.name = list.first->text;
    if (list.first == end || !is_name(list.first) ||
        !(model.operation ? read_section((token_span){list.first + 1, end}, &found) : list.first + 1 == end))
      return malformed(clause,
                       model.operation ? "reduction(+ : sum, bins[0:n])" : format("%s(a, b)", clause));
    const obstacle problem = add_variable(all, found);
    if (problem.reason) return problem;
  }
  return (obstacle){0};
}

static obstacle read_reduction(token_span inside, loop_clauses *all) {
  static const char *const operations[][2] = {{"+", "sum"},   {"-", "sum"},   {"*", "prod"}, {"&", "band"},
                                              {"|", "bor"},   {"&&", "land"}, {"^", "xor"},  {"||", "lor"},
                                              {"min", "min"}, {"max", "max"}};
  const token *colon = find_outside_brackets(inside, ":");
  if (colon == inside.end || colon == inside.first) return malformed("reduction", "reduction(+ : sum)");
  if (is_word(inside.first, "default") && is_word(inside.first + 1, ",")) inside.first += 2;
  const char *given = text_of((token_span){inside.first, colon});
  for (size_t i = 0; i < COUNT_OF(operations); i++)
    if (equal(given, operations[i][0]))
      return read_list("reduction", (token_span){colon + 1, inside.end},
                       (listed_variable){.sharing = REDUCED, .operation = operations[i][1]}, all);
  return (obstacle){format("reduces with '%s', which Teff does not know", given),
                    "use one of + - * & | ^ && || min max, or write a TEFF_KERNEL with a TEFF_REDUCER", NULL};
}

static obstacle read_collapse(token_span inside, loop_clauses *all) {
  inside = without_brackets(inside);
  const unsigned long count = strtoul(inside.first->text, NULL, 0);
  if (inside.first + 1 != inside.end || count < 1 || count > UINT16_MAX)
    return malformed("collapse", "collapse(2)");
  all->collapse = (unsigned)count;
  return (obstacle){0};
}

static obstacle read_clause(const token *name, token_span inside, loop_clauses *all) {
  const unsigned kind = is_word(name, "private")        ? PRIVATE
                        : is_word(name, "firstprivate") ? FIRSTPRIVATE
                        : is_word(name, "lastprivate")  ? LASTPRIVATE
                        : is_word(name, "shared")       ? SHARED
                                                        : 0;
  if (kind) return read_list(name->text, inside, (listed_variable){.sharing = kind}, all);
  if (is_word(name, "reduction")) return read_reduction(inside, all);
  if (is_word(name, "collapse")) return read_collapse(inside, all);
  if (is_word(name, "default") && !matches(text_of(inside), "shared none"))
    return malformed("default", "default(shared)");
  if (is_word(name, "num_threads")) all->threads = text_of(inside);
  if (is_word(name, "if")) {
    const bool has_modifier = is_word(inside.first, "parallel simd") && is_word(inside.first + 1, ":");
    if (!has_modifier || is_word(inside.first, "parallel"))
      all->condition = text_of((token_span){inside.first + (has_modifier ? 2 : 0), inside.end});
    if (all->condition && !*all->condition) return malformed("if", "if (n > 1000)");
  }
  if (is_word(name, "schedule")) {
    const token *kind_word = find_outside_brackets(inside, "static dynamic guided auto runtime"),
                *comma = find_outside_brackets((token_span){kind_word, inside.end}, ",");
    if (kind_word == inside.end || comma + 1 == inside.end)
      return malformed("schedule", "schedule(dynamic, 64)");
    if (is_word(kind_word, "dynamic"))
      all->grain = comma < inside.end ? text_of((token_span){comma + 1, inside.end}) : "1";
  }
  return (obstacle){0};
}

static bool has_paired_brackets(const token *next) {
  char *open = NULL;
  size_t count = 0, depth = 0;
  for (; *next->text; next++) {
    if (is_word(next, "{ } ; \" ' \\")) return false;
    if (is_word(next, ") ]") && (!depth || open[--depth] != *next->text)) return false;
    if (!is_word(next, "( [")) continue;
    if (depth == count) (void)APPEND(open, count);
    open[depth++] = is_word(next, "(") ? ')' : ']';
  }
  return !depth;
}

obstacle read_clauses(const char *text, loop_clauses *all) {
  const char *line = format("%.*s", (int)(line_end(text) - text), text);
  const token *next = read_tokens(line);
  if (strchr(line, '#') || !has_paired_brackets(next))
    return (obstacle){"has clauses with a stray sign, or with brackets that do not pair",
                      "write them as in reduction(+ : sum) private(t)", NULL};
  while (*next->text) {
    const token *name = next++;
    if (is_word(name, ", nowait")) continue;
    if (!is_word(name,
                 "private firstprivate lastprivate shared reduction collapse default num_threads if schedule "
                 "proc_bind order safelen simdlen aligned nontemporal bind"))
      return (obstacle){format("has the clause '%s', which Teff does not know", name->text), KNOWN_CLAUSES,
                        NULL};
    if (!is_word(next, "(") || is_word(next + 1, ")"))
      return (obstacle){format("has a '%s' clause with nothing in brackets after it", name->text),
                        "write the clause as in OpenMP", NULL};
    const obstacle problem = read_clause(name, (token_span){next + 1, after_group(next) - 1}, all);
    if (problem.reason) return problem;
    next = after_group(next);
  }
  return (obstacle){0};
}
