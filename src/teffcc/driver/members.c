/* Compares where the two compilers put the members of the structs that kernels take. C cannot list a struct's
 * members, but debug information does. So each compiler compiles the file's declarations once more, with a
 * variable for each kernel whose type leads to the types of its roles (teff/detail/gpu_code.h). */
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

static void compare_role(const char *subject, const char *role, const debug_entry *host,
                         const debug_entry *device) {
  /* The link reports types of different sizes. */
  if (bare(host)->bits != bare(device)->bits) return;
  word_list first = {0}, second = {0};
  describe(&first, host, role, 0, 0, 1);
  describe(&second, device, role, 0, 0, 1);
  for (size_t i = 0; i < first.count || i < second.count; i++) {
    const char *a = i < first.count ? first.item[i] : "nothing",
               *b = i < second.count ? second.item[i] : "nothing";
    if (!equal(a, b))
      fail("%s takes '%s', whose members differ between the two compilers\n"
           "  the host's compiler has %s\n"
           "  clang, which compiles for the GPU, has %s\n"
           "  cure: keep #if, _Atomic structs and scalar_storage_order out of the type",
           subject, role, a, b);
  }
}

/* A member is a pointer to a role's type, or a bundle's own list. */
static void compare_roles(const char *subject, const char *prefix, const debug_entry *host,
                          const debug_entry *device) {
  for (const debug_entry *a = host, *b = device;;) {
    a = next_child(host, a);
    b = next_child(device, b);
    if (!a && !b) return;
    if (!a || !b || !equal(a->name, b->name) || !equal(a->type->tag, b->type->tag))
      fail("%s has other roles for the host's compiler than for clang\n"
           "  cure: take the #if out of its list of roles",
           subject);
    if (equal(a->type->tag, "pointer_type"))
      compare_role(subject, format("%s%s", prefix, a->name), a->type->type, b->type->type);
    else if (ends_with(a->name, BUNDLE_SUFFIX))
      compare_roles(subject,
                    format("%s%.*s.", prefix, (int)(strlen(a->name) - strlen(BUNDLE_SUFFIX)), a->name),
                    a->type, b->type);
  }
}

void compare_members(word_list host, const device_pass *pass, const char *name) {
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
  bool found = false;
  EACH_CHILD(b, theirs) {
    if (!starts_with(b->name, KERNEL_PREFIX)) continue;
    found = true;
    EACH_CHILD(a, ours) {
      if (equal(a->name, b->name))
        compare_roles(format("%s: kernel '%s'", name, a->name + strlen(KERNEL_PREFIX)), "", a->type, b->type);
    }
  }
  if (!found) fail("readelf cannot read clang's DWARF 5; install a later binutils");
}
