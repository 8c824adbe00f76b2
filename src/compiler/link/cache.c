#include "compiler/link/cache.h"
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/BitWriter.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DAY = 24 * 60 * 60, LIFETIME = 7 * DAY, KEY_LENGTH = 2 * sizeof(digest) };

#define ENTRY_PREFIX "teff-"

static const char *folder; /* NULL if there is no cache */
static const char *tools;  /* identifies all else that an image depends on */

static char *hex(digest value) {
  char *text = format("%*s", KEY_LENGTH, "");
  for (size_t i = 0; i < sizeof value.byte; i++) snprintf(text + 2 * i, 3, "%02x", value.byte[i]);
  return text;
}

static const char *choose_folder(void) {
  const char *chosen = getenv("TEFF_CACHE_DIR"), *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (chosen) {
    while (isspace((unsigned char)*chosen)) chosen++;
    int length = (int)strlen(chosen);
    while (length && isspace((unsigned char)chosen[length - 1])) length--;
    return length ? format("%.*s", length, chosen) : NULL;
  }
  if (caches && *caches) return format("%s/teff", caches);
  return home && *home ? format("%s/.cache/teff", home) : NULL;
}

static time_t age_of(const char *path) {
  struct stat status;
  return time(NULL) - (stat(path, &status) ? 0 : status.st_mtime);
}

static void remove_old_entries(void) {
  const char *stamp = format("%s/" ENTRY_PREFIX "trimmed", folder);
  if (age_of(stamp) < DAY) return;
  FILE *file = fopen(stamp, "w");
  if (!file) return;
  fclose(file);
  DIR *listing = opendir(folder);
  if (!listing) return;
  for (const struct dirent *entry; (entry = readdir(listing));) {
    const char *path = format("%s/%s", folder, entry->d_name);
    if (starts_with(entry->d_name, ENTRY_PREFIX) && age_of(path) > LIFETIME) unlink(path);
  }
  closedir(listing);
}

void open_cache(const program *whole) {
  unsigned major, minor, patch;
  LLVMGetVersion(&major, &minor, &patch);
  tools = format("%u.%u.%u %s", major, minor, patch, hex(digest_of(read_file("/proc/self/exe"))));
  for (size_t i = 0; i < whole->unit_count; i++)
    if (whole->units[i].is_library) tools = format("%s %s", tools, hex(whole->units[i].contents));

  folder = choose_folder();
  if (!folder) return;
  for (const char *end = folder; *end;) {
    end += 1 + strcspn(end + 1, "/");
    mkdir(format("%.*s", (int)(end - folder), folder), 0700);
  }
  remove_old_entries();
}

static const char *entry_path(digest key) { return format("%s/" ENTRY_PREFIX "%s", folder, hex(key)); }

/* An entry starts with the digest of the rest, so one that a crash has damaged is merely missed. */
byte_range find_entry(digest key) {
  byte_range file = folder ? try_read_file(entry_path(key)) : (byte_range){0};
  if (file.size < sizeof(digest)) return (byte_range){0};
  byte_range contents = {file.data + sizeof(digest), file.size - sizeof(digest)};
  if (memcmp(file.data, digest_of(contents).byte, sizeof(digest)) != 0) return (byte_range){0};
  utimensat(AT_FDCWD, entry_path(key), NULL, 0);
  return contents;
}

void store_entry(digest key, byte_range contents) {
  if (!folder) return;
  char *draft = format("%s.XXXXXX", entry_path(key));
  int file = mkstemp(draft);
  if (file < 0) return;
  bool written = write(file, digest_of(contents).byte, sizeof(digest)) == sizeof(digest) &&
                 write(file, contents.data, contents.size) == (ssize_t)contents.size;
  if (close(file) || !written || rename(draft, entry_path(key))) unlink(draft);
}

digest image_key(LLVMModuleRef gathered, const kernel *source) {
  LLVMMemoryBufferRef code = LLVMWriteBitcodeToMemoryBuffer(gathered);
  const char *text = format("image %s %s %s %" PRIu64 " %" PRIu64, tools,
                            hex(digest_of((byte_range){LLVMGetBufferStart(code), LLVMGetBufferSize(code)})),
                            source->name, source->block_size, source->block_alignment);
  for (size_t i = 0; i < source->layout_count; i++)
    text = format("%s %" PRId64 "+%" PRIu64, text, source->layouts[i].offset, source->layouts[i].size);
  return digest_of(bytes_of(text));
}

static digest shortcut_key(const kernel *source, unsigned variant) {
  return digest_of(bytes_of(format("shortcut %s %s %d %s %u", tools, hex(source->home->contents),
                                   source->home->wants_lines, source->id, variant)));
}

/* A shortcut is this, followed by names that each end with a zero byte. */
typedef struct {
  digest image, definitions;
} shortcut;

static digest definitions_of(const program *whole, byte_range names) {
  digest *homes = NULL;
  size_t count = 0;
  for (const char *name = names.data; name < names.data + names.size; name += strlen(name) + 1) {
    const unit *home = find_definition(whole, name);
    *APPEND(homes, count) = home ? home->contents : (digest){0};
  }
  return digest_of((byte_range){(const char *)homes, count * sizeof *homes});
}

void store_shortcut(const program *whole, const kernel *source, unsigned variant, word_list names,
                    digest key) {
  char *text;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) return;
  shortcut head = {.image = key};
  fwrite(&head, sizeof head, 1, stream);
  for (size_t i = 0; i < names.count; i++) fwrite(names.item[i], strlen(names.item[i]) + 1, 1, stream);
  finish_file(stream, "a cache entry");
  head.definitions = definitions_of(whole, (byte_range){text + sizeof head, size - sizeof head});
  memcpy(text, &head, sizeof head);
  store_entry(shortcut_key(source, variant), (byte_range){text, size});
}

byte_range follow_shortcut(const program *whole, const kernel *source, unsigned variant) {
  byte_range entry = find_entry(shortcut_key(source, variant));
  shortcut head;
  if (entry.size < sizeof head) return (byte_range){0};
  memcpy(&head, entry.data, sizeof head);
  digest now = definitions_of(whole, (byte_range){entry.data + sizeof head, entry.size - sizeof head});
  return memcmp(&now, &head.definitions, sizeof now) == 0 ? find_entry(head.image) : (byte_range){0};
}
