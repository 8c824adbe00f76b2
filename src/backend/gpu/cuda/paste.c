#include "backend/gpu/cuda/paste.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static text between(const char *from, const char *opening, const char *closing) {
  const char *begin = strstr(from, opening) + strlen(opening);
  return (text){begin, strstr(begin, closing)};
}

static bool starts_with(const char *at, const char *prefix) {
  return strncmp(at, prefix, strlen(prefix)) == 0;
}

image_parts split_image(const char *image, int number, size_t offset) {
  image_parts parts = {.number = number, .offset = offset};
  parts.version = between(image, ".version ", "\n");
  parts.before = between(image, ".address_size 64", ".visible .entry ");
  parts.name = between(parts.before.end, ".entry ", "(");
  parts.parameter = between(parts.name.end, ".b8 ", "[");
  parts.body = between(parts.parameter.end, "\n{", "\n}");
  parts.after = (text){parts.body.end + 2, parts.body.end + strlen(parts.body.end)};
  return parts;
}

static bool in_name(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static void put_line(FILE *out, const image_parts *parts, text line, bool is_pasted) {
  const text parameter = parts->parameter;
  for (const char *at = line.begin; at < line.end;) {
    text word = {at, at};
    while (word.end < line.end && in_name(*word.end)) word.end++;
    const int length = length_of(word);
    if (length == 0)
      fputc(*word.end++, out);
    else if (length == length_of(parameter) && memcmp(at, parameter.begin, (size_t)length) == 0)
      fprintf(out, "teff_block+%zu", parts->offset);
    else if (starts_with(at, "teff_private_"))
      fprintf(out, "link%d_%.*s", parts->number, length, at);
    else if (is_pasted && length == 3 && starts_with(at, "ret"))
      fputs("bra teff_done", out);
    else
      fwrite(at, 1, (size_t)length, out);
    at = word.end;
  }
}

static void put_text(new_image *image, const image_parts *parts, text part, bool is_pasted) {
  for (text line = {part.begin, part.begin}; line.end < part.end; line.begin = line.end) {
    const char *newline = memchr(line.begin, '\n', (size_t)(part.end - line.begin));
    line.end = newline ? newline + 1 : part.end;
    const char *start = line.begin + strspn(line.begin, " \t");
    const bool declares_locks = starts_with(start, ".visible .global") &&
                                memmem(start, (size_t)(line.end - start), " teff_locks", 11);
    /* Source positions go, since each image numbers its files in its own way. */
    const bool dropped = starts_with(start, ".loc\t") || starts_with(start, ".loc ") ||
                         starts_with(start, ".file") || starts_with(start, ".section") ||
                         (declares_locks && image->has_locks);
    image->has_locks |= declares_locks;
    if (starts_with(start, "// teff_chain"))
      image->fill_marker(image);
    else if (!dropped)
      put_line(image->out, parts, line, is_pasted);
  }
}

void put_definitions(new_image *image, const image_parts *parts) {
  put_text(image, parts, parts->before, false);
  put_text(image, parts, parts->after, false);
}

void put_body(new_image *image, const image_parts *parts) { put_text(image, parts, parts->body, false); }

void paste_body(new_image *image, const image_parts *parts) {
  put_text(image, parts, parts->body, true);
  fputs("\nteff_done:\n", image->out);
}

bool start_image(new_image *image, text version) {
  if (!(image->out = open_memstream(&image->contents, &image->length))) return false;
  fprintf(image->out, ".version %.*s\n.target sm_70\n.address_size 64\n", length_of(version), version.begin);
  return true;
}

char *finish_image(new_image *image) {
  const bool written = !ferror(image->out);
  if (fclose(image->out) == 0 && written) return image->contents;
  free(image->contents);
  return NULL;
}
