/* The user's text in Teff's reports. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdio.h>

/* One byte, or for a control character its escape, so that a label cannot start a line or steer a terminal.
 */
typedef struct {
  char text[sizeof "\\x00"];
} shown_byte;

static inline shown_byte show_byte(char byte) {
  shown_byte shown = {{byte}};
  if ((unsigned char)byte < ' ' || byte == 0x7F)
    snprintf(shown.text, sizeof shown.text, "\\x%02x", byte & 0x7F);
  return shown;
}

static inline void print_text(FILE *out, const char *text) {
  for (; *text; text++) fputs(show_byte(*text).text, out);
}

#endif
