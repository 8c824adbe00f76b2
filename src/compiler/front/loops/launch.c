/* Writes a loop's kernel, and the statements that launch it. The two meet in teff_run_<name>, which takes the
 * values, the numbers of teff/detail/lib/loop.h, and an address and a size for each role and variable. */
#include "compiler/front/loops/loop.h"

static bool is_listed(const capture *one) {
  return (one->how == BY_ADDRESS && one->is_complete) ||
         ((one->clause.sharing & LASTPRIVATE) && one->how != AS_INDEX);
}

/* The loop's own start and step are run on variables of the same name, so they mean what they did. */
static void write_level(FILE *out, const loop_facts *loop, const loop_header *level, size_t number) {
  const capture *index = &loop->captures[number];
  const char *name = index->name, *relation = level->relation;
  const bool is_pointer = equal(index->stored, "void *");
  fprintf(out,
          " { long teff_step_; unsigned long teff_span_; int teff_rises_; { long %s = 0; %s; teff_step_ = "
          "%s; } {",
          name, text_of(level->step), name);
  if (!level->declares) fprintf(out, " __typeof__(%s) %s;", name, name);
  fprintf(out, " %s; const __typeof__(%s) teff_limit_ = (%s); teff_rises_ = %s;", text_of(level->start), name,
          text_of(level->limit),
          *relation == '<'   ? "1"
          : *relation == '>' ? "0"
                             : "teff_step_ > 0");
  fprintf(out,
          " teff_span_ = %steff_limit_ - %s%s; teff_captured_.%s = (%s)%s; teff_captured_.teff_step_%s = "
          "teff_step_;",
          is_pointer ? "" : "(unsigned long)", is_pointer ? "" : "(unsigned long)", name, name, index->stored,
          name, name);
  fprintf(out, " teff_numbers_[%zu] = %s;", 2 * number,
          is_index_itself(loop, index, level) ? format("(long)%s", name) : "0");
  fprintf(
      out,
      " if (!teff_rises_) teff_span_ = -teff_span_, teff_step_ = -teff_step_; teff_numbers_[%zu] = "
      "teff_numbers_[%zu] + "
      "(!(%s %s teff_limit_) ? 0 : teff_step_ <= 0 ? -1 : (long)((teff_span_ - %d) / teff_step_) + 1); } }",
      2 * number + 1, 2 * number, name, relation, !matches(relation, "<= >="));
}

static void write_value(FILE *out, const capture *one) {
  const char *name = one->name;
  if (one->how == AS_NUMBER || one->how == AS_POINTER)
    fprintf(out, " teff_captured_.%s = (%s)%s;", name, one->stored, name);
  if (one->how == AS_STRUCT)
    fprintf(out, " __builtin_memcpy(teff_captured_.%s, (const void *)&%s, %lld);", name, name, one->size);
  if (one->how == BY_ADDRESS) fprintf(out, " teff_captured_.%s = (void *)&%s;", name, name);
  if (one->how == AS_SECTION)
    fprintf(out, " teff_captured_.teff_start_%s = (long)(%s) * (long)sizeof *%s;", name,
            one->clause.start ? one->clause.start : "0", name);
  if ((one->clause.sharing & LASTPRIVATE) && one->how != AS_INDEX)
    fprintf(out, " teff_captured_.teff_last_%s = (void *)&%s;", name, name);
}

static void write_place(FILE *out, const capture *one) {
  const char *name = one->name, *length = one->clause.length;
  if (one->how != AS_SECTION) {
    fprintf(out, " {(void *)&(%s), sizeof(%s)},", name, name);
    return;
  }
  fprintf(out, " {(char *)%s + teff_captured_.teff_start_%s, %s},", name, name,
          length && *length ? format("(%s) * sizeof *%s", length, name)
                            : format("sizeof %s - teff_captured_.teff_start_%s", name, name));
}

