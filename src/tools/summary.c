/* TEFF_PROFILE: totals by name, printed at exit. */
#include "base/list.h"
#include "base/settings.h"
#include "base/text.h"
#include "tools/hooks.h"
#include "tools/listener.h"
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <teff/span.h>

typedef enum { KERNELS, REGIONS, TRANSFERS, FETCHES, MEMORY, BREAKS, TABLES } table;

/* Going up, down and up again is two turns, which many a sound program makes. */
enum { BOUNCING_TURNS = 4, MEMORY_ROWS = 10 };

typedef struct {
  table in;
  teff_side side; /* the host's for a region or a transfer */
  const char *name;
  break_reason reason;
  long count[2], turns; /* by side */
  double bytes[2];      /* by side; for memory, what is held now */
  double weight;        /* orders the rows: nanoseconds, or the most bytes held */
} row;

static void *index_of_rows;
static LIST_OF(row *) rows;
static size_t peak[2];
static int64_t opened;
static const char *backend_name;
static bool has_gpu;
static bool incomplete;

static teff_status open_summary(bool *wanted) {
  opened = nanoseconds();
  return read_switch("TEFF_PROFILE", wanted);
}

static int compare_keys(const void *first, const void *second) {
  const row *a = first, *b = second;
  return a->in != b->in           ? (int)a->in - (int)b->in
         : a->side != b->side     ? (int)a->side - (int)b->side
         : a->reason != b->reason ? (int)a->reason - (int)b->reason
                                  : strcmp(a->name, b->name);
}

static int heaviest_first(const void *first, const void *second) {
  const row *a = *(row *const *)first, *b = *(row *const *)second;
  return a->weight > b->weight ? -1 : a->weight < b->weight ? 1 : compare_keys(a, b);
}

static row *row_for(row key) {
  static row lost;
  has_gpu |= runtime.on[TEFF_DEVICE] && runtime.on[TEFF_DEVICE]->device;
  if (runtime.on[TEFF_DEVICE]) backend_name = runtime.on[TEFF_DEVICE]->name;
  row *const *found = (row *const *)tfind(&key, &index_of_rows, compare_keys);
  if (found) return *found;
  const size_t length = strlen(key.name) + 1;
  row *added = list_reserve(&rows, 1) ? malloc(sizeof *added + length) : NULL;
  if (added) {
    *added = key;
    added->name = memcpy(added + 1, key.name, length);
    if (tsearch(added, &index_of_rows, compare_keys)) return list_put(&rows, added);
  }
  free(added);
  incomplete = true;
  return &lost;
}

static void count_event(const event *one) {
  const table in = one->kind == EVENT_REGION ? REGIONS : one->kind == EVENT_TRANSFER ? TRANSFERS : KERNELS;
  row *total = row_for((row){in, in == KERNELS ? one->side : TEFF_HOST, .name = one->name});
  total->count[one->side]++;
  total->bytes[one->side] += one->bytes;
  total->turns += one->turns_back;
  total->weight += (double)(one->ended - one->began);
}

static void count_memory(observed_block *memory, bool taken, size_t held) {
  const teff_side side = side_holding(memory->kind);
  row *total = row_for((row){MEMORY, side, .name = memory->label});
  total->count[side] += taken;
  total->bytes[side] += taken ? (double)memory->bytes : -(double)memory->bytes;
  total->weight = teff_max(total->weight, total->bytes[side]);
  peak[side] = teff_max(peak[side], held);
}

static void count_break(const char *kernel, break_reason reason) {
  if (reason == BREAK_NO_FOOTPRINTS && strncmp(kernel, "teff_", strlen("teff_")) == 0) reason = BREAK_LIBRARY;
  row_for((row){BREAKS, TEFF_HOST, kernel, .reason = reason})->weight++;
}

static void count_fetch(const char *function, size_t bytes) {
  row *total = row_for((row){FETCHES, TEFF_HOST, .name = function});
  total->count[TEFF_HOST]++;
  total->weight += (double)bytes;
}

typedef struct {
  char text[32];
} amount;

static amount scaled(double number, const char *const units[4]) {
  amount result;
  int unit = 0;
  for (; number >= 999.5 && unit < 3; unit++) number /= 1000;
  const int decimals = unit == 0 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
  snprintf(result.text, sizeof result.text, "%.*f %s", decimals, number, units[unit]);
  return result;
}

#define TIME(nanoseconds) scaled(nanoseconds, (const char *const[]){"ns", "us", "ms", "s"}).text
#define SIZE(bytes) scaled(bytes, (const char *const[]){"B", "kB", "MB", "GB"}).text

static void print_name(FILE *out, const char *name) { print_text(out, name[0] ? name : "(no label)"); }

