#include "compiler/common/sections.h"
#include "compiler/link/program.h"
#include <llvm-c/BitReader.h>
#include <stdlib.h>
#include <string.h>

#define ROOT_PREFIX "teff_root_"

/* The members of teff_gpu_root_ and teff_gpu_layout_. */
enum {
  ROOT_NAME,
  ROOT_FILE,
  ROOT_LINE,
  ROOT_BLOCK_SIZE,
  ROOT_BLOCK_ALIGNMENT,
  ROOT_LAYOUTS,
  ROOT_ARGUMENTS_OFFSET,
  ROOT_TRAITS,
  ROOT_RANK,
  ROOT_PARTIAL_SIZE,
  ROOT_PARTS
};
enum { LAYOUT_ROLE, LAYOUT_TYPE, LAYOUT_SIZE, LAYOUT_ALIGNMENT, LAYOUT_OFFSET, LAYOUT_NESTED };

/* A function with several versions, as from target_clones, is its default version on the GPU. */
static void choose_default_versions(LLVMModuleRef module) {
  for (LLVMValueRef chooser; (chooser = LLVMGetFirstGlobalIFunc(module));) {
    const char *name = format("%.*s", (int)strcspn(name_of(chooser), "."), name_of(chooser));
    const char *prefix = format("%s.default", name);
    LLVMValueRef chosen = NULL;
    EACH_FUNCTION(function, module) {
      if (starts_with(name_of(function), prefix)) chosen = function;
    }
    if (!chosen) chosen = LLVMAddFunction(module, "", LLVMGlobalGetValueType(chooser));
    LLVMReplaceAllUsesWith(chooser, chosen);
    LLVMEraseGlobalIFunc(chooser);
    set_name(chosen, name);
  }
}

static LLVMMemoryBufferRef buffer_of(const unit *source) {
  return LLVMCreateMemoryBufferWithMemoryRange(source->bitcode.data, source->bitcode.size, source->source,
                                               false);
}

LLVMModuleRef open_unit(const unit *source, LLVMContextRef context) {
  LLVMModuleRef module;
  if (LLVMGetBitcodeModuleInContext2(context, buffer_of(source), &module))
    fail("cannot read the device code of %s", source->source);
  choose_default_versions(module);
  return module;
}

LLVMModuleRef read_whole_unit(const unit *source) {
  LLVMModuleRef module;
  if (LLVMParseBitcodeInContext2(LLVMGetGlobalContext(), buffer_of(source), &module))
    fail("cannot read the device code of %s", source->source);
  return module;
}

static void read_units(program *whole, byte_range section, bool for_gpu) {
  for (const char *next = section.data, *end = next + section.size; next < end;) {
    unit_header header = {0};
    size_t left = (size_t)(end - next);
    if (left >= sizeof header) memcpy(&header, next, sizeof header);
    if (memcmp(header.magic, UNIT_MAGIC, sizeof header.magic) != 0 ||
        sizeof header + header.source_size + header.notes_size + header.bitcode_size > left)
      fail("an object was compiled by another version of teffcc, or is damaged; compile it again");
    unit found = {.name = format("%s", header.name), .source = next + sizeof header};
    found.complaint = found.source + header.source_size;
    const size_t complaint_size = strlen(found.complaint) + 1;
    found.member_notes = (byte_range){found.complaint + complaint_size, header.notes_size - complaint_size};
    found.bitcode = (byte_range){found.complaint + header.notes_size, header.bitcode_size};
    found.wants_lines = header.wants_lines;
    found.tests_pass = header.tests_pass;
    found.wants_gpu = header.wants_gpu && for_gpu && targets[0];
    found.wants_plain_loops = header.wants_plain_loops;
    found.may_fuse = header.may_fuse;
    found.wants_report = header.wants_report;
    found.hides_statics = header.hides_statics;
    const bool options[] = {found.tests_pass, found.wants_gpu, found.wants_plain_loops, found.may_fuse,
                            found.hides_statics};
    found.contents = add_to_digest(add_to_digest(EMPTY_DIGEST, found.bitcode.data, found.bitcode.size),
                                   options, sizeof options);
    /* A kernel finds a static variable by the name of its file. */
    found.contents = add_to_digest(found.contents, basename(found.source), strlen(basename(found.source)));
    *APPEND(whole->units, whole->unit_count) = found;
    next = found.bitcode.data + found.bitcode.size;
  }
}

static uint64_t integer_member(LLVMValueRef aggregate, unsigned index) {
  return LLVMConstIntGetZExtValue(LLVMGetAggregateElement(aggregate, index));
}

static const char *string_member(LLVMValueRef aggregate, unsigned index) {
  const char *text = string_of(LLVMGetAggregateElement(aggregate, index));
  return text ? text : "";
}

