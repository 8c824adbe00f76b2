#include "jit/cache.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DAY = 24 * 60 * 60, LIFETIME = 7 * DAY, LARGEST_ENTRY = 1 << 28 };

#define ENTRY_PREFIX "teff-"

typedef struct {
  char text[PATH_MAX + NAME_MAX + 2];
} entry_path;

static char folder[PATH_MAX];

static void choose_folder(void) {
  const char *chosen = secure_getenv("TEFF_CACHE_DIR"), *caches = secure_getenv("XDG_CACHE_HOME"),
             *home = secure_getenv("HOME");
  int length = 0;
  if (chosen) {
    while (isspace((unsigned char)*chosen)) chosen++;
    for (length = (int)strlen(chosen); length && isspace((unsigned char)chosen[length - 1]);) length--;
    length = snprintf(folder, sizeof folder, "%.*s", length, chosen);
  } else if (caches && *caches) {
    length = snprintf(folder, sizeof folder, "%s/teff", caches);
  } else if (home && *home) {
    length = snprintf(folder, sizeof folder, "%s/.cache/teff", home);
  }
  if (length >= (int)sizeof folder) folder[0] = 0;
}

const char *cache_folder(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_folder);
  return folder;
}

/* As in ccache, a file's size and time stand for its contents, which are too large to read at each start. */
bool identify_program(const char *path, digest *identity) {
  struct stat status;
  char real[PATH_MAX];
  if (!realpath(path, real) || stat(real, &status)) return false;
  const int64_t facts[] = {geteuid(), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  *identity = add_to_digest(add_to_digest(EMPTY_DIGEST, facts, sizeof facts), real, strlen(real));
  return true;
}

seal make_seal(digest key, const void *contents, size_t size) {
  return (seal){size, add_to_digest(key, contents, size)};
}

size_t break_seal(digest key, char *bytes, size_t size) {
  seal found;
  if (size < sizeof found) return 0;
  size -= sizeof found;
  memcpy(&found, bytes + size, sizeof found);
  if (found.size > size) return 0;
  const char *contents = bytes + size - found.size;
  if (!same_digest(found.check, make_seal(key, contents, found.size).check)) return 0;
  memmove(bytes, contents, found.size);
  return found.size;
}

static entry_path path_of(digest key, const char *suffix) {
  entry_path path;
  snprintf(path.text, sizeof path.text, "%s/" ENTRY_PREFIX "%016" PRIx64 "%016" PRIx64 "%s", cache_folder(),
           key.high, key.low, suffix);
  return path;
}

/* Entries are run as code, so only this user may have been able to write one. */
static bool is_trusted(const struct stat *status) {
  return S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
         !(status->st_mode & (S_IWGRP | S_IWOTH)) && status->st_size <= LARGEST_ENTRY;
}

char *find_in_cache(digest key, size_t *size) {
  *size = 0;
  const int file =
      *cache_folder() ? open(path_of(key, "").text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
  if (file < 0) return NULL;
  struct stat status;
  char *bytes = !fstat(file, &status) && is_trusted(&status) ? malloc((size_t)status.st_size + 1) : NULL;
  if (bytes && read(file, bytes, (size_t)status.st_size) == status.st_size)
    *size = break_seal(key, bytes, (size_t)status.st_size);
  /* The time shows that the entry is in use. Thousands of ranks must not all write it at each start. */
  if (*size && time(NULL) - status.st_mtime > DAY) futimens(file, NULL);
  close(file);
  if (*size) return bytes;
  free(bytes);
  return NULL;
}

static time_t age_of(int directory, const char *name) {
  struct stat status;
  return time(NULL) - (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) ? 0 : status.st_mtime);
}

static void remove_old_entries(void) {
  static const char stamp[] = ENTRY_PREFIX "trimmed";
  DIR *listing = opendir(folder);
  if (!listing) return;
  const int directory = dirfd(listing);
  const int file = directory < 0 || age_of(directory, stamp) < DAY
                       ? -1
                       : openat(directory, stamp, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
  if (file >= 0) {
    futimens(file, NULL);
    close(file);
    for (const struct dirent *entry; (entry = readdir(listing));)
      if (strncmp(entry->d_name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) == 0 &&
          age_of(directory, entry->d_name) > LIFETIME)
        unlinkat(directory, entry->d_name, 0);
  }
  closedir(listing);
}

static void make_folders(void) {
  char start[sizeof folder];
  for (const char *end = folder; *end;) {
    end += 1 + strcspn(end + 1, "/");
    snprintf(start, sizeof start, "%.*s", (int)(end - folder), folder);
    mkdir(start, 0700);
  }
}

bool can_store_in_cache(void) {
  if (!*cache_folder()) return false;
  make_folders();
  return access(folder, W_OK) == 0;
}

/* An entry appears whole or not at all, since it is written under another name first. */
void store_in_cache(digest key, const void *contents, size_t size) {
  if (!can_store_in_cache()) return;
  remove_old_entries();
  entry_path draft = path_of(key, ".XXXXXX");
  const int file = mkstemp(draft.text);
  if (file < 0) return;
  const seal ending = make_seal(key, contents, size);
  const bool written =
      write(file, contents, size) == (ssize_t)size && write(file, &ending, sizeof ending) == sizeof ending;
  if (close(file) || !written || rename(draft.text, path_of(key, "").text)) unlink(draft.text);
}
