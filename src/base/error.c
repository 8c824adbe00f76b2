#include "base/error.h"

#include "base/lock.h"
#include "base/text.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

typedef struct {
  teff_error_handler *function;
  void *context;
} handler;

static _Thread_local char message[MESSAGE_BYTES];
static pthread_mutex_t handler_lock = PTHREAD_MUTEX_INITIALIZER;
static handler installed;
HOLD_ACROSS_FORK(handler_lock)

static handler current_handler(void) {
  pthread_mutex_lock(&handler_lock);
  const handler copy = installed;
  pthread_mutex_unlock(&handler_lock);
  return copy;
}

void teff_on_error(teff_error_handler *function, void *context) {
  pthread_mutex_lock(&handler_lock);
  installed = (handler){function, context};
  pthread_mutex_unlock(&handler_lock);
}

bool has_error_handler(void) { return current_handler().function != NULL; }

/* No UTF-8 text has this byte. */
#define MARK "\xFF"

/* Marks the ends of each %s that stands in quotes, and cuts it so that it leaves room for the cause. A format
 * that would not fit is left as it is. */
static const char *mark_quotations(const char *format, char marked[MESSAGE_BYTES]) {
  static const char plain[] = "\"%s\"", replacement[] = "\"" MARK "%.200s" MARK "\"";
  size_t used = 0;
  for (const char *rest = format, *next;; rest = next + strlen(plain)) {
    next = strstr(rest, plain);
    used += (size_t)snprintf(marked + used, MESSAGE_BYTES - used, "%.*s%s", next ? (int)(next - rest) : -1,
                             rest, next ? replacement : "");
    if (used >= MESSAGE_BYTES) return format;
    if (!next) return marked;
  }
}

/* What a format puts in quotes is the user's text, such as a label. Goes through a second buffer, because a
 * message may quote the one before it. */
__attribute__((format(printf, 1, 0))) static void store(const char *format, va_list arguments) {
  char marked[MESSAGE_BYTES], text[MESSAGE_BYTES];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
  vsnprintf(text, sizeof text, mark_quotations(format, marked), arguments);
#pragma GCC diagnostic pop
  size_t used = 0;
  bool quoting = false;
  message[0] = '\0';
  for (const char *next = text; *next && used < sizeof message; next++) {
    if (*next == *MARK && (quoting ? next[1] == '"' : next > text && next[-1] == '"'))
      quoting = !quoting;
    else
      used += (size_t)snprintf(message + used, sizeof message - used, "%s",
                               quoting ? show_byte(*next).text : (char[]){*next, '\0'});
  }
}

void set_failure(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  store(format, arguments);
  va_end(arguments);
}

const char *failure_message(void) { return message; }

teff_status report(teff_status status) {
  if (status == TEFF_OK) return status;
  char text[MESSAGE_BYTES]; /* the handler's own calls may replace the thread's message */
  memcpy(text, message, sizeof text);
  const handler user = current_handler();
  if (user.function) {
    user.function(&(teff_error){status, text}, user.context);
    if (status != TEFF_ERROR_KERNEL) return status;
  }
  fflush(stdout);
  fprintf(stderr, "teff: %s\n", text);
  abort();
}

teff_status fail_partway(teff_status status) {
  if (status != TEFF_ERROR_MEMORY && status != TEFF_ERROR_BACKEND) return status;
  return fail(TEFF_ERROR_KERNEL, "a graph stopped partway through its run: %s", message);
}

void report_fatal(void) {
  report(TEFF_ERROR_KERNEL);
  abort();
}

teff_status teff_raise(teff_status code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  store(format, arguments);
  va_end(arguments);
  return report(code);
}
