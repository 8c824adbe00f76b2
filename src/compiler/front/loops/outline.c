/* Turns the marked loops of one file into kernels. */
#include "compiler/front/loops/loop.h"
#include "compiler/front/teff_front.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
  loop_text file;
  const loop_facts **loops; /* for each site */
} compiled_text;

/* A launch takes the addresses of variables. Only one that names its register needs the keyword. */
static const char *without_register(const char *text) {
  char *copy = format("%s", text);
  for (const char *at = text; *at; at = skip_token(at)) {
    if (!token_is(at, "register")) continue;
    const char *end = at;
    while (*end && !token_is(end, "; { asm __asm __asm__")) end = skip_token(end);
    if (!is_word_part(*end)) memset(copy + (at - text), ' ', strlen("register"));
  }
  return copy;
}

static compiled_text read_text(const char *folder, const char *name, bool takes_openmp) {
  const char *text = try_read_file(format("%s/%s", folder, name)).data;
  const loop_text file = find_sites(without_register(text ? text : ""), takes_openmp);
  return (compiled_text){file, NEW_ARRAY(const loop_facts *, file.site_count)};
}

/* The compilers give the lines of a macro's directive differently, but most files have the same loops for
 * both. The number of sites stands for none. */
static size_t find_counterpart(const loop_text *parsed, size_t number, const loop_text *other) {
  const loop_site *wanted = &parsed->sites[number];
  if (other->site_count == parsed->site_count && other->sites[number].is_openmp == wanted->is_openmp &&
      abs((int)(other->sites[number].line - wanted->line)) < 32 &&
      equal(other->sites[number].first->text, wanted->first->text))
    return number;
  size_t found = other->site_count, count = 0;
  for (size_t i = 0; i < other->site_count; i++)
    if (other->sites[i].line == wanted->line && equal(basename(other->sites[i].file), basename(wanted->file)))
      found = i, count++;
  return count == 1 ? found : other->site_count;
}

static void report(const loop_site *site, obstacle problem) {
  const char *file = problem.place ? problem.place->file : site->file;
  const unsigned line = problem.place ? problem.place->line : site->line;
  if (site->is_openmp) {
    fprintf(stderr, "%s:%u: note: this loop stays on the host, since it %s%s\n", site->file, site->line,
            problem.reason, problem.place ? format(" (%s:%u)", file, line) : "");
  } else {
    fprintf(stderr, "%s:%u: error: the loop at line %u %s\n", file, line, site->line, problem.reason);
    quote_line(file, line);
  }
  fprintf(stderr, "  cure: %s\n", problem.cure);
}

static CXTranslationUnit parse(const char *path, word_list options) {
  ADD(&options, "-x", "cpp-output", "-w", "-Wno-everything", "-ferror-limit=0");
  CXTranslationUnit unit =
      clang_parseTranslationUnit(clang_createIndex(false, false), path, options.item, (int)options.count,
                                 NULL, 0, CXTranslationUnit_KeepGoing);
  if (!unit) fail("clang cannot read the preprocessed source");
  return unit;
}

static const char *name_loop(const loop_facts *all, size_t number) {
  const loop_facts *loop = &all[number];
  size_t earlier = 0;
  for (size_t i = 0; i < number; i++) earlier += all[i].name && all[i].site->line == loop->site->line;
  return format("%s_loop_%u%s", loop->function, loop->site->line, earlier ? format("_%zu", earlier + 1) : "");
}

/* Splitting a region is worth it only for all of its loops. */
static void keep_regions_whole(const loop_text *parsed, obstacle *problems) {
  for (size_t i = 0; i < parsed->site_count; i++)
    for (size_t k = 0; k < parsed->site_count && problems[i].reason; k++)
      if (parsed->sites[i].region && parsed->sites[k].region == parsed->sites[i].region &&
          !problems[k].reason)
        problems[k] =
            (obstacle){format("shares its parallel region with the loop at line %u", parsed->sites[i].line),
                       "give the loop an 'omp parallel for' of its own", NULL};
}