void write_launch(FILE *out, const loop_facts *loop, const loop_header *levels) {
  const bool is_ours = !loop->site->is_openmp;
  fprintf(out,
          "struct teff_captures_of_%s teff_captured_; long teff_numbers_[%d] = {0}; "
          "__builtin_memset(&teff_captured_, 0, sizeof teff_captured_);",
          loop->name, 2 * MOST_LEVELS + 2);
  for (size_t level = 0; level < loop->rank; level++) write_level(out, loop, &levels[level], level);
  if (is_ours && loop->clauses.threads)
    fprintf(out, " teff_numbers_[%d] = (%s);", 2 * MOST_LEVELS, loop->clauses.threads);
  if (is_ours && loop->clauses.grain)
    fprintf(out, " teff_numbers_[%d] = (%s);", 2 * MOST_LEVELS + 1, loop->clauses.grain);
  for (size_t i = 0; i < loop->extents.count; i++)
    fprintf(out, " teff_captured_.teff_extent_%zu = %s;", i, loop->extents.item[i]);
  bool has_last = false;
  EACH_CAPTURE(one, loop) {
    write_value(out, one);
    has_last |= one->clause.sharing & LASTPRIVATE;
  }
  for (size_t level = 0; has_last && level < loop->rank; level++)
    fprintf(out, " teff_captured_.teff_last_[%zu] = teff_numbers_[%zu] - 1;", level, 2 * level + 1);
  fputs(" { const struct teff_place_ teff_places_[] = {", out);
  EACH_CAPTURE(one, loop) {
    if (is_role(one)) write_place(out, one);
  }
  EACH_CAPTURE(one, loop) {
    if (is_listed(one)) write_place(out, one);
  }
  fprintf(out, " {0}}; teff_has_run_ = teff_run_%s(&teff_captured_, teff_numbers_, teff_places_); }",
          loop->name);
  for (size_t level = 0; level < loop->rank; level++) {
    const char *name = loop->captures[level].name;
    if ((loop->captures[level].clause.sharing & LASTPRIVATE) && !levels[level].declares)
      fprintf(out,
              " if (teff_has_run_) %s = (__typeof__(%s))teff_captured_.%s + (teff_numbers_[%zu] - "
              "teff_numbers_[%zu]) * teff_captured_.teff_step_%s;",
              name, name, name, 2 * level + 1, 2 * level, name);
  }
}

static const char *number_type(const loop_facts *loop, const capture *one) {
  return format("teff_number_%td_of_%s", one - loop->captures, loop->name);
}

static const char *operation_of(const loop_facts *loop, const capture *one) {
  return equal(one->clause.operation, "xor") ? format("xor_%s", number_type(loop, one))
                                             : one->clause.operation;
}

static void write_definition(FILE *out, const loop_facts *loop) {
  const char *name = loop->name, *indices = "teff_index_0", *roles = "", *arguments = "";
  for (size_t level = 1; level < loop->rank; level++) indices = format("%s, teff_index_%zu", indices, level);
  EACH_CAPTURE(one, loop) {
    if (!is_role(one)) continue;
    const char *type = number_type(loop, one), *role = format("teff_role_%td", one - loop->captures);
    if (one->how != AS_VIEW) fprintf(out, "typedef %s %s; ", one->stored, type);
    if (one->how == AS_SECTION) fprintf(out, "TEFF_ELEMENT(%s); ", type);
    if (one->how != AS_VIEW && equal(one->clause.operation, "xor"))
      fprintf(out, "TEFF_DEFINE_XOR_(%s, %s) ", operation_of(loop, one), type);
    const char *start = one->how == AS_VIEW
                            ? one->stored
                            : format("%s(%s, %s", one->how == AS_RESULT ? "reduce" : "reduce_array",
                                     operation_of(loop, one), type);
    roles = format("%s, %s, %s)", roles, start, role);
    arguments = format("%s, %s", arguments, role);
  }
  fprintf(out,
          "typedef struct teff_captures_of_%s teff_values_of_%s[1]; TEFF_LOOP_(%s, %s | %s, (%s), "
          "value(teff_values_of_%s, teff_captured)%s) ",
          name, name, name, loop->site->is_openmp ? "TEFF_OPTIONAL_" : "0",
          loop->counts_with_ints ? "TEFF_INT_INDICES_" : "0", indices, name, roles);
  fprintf(out, "{ teff_iteration_of_%s(teff_captured, %s%s); } ", name, indices, arguments);
}

void write_kernel(FILE *out, const loop_facts *loop) {
  const char *before = "", *addresses = "", *after = "";
  size_t roles = 0, variables = 0;
  EACH_CAPTURE(one, loop) {
    variables += is_listed(one);
    if (!is_role(one)) continue;
    const char *kind = one->how == AS_VIEW ? "VIEW" : one->how == AS_RESULT ? "RESULT" : "SECTION";
    const char *facts = format("(%s, %s, %zu)", one->how == AS_VIEW ? "~" : operation_of(loop, one),
                               number_type(loop, one), roles);
    before = format("%s TEFF_BEFORE_%s_%s", before, kind, facts);
    addresses = format("%s, teff_argument_%zu_", addresses, roles++);
    if (one->how != AS_VIEW) after = format("%s TEFF_AFTER_%s_%s", after, kind, facts);
  }
  const loop_site *site = loop->site;
  fprintf(out, "#line %u %s\n", site->line, quoted(bytes_of(site->file)));
  write_definition(out, loop);
  fprintf(out, "TEFF_DEFINE_RUN_(%s, %s, %zu, %zu, %zu, (%s), (%s), (%s))\n", loop->name,
          quoted(bytes_of(format("%s:%u", site->file, site->line))), loop->rank, roles, variables, before,
          addresses, after);
}
