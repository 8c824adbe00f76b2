#include "backend/gpu/cuda/specialize.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void overwrite(char *at, const char *text) {
  while (*text) *at++ = *text++;
}

/* The wait is inserted as text, so that no optimizer has moved a load before it. */
static char *with_wait(const char *image) {
  const char *body = strstr(strstr(image, ".visible .entry "), "\n{") + 2;
  static const char wait[] = "\ngriddepcontrol.wait;";
  const size_t size = strlen(image) + sizeof wait;
  char *text = malloc(size);
  if (!text) return NULL;
  snprintf(text, size, "%.*s%s%s", (int)(body - image), image, wait, body);
  char *old_version = strstr(text, ".version 7.7");
  if (old_version) overwrite(old_version, ".version 7.8");
  overwrite(strstr(text, ".target sm_70"), ".target sm_90");
  return text;
}

char *specialize_ptx(const char *image, unsigned mode, bool overlaps) {
  static const char placeholder[] = " teff_mode;";
  char *text = overlaps ? with_wait(image) : strdup(image), number[sizeof placeholder];
  snprintf(number, sizeof number, "%*u;", (int)sizeof placeholder - 2, (uint16_t)mode);
  for (char *at = text; at && (at = strstr(at, placeholder));) overwrite(at, number);
  return text;
}
