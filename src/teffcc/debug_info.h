/* An object's DWARF, as binutils' readelf prints it. */
#ifndef TEFFCC_DEBUG_INFO_H
#define TEFFCC_DEBUG_INFO_H

#include "compiler/common/support.h"

/* Entries are in one array, each followed by its descendants. The last has no tag. */
typedef struct debug_entry {
  const char *tag, *name; /* "member" for DW_TAG_member; "" without a name */
  long depth, offset;
  long bits;     /* 0 if it has no size of its own */
  long position; /* of a member, in bits */
  long count;    /* of an array's dimension */
  long encoding, endianity, type_offset;
  const struct debug_entry *type; /* NULL for void */
} debug_entry;

const debug_entry *read_debug_info(const char *object);

/* The child after `child`, or with `parent` itself the first. NULL after the last. */
const debug_entry *next_child(const debug_entry *parent, const debug_entry *child);
#define EACH_CHILD(child, parent) \
  for (const debug_entry *child = parent; (child = next_child(parent, child));)

#endif
