/* Links the object file that LLVM makes into one block of memory, so that libteff needs no linker. */
#include "compiler/cpu/machine.h"
#include "jit/cpu_image.h"
#include <elf.h>
#include <string.h>

/* A stub jumps to the address in the slot that ends it. */
enum { STUB_BYTES = 16, SLOT_IN_STUB = 8 };
#ifdef __x86_64__
static const unsigned char stub_code[SLOT_IN_STUB] = {0xFF, 0x25, 2, 0, 0, 0, 0xCC, 0xCC};
#else
static const unsigned char stub_code[SLOT_IN_STUB] = {0x50, 0, 0, 0x58, 0, 2, 0x1F, 0xD6};
#endif

typedef struct {
  const char *file, *names;
  const Elf64_Shdr *sections;
  const Elf64_Sym *symbols;
  size_t section_count, symbol_count;
  uint64_t *places, *stubs; /* in the image, by section and by symbol */
  char *bytes;
  uint64_t size;
  cpu_fixup *fixups;
  size_t fixup_count;
  bool has_failed;
} linker;

bool can_import(const char *name) {
#define WITH_FLOAT(function) #function " " #function "f "
#define ALONE(function) #function " "
  return matches(name, CPU_MATH_IMPORTS(WITH_FLOAT) CPU_OTHER_IMPORTS(ALONE) CALL_SLEEF
                 "* " SLEEF_PREFIX "* " SCALAR_SLEEF_PREFIX "*");
}

static uint64_t reserve(linker *state, uint64_t size, uint64_t alignment) {
  const uint64_t start = alignment ? (state->size + alignment - 1) / alignment * alignment : state->size;
  state->size = start + size;
  return start;
}

static bool is_import(const linker *state, size_t symbol) {
  return state->symbols[symbol].st_shndx == SHN_UNDEF;
}

static uint64_t place_of(const linker *state, size_t symbol) {
  return state->places[state->symbols[symbol].st_shndx] + state->symbols[symbol].st_value;
}

static void add_pointer(linker *state, uint64_t place, size_t symbol, int64_t addend) {
  cpu_fixup *fixup = APPEND(state->fixups, state->fixup_count);
  fixup->offset = (uint32_t)place;
  const uint64_t value = (is_import(state, symbol) ? 0 : place_of(state, symbol)) + (uint64_t)addend;
  memcpy(state->bytes + place, &value, sizeof value);
  if (!is_import(state, symbol)) return;
  const char *name = state->names + state->symbols[symbol].st_name;
  state->has_failed |=
      !can_import(name) || snprintf(fixup->name, sizeof fixup->name, "%s", name) >= (int)sizeof fixup->name;
}

static uint64_t stub_for(linker *state, size_t symbol) {
  if (!state->stubs[symbol]) {
    state->stubs[symbol] = reserve(state, STUB_BYTES, STUB_BYTES);
    memcpy(state->bytes + state->stubs[symbol], stub_code, sizeof stub_code);
    add_pointer(state, state->stubs[symbol] + SLOT_IN_STUB, symbol, 0);
  }
  return state->stubs[symbol];
}

static void set_bits(const linker *state, uint64_t place, unsigned first, unsigned count, uint64_t value) {
  uint32_t word;
  memcpy(&word, state->bytes + place, sizeof word);
  const uint32_t mask = (uint32_t)(((uint64_t)1 << count) - 1) << first;
  word = (word & ~mask) | ((uint32_t)value << first & mask);
  memcpy(state->bytes + place, &word, sizeof word);
}

static void set_low_address(const linker *state, uint64_t place, uint64_t target, unsigned scale) {
  set_bits(state, place, 10, 12, (target & 0xFFF) >> scale);
}