static bool is_region_alike(const loop_text *parsed, size_t number, const loop_text *host, size_t on_host) {
  size_t own = 0, other = 0;
  for (size_t i = 0; i < parsed->site_count; i++)
    own += parsed->sites[i].region && parsed->sites[i].region == parsed->sites[number].region;
  for (size_t i = 0; i < host->site_count; i++)
    other += host->sites[i].region && host->sites[i].region == host->sites[on_host].region;
  return own == other;
}

static void write_compiled(const char *folder, const char *name, const compiled_text *text, bool is_host) {
  const char *path = format("%s/%s", folder, name);
  FILE *out = create_file(path);
  write_rewritten(out, &text->file, text->loops, is_host);
  finish_file(out, path);
}

static void write_kernels(const char *folder, const compiled_text *host, const compiled_text *device) {
  const char *path = format("%s/" LOOP_KERNELS, folder);
  FILE *out = create_file(path);
  fputs(LOOP_KERNELS_START "\n#include <teff/detail/lib/loop.h>\n", out);
  for (size_t i = 0; i < host->file.site_count; i++) {
    bool is_on_device = false;
    for (size_t k = 0; k < device->file.site_count; k++) is_on_device |= device->loops[k] == host->loops[i];
    if (!host->loops[i]) continue;
    fputs(is_on_device ? "#if 1\n" : "#ifndef TEFF_DEVICE_PASS\n", out);
    write_kernel(out, host->loops[i]);
    fputs("#endif\n", out);
  }
  finish_file(out, path);
}

bool outline_loops(const char *folder, bool takes_openmp, word_list options) {
  const loop_text parsed = read_text(folder, LOOPS_TO_PARSE, takes_openmp).file;
  const compiled_text host = read_text(folder, LOOPS_FOR_HOST, takes_openmp),
                      device = read_text(folder, LOOPS_FOR_DEVICE, takes_openmp);
  CXTranslationUnit unit = parsed.site_count ? parse(format("%s/" LOOPS_TO_PARSE, folder), options) : NULL;
  loop_facts *all = NEW_ARRAY(loop_facts, parsed.site_count);
  obstacle *problems = NEW_ARRAY(obstacle, parsed.site_count);
  for (size_t i = 0; i < parsed.site_count; i++) {
    const size_t on_host = find_counterpart(&parsed, i, &host.file),
                 on_device = find_counterpart(&parsed, i, &device.file);
    all[i].site = &parsed.sites[i];
    problems[i] = study_loop(&parsed, unit, &all[i]);
    if (!problems[i].reason &&
        (on_host == host.file.site_count || !can_rewrite(&all[i], &host.file.sites[on_host]) ||
         !is_region_alike(&parsed, i, &host.file, on_host) ||
         (on_device < device.file.site_count && !can_rewrite(&all[i], &device.file.sites[on_device]))))
      problems[i] = (obstacle){
          "reads differently for the host's compiler and for clang",
          "remove the conditions on the compiler, and give the variables inside the loop names of their own",
          NULL};
    if (!problems[i].reason && all[i].has_views && all[i].site->is_openmp)
      problems[i] = (obstacle){"uses a view", "mark it with '#pragma teff parallel for'", NULL};
  }
  keep_regions_whole(&parsed, problems);
  bool is_sound = true, takes_any = false;
  for (size_t i = 0; i < parsed.site_count; i++) {
    if (problems[i].reason) {
      report(&parsed.sites[i], problems[i]);
      is_sound &= parsed.sites[i].is_openmp;
      continue;
    }
    all[i].name = name_loop(all, i);
    host.loops[find_counterpart(&parsed, i, &host.file)] =
        device.loops[find_counterpart(&parsed, i, &device.file)] = &all[i];
    takes_any = true;
  }
  if (!is_sound || !takes_any) return is_sound;
  write_compiled(folder, LOOPS_FOR_HOST, &host, true);
  write_compiled(folder, LOOPS_FOR_DEVICE, &device, false);
  write_kernels(folder, &host, &device);
  return true;
}
