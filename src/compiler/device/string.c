/* The parts of string.h and stdlib.h that depend on nothing but their arguments. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The compiler turns most calls of these three into operations, which come back to memory.c. */
void *memcpy(void *restrict to, const void *restrict from, size_t size) {
  return __builtin_memcpy(to, from, size);
}
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

int memcmp(const void *left, const void *right, size_t size) {
  const unsigned char *a = left, *b = right;
  for (size_t i = 0; i < size; i++)
    if (a[i] != b[i]) return a[i] - b[i];
  return 0;
}

void *memchr(const void *memory, int byte, size_t size) {
  const unsigned char *bytes = memory;
  for (size_t i = 0; i < size; i++)
    if (bytes[i] == (unsigned char)byte) return (void *)(bytes + i);
  return NULL;
}

size_t strnlen(const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length]) length++;
  return length;
}

size_t strlen(const char *text) { return strnlen(text, SIZE_MAX); }

int strncmp(const char *a, const char *b, size_t most) {
  for (size_t i = 0; i < most; i++)
    if (a[i] != b[i] || !a[i]) return (unsigned char)a[i] - (unsigned char)b[i];
  return 0;
}

int strcmp(const char *a, const char *b) { return strncmp(a, b, SIZE_MAX); }
char *strchr(const char *text, int c) { return memchr(text, c, strlen(text) + 1); }

char *strrchr(const char *text, int c) {
  for (size_t i = strlen(text) + 1; i--;)
    if (text[i] == (char)c) return (char *)text + i;
  return NULL;
}

char *strstr(const char *text, const char *part) {
  for (size_t length = strlen(part); strncmp(text, part, length) != 0; text++)
    if (!*text) return NULL;
  return (char *)text;
}

size_t strspn(const char *text, const char *accepted) {
  size_t length = 0;
  while (text[length] && strchr(accepted, text[length])) length++;
  return length;
}

size_t strcspn(const char *text, const char *rejected) {
  size_t length = 0;
  while (!strchr(rejected, text[length])) length++;
  return length;
}

char *strpbrk(const char *text, const char *wanted) {
  text += strcspn(text, wanted);
  return *text ? (char *)text : NULL;
}

char *strcpy(char *restrict to, const char *restrict from) { return memcpy(to, from, strlen(from) + 1); }

char *strncpy(char *restrict to, const char *restrict from, size_t size) {
  size_t length = strnlen(from, size);
  memset(to + length, 0, size - length);
  return memcpy(to, from, length);
}

char *strncat(char *restrict to, const char *restrict from, size_t most) {
  size_t start = strlen(to), length = strnlen(from, most);
  memcpy(to + start, from, length);
  to[start + length] = 0;
  return to;
}

char *strcat(char *restrict to, const char *restrict from) { return strncat(to, from, SIZE_MAX); }

#define INTEGER_FUNCTIONS(T, prefix)            \
  T prefix##abs(T x) { return x < 0 ? -x : x; } \
  prefix##div_t prefix##div(T x, T y) { return (prefix##div_t){.quot = x / y, .rem = x % y}; }
INTEGER_FUNCTIONS(int, )
INTEGER_FUNCTIONS(long, l)
INTEGER_FUNCTIONS(long long, ll)
INTEGER_FUNCTIONS(intmax_t, imax)
