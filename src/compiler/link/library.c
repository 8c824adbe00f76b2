/* The device library, which is part of this program, so that one file is all that a compute node needs. */
#include "compiler/link/program.h"

typedef struct {
  const char *target, *name, *begin, *end; /* the first is empty for a portable part */
} library_part;

/* The build lists the parts as PART(target, name, path). Each may use only those after it. */
#define PART(target, name, path)                                                      \
  __asm__(".pushsection .rodata\n.balign 8\nbegin_" #target #name ": .incbin \"" path \
          "\"\nend_" #target #name ":\n.popsection");                                 \
  extern __attribute__((visibility("hidden"))) const char begin_##target##name[], end_##target##name[];
#include "library_parts.h"
#undef PART

static const library_part parts[] = {
#define PART(target, name, path) {#target, #name, begin_##target##name, end_##target##name},
#include "library_parts.h"
};

static void add_parts(program *whole, const char *owner) {
  for (const library_part *part = parts; part < parts + COUNT_OF(parts); part++)
    if (equal(part->target, owner))
      *APPEND(whole->units, whole->unit_count) =
          (unit){.name = "library",
                 .source = part->name,
                 .complaint = "",
                 .bitcode = {part->begin, (size_t)(part->end - part->begin)},
                 .is_library = true};
}

void add_library_units(program *whole, const target *chosen) {
  add_parts(whole, "");
  if (chosen) add_parts(whole, chosen->name);
}

const program *cpu_library(void) {
  static program library;
  if (!library.unit_count) {
    add_parts(&library, "cpu");
    list_symbols(&library);
  }
  return &library;
}

const program *device_library(const target *chosen) {
  static program library;
  static const target *listed;
  if (listed != chosen) {
    library = (program){0};
    add_library_units(&library, listed = chosen);
    list_symbols(&library);
  }
  return &library;
}
