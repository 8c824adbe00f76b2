/* TEFF_TRACE: every event, in the JSON array form of the Trace Event Format, which Perfetto opens. */
#include "base/settings.h"
#include "tools/listener.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Not a FILE, whose buffer a child of fork would write a second time. The buffer is written between events,
 * and the format lets the closing bracket be missing, so the trace of a program that crashed still opens. */
enum { FLUSH_BYTES = 64 << 10, NAME_BYTES = 1024, EVENT_BYTES = 6 * NAME_BYTES + 512 };
static char buffer[FLUSH_BYTES + EVENT_BYTES], path[PATH_MAX];
static size_t buffered;
static int file = -1, process;
static int64_t flushed;

static void flush(void) {
  for (size_t done = 0; done < buffered && file >= 0;) {
    const ssize_t written = write(file, buffer + done, buffered - done);
    if (written > 0) {
      done += (size_t)written;
    } else if (errno != EINTR) {
      fprintf(stderr, "teff: warning: the trace %s stops here: %s\n", path, strerror(errno));
      close(file);
      file = -1;
    }
  }
  buffered = 0;
}

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffered += (size_t)vsnprintf(buffer + buffered, sizeof buffer - buffered, format, arguments);
  va_end(arguments);
}

/* The length of the well-formed UTF-8 character at `c`, or 0. */
static int character_length(const unsigned char *c) {
  const int length = c[0] < 0x80   ? 1
                     : c[0] < 0xC2 ? 0
                     : c[0] < 0xE0 ? 2
                     : c[0] < 0xF0 ? 3
                     : c[0] < 0xF5 ? 4
                                   : 0;
  for (int k = 1; k < length; k++)
    if ((c[k] & 0xC0) != 0x80) return 0;
  const bool too_long = (c[0] == 0xE0 && c[1] < 0xA0) || (c[0] == 0xF0 && c[1] < 0x90);
  const bool no_character = (c[0] == 0xED && c[1] >= 0xA0) || (c[0] == 0xF4 && c[1] >= 0x90);
  return too_long || no_character ? 0 : length;
}

/* A byte that is not UTF-8 is read as Latin-1. Perfetto can show \u escapes as they are written, so they are
 * a last resort. */
static void put_name(const char *name) {
  const unsigned char *first = (const unsigned char *)name;
  put("\"name\":\"");
  for (const unsigned char *c = first; *c && c - first < NAME_BYTES;) {
    const int length = character_length(c);
    if (length == 0) {
      put("%c%c", 0xC0 | *c >> 6, 0x80 | (*c & 0x3F));
    } else if (*c == '"' || *c == '\\' || *c == '\n' || *c == '\t') {
      put("\\%c", *c == '\n' ? 'n' : *c == '\t' ? 't' : *c);
    } else if (*c < ' ') {
      put("\\u%04x", *c);
    } else {
      put("%.*s", length, (const char *)c);
    }
    c += length ? length : 1;
  }
  put("\"");
}

/* In microseconds, without %f, whose decimal point follows the locale. */
static void put_time(const char *key, int64_t time) {
  put(",\"%s\":%" PRId64 ".%03d", key, time / 1000, (int)(time % 1000));
}

static void flush_when_due(int64_t now) {
  if (buffered < FLUSH_BYTES && now - flushed < 100000000) return;
  flush();
  flushed = now;
}

/* Puts ".<word><number>" before the path's extension. */
static void mark_path(const char *word, int number) {
  char *dot = strrchr(path, '.'), extension[PATH_MAX];
  if (!dot || dot == path || dot[-1] == '/' || strchr(dot, '/')) dot = path + strlen(path);
  memcpy(extension, dot, strlen(dot) + 1);
  snprintf(dot, sizeof path - (size_t)(dot - path), ".%s%d%.4000s", word, number, extension);
}

/* Each rank has a file of its own, and so has a process that finds another one writing. */
static bool create_file(void) {
  if (world_rank() >= 0) mark_path("rank", world_rank());
  if ((file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0) return false;
  struct stat facts;
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) return true;
  if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(file);
    mark_path("pid", process);
    if ((file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0) return false;
  }
  if (ftruncate(file, 0) == 0) return true;
  close(file);
  return false;
}

static teff_status open_trace(bool *wanted) {
  const bool is_switch = read_switch("TEFF_TRACE", wanted) == TEFF_OK;
  size_t length;
  const char *given = trim(is_switch ? "teff-trace.json" : getenv("TEFF_TRACE"), &length);
  *wanted |= !is_switch;
  if (!*wanted) return TEFF_OK;
  process = (int)getpid();
  errno = ENAMETOOLONG;
  if (snprintf(path, sizeof path, "%.*s", (int)length, given) > PATH_MAX - 128 || !create_file())
    return fail(TEFF_ERROR_ARGUMENT,
                "the trace \"%s\" cannot be written (%s); set TEFF_TRACE to a file in a folder that you may "
                "write to, or unset it",
                path, strerror(errno));
  put("[{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{", process);
  put_name(program_invocation_short_name);
  put("}}");
  flush();
  return TEFF_OK;
}

static void write_event(const event *one) {
  const char *category = one->kind == EVENT_REGION     ? "region"
                         : one->kind == EVENT_TRANSFER ? "transfer"
                                                       : "kernel";
  put(",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"cat\":\"%s\",", process, (int)syscall(SYS_gettid), category);
  put_name(one->name);
  put_time("ts", one->began);
  put_time("dur", one->ended - one->began);
  if (one->kind != EVENT_REGION)
    put(",\"args\":{\"%s\":\"%s\",\"bytes\":%.0f}", one->move ? "to" : "side", side_name(one->side),
        one->bytes);
  put("}");
  flush_when_due(one->ended);
}

static void write_memory(observed_block *memory, bool taken, size_t total) {
  (void)taken;
  const int64_t now = nanoseconds();
  put(",\n{\"ph\":\"C\",\"pid\":%d,\"name\":\"%s memory\"", process, side_name(side_holding(memory->kind)));
  put_time("ts", now);
  put(",\"args\":{\"bytes\":%zu}}", total);
  flush_when_due(now);
}

static void close_trace(void) {
  put("]\n");
  flush();
  if (file >= 0) close(file);
}

const listener trace_listener = {.open = open_trace,
                                 .stop = flush,
                                 .close = close_trace,
                                 .needs_waits = always,
                                 .end = write_event,
                                 .memory = write_memory};
