/* The driver's vprintf, with no more than NVIDIA documents: %[flags][width][.precision][h|l|ll]type, and 32
 * arguments. Any other conversion is printed as it stands, and takes no argument. */
#include "ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 32 };

typedef union {
  int narrow;
  long long wide;
  double real;
  const void *pointer;
} argument;

static argument take_argument(const char *arguments, size_t *offset, size_t size) {
  argument taken = {0};
  *offset = (*offset + size - 1) / size * size;
  memcpy(&taken, arguments + *offset, size);
  *offset += size;
  return taken;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void print_conversion(const char *conversion, char type, const char *arguments, size_t *offset) {
  const bool has_star = strchr(conversion, '*');
  const int width = has_star ? take_argument(arguments, offset, sizeof(int)).narrow : 0;
  const bool is_narrow = strchr("cdiouxX", type) && !strchr(conversion, 'l');
  const argument value = take_argument(arguments, offset, is_narrow ? sizeof(int) : sizeof value);
#define PRINT(member) (has_star ? printf(conversion, width, value.member) : printf(conversion, value.member))
  if (is_narrow)
    PRINT(narrow);
  else if (strchr("eEfgGaA", type))
    PRINT(real);
  else if (strchr("sp", type))
    PRINT(pointer);
  else
    PRINT(wide);
}

int print_for_kernel(const char *format, const char *arguments) {
  static const char digits[] = "0123456789";
  int taken = 0;
  size_t offset = 0;
  for (const char *at = format; *at; at++) {
    if (*at != '%' || at[1] == '%') {
      putchar(*at);
      at += *at == '%';
      continue;
    }
    const char *type = at + 1 + strspn(at + 1, "# 0+-");
    type += *type == '*' ? 1 : strspn(type, digits);
    if (*type == '.') type += 1 + strspn(type + 1, digits);
    type += strncmp(type, "ll", 2) == 0 ? 2 : *type == 'l' || *type == 'h';
    if (!*type || !strchr("cdiouxXpeEfgGaAs", *type) || taken == MOST_ARGUMENTS) {
      putchar('%');
      continue;
    }
    char *conversion = strndup(at, (size_t)(type + 1 - at));
    if (!conversion) give_up("out of memory");
    print_conversion(conversion, *type, arguments, &offset);
    free(conversion);
    taken++;
    at = type;
  }
  return taken;
}
