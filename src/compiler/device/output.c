/* Printing and failing, over the two services of NVIDIA's driver. stdio.h is left out because it gives the
 * name vprintf another type. */
#include <stddef.h>

int vprintf(const char *format, const void *arguments);
void __assertfail(const char *message, const char *file, unsigned line, const char *function,
                  size_t char_size);

int puts(const char *text) { return vprintf("%s\n", &text); }

int putchar(int c) {
  _Alignas(8) int argument = c;
  vprintf("%c", &argument);
  return (unsigned char)c;
}

void abort(void) { __builtin_trap(); }

void __assert_fail(const char *message, const char *file, unsigned line, const char *function) {
  __assertfail(message, file, line, function, sizeof(char));
  __builtin_trap();
}
