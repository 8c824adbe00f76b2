/* The table that tells libteff where a program's variables and functions lie. Their addresses are known only
 * after the last link, so that reserves room for the table, which is then written into the file. */
#include "compiler/common/sections.h"
#include "steps.h"
#include <stdlib.h>
#include <string.h>
#include <teff/detail/abi/reach.h>

static int by_address(const void *left, const void *right) {
  const elf_symbol *a = left, *b = right;
  return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                  : (a->size > b->size) - (a->size < b->size);
}

/* The compiler calls a static variable "file.c:name", and needs no other variable's name. */
static const char *name_in_table(const elf_symbol *one) {
  if (one->is_function) return format("%.*s", (int)strcspn(one->name, "."), one->name);
  return one->file ? format("%s:%s", basename(one->file), one->name) : "";
}

static byte_range make_table(symbol_list all, uint64_t address) {
  symbol_list kept = {0};
  for (const elf_symbol *next = all.item; next < all.item + all.count; next++)
    if (next->is_defined && next->size &&
        !(next->is_function && matches(next->name, "teff_* __wrap_* find_next free realloc")))
      *APPEND(kept.item, kept.count) = *next;
  if (kept.count) qsort(kept.item, kept.count, sizeof *kept.item, by_address);
  teff_symbol_ *entries = NEW_ARRAY(teff_symbol_, kept.count);
  byte_range *parts = NEW_ARRAY(byte_range, kept.count + 2);
  const teff_symbols_ head = {kept.count};
  parts[0] = (byte_range){(const char *)&head, sizeof head};
  parts[1] = (byte_range){(const char *)entries, kept.count * sizeof *entries};
  for (size_t i = 0, size = parts[0].size + parts[1].size; i < kept.count; size += parts[2 + i++].size) {
    const char *name = name_in_table(&kept.item[i]);
    entries[i] = (teff_symbol_){(int64_t)(kept.item[i].address - address), kept.item[i].size, (uint32_t)size,
                                kept.item[i].is_function};
    parts[2 + i] = (byte_range){name, strlen(name) + 1};
  }
  return concatenated(parts, kept.count + 2);
}

void reserve_symbol_table(FILE *file, symbol_list symbols) {
  /* The last link adds variables for each kernel. */
  const size_t size = make_table(symbols, 0).size;
  fprintf(
      file,
      "__asm__(\".pushsection " SYMBOL_SECTION ",\\\"a\\\"\\n.balign 8\\n.globl " SYMBOL_TABLE
      "\\n.hidden " SYMBOL_TABLE "\\n" SYMBOL_TABLE
      ": .zero %zu\\n.popsection\");\nextern __attribute__((visibility(\"hidden\"))) const "
      "teff_symbols_ " SYMBOL_TABLE ";\n"
      "__attribute__((constructor(101))) static void teff_note_table(void) { "
      "teff_note_symbols_(&" SYMBOL_TABLE "); }\n"
      "__attribute__((destructor(101))) static void teff_drop_table(void) { teff_drop_symbols_(&" SYMBOL_TABLE
      "); }\n",
      2 * size + 16384);
}

void fill_symbol_table(const char *path) {
  const byte_range program = read_file(path), room = elf_section(program, SYMBOL_SECTION),
                   table = make_table(elf_symbols(program), elf_section_address(program, SYMBOL_SECTION));
  if (table.size > room.size)
    fail("%s has no room for its table of symbols; a linker script must keep the section " SYMBOL_SECTION,
         path);
  FILE *file = fopen(path, "r+b");
  if (!file || fseek(file, room.data - program.data, SEEK_SET)) fail("cannot write to %s", path);
  fwrite(table.data, 1, table.size, file);
  finish_file(file, path);
}
