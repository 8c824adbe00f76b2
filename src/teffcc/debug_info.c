#include "debug_info.h"
#include "process.h"
#include <stdlib.h>
#include <string.h>

/* Such as "(strp) (offset: 0x8f): size", "(data1) 8" or "(ref4) <0x2e>, int". */
static void read_attribute(debug_entry *entry, const char *name, const char *value) {
  while (*value == '(' && strchr(value, ')')) {
    value = strchr(value, ')') + 1;
    value += strspn(value, ": ");
  }
  const long number = strtol(value + (*value == '<'), NULL, 0);
  if (equal(name, "name")) entry->name = value;
  if (equal(name, "type")) entry->type_offset = number;
  if (equal(name, "byte_size") && !entry->bits) entry->bits = 8 * number;
  if (equal(name, "bit_size")) entry->bits = number;
  if (equal(name, "data_member_location")) entry->position = 8 * number;
  if (equal(name, "data_bit_offset")) entry->position = number;
  if (equal(name, "count")) entry->count = number;
  if (equal(name, "upper_bound")) entry->count = number + 1;
  if (equal(name, "encoding")) entry->encoding = number;
  if (equal(name, "endianity")) entry->endianity = number;
}

static int compare_offset(const void *offset, const void *entry) {
  const long a = *(const long *)offset, b = ((const debug_entry *)entry)->offset;
  return (a > b) - (a < b);
}

/* The lines that matter are " <1><2e>: Abbrev Number: 2 (DW_TAG_base_type)" and "  <2f>  DW_AT_name : ...".
 */
const debug_entry *read_debug_info(const char *object) {
  word_list readelf = {0};
  const char *listing = scratch_path("dwarf.txt");
  ADD(&readelf, "readelf", "--wide", "--debug-dump=info", object);
  if (!succeeded(start(readelf, listing))) fail("readelf failed:\n%s", read_file(listing).data);
  size_t count = 0;
  debug_entry *entries = grow(NULL, 0, sizeof *entries);
  for (char *rest = format("%s", read_file(listing).data), *line; (line = strsep(&rest, "\n"));) {
    char *attribute = strstr(line, " DW_AT_"), *tag = strstr(line, "(DW_TAG_"), *end;
    if (attribute && count && strchr(attribute, ':')) {
      const char *value = strchr(attribute, ':') + 1;
      attribute += strlen(" DW_AT_");
      read_attribute(&entries[count - 1], strsep(&attribute, " :"), value + strspn(value, " "));
    } else if (tag && starts_with(line, " <")) {
      const long depth = strtol(line + strlen(" <"), &end, 10);
      tag += strlen("(DW_TAG_");
      *APPEND(entries, count) = (debug_entry){.tag = strsep(&tag, ")"),
                                              .name = "",
                                              .depth = depth,
                                              .offset = strtol(end + strlen("><"), NULL, 16)};
    }
  }
  for (size_t i = 0; i < count; i++)
    entries[i].type = bsearch(&entries[i].type_offset, entries, count, sizeof *entries, compare_offset);
  return entries;
}

const debug_entry *next_child(const debug_entry *parent, const debug_entry *child) {
  do child++;
  while (child->depth > parent->depth + 1);
  return child->depth > parent->depth ? child : NULL;
}
