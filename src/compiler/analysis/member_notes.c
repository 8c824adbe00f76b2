#include "compiler/analysis/member_notes.h"
#include <stdlib.h>
#include <string.h>

/* Gives the next note on `source` as its fields, and none at the end. */
static word_list next_note(const kernel *source, byte_range *rest) {
  while (rest->size) {
    word_list fields = {0};
    for (char *text = format("%s", rest->data); text;) ADD(&fields, strsep(&text, "\t"));
    const size_t size = strnlen(rest->data, rest->size - 1) + 1;
    *rest = (byte_range){rest->data + size, rest->size - size};
    if (fields.count > NOTE_TEXT && equal(fields.item[NOTE_KERNEL], source->name)) return fields;
  }
  return (word_list){0};
}

#define EACH_NOTE(note, source)                                                  \
  for (byte_range rest = (source)->home->member_notes; rest.size; rest.size = 0) \
    for (word_list note; (note = next_note(source, &rest)).count;)

static int64_t number_in(word_list note, size_t field) { return strtoll(note.item[field], NULL, 10); }

word_list member_differences(const kernel *source) {
  word_list deeds = {0};
  EACH_NOTE(note, source) {
    if (equal(note.item[NOTE_KIND], DIFFERENCE_NOTE)) ADD(&deeds, note.item[NOTE_TEXT]);
  }
  return deeds;
}

const char *member_at(const kernel *source, const char *role, int64_t offset) {
  const char *integer = NULL;
  EACH_NOTE(note, source) {
    if (note.count < NOTE_FIELDS || !equal(note.item[NOTE_ROLE], role)) continue;
    const int64_t start = number_in(note, NOTE_START), stride = number_in(note, NOTE_STRIDE);
    if (offset < start || offset >= start + number_in(note, NOTE_SIZE)) continue;
    if (equal(note.item[NOTE_KIND], POINTER_NOTE)) return note.item[NOTE_TEXT];
    if (equal(note.item[NOTE_KIND], ARRAY_NOTE))
      offset = start + (offset - start) % stride;
    else if (!integer)
      integer = note.item[NOTE_TEXT];
  }
  return integer;
}
