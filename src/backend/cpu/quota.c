#include "backend/cpu/quota.h"

#include "base/shape.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

/* The number at `position` in a file's first line. A word, such as "max", gives 0. */
static long number_in(const char *mount, const char *group, const char *name, int position) {
  char text[PATH_MAX + 64], *next = text;
  snprintf(text, sizeof text, "%s%s/%s", mount, group, name);
  FILE *file = fopen(text, "re");
  if (!file) return 0;
  long number = 0;
  if (fgets(text, sizeof text, file))
    for (int k = 0; k <= position; k++) number = strtol(next, &next, 10);
  fclose(file);
  return number;
}

static long own_quota(const char *group, bool is_unified) {
  const char *mount = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
  const long time = number_in(mount, group, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
  if (time <= 0) return INT_MAX;
  const long period = number_in(mount, group, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
  return period > 0 ? divide_up(time, period) : INT_MAX;
}

/* A group is also bound by those above it. In a container the root of the mount may be the group itself. */
static long inherited_quota(char *group, bool is_unified) {
  long least = own_quota("", is_unified);
  for (char *last; (last = strrchr(group, '/')) && last[1]; *last = '\0') {
    const long own = own_quota(group, is_unified);
    least = teff_min(least, own);
  }
  return least;
}

/* Each line is "number:controllers:group". The unified hierarchy of version 2 lists no controllers. */
int processor_quota(void) {
  FILE *groups = fopen("/proc/self/cgroup", "re");
  if (!groups) return INT_MAX;
  long least = INT_MAX;
  for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
    char *rest = line;
    strsep(&rest, ":");
    char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
    for (const char *name; group && (name = strsep(&controllers, ","));) {
      const long quota = !*name || strcmp(name, "cpu") == 0 ? inherited_quota(group, !*name) : INT_MAX;
      least = teff_min(least, quota);
    }
  }
  fclose(groups);
  return (int)least;
}
