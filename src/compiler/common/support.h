/* Errors, strings, lists and files for teffcc's programs. They are short-lived, so nothing is freed. */
#ifndef COMPILER_COMMON_SUPPORT_H
#define COMPILER_COMMON_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

typedef struct {
  const char *data;
  size_t size;
} byte_range;

/* `item` ends with NULL once it has any, so that it can serve as an argument vector. */
typedef struct {
  const char **item;
  size_t count;
} word_list;

/* Prints "teffcc: error: ..." and exits. */
_Noreturn void fail(const char *pattern, ...) PRINTF_LIKE;

/* Makes room for element `count` of an array that has only ever grown by this call, and zeroes it. */
void *grow(void *array, size_t count, size_t element_size) __attribute__((returns_nonnull));
#define APPEND(array, count) ((array) = grow(array, count, sizeof *(array)), &(array)[(count)++])

/* It is zeroed. */
#define NEW_ARRAY(T, count) ((T *)grow(NULL, 0, ((size_t)(count) + 1) * sizeof(T)))

char *format(const char *pattern, ...) PRINTF_LIKE __attribute__((returns_nonnull));
bool equal(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool contains(byte_range bytes, const char *text);

/* Whether `text` is among the blank-separated `patterns`. One that ends in '*' matches as a prefix. */
bool matches(const char *text, const char *patterns);

/* `bytes` as a string literal that means the same to C and to the assembler. */
char *quoted(byte_range bytes);
byte_range bytes_of(const char *text);
byte_range concatenated(const byte_range *parts, size_t count);

void add_words(word_list *list, const char *const *words, size_t count);
#define ADD(list, ...) \
  add_words(list, (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))
void add_list(word_list *list, word_list more);
word_list joined(word_list first, word_list second);
bool has_word(word_list words, const char *word);

/* FNV-1a. The final zero byte of a text or a word counts, as a separator. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t hash, byte_range bytes);
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t hash_words(uint64_t hash, word_list words);

/* The contents are followed by a zero byte. try_read_file gives NULL data for a file it cannot open. */
byte_range read_stream(FILE *stream, const char *name);
byte_range try_read_file(const char *path);
byte_range read_file(const char *path);
FILE *create_file(const char *path);
void finish_file(FILE *file, const char *path);
void write_file(const char *path, byte_range contents);
void append_to_file(const char *path, const char *text);
bool is_regular_file(const char *path);

/* Prints a line of a source file to the standard error, with its number, as compilers do. */
void quote_line(const char *path, unsigned line);

/* The folder that holds the running program. */
char *program_folder(void);

#endif
