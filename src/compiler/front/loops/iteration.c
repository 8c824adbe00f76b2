/* Writes a loop's body as a function of its own, which keeps the user's lines. */
#include "compiler/front/loops/loop.h"
#include <string.h>

/* An unsigned long may pass the largest index, but not while it indexes a view. */
bool is_index_itself(const loop_facts *loop, const capture *index, const loop_header *level) {
  return level->unit_step == 1 && !equal(index->stored, "void *") &&
         (loop->has_views || !starts_with(index->stored, "unsigned long"));
}

void write_captures(FILE *out, const loop_facts *loop) {
  fprintf(out, "struct teff_captures_of_%s { char teff_start_;", loop->name);
  for (size_t i = 0; i < loop->extents.count; i++) fprintf(out, " long teff_extent_%zu;", i);
  bool has_last = false;
  EACH_CAPTURE(one, loop) {
    const char *name = one->name;
    if (one->how == AS_NUMBER || one->how == AS_POINTER || one->how == AS_INDEX)
      fprintf(out, " %s %s;", one->stored, name);
    if (one->how == AS_INDEX) fprintf(out, " long teff_step_%s;", name);
    if (one->how == AS_STRUCT)
      fprintf(out, " char %s[%lld] __attribute__((__aligned__(%lld)));", name, one->size, one->alignment);
    if (one->how == BY_ADDRESS) fprintf(out, " void *%s;", name);
    if (one->how == AS_SECTION) fprintf(out, " long teff_start_%s;", name);
    if (one->clause.sharing & LASTPRIVATE) fprintf(out, " void *teff_last_%s;", name);
    has_last |= one->clause.sharing & LASTPRIVATE;
  }
  if (has_last) fprintf(out, " long teff_last_[%zu];", loop->rank);
  fputs(" };\n", out);
}

/* What stands for the capture in the body, or NULL if a variable of its own name does. */
static const char *stand_in(const loop_facts *loop, const capture *one) {
  if (one->how == AS_VIEW) return format("teff_role_%td", one - loop->captures);
  if (one->how == AS_SECTION && one->is_array)
    return format("(*(teff_type_of_%s *)teff_section_%s)", one->name, one->name);
  const bool is_elsewhere = (one->how == BY_ADDRESS || one->how == AS_STRUCT) &&
                            !((one->clause.sharing & FIRSTPRIVATE) && (one->uses & ~(unsigned)IS_READ));
  return is_elsewhere ? format("(*(teff_type_of_%s *)teff_captured->%s)", one->name, one->name) : NULL;
}

bool can_rewrite(const loop_facts *loop, const loop_site *site) {
  loop_header levels[MOST_LEVELS];
  if (read_levels(site->first, loop->rank, levels) != loop->rank) return false;
  EACH_CAPTURE(one, loop) {
    size_t count = 0;
    for (const token *next = levels[loop->rank - 1].body.first; next < levels[loop->rank - 1].body.end;
         next++)
      count += occurs_at(one, next);
    if (one->is_meant && stand_in(loop, one) && count != one->occurrence_count) return false;
  }
  return true;
}

static void write_variable(FILE *out, const loop_facts *loop, const capture *one, const loop_header *levels) {
  const char *name = one->name, *head = format(" teff_type_of_%s %s", name, name),
             *cast = format("(teff_type_of_%s)", name);
  const ptrdiff_t number = one - loop->captures;
  switch (one->how) {
  case AS_CONSTANT: fprintf(out, "%s = %s%s;", head, cast, one->stored); break;
  case AS_NUMBER:
  case AS_POINTER: fprintf(out, "%s = %steff_captured->%s;", head, cast, name); break;
  case AS_STRUCT:
  case BY_ADDRESS:
    if (!stand_in(loop, one))
      fprintf(out, "%s; __builtin_memcpy((void *)&%s, teff_captured->%s, sizeof %s);", head, name, name,
              name);
    break;
  case AS_OWN: fprintf(out, "%s;", head); break;
  case AS_INDEX:
    if (is_index_itself(loop, one, &levels[number]))
      fprintf(out, "%s = %steff_index_%td;", head, cast, number);
    else
      fprintf(out, "%s = %steff_captured->%s + teff_index_%td * %s;", head, cast, name, number,
              levels[number].unit_step ? format("%d", levels[number].unit_step)
                                       : format("teff_captured->teff_step_%s", name));
    break;
  case AS_RESULT: fprintf(out, "%s = *teff_role_%td;", head, number); break;
  case AS_SECTION:
    fprintf(out, " void *const teff_section_%s = (char *)teff_role_%td - teff_captured->teff_start_%s;", name,
            number, name);
    if (!one->is_array) fprintf(out, "%s = teff_section_%s;", head, name);
    break;
  case AS_VIEW: break;
  }
}

