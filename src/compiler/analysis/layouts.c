/* Compares what the two compilers recorded of each kernel's types. */
#include "compiler/analysis/member_notes.h"
#include "compiler/analysis/refusal.h"
#include <inttypes.h>
#include <string.h>

typedef struct {
  const char *id;
  uint64_t size, alignment;
} record;

static record take_record(byte_range *rest) {
  record next = {.id = rest->data};
  size_t text = strnlen(rest->data, rest->size) + 1, whole = text + sizeof next.size + sizeof next.alignment;
  if (whole > rest->size) fail("an object's " LAYOUT_SECTION " section is damaged; compile it again");
  memcpy(&next.size, rest->data + text, sizeof next.size);
  memcpy(&next.alignment, rest->data + text + sizeof next.size, sizeof next.alignment);
  *rest = (byte_range){rest->data + whole, rest->size - whole};
  return next;
}

static refusal compare(const teff_gpu_layout_ *device, record host) {
  if (host.size == device->size && host.alignment == device->alignment) return (refusal){0};
  return (refusal){
      .deed = format("takes '%s' of type '%s', which has size %" PRIu64 " and alignment %" PRIu64
                     " for the host's compiler, but %" PRIu64 " and %" PRIu64
                     " for clang, which compiles for the GPU",
                     device->role, device->type, host.size, host.alignment, device->size, device->alignment),
      .cure =
          "keep _Atomic structs, and members that depend on the compiler or its options, out of the type"};
}

static bool check_kernel(kernel *source, const record *host, size_t count) {
  refusal_list found = {0};
  const word_list differences = member_differences(source);
  const refusal other_roles = {.deed = OTHER_ROLES_DEED, .cure = "take the #if out of its list of roles"};
  if (count != source->layout_count || has_word(differences, OTHER_ROLES_DEED)) {
    add_refusal(&found, other_roles);
  } else {
    for (size_t i = 0; i < count; i++) add_refusal(&found, compare(&source->layouts[i], host[i]));
    for (size_t i = 0; i < differences.count; i++)
      add_refusal(&found,
                  (refusal){.deed = differences.item[i],
                            .cure = "keep #if, _Atomic structs and scalar_storage_order out of the type"});
  }
  if (!source->home->wants_gpu) {
    source->is_dropped = found.count;
    return true;
  }
  for (const target *const *next = targets; *next; next++)
    if (source->block_size > (*next)->largest_block)
      add_refusal(&found,
                  (refusal){.deed = format("takes %" PRIu64 " bytes of arguments, and a GPU at most %" PRIu64,
                                           source->block_size, (*next)->largest_block),
                            .cure = "put the large values in a view"});
  report_refusals(source, found);
  return !found.count;
}

/* A kernel that the user hid from the device pass runs on the host. One that clang lost is an error. */
static bool check_absent(const program *whole, const char *id) {
  for (const unit *home = whole->units; home < whole->units + whole->unit_count; home++) {
    if (!*home->complaint || !home->wants_gpu || !starts_with(id, home->name)) continue;
    static const unit *explained;
    fprintf(stderr,
            "teffcc: error: %s: kernel '%s' has no GPU code, because clang cannot compile it:\n%s"
            "  cure: write it in C that clang also takes, or keep the rest from clang with #ifndef "
            "TEFF_DEVICE_PASS\n",
            home->source, id + strlen(home->name) + 1, home == explained ? "  see above\n" : home->complaint);
    explained = home;
    return false;
  }
  return true;
}

bool check_layouts(const program *whole, byte_range file) {
  bool agree = true;
  for (byte_range rest = elf_section(file, LAYOUT_SECTION); rest.size;) {
    record head = take_record(&rest), *roles = NULL;
    size_t count = 0, found = 0;
    while (rest.size && !*rest.data) *APPEND(roles, count) = take_record(&rest);
    while (found < whole->kernel_count && !equal(whole->kernels[found].id, head.id)) found++;
    agree &= found < whole->kernel_count ? check_kernel(&whole->kernels[found], roles, count)
                                         : check_absent(whole, head.id);
  }
  return agree;
}
