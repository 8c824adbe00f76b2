/* Compares where the two compilers put the members of the structs that kernels take. C cannot list a struct's
 * members, but debug information does. Each object has a variable for each kernel, whose type leads to the
 * types of its roles. The link gets the outcome as notes, with the names of the members that a refusal may
 * need. */
#include "compiler/common/sections.h"
#include "compiler/front/teff_front.h"
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#define KERNEL_PREFIX "teff_types_of_"
#define BUNDLE_SUFFIX "_fields_"

#define EACH_CHILD(child, parent)                                                     \
  for (Dwarf_Die child, *more = dwarf_child(&(parent), &child) ? NULL : &child; more; \
       more = dwarf_siblingof(&child, &child) ? NULL : more)

/* An attribute that is missing reads as zero. */
static long number_of(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value) ? 0 : (long)value;
}

static const char *name_of(Dwarf_Die entry) { return dwarf_diename(&entry) ? dwarf_diename(&entry) : ""; }

/* The type of a variable or member, or what an array or pointer is of, without typedefs and qualifiers. */
static Dwarf_Die type_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (!dwarf_formref_die(dwarf_attr(&entry, DW_AT_type, &attribute), &type) || dwarf_peel_type(&type, &type))
    fail("the debug information has no type for '%s'", name_of(entry));
  return type;
}

static bool is(Dwarf_Die entry, int tag) { return dwarf_tag(&entry) == tag; }
static bool has_members(Dwarf_Die type) {
  return is(type, DW_TAG_structure_type) || is(type, DW_TAG_union_type);
}

static long bytes_in(Dwarf_Die type) {
  Dwarf_Word size;
  return dwarf_aggregate_size(&type, &size) ? 0 : (long)size;
}

/* In bits. Older versions of clang count a bit-field's from the high end of the word that holds it. */
static long position_of(Dwarf_Die member) {
  const long start = 8 * number_of(member, DW_AT_data_member_location);
  if (!dwarf_hasattr(&member, DW_AT_bit_offset)) return start + number_of(member, DW_AT_data_bit_offset);
  return start + 8 * number_of(member, DW_AT_byte_size) - number_of(member, DW_AT_bit_offset) -
         number_of(member, DW_AT_bit_size);
}

/* `width` is a bit-field's, or zero. */
static const char *kind_of(Dwarf_Die type, long width) {
  if (is(type, DW_TAG_pointer_type)) return "pointer";
  if (has_members(type)) return format("%ld-byte struct", bytes_in(type));
  const long encoding = number_of(type, DW_AT_encoding);
  return format("%s%ld-bit %s", number_of(type, DW_AT_endianity) == DW_END_big ? "big-endian " : "",
                width ? width : 8 * bytes_in(type),
                encoding == DW_ATE_float           ? "real"
                : encoding == DW_ATE_complex_float ? "complex"
                                                   : "integer");
}

/* Adds a line for each number or pointer in a type. An array's first element stands for all. */
static void describe(word_list *lines, Dwarf_Die type, const char *path, long position, long width) {
  const long size = bytes_in(type);
  while (is(type, DW_TAG_array_type)) type = type_of(type);
  const long stride = bytes_in(type), count = stride ? size / stride : 1;
  const char *place = position % 8 ? format("bit %ld", position) : format("byte %ld", position / 8);
  if (count != 1)
    ADD(lines, format("'%s', an array of %ld %ss at %s", path, count, kind_of(type, 0), place));
  else if (!has_members(type))
    ADD(lines, format("'%s', a %s at %s", path, kind_of(type, width), place));
  EACH_CHILD(member, type) {
    if (!is(member, DW_TAG_member)) continue;
    /* Each compiler's own headers, such as stdatomic.h, have their own reserved names. */
    const char *name = name_of(member);
    describe(lines, type_of(member), !*name || *name == '_' ? path : format("%s.%s", path, name),
             position + position_of(member), number_of(member, DW_AT_bit_size));
  }
}

typedef struct {
  const char *kernel, *role;
} subject;

static void note_difference(subject about, const char *deed) {
  printf(DIFFERENCE_NOTE "\t%s\t%s\t%s\n", about.kernel, about.role, deed);
}

