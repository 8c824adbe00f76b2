#include "compiler/front/loops/syntax.h"
#include <ctype.h>
#include <string.h>

bool is_word(const token *one, const char *patterns) { return *one->text && matches(one->text, patterns); }

bool is_name(const token *one) { return is_word_part(*one->text) && !isdigit((unsigned char)*one->text); }

bool is_operator(const token *one, const char *spelling) { return starts_with(one->at, spelling); }

bool is_member(const token *one) {
  return equal(one[-1].text, ".") ||
         (equal(one[-1].text, ">") && is_operator(one - 2, "->") && !is_operator(one - 3, "-->"));
}

const token *after_group(const token *one) {
  for (int depth = 0; *one->text;) {
    depth += is_word(one, "( [ {") - is_word(one, ") ] }");
    one++;
    if (depth <= 0) break;
  }
  return one;
}

const token *find_outside_brackets(token_span span, const char *patterns) {
  while (span.first < span.end && !is_word(span.first, patterns)) span.first = after_group(span.first);
  return span.first < span.end ? span.first : span.end;
}

token_span without_brackets(token_span span) {
  while (span.end - span.first > 2 && is_word(span.first, "(") && after_group(span.first) == span.end)
    span = (token_span){span.first + 1, span.end - 1};
  return span;
}

bool mentions(token_span span, const char *name) {
  for (const token *next = span.first; next < span.end; next++)
    if (equal(next->text, name) && !is_member(next)) return true;
  return false;
}

const char *text_of(token_span span) {
  word_list parts = {0};
  byte_range *pieces = NULL;
  size_t count = 0;
  for (const token *next = span.first; next < span.end; next++) {
    if (next > span.first && next[-1].at + strlen(next[-1].text) < next->at) ADD(&parts, " ");
    ADD(&parts, next->text);
  }
  for (size_t i = 0; i < parts.count; i++) *APPEND(pieces, count) = bytes_of(parts.item[i]);
  const byte_range whole = concatenated(pieces, count);
  return format("%.*s", (int)whole.size, whole.size ? whole.data : "");
}
