/* Settings from the environment. Case and surrounding blanks do not matter, and empty means unset. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "base/error.h"
#include <stddef.h>

typedef struct {
  char text[64];
} setting_word;

/* `text` may be NULL. Gives its first character that is not a blank, and the length to its last. */
const char *trim(const char *text, size_t *length);

/* `text` may be NULL. One that is too long gives a word that nothing accepts. */
setting_word normal_word(const char *text);

/* These leave `*value` alone if the variable is unset. */
teff_status read_number(const char *variable, int lowest, int highest, int *value);
teff_status read_switch(const char *variable, bool *value);

/* This process's place among those that a launcher started on its node. Each is 0 if it is not known. */
typedef struct {
  int rank, count;
} node_rank;

teff_status read_node_rank(node_rank *place);

#endif
