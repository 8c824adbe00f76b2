#include "compiler/link/shortcuts.h"

#include "jit/cache.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static digest add_text(digest key, const char *text) { return add_to_digest(key, text, strlen(text) + 1); }

/* A compiler that loads LLVM as a library does not change when that does. */
static digest start_key(const char *kind) {
  static digest tools;
  static bool is_known;
  if (!is_known) {
    if (!identify_program("/proc/self/exe", &tools)) fail("cannot find this program: %s", strerror(errno));
    unsigned version[3];
    LLVMGetVersion(&version[0], &version[1], &version[2]);
    tools = add_to_digest(tools, version, sizeof version);
    is_known = true;
  }
  return add_text(tools, kind);
}

byte_range find_entry(digest key) {
  byte_range entry;
  entry.data = find_in_cache(key, &entry.size);
  return entry;
}

digest code_key(LLVMModuleRef gathered, const kernel *source) {
  const byte_range code = bitcode_of(gathered);
  const uint64_t facts[] = {
      source->block_size, source->block_alignment, source->arguments_offset, source->traits,
      source->rank,       source->partial_size};
  digest key = add_to_digest(add_text(start_key("code"), source->name), code.data, code.size);
  key = add_to_digest(key, facts, sizeof facts);
  for (size_t i = 0; i < source->layout_count; i++) {
    const uint64_t place[] = {(uint64_t)source->layouts[i].offset, source->layouts[i].size};
    key = add_to_digest(key, place, sizeof place);
  }
  return key;
}

static digest shortcut_key(const kernel *source) {
  const digest key =
      add_text(start_key(source->home->wants_lines ? "shortcut with lines" : "shortcut"), source->id);
  return add_to_digest(key, &source->home->contents, sizeof source->home->contents);
}

/* A shortcut is this, followed by names that each end with a zero byte. */
typedef struct {
  digest code, definitions;
} shortcut;

static digest definitions_of(const program *whole, byte_range names) {
  digest *homes = NULL;
  size_t count = 0;
  for (const char *name = names.data; name < names.data + names.size; name += strlen(name) + 1) {
    const unit *home = find_definition(whole, name);
    *APPEND(homes, count) = home ? home->contents : (digest){0};
  }
  return add_to_digest(EMPTY_DIGEST, homes, count * sizeof *homes);
}

void store_shortcut(const program *whole, const kernel *source, word_list names, digest key) {
  char *text;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) return;
  shortcut head = {.code = key};
  fwrite(&head, sizeof head, 1, stream);
  for (size_t i = 0; i < names.count; i++) fwrite(names.item[i], strlen(names.item[i]) + 1, 1, stream);
  finish_file(stream, "a cache entry");
  head.definitions = definitions_of(whole, (byte_range){text + sizeof head, size - sizeof head});
  memcpy(text, &head, sizeof head);
  store_in_cache(shortcut_key(source), text, size);
}

byte_range follow_shortcut(const program *whole, const kernel *source) {
  byte_range entry = find_entry(shortcut_key(source));
  shortcut head;
  if (entry.size < sizeof head) return (byte_range){0};
  memcpy(&head, entry.data, sizeof head);
  digest now = definitions_of(whole, (byte_range){entry.data + sizeof head, entry.size - sizeof head});
  return memcmp(&now, &head.definitions, sizeof now) == 0 ? find_entry(head.code) : (byte_range){0};
}
