#include "backend/cpu/loader.h"

#include "backend/cpu/sleef.h"
#include "jit/cpu_image.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* Only their addresses are taken. The assembler's names keep these declarations apart from the compiler's
 * own. */
#define DECLARE(name) void import_##name(void) __asm__(#name);
#define DECLARE_BOTH(name) DECLARE(name) DECLARE(name##f)
CPU_MATH_IMPORTS(DECLARE_BOTH)
CPU_OTHER_IMPORTS(DECLARE)

static any_function *find_import(const char *name) {
#define LOOK_AT(function) \
  if (strcmp(name, #function) == 0) return import_##function;
#define LOOK_AT_BOTH(function) LOOK_AT(function) LOOK_AT(function##f)
  CPU_MATH_IMPORTS(LOOK_AT_BOTH)
  CPU_OTHER_IMPORTS(LOOK_AT)
  if (strcmp(name, CALL_SLEEF "double") == 0) return (any_function *)call_sleef_double;
  if (strcmp(name, CALL_SLEEF "float") == 0) return (any_function *)call_sleef_float;
  return find_in_sleef(name);
}

static bool apply_fixups(char *code, const char *fixups, uint32_t count) {
  for (uint32_t k = 0; k < count; k++) {
    cpu_fixup fixup;
    memcpy(&fixup, fixups + k * sizeof fixup, sizeof fixup);
    const uintptr_t address = *fixup.name ? (uintptr_t)find_import(fixup.name) : (uintptr_t)code;
    if (!address) return false;
    uintptr_t pointer;
    memcpy(&pointer, code + fixup.offset, sizeof pointer);
    pointer += address;
    memcpy(code + fixup.offset, &pointer, sizeof pointer);
  }
  return true;
}

bool load_image(const char *image, tile_loop **loop) {
  cpu_image_header header;
  memcpy(&header, image, sizeof header);
  const char *fixups = image + sizeof header;
  char *code = mmap(NULL, header.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (code == MAP_FAILED) return false;
  memcpy(code, fixups + header.fixup_count * sizeof(cpu_fixup), header.size);
  const bool is_whole = apply_fixups(code, fixups, header.fixup_count);
  if (is_whole && mprotect(code, header.size, PROT_READ | PROT_EXEC) == 0) {
    __builtin___clear_cache(code, code + header.size);
    const char *entry = code + header.entry;
    memcpy((void *)loop, (const void *)&entry, sizeof entry);
    return true;
  }
  const bool is_short = is_whole && errno == ENOMEM;
  munmap(code, header.size);
  *loop = NULL;
  return !is_short;
}