/* Flattens bundles, so that every offset is from the start of the block. */
static void read_layouts(kernel *found, LLVMValueRef list, const char *prefix, int64_t start) {
  LLVMValueRef next;
  for (unsigned i = 0; !LLVMIsNull(next = LLVMGetAggregateElement(LLVMGetInitializer(list), i)); i++) {
    const char *role = format("%s%s", prefix, string_member(next, LAYOUT_ROLE));
    int64_t offset = (int64_t)integer_member(next, LAYOUT_OFFSET);
    LLVMValueRef nested = LLVMGetAggregateElement(next, LAYOUT_NESTED);
    if (!LLVMIsNull(nested))
      read_layouts(found, nested, format("%s.", role), start + offset);
    else
      *APPEND(found->layouts, found->layout_count) =
          (teff_gpu_layout_){role,
                             string_member(next, LAYOUT_TYPE),
                             integer_member(next, LAYOUT_SIZE),
                             integer_member(next, LAYOUT_ALIGNMENT),
                             offset < 0 ? offset : start + offset,
                             NULL,
                             NULL};
  }
}

static kernel read_root(LLVMValueRef root, const unit *home) {
  LLVMValueRef members = LLVMGetInitializer(root);
  kernel found = {.name = string_member(members, ROOT_NAME),
                  .file = string_member(members, ROOT_FILE),
                  .line = integer_member(members, ROOT_LINE),
                  .id = format("%s", name_of(root) + strlen(ROOT_PREFIX)),
                  .home = home,
                  .block_size = integer_member(members, ROOT_BLOCK_SIZE),
                  .block_alignment = integer_member(members, ROOT_BLOCK_ALIGNMENT),
                  .arguments_offset = integer_member(members, ROOT_ARGUMENTS_OFFSET),
                  .traits = integer_member(members, ROOT_TRAITS),
                  .rank = integer_member(members, ROOT_RANK),
                  .partial_size = integer_member(members, ROOT_PARTIAL_SIZE)};
  for (unsigned part = 0; part < TEFF_GPU_PARTS_; part++)
    found.parts[part] =
        format("%s", name_of(LLVMGetAggregateElement(LLVMGetAggregateElement(members, ROOT_PARTS), part)));
  read_layouts(&found, LLVMGetAggregateElement(members, ROOT_LAYOUTS), "", 0);
  return found;
}

static void read_symbols(program *whole, unit *home) {
  /* In the global context, type names from one file would change the text, and so the key, of another's. */
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = open_unit(home, context);
  home->data_layout = format("%s", LLVMGetDataLayoutStr(module));
  value_list globals = globals_of(module);
  for (size_t i = 0; i < globals.count; i++) {
    LLVMValueRef global = globals.item[i];
    LLVMLinkage linkage = LLVMGetLinkage(global);
    if (LLVMIsDeclaration(global) || is_local(global) || linkage == LLVMAvailableExternallyLinkage) continue;
    if (starts_with(name_of(global), ROOT_PREFIX))
      *APPEND(whole->kernels, whole->kernel_count) = read_root(global, home);
    else
      *APPEND(whole->symbols, whole->symbol_count) =
          (symbol){format("%s", name_of(global)), home, linkage != LLVMExternalLinkage};
  }
  LLVMContextDispose(context);
}

/* As on the host: the program before the library, strong before weak, and then the order of the link. */
static int compare_symbols(const void *left, const void *right) {
  const symbol *a = left, *b = right;
  if (!equal(a->name, b->name)) return strcmp(a->name, b->name);
  if (a->home->is_library != b->home->is_library) return a->home->is_library - b->home->is_library;
  if (a->is_weak != b->is_weak) return a->is_weak - b->is_weak;
  return (a->home > b->home) - (a->home < b->home);
}

/* An object that is linked twice must define its kernels once. */
static bool is_repeat(const program *whole, const unit *later) {
  for (const unit *earlier = whole->units; earlier < later; earlier++)
    if (!later->is_library && equal(earlier->name, later->name)) {
      if (same_digest(earlier->contents, later->contents)) return true;
      fail("two different objects were made from %s by the same command; give them different names with -o",
           later->source);
    }
  return false;
}

void list_symbols(program *whole) {
  for (unit *next = whole->units; next < whole->units + whole->unit_count; next++)
    if (next->bitcode.size && !is_repeat(whole, next)) read_symbols(whole, next);
  if (whole->symbols) qsort(whole->symbols, whole->symbol_count, sizeof *whole->symbols, compare_symbols);
}

program read_program(byte_range file, bool for_gpu) {
  program whole = {0};
  read_units(&whole, elf_section(file, UNIT_SECTION), for_gpu);
  add_library_units(&whole, NULL);
  list_symbols(&whole);
  return whole;
}

static int compare_name(const void *name, const void *entry) {
  return strcmp(name, ((const symbol *)entry)->name);
}

const unit *find_definition(const program *whole, const char *name) {
  const symbol *found = bsearch(name, whole->symbols, whole->symbol_count, sizeof *found, compare_name);
  while (found && found > whole->symbols && equal(found[-1].name, name)) found--;
  return found ? found->home : NULL;
}
