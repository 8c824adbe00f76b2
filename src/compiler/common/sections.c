#include "compiler/common/sections.h"
#include <elf.h>
#include <string.h>

static byte_range part(byte_range file, uint64_t offset, uint64_t size) {
  if (offset > file.size || size > file.size - offset) fail("an ELF file is cut short");
  return (byte_range){file.data + offset, size};
}

static Elf64_Shdr section_header(byte_range file, const Elf64_Ehdr *header, uint64_t index) {
  Elf64_Shdr section;
  memcpy(&section, part(file, header->e_shoff + index * sizeof section, sizeof section).data, sizeof section);
  return section;
}

/* All zero if the file is not 64-bit ELF. */
static Elf64_Ehdr file_header(byte_range file) {
  Elf64_Ehdr header = {0};
  if (file.size >= sizeof header && memcmp(file.data, ELFMAG, SELFMAG) == 0 &&
      file.data[EI_CLASS] == ELFCLASS64)
    memcpy(&header, file.data, sizeof header);
  return header;
}

bool is_relocatable(byte_range file) { return file_header(file).e_type == ET_REL; }

static Elf64_Shdr find_section(byte_range file, const char *name) {
  const Elf64_Ehdr header = file_header(file);
  if (!header.e_shoff) return (Elf64_Shdr){0};

  /* Numbers too large for the file header are kept in section zero. */
  Elf64_Shdr first = section_header(file, &header, 0);
  uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
  Elf64_Shdr names =
      section_header(file, &header, header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx);
  for (uint64_t i = 1; i < count; i++) {
    Elf64_Shdr section = section_header(file, &header, i);
    if (equal(part(file, names.sh_offset + section.sh_name, 1).data, name)) return section;
  }
  return (Elf64_Shdr){0};
}

byte_range elf_section(byte_range file, const char *name) {
  const Elf64_Shdr section = find_section(file, name);
  return section.sh_type == SHT_NULL ? (byte_range){0} : part(file, section.sh_offset, section.sh_size);
}

uint64_t elf_section_address(byte_range file, const char *name) { return find_section(file, name).sh_addr; }

symbol_list elf_symbols(byte_range file) {
  const byte_range table = elf_section(file, ".symtab"), names = elf_section(file, ".strtab");
  symbol_list all = {0};
  const char *source = NULL;
  for (size_t offset = 0; offset + sizeof(Elf64_Sym) <= table.size; offset += sizeof(Elf64_Sym)) {
    Elf64_Sym next;
    memcpy(&next, table.data + offset, sizeof next);
    const char *name = part(names, next.st_name, 1).data;
    const unsigned kind = ELF64_ST_TYPE(next.st_info);
    if (kind == STT_FILE) source = *name ? name : NULL;
    if (!*name || (kind != STT_FUNC && kind != STT_OBJECT && next.st_shndx != SHN_UNDEF)) continue;
    *APPEND(all.item, all.count) = (elf_symbol){format("%.*s", (int)strcspn(name, "@"), name),
                                                ELF64_ST_BIND(next.st_info) == STB_LOCAL ? source : NULL,
                                                next.st_value,
                                                next.st_size,
                                                next.st_shndx != SHN_UNDEF,
                                                kind == STT_FUNC};
  }
  return all;
}
