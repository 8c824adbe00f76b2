/* Writes a preprocessed file with a launch before each loop that is taken. The loop itself stays, for when
 * the launch does not happen: its `if` clause is false, it is inside a kernel, or OpenMP is to run it after
 * all. */
#include "compiler/front/loops/loop.h"
#include <string.h>

static void write_marker(FILE *out, const char *file, unsigned line) {
  fprintf(out, "\n# %u %s\n", line, quoted(bytes_of(file)));
}

static const char *condition_for(const loop_facts *loop) {
  const loop_clauses *clauses = &loop->clauses;
  const char *condition = format("teff_takes_%s()", loop->name);
  if (clauses->condition) condition = format("%s && (%s)", condition, clauses->condition);
  if (!loop->site->is_openmp) return condition;
  /* A program that asks for one thread may rely on the order of the iterations. */
  if (clauses->threads) condition = format("%s && (%s) != 1", condition, clauses->threads);
  return format("%s && !teff_openmp_level_()", condition);
}

static void write_site(FILE *out, const loop_text *file, const loop_site *site, const loop_facts *loop) {
  loop_header levels[MOST_LEVELS];
  read_levels(site->first, loop->rank, levels);
  write_marker(out, site->file, site->line);
  fprintf(out, "{ int teff_has_run_ = 0; if (%s) { ", loop->has_views ? "1" : condition_for(loop));
  write_launch(out, loop, levels);
  fputs(" } if (!teff_has_run_) {\n", out);
  if (site->region) write_text(out, site->region, next_line(site->region));
  write_marker(out, site->file, site->line);
  if (site->begin < site->directive) write_text(out, site->begin, next_line(site->begin));
  write_marker(out, site->file, site->line);
  if (!loop->has_views) write_text(out, site->directive, site->end);
  const token *last = token_at(file, site->end) - 1;
  write_marker(out, last->file, last->line);
  fputs("} }", out);
}

/* On the CPU the region stays whole, with its one start of the threads. Gives the number of its loops. */
static size_t write_region(FILE *out, const loop_text *file, const loop_site *first,
                           const loop_facts *const *loops) {
  size_t count = 0;
  fputs("{ if (0", out);
  for (; first + count < file->sites + file->site_count && first[count].region == first->region; count++)
    fprintf(out, " || teff_takes_%s()", loops[count]->name);
  fputs(") {", out);
  for (size_t i = 0; i < count; i++) write_site(out, file, first + i, loops[i]);
  fputs(" } else {", out);
  unsigned line = first->line;
  for (const char *at = first->region; at < first->directive; at++) line -= *at == '\n' && line > 1;
  write_marker(out, first->file, line);
  write_text(out, first->region, first->region_end);
  fputs("} }", out);
  return count;
}

static void write_declarations(FILE *out, const loop_text *file, const loop_facts *const *loops,
                               bool is_host) {
  fputs("struct teff_place_ { const void *address_; unsigned long size_; }; int teff_openmp_level_(void) "
        "__asm__(\"omp_get_level\");\n",
        out);
  for (size_t i = 0; i < file->site_count; i++) {
    if (!loops[i]) continue;
    write_captures(out, loops[i]);
    if (is_host)
      fprintf(out,
              "static int teff_takes_%s(void); static int teff_run_%s(const void *, const long *, const "
              "struct teff_place_ *);\n",
              loops[i]->name, loops[i]->name);
  }
}

void write_rewritten(FILE *out, const loop_text *file, const loop_facts *const *loops, bool is_host) {
  /* Nothing counts the lines of the compiler's own definitions. */
  const char *own = strstr(file->text, "\"<built-in>\""), *written = next_line(own ? own : file->text);
  write_text(out, file->text, written);
  write_declarations(out, file, loops, is_host);
  for (size_t i = 0; i < file->site_count; i++) {
    const loop_site *site = &file->sites[i];
    if (!loops[i] || (!is_host && !loops[i]->has_views)) continue;
    write_text(out, written, is_host && site->region ? site->region : site->begin);
    written = is_host && site->region ? site->region_end : site->end;
    if (!is_host) {
      fputs("{ void teff_loop_on_views(void); teff_loop_on_views(); }", out);
      write_line_structure(out, site->begin, site->end);
    } else if (site->region) {
      i += write_region(out, file, site, loops + i) - 1;
    } else {
      write_site(out, file, site, loops[i]);
    }
  }
  fputs(written, out);
  for (size_t i = 0; i < file->site_count; i++) {
    loop_header levels[MOST_LEVELS];
    if (loops[i] && read_levels(file->sites[i].first, loops[i]->rank, levels))
      write_iteration(out, loops[i], levels, is_host);
  }
}
