/* Compares where the two compilers put the members of the structs that kernels take. C cannot list a struct's
 * members, but debug information does. So each compiler compiles the file's declarations once more, with a
 * variable for each kernel whose type leads to the types of its roles (teff/detail/abi/gpu_code.h). The link
 * gets the outcome as notes, with the names of the members that a refusal may need. */
#include "compiler/common/sections.h"
#include "debug_info.h"
#include "process.h"
#include "steps.h"
#include <string.h>

#define KERNEL_PREFIX "teff_types_of_"
#define BUNDLE_SUFFIX "_fields_"

/* DWARF's numbers. */
enum { ENCODING_COMPLEX = 3, ENCODING_REAL = 4, BIG_ENDIAN_ORDER = 1 };

static const debug_entry *bare(const debug_entry *type) {
  while (type && matches(type->tag, "typedef const_type volatile_type restrict_type atomic_type"))
    type = type->type;
  return type;
}

static const char *kind_of(const debug_entry *type) {
  if (equal(type->tag, "pointer_type")) return "pointer";
  return format("%s%ld-bit %s", type->endianity == BIG_ENDIAN_ORDER ? "big-endian " : "", type->bits,
                type->encoding == ENCODING_REAL      ? "real"
                : type->encoding == ENCODING_COMPLEX ? "complex"
                                                     : "integer");
}

/* Adds a line for each number or pointer in a type. An array's first element stands for all `count`. `width`
 * is a bit-field's. */
static void describe(word_list *lines, const debug_entry *given, const char *path, long position, long width,
                     long count) {
  debug_entry type = *bare(given);
  if (equal(type.tag, "array_type")) {
    EACH_CHILD(dimension, bare(given)) { count *= dimension->count; }
    describe(lines, type.type, path, position, 0, count);
    return;
  }
  const bool has_members = matches(type.tag, "structure_type union_type");
  if (width) type.bits = width;
  const char *what = has_members ? format("%ld-byte struct", type.bits / 8) : kind_of(&type);
  const char *place = position % 8 ? format("bit %ld", position) : format("byte %ld", position / 8);
  if (count != 1) ADD(lines, format("'%s', an array of %ld %ss at %s", path, count, what, place));
  if (count == 1 && !has_members) ADD(lines, format("'%s', a %s at %s", path, what, place));
  if (!has_members) return;
  EACH_CHILD(member, bare(given)) {
    if (!equal(member->tag, "member")) continue;
    /* Each compiler's own headers, such as stdatomic.h, have their own reserved names. */
    const char *name = !*member->name || *member->name == '_' ? path : format("%s.%s", path, member->name);
    describe(lines, member->type, name, position + member->position, member->bits, 1);
  }
}

typedef struct {
  word_list *notes;
  const char *kernel, *role;
} subject;

static void note_difference(subject about, const char *deed) {
  ADD(about.notes, format(DIFFERENCE_NOTE "\t%s\t%s\t%s", about.kernel, about.role, deed));
}

static long bytes_in(const debug_entry *given) {
  const debug_entry *type = bare(given);
  if (equal(type->tag, "pointer_type")) return sizeof(void *);
  if (!equal(type->tag, "array_type")) return type->bits / 8;
  long bytes = bytes_in(type->type);
  EACH_CHILD(dimension, type) { bytes *= dimension->count; }
  return bytes;
}

/* Notes the members that can hold an address. */
static void note_members(subject about, const debug_entry *given, const char *path, long start) {
  const debug_entry *type = bare(given);
  const long size = bytes_in(type);
  const bool is_array = equal(type->tag, "array_type"),
             has_members = matches(type->tag, "structure_type union_type");
  if (size < (long)sizeof(void *) || type->encoding == ENCODING_REAL || type->encoding == ENCODING_COMPLEX)
    return;
  const char *kind = is_array ? ARRAY_NOTE : equal(type->tag, "pointer_type") ? POINTER_NOTE : INTEGER_NOTE;
  if (!has_members)
    ADD(about.notes, format("%s\t%s\t%s\t%s\t%ld\t%ld\t%ld", kind, about.kernel, about.role, path, start,
                            size, is_array ? bytes_in(type->type) : size));
  if (is_array) note_members(about, type->type, format("%s[]", path), start);
  EACH_CHILD(member, type) {
    if (equal(member->tag, "member"))
      note_members(about, member->type, *member->name ? format("%s.%s", path, member->name) : path,
                   start + member->position / 8);
  }
}

static void compare_role(subject about, const debug_entry *host, const debug_entry *device) {
  note_members(about, device, about.role, 0);
  /* The link reports types of different sizes. */
  if (bare(host)->bits != bare(device)->bits) return;
  word_list first = {0}, second = {0};
  describe(&first, host, about.role, 0, 0, 1);
  describe(&second, device, about.role, 0, 0, 1);
  for (size_t i = 0; i < first.count || i < second.count; i++) {
    const char *a = i < first.count ? first.item[i] : "nothing",
               *b = i < second.count ? second.item[i] : "nothing";
    if (equal(a, b)) continue;
    note_difference(about, format("takes '%s', whose members differ between the two compilers: the host's "
                                  "compiler has %s, but clang, which compiles for the GPU, has %s",
                                  about.role, a, b));
    return;
  }
}

/* A member is a pointer to a role's type, or a bundle's own list. The subject's role is their prefix. */
static void compare_roles(subject about, const debug_entry *host, const debug_entry *device) {
  for (const debug_entry *a = host, *b = device;;) {
    a = next_child(host, a);
    b = next_child(device, b);
    if (!a && !b) return;
    if (!a || !b || !equal(a->name, b->name) || !equal(a->type->tag, b->type->tag)) {
      note_difference(about, OTHER_ROLES_DEED);
      return;
    }
    subject part = about;
    if (equal(a->type->tag, "pointer_type")) {
      part.role = format("%s%s", about.role, a->name);
      compare_role(part, a->type->type, b->type->type);
    } else if (ends_with(a->name, BUNDLE_SUFFIX)) {
      part.role = format("%s%.*s.", about.role, (int)(strlen(a->name) - strlen(BUNDLE_SUFFIX)), a->name);
      compare_roles(part, a->type, b->type);
    }
  }
}

word_list compare_members(word_list host, const device_pass *pass, const char *name) {
  const pid_t preprocessor =
      start_compiler(host, "-w -DTEFF_TYPE_PASS_ -E -o", "host_types.i", "c", pass->source, "types.log");
  const char *device_object = compile_device_types(pass), *text = scratch_path("host_types.i");
  bool compiled = succeeded(preprocessor);
  if (compiled) {
    empty_functions(text);
    compiled = succeeded(
        start_compiler(host, "-w -O1 -g2 -gdwarf-5 -gno-split-dwarf -fno-debug-types-section -fno-lto -c -o",
                       "host_types.o", "cpp-output", text, "types.log"));
  }
  if (!compiled)
    fail("cannot compile the declarations of %s:\n%s", name, read_file(scratch_path("types.log")).data);

  const debug_entry *ours = read_debug_info(scratch_path("host_types.o")),
                    *theirs = read_debug_info(device_object);
  word_list notes = {0};
  bool found = false;
  EACH_CHILD(b, theirs) {
    if (!starts_with(b->name, KERNEL_PREFIX)) continue;
    found = true;
    EACH_CHILD(a, ours) {
      if (equal(a->name, b->name))
        compare_roles((subject){&notes, a->name + strlen(KERNEL_PREFIX), ""}, a->type, b->type);
    }
  }
  if (!found) fail("readelf cannot read clang's DWARF 5; install a later binutils");
  return notes;
}