/* Notes the members that can hold an address. */
static void note_members(subject about, Dwarf_Die type, const char *path, long start) {
  const long size = bytes_in(type), encoding = number_of(type, DW_AT_encoding);
  if (size < (long)sizeof(void *) || encoding == DW_ATE_float || encoding == DW_ATE_complex_float) return;
  const bool is_array = is(type, DW_TAG_array_type);
  const char *kind = is_array ? ARRAY_NOTE : is(type, DW_TAG_pointer_type) ? POINTER_NOTE : INTEGER_NOTE;
  if (!has_members(type))
    printf("%s\t%s\t%s\t%s\t%ld\t%ld\t%ld\n", kind, about.kernel, about.role, path, start, size,
           is_array ? bytes_in(type_of(type)) : size);
  if (is_array) note_members(about, type_of(type), format("%s[]", path), start);
  EACH_CHILD(member, type) {
    if (is(member, DW_TAG_member))
      note_members(about, type_of(member), *name_of(member) ? format("%s.%s", path, name_of(member)) : path,
                   start + position_of(member) / 8);
  }
}

static void compare_role(subject about, Dwarf_Die host, Dwarf_Die device) {
  note_members(about, device, about.role, 0);
  /* The link reports types of different sizes. */
  if (bytes_in(host) != bytes_in(device)) return;
  word_list first = {0}, second = {0};
  describe(&first, host, about.role, 0, 0);
  describe(&second, device, about.role, 0, 0);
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

/* A member is a pointer to a role's type, or a bundle's own list. The subject's role is their prefix. Both
 * lists end with a member of the same name, so one that is shorter shows as another name. */
static void compare_roles(subject about, Dwarf_Die host, Dwarf_Die device) {
  Dwarf_Die partner;
  bool has_partner = dwarf_child(&host, &partner) == 0;
  EACH_CHILD(member, device) {
    const char *name = name_of(member);
    Dwarf_Die type = type_of(member);
    if (!has_partner || !equal(name_of(partner), name) || !is(type_of(partner), dwarf_tag(&type))) {
      note_difference(about, OTHER_ROLES_DEED);
      return;
    }
    subject part = about;
    if (is(type, DW_TAG_pointer_type)) {
      part.role = format("%s%s", about.role, name);
      compare_role(part, type_of(type_of(partner)), type_of(type));
    } else if (ends_with(name, BUNDLE_SUFFIX)) {
      part.role = format("%s%.*s.", about.role, (int)(strlen(name) - strlen(BUNDLE_SUFFIX)), name);
      compare_roles(part, type_of(partner), type);
    }
    has_partner = dwarf_siblingof(&partner, &partner) == 0;
  }
}

/* An object's debug information has relocations, which libdwfl applies and libdw alone does not. */
static Dwarf_Die open_unit(const char *object) {
  static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                           .section_address = dwfl_offline_section_address};
  Dwfl *session = dwfl_begin(&callbacks);
  Dwfl_Module *module = dwfl_report_offline(session, object, object, -1);
  Dwarf_Addr bias;
  const Dwarf_Die *unit =
      dwfl_report_end(session, NULL, NULL) ? NULL : dwfl_module_nextcu(module, NULL, &bias);
  if (!unit) fail("cannot read the debug information of %s: %s", object, dwfl_errmsg(-1));
  return *unit;
}

void print_member_notes(const char *host_object, const char *device_object) {
  Dwarf_Die host = open_unit(host_object), device = open_unit(device_object), *kernels = NULL;
  size_t count = 0;
  EACH_CHILD(variable, host) {
    if (starts_with(name_of(variable), KERNEL_PREFIX)) *APPEND(kernels, count) = variable;
  }
  EACH_CHILD(variable, device) {
    const char *name = name_of(variable);
    for (size_t i = 0; i < count && starts_with(name, KERNEL_PREFIX); i++)
      if (equal(name_of(kernels[i]), name))
        compare_roles((subject){name + strlen(KERNEL_PREFIX), ""}, type_of(kernels[i]), type_of(variable));
  }
}
