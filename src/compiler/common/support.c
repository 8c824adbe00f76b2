#include "compiler/common/support.h"
#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void fail(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  fputs("teffcc: error: ", stderr);
  vfprintf(stderr, pattern, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

static void *resize(void *memory, size_t size) {
  void *resized = realloc(memory, size);
  if (!resized) fail("out of memory");
  return resized;
}

void *grow(void *array, size_t count, size_t element_size) {
  /* The capacity doubles at each power of two, and always leaves one zeroed element to spare. */
  if (!array || (count & (count - 1)) == 0) array = resize(array, (2 * count + 2) * element_size);
  memset((char *)array + count * element_size, 0, 2 * element_size);
  return array;
}

char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char *text;
  if (vasprintf(&text, pattern, arguments) < 0) fail("out of memory");
  va_end(arguments);
  return text;
}

bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }
bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

bool ends_with(const char *text, const char *suffix) {
  return strlen(text) >= strlen(suffix) && equal(text + strlen(text) - strlen(suffix), suffix);
}

bool contains(byte_range bytes, const char *text) {
  return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

bool matches(const char *text, const char *patterns) {
  while (*patterns) {
    size_t length = strcspn(patterns, " ");
    bool prefix = patterns[length - 1] == '*';
    if (strncmp(text, patterns, length - prefix) == 0 && (prefix || !text[length])) return true;
    patterns += length + strspn(patterns + length, " ");
  }
  return false;
}

byte_range bytes_of(const char *text) { return (byte_range){text, strlen(text)}; }

byte_range concatenated(const byte_range *parts, size_t count) {
  char *all = NULL;
  size_t size = 0;
  for (size_t i = 0; i < count; size += parts[i++].size) {
    all = resize(all, size + parts[i].size + 1);
    memcpy(all + size, parts[i].data, parts[i].size);
  }
  return (byte_range){all, size};
}

char *quoted(byte_range bytes) {
  char *literal = resize(NULL, 4 * bytes.size + 3), *end = literal;
  *end++ = '"';
  for (size_t i = 0; i < bytes.size; i++) {
    unsigned char byte = (unsigned char)bytes.data[i];
    if (byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte))
      *end++ = (char)byte;
    else
      end += snprintf(end, sizeof "\\000", "\\%03o", byte);
  }
  memcpy(end, "\"", 2);
  return literal;
}

void add_words(word_list *list, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++) *APPEND(list->item, list->count) = words[i];
}

void add_list(word_list *list, word_list more) { add_words(list, more.item, more.count); }

word_list joined(word_list first, word_list second) {
  word_list both = {0};
  add_list(&both, first);
  add_list(&both, second);
  return both;
}

uint64_t hash_bytes(uint64_t hash, byte_range bytes) {
  for (size_t i = 0; i < bytes.size; i++) hash = (hash ^ (unsigned char)bytes.data[i]) * 0x100000001b3;
  return hash;
}

uint64_t hash_text(uint64_t hash, const char *text) {
  return hash_bytes(hash, (byte_range){text, strlen(text) + 1});
}

uint64_t hash_words(uint64_t hash, word_list words) {
  for (size_t i = 0; i < words.count; i++) hash = hash_text(hash, words.item[i]);
  return hash;
}

bool has_word(word_list words, const char *word) {
  for (size_t i = 0; i < words.count; i++)
    if (equal(words.item[i], word)) return true;
  return false;
}

byte_range read_stream(FILE *stream, const char *name) {
  size_t size = 0;
  for (char *data = NULL;;) {
    size_t capacity = 2 * size + BUFSIZ;
    data = resize(data, capacity);
    size += fread(data + size, 1, capacity - size, stream);
    if (ferror(stream)) fail("cannot read %s: %s", name, strerror(errno));
    if (size < capacity) {
      data[size] = 0;
      return (byte_range){data, size};
    }
  }
}

byte_range try_read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) return (byte_range){0};
  byte_range contents = read_stream(file, path);
  fclose(file);
  return contents;
}

byte_range read_file(const char *path) {
  byte_range contents = try_read_file(path);
  if (!contents.data) fail("cannot read %s: %s", path, strerror(errno));
  return contents;
}

FILE *create_file(const char *path) {
  FILE *file = fopen(path, "wb");
  if (!file) fail("cannot create %s: %s", path, strerror(errno));
  return file;
}

void finish_file(FILE *file, const char *path) {
  bool failed = ferror(file);
  if (fclose(file) || failed) fail("cannot write %s: %s", path, strerror(errno));
}

void write_file(const char *path, byte_range contents) {
  FILE *file = create_file(path);
  fwrite(contents.data, 1, contents.size, file);
  finish_file(file, path);
}

void append_to_file(const char *path, const char *text) {
  FILE *file = fopen(path, "ab");
  if (!file) fail("cannot write %s: %s", path, strerror(errno));
  fputs(text, file);
  finish_file(file, path);
}

bool is_regular_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

void quote_line(const char *path, unsigned line) {
  const char *contents = try_read_file(path).data, *text = contents;
  for (unsigned passed = 1; text && passed < line; passed++)
    text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL;
  if (text) fprintf(stderr, "%5u | %.*s\n", line, (int)strcspn(text, "\n"), text);
  free((void *)contents);
}

char *program_folder(void) {
  char *path = realpath("/proc/self/exe", NULL);
  if (!path) fail("cannot find this program through /proc/self/exe: %s", strerror(errno));
  return dirname(path);
}