static void print_row(FILE *out, const row *one, double elapsed) {
  const long count = one->count[TEFF_HOST] + one->count[TEFF_DEVICE];
  const double rate = (one->bytes[TEFF_HOST] + one->bytes[TEFF_DEVICE]) / teff_max(one->weight, 1.0);
  if (one->in == KERNELS || one->in == REGIONS)
    fprintf(out, "%9s %5.1f%% %9ld %9s  ", TIME(one->weight), 100 * one->weight / elapsed, count,
            TIME(one->weight / (double)count));
  if (one->in == KERNELS) fprintf(out, "%7.1f  %-6s  ", rate, side_name(one->side));
  if (one->in == TRANSFERS)
    fprintf(out, "%9s %9ld %9s %9ld %9s %7.1f  ", TIME(one->weight), one->count[TEFF_DEVICE],
            SIZE(one->bytes[TEFF_DEVICE]), one->count[TEFF_HOST], SIZE(one->bytes[TEFF_HOST]), rate);
  if (one->in == FETCHES) fprintf(out, "%9s %9ld  ", SIZE(one->weight), count);
  if (one->in == MEMORY) fprintf(out, "%9s %9ld  %-6s  ", SIZE(one->weight), count, side_name(one->side));
  const break_text *text = &break_texts[one->reason];
  if (one->in == BREAKS) fprintf(out, "%9.0f  %s ", one->weight, text->place);
  print_name(out, one->name);
  if (one->in == BREAKS) fprintf(out, ": %s. Cure: %s.", text->reason, text->cure);
  fputc('\n', out);
}

static void print_table(FILE *out, table in, double elapsed) {
  static const char *const headings[TABLES] = {
      "     time  share     calls      each     GB/s  side    kernel",
      "     time  share     calls      each  region",
      "     time to device     bytes   to host     bytes    GB/s  transfers of",
      "    bytes     times  fetched back by this host code, which is the next to port",
      "     peak    copies  side    memory of",
      "    times  launches did not run together"};
  size_t seen = 0;
  for (size_t k = 0; k < rows.count; k++) {
    if (rows.items[k]->in != in) continue;
    if (seen++ == 0) fprintf(out, "\n%s\n", headings[in]);
    if (in != MEMORY || seen <= MEMORY_ROWS) print_row(out, rows.items[k], elapsed);
  }
  if (in == MEMORY && seen > MEMORY_ROWS) fprintf(out, "and %zu smaller ones\n", seen - MEMORY_ROWS);
}

static void print_compiler(FILE *out) {
  const teff_compiler_info compiler = teff_compiler();
  if (compiler.compiled || compiler.cached)
    fprintf(out, "Code made at run time: %d pieces from the cache, and %d compiled in %s\n", compiler.cached,
            compiler.compiled, TIME(1e9 * compiler.seconds));
  if (!compiler.problem || !has_gpu) return;
  fputs("Some kernels ran unfused and from slower code, without the compiler ", out);
  print_text(out, compiler.path);
  fputs(*compiler.path ? ": " : "because ", out);
  print_text(out, compiler.problem);
  fputs(".\n", out);
}

static void print_summary(FILE *out) {
  const double elapsed = (double)(nanoseconds() - opened);
  if (rows.count) qsort((void *)rows.items, rows.count, sizeof(row *), heaviest_first);
  fputs("\nTeff's profile", out);
  if (world_rank() >= 0) fprintf(out, " of rank %d", world_rank());
  fprintf(out, ": %s", TIME(elapsed));
  if (backend_name) fprintf(out, " on the %s back end", backend_name);
  fputc('\n', out);
  for (table in = 0; in < TABLES; in++) print_table(out, in, elapsed);
  fprintf(out, "\nPeak memory in views: %s on the host, %s on the device\n", SIZE((double)peak[TEFF_HOST]),
          SIZE((double)peak[TEFF_DEVICE]));
  print_compiler(out);
  for (size_t k = 0; k < rows.count; k++) {
    if (rows.items[k]->turns < BOUNCING_TURNS || strcmp(rows.items[k]->name, PACK_LABEL) == 0) continue;
    fputc('"', out);
    print_name(out, rows.items[k]->name);
    fprintf(out,
            "\" bounces between the sides: it turned back %ld times. Do the host's part in a kernel, or less "
            "often.\n",
            rows.items[k]->turns);
  }
  if (incomplete) fputs("Some events are missing, as the host ran out of memory.\n", out);
}

/* In one write, so that the reports of several ranks do not mix. */
static void close_summary(void) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  fflush(stdout);
  print_summary(out ? out : stderr);
  if (out && fclose(out) == 0) fwrite(text, 1, size, stderr);
  free(text);
}

const listener summary_listener = {.open = open_summary,
                                   .close = close_summary,
                                   .needs_waits = always,
                                   .end = count_event,
                                   .memory = count_memory,
                                   .chain_break = count_break,
                                   .fetch = count_fetch};
