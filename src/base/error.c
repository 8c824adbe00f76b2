#include "base/error.h"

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

/* Goes through a second buffer, because a message may quote the one before it. */
__attribute__((format(printf, 1, 0))) static void store(const char *format, va_list arguments) {
  char text[MESSAGE_BYTES];
  vsnprintf(text, sizeof text, format, arguments);
  memcpy(message, text, strlen(text) + 1);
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
