#include "base/pages.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNCHECKED __attribute__((no_sanitize_address, no_sanitize_thread))

typedef uint64_t line __attribute__((vector_size(32), aligned(1), may_alias));

bool is_being_debugged(void) {
  FILE *status = fopen("/proc/self/status", "re");
  char text[64];
  bool is_found = false;
  while (status && !is_found && fgets(text, sizeof text, status))
    is_found = strncmp(text, "TracerPid:", strlen("TracerPid:")) == 0;
  if (status) fclose(status);
  return is_found && strcmp(text, "TracerPid:\t0\n") != 0;
}

uintptr_t end_of_own_stack(uintptr_t address) {
  static _Thread_local void *lowest;
  static _Thread_local size_t bytes;
  pthread_attr_t attributes;
  if (!bytes && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
  }
  /* With no limit on the stack, its bounds take in memory that is mapped later. */
  const bool is_inside =
      address - (uintptr_t)lowest < bytes && address >= (uintptr_t)__builtin_frame_address(0);
  return is_inside ? (uintptr_t)lowest + bytes : 0;
}

mapping_kind kind_of_mapping(uintptr_t begin, uintptr_t end) {
  FILE *maps = fopen("/proc/self/maps", "re");
  char text[2 * PATH_MAX];
  bool is_private = true, is_read_only = true;
  while (maps && begin < end && fgets(text, sizeof text, maps)) {
    char *rest;
    const uintptr_t low = strtoumax(text, &rest, 16), high = strtoumax(rest + 1, &rest, 16);
    if (high <= begin) continue;
    if (low > begin) break;
    is_private &= strncmp(rest, " rw-p", strlen(" rw-p")) == 0 && !strstr(rest, "[stack");
    is_read_only &= rest[2] == '-' && rest[4] == 'p';
    begin = high;
  }
  if (maps) fclose(maps);
  return begin < end    ? MAPPED_OTHERWISE
         : is_private   ? MAPPED_PRIVATELY
         : is_read_only ? MAPPED_READ_ONLY
                        : MAPPED_OTHERWISE;
}

bool write_behind_protection(void *to, const void *from, size_t bytes) {
  const int file = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
  if (file < 0) return false;
  size_t done = 0;
  for (ssize_t written = 1; done < bytes && written > 0; done += written > 0 ? (size_t)written : 0)
    written = pwrite(file, (const char *)from + done, bytes - done, (off_t)((uintptr_t)to + done));
  close(file);
  return done == bytes;
}

bool can_write_behind_protection(void) {
  void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  const bool can = write_behind_protection(page, "", 1);
  munmap(page, 1);
  return can;
}

UNCHECKED static inline bool lines_differ(const char *a, const char *b) {
  const line difference = *(const line *)a ^ *(const line *)b;
  return difference[0] | difference[1] | difference[2] | difference[3];
}

UNCHECKED bool update_copy(char *copy, const char *source, size_t bytes) {
  bool differed = false;
  size_t done = 0;
  for (; done + sizeof(line) <= bytes; done += sizeof(line)) {
    if (!lines_differ(copy + done, source + done)) continue;
    *(line *)(copy + done) = *(const line *)(source + done);
    differed = true;
  }
  for (; done < bytes; done++) {
    if (copy[done] == source[done]) continue;
    copy[done] = source[done];
    differed = true;
  }
  return differed;
}

UNCHECKED void merge_changes(char *target, char *before, const char *after, size_t bytes) {
  for (size_t start = 0; start < bytes; start += sizeof(line)) {
    const size_t end = bytes - start < sizeof(line) ? bytes : start + sizeof(line);
    if (end - start == sizeof(line) && !lines_differ(before + start, after + start)) continue;
    for (size_t k = start; k < end; k++)
      if (before[k] != after[k]) target[k] = before[k] = after[k];
  }
}