/* An iteration is one lane already. */
static void write_gap(FILE *out, const char *begin, const char *end) {
  for (; begin < end; begin = skip_token(begin)) {
    const char *words = directive_words(begin, "omp");
    if (!words || !token_is(words, "simd unroll")) write_text(out, begin, skip_token(begin));
  }
}

static void write_body(FILE *out, const loop_facts *loop, token_span body) {
  size_t *seen = NEW_ARRAY(size_t, loop->capture_count);
  fprintf(out, "\n# %u %s\n do {", body.first[-1].line, quoted(bytes_of(body.first[-1].file)));
  const token *written = body.first;
  for (const token *next = body.first; next < body.end; next++) {
    const char *text = is_word(next, "__func__ __FUNCTION__ __PRETTY_FUNCTION__")
                           ? format("\"%s\"", loop->function)
                           : next->text;
    size_t length = 1;
    EACH_CAPTURE(one, loop) {
      if (!occurs_at(one, next) ||
          (one->is_meant && stand_in(loop, one) && !one->is_meant[seen[one - loop->captures]++]))
        continue;
      if (!stand_in(loop, one) || one->words.count < length) continue;
      text = stand_in(loop, one);
      length = one->words.count;
    }
    write_gap(out, next[-1].at + strlen(next[-1].text), next->at);
    if (next < written) continue;
    fputs(text, out);
    written = next + length;
  }
  fputs("} while (0);", out);
}

static void write_results(FILE *out, const loop_facts *loop) {
  EACH_CAPTURE(one, loop) {
    if (one->how == AS_RESULT) fprintf(out, " *teff_role_%td = %s;", one - loop->captures, one->name);
    if (!(one->clause.sharing & LASTPRIVATE) || one->how == AS_INDEX) continue;
    fputs(" if (1", out);
    for (size_t level = 0; level < loop->rank; level++)
      fprintf(out, " && teff_index_%zu == teff_captured->teff_last_[%zu]", level, level);
    if (one->is_array)
      fprintf(out, ") __builtin_memcpy(teff_captured->teff_last_%s, %s, sizeof %s);", one->name, one->name,
              one->name);
    else
      fprintf(out, ") *(teff_type_of_%s *)teff_captured->teff_last_%s = %s;", one->name, one->name,
              one->name);
  }
}

/* The host runs the body of an OpenMP loop only under the debug back end, so one copy of it is enough. */
void write_iteration(FILE *out, const loop_facts *loop, const loop_header *levels, bool is_host) {
  fprintf(out,
          "\n# %u %s\nstatic %s void teff_iteration_of_%s(const struct teff_captures_of_%s *teff_captured",
          levels->keyword->line, quoted(bytes_of(levels->keyword->file)),
          !is_host                ? "__inline__ __attribute__((__always_inline__))"
          : loop->site->is_openmp ? "__attribute__((__noinline__))"
                                  : "__inline__ __attribute__((__flatten__))",
          loop->name, loop->name);
  for (size_t level = 0; level < loop->rank; level++) fprintf(out, ", const long teff_index_%zu", level);
  EACH_CAPTURE(one, loop) {
    if (is_role(one))
      fprintf(out, ", %s teff_role_%td", one->how == AS_VIEW ? one->type : format("%s *", one->stored),
              one - loop->captures);
  }
  fputs(") {", out);
  for (size_t i = 0; i < loop->declarations.count; i++) fprintf(out, " %s {", loop->declarations.item[i]);
  EACH_CAPTURE(one, loop) {
    if (one->how != AS_VIEW) fprintf(out, " typedef %s teff_type_of_%s;", one->type, one->name);
  }
  EACH_CAPTURE(one, loop) { write_variable(out, loop, one, levels); }
  write_body(out, loop, levels[loop->rank - 1].body);
  write_results(out, loop);
  for (size_t i = 0; i <= loop->declarations.count; i++) fputc('}', out);
  fputc('\n', out);
}