/* The two processors' numbers for relocations do not overlap. */
static void relocate(linker *state, uint64_t place, const Elf64_Rela *entry) {
  const size_t symbol = ELF64_R_SYM(entry->r_info), type = ELF64_R_TYPE(entry->r_info);
  if (type == R_X86_64_64 || type == R_AARCH64_ABS64) {
    add_pointer(state, place, symbol, entry->r_addend);
    return;
  }
  const bool wants_slot = type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX ||
                          type == R_X86_64_REX_GOTPCRELX || type == R_AARCH64_ADR_GOT_PAGE ||
                          type == R_AARCH64_LD64_GOT_LO12_NC;
  const uint64_t target = (uint64_t)entry->r_addend + (wants_slot ? stub_for(state, symbol) + SLOT_IN_STUB
                                                       : is_import(state, symbol) ? stub_for(state, symbol)
                                                                                  : place_of(state, symbol));
  const uint64_t pages = (target >> 12) - (place >> 12);
  switch (type) {
  case R_X86_64_PC32:
  case R_X86_64_PLT32:
  case R_X86_64_GOTPCREL:
  case R_X86_64_GOTPCRELX:
  case R_X86_64_REX_GOTPCRELX:
  case R_AARCH64_PREL32: set_bits(state, place, 0, 32, target - place); break;
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26: set_bits(state, place, 0, 26, (target - place) >> 2); break;
  case R_AARCH64_ADR_GOT_PAGE:
  case R_AARCH64_ADR_PREL_PG_HI21:
    set_bits(state, place, 29, 2, pages);
    set_bits(state, place, 5, 19, pages >> 2);
    break;
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC: set_low_address(state, place, target, 0); break;
  case R_AARCH64_LDST16_ABS_LO12_NC: set_low_address(state, place, target, 1); break;
  case R_AARCH64_LDST32_ABS_LO12_NC: set_low_address(state, place, target, 2); break;
  case R_AARCH64_LD64_GOT_LO12_NC:
  case R_AARCH64_LDST64_ABS_LO12_NC: set_low_address(state, place, target, 3); break;
  case R_AARCH64_LDST128_ABS_LO12_NC: set_low_address(state, place, target, 4); break;
  default: state->has_failed = true;
  }
}

static const void *contents_of(const linker *state, const Elf64_Shdr *section) {
  return state->file + section->sh_offset;
}

static void lay_out(linker *state) {
  state->places = NEW_ARRAY(uint64_t, state->section_count);
  for (size_t k = 0; k < state->section_count; k++) {
    const Elf64_Shdr *section = &state->sections[k];
    if (section->sh_flags & SHF_ALLOC)
      state->places[k] = reserve(state, section->sh_size, section->sh_addralign);
    if (section->sh_type != SHT_SYMTAB) continue;
    state->symbols = contents_of(state, section);
    state->symbol_count = section->sh_size / sizeof(Elf64_Sym);
    state->names = contents_of(state, &state->sections[section->sh_link]);
  }
  if (!state->symbols) fail("LLVM made an object with no symbols");
  state->stubs = NEW_ARRAY(uint64_t, state->symbol_count);
  state->bytes = NEW_ARRAY(char, state->size + (state->symbol_count + 1) * STUB_BYTES);
  for (size_t k = 0; k < state->section_count; k++)
    if ((state->sections[k].sh_flags & SHF_ALLOC) && state->sections[k].sh_type != SHT_NOBITS)
      memcpy(state->bytes + state->places[k], contents_of(state, &state->sections[k]),
             state->sections[k].sh_size);
}

byte_range emit_cpu_image(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *entry) {
  LLVMMemoryBufferRef object;
  char *error;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &error, &object))
    fail_in_llvm(error);
  const size_t size = LLVMGetBufferSize(object);
  const Elf64_Ehdr *file = memcpy(NEW_ARRAY(char, size), LLVMGetBufferStart(object), size);
  linker state = {.file = (const char *)file, .section_count = file->e_shnum};
  state.sections = (const void *)(state.file + file->e_shoff);
  lay_out(&state);
  for (const Elf64_Shdr *section = state.sections; section < state.sections + state.section_count;
       section++) {
    if (section->sh_type != SHT_RELA || !(state.sections[section->sh_info].sh_flags & SHF_ALLOC)) continue;
    const Elf64_Rela *entries = contents_of(&state, section);
    for (size_t k = 0; k < section->sh_size / sizeof *entries; k++)
      relocate(&state, state.places[section->sh_info] + entries[k].r_offset, &entries[k]);
  }
  cpu_image_header header = {(uint32_t)state.fixup_count, (uint32_t)state.size, 0};
  for (size_t symbol = 0; symbol < state.symbol_count; symbol++)
    if (equal(state.names + state.symbols[symbol].st_name, entry))
      header.entry = (uint32_t)place_of(&state, symbol);
  if (state.has_failed) return bytes_of("");
  return concatenated((const byte_range[]){{(const char *)&header, sizeof header},
                                           {state.fixups ? (const char *)state.fixups : "",
                                            state.fixup_count * sizeof(cpu_fixup)},
                                           {state.bytes, state.size}},
                      3);
}
