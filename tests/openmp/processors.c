#include "processors.h"

#include <dirent.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <teff.h>
#include <unistd.h>

enum { MOST_THREADS = 8192 };

typedef struct {
  pid_t ids[MOST_THREADS];
  int count;
} thread_list;

static void list_threads(thread_list *list) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) abort();
  for (const struct dirent *entry; list->count < MOST_THREADS && (entry = readdir(tasks));)
    if (entry->d_name[0] != '.') list->ids[list->count++] = (pid_t)strtol(entry->d_name, NULL, 10);
  closedir(tasks);
}

static bool has_thread(const thread_list *list, pid_t id) {
  for (int k = 0; k < list->count; k++)
    if (list->ids[k] == id) return true;
  return false;
}

static int first_of_core(int processor) {
  char text[128];
  snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", processor);
  FILE *file = fopen(text, "re");
  if (!file) return processor;
  if (fgets(text, sizeof text, file)) processor = (int)strtol(text, NULL, 10);
  fclose(file);
  return processor;
}

/* Slow enough to be shared out. */
TEFF_HOST_KERNEL(doze, (i)) { usleep(500); }

/* Teff's threads are the caller and those that a launch adds to the process. */
void print_processors(void) {
  static thread_list before, after;
  list_threads(&before);
  teff_start(&(teff_settings){.backend = "threads"});
  const int threads = teff_thread_count();
  doze(teff_range(0, 16L * threads));
  list_threads(&after);
  cpu_set_t all, own;
  CPU_ZERO(&all);
  for (int k = 0; k < after.count; k++) {
    if (has_thread(&before, after.ids[k]) && after.ids[k] != syscall(SYS_gettid)) continue;
    if (sched_getaffinity(after.ids[k], sizeof own, &own) != 0) continue;
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
      if (CPU_ISSET(processor, &own)) CPU_SET(first_of_core(processor), &all);
  }
  printf("%d", threads);
  for (int processor = 0; processor < CPU_SETSIZE; processor++)
    if (CPU_ISSET(processor, &all)) printf(" %d", processor);
  printf("\n");
}

void start_and_stop(void) {
  teff_start(&(teff_settings){.backend = "threads"});
  doze(teff_range(0, 16L * teff_thread_count()));
  teff_shutdown();
}
