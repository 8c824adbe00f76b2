/* Open MPI 4 passes its options on to the ranks as variables, but not what its files say. Open MPI 5 passes
 * on neither reliably. So this reads each source that the launcher has read. */
#include "backend/cpu/mca_parameters.h"

#include "base/settings.h"
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file may name further files, and even itself. */
enum { MOST_NESTED_FILES = 3 };

typedef struct {
  pid_t launcher;
  char prefix[PATH_MAX]; /* where the launcher is installed */
  int depth;             /* of the file that is being read */
} sources;

static bool file_requests(sources *from, const char *folder, const char *name);

/* `words` has a blank before and after each. */
static bool is_among(const char *word, const char *words) {
  char wanted[sizeof(setting_word) + 2];
  snprintf(wanted, sizeof wanted, " %s ", normal_word(word).text);
  return strstr(words, wanted) != NULL;
}

/* Mapping to a part of the hardware, or to a number of processors, also chooses the binding. */
static bool mapping_binds(char *policy) {
  for (char *rest, *word = strtok_r(policy, ":,", &rest); word; word = strtok_r(NULL, ":,", &rest))
    if (word[strspn(word, "0123456789")] &&
        !is_among(word, " slot node ppr span oversubscribe nooversubscribe nolocal inherit noinherit "))
      return true;
  return false;
}

static bool listed_files_request(sources *from, char *list) {
  char working[64], shipped[PATH_MAX + 32];
  snprintf(working, sizeof working, "/proc/%d/cwd", (int)from->launcher);
  snprintf(shipped, sizeof shipped, "%s/share/openmpi/amca-param-sets", from->prefix);
  const char *search_path = getenv("OMPI_MCA_mca_base_param_file_path");
  bool requests = false;
  for (char *rest, *name = strtok_r(list, ":,", &rest); name; name = strtok_r(NULL, ":,", &rest)) {
    requests |= file_requests(from, *name == '/' ? "" : working, name) || file_requests(from, shipped, name);
    char *folders = search_path ? strdup(search_path) : NULL;
    for (char *next = folders; next;) requests |= file_requests(from, strsep(&next, ":"), name);
    free(folders);
  }
  return requests;
}

/* `name` is that of a parameter, of its variable, or of an option. Both strings are overwritten. */
static bool setting_requests(sources *from, char *name, char *value) {
  const bool is_option = *name == '-';
  name = strstr(name, "_MCA_") ? strstr(name, "_MCA_") + strlen("_MCA_") : name + strspn(name, "-");
  for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
  if (!*value) return false;
  /* Open MPI 5 ignores this name, so it binds as usual where a setting for version 4 says not to. */
  if (strcmp(name, "hwloc_base_binding_policy") == 0)
    return !getenv("PRTE_LAUNCHED") || !is_among(value, " none ");
  if (is_among(name, " hwloc_default_binding_policy hwloc_default_cpu_list hwloc_base_cpu_list "
                     "hwloc_base_cpu_set hwloc_base_slot_list orte_rankfile prte_rankfile "
                     "rmaps_rank_file_path bind_to bindto prte_bind_to prte_bindto ") ||
      (is_option && is_among(name, " cpu_set cpu_list rankfile rf cpus_per_proc cpus_per_rank npersocket "
                                   "bind_to_core bind_to_socket bycore ")))
    return true;
  if (is_among(name, " hwloc_base_bind_to_core hwloc_base_bind_to_socket rmaps_base_bycore "
                     "rmaps_base_cpus_per_proc rmaps_base_cpus_per_rank rmaps_base_n_persocket "
                     "rmaps_ppr_n_persocket "))
    return !is_among(value, " 0 f false n no disabled ");
  if (is_among(name, " rmaps_base_mapping_policy rmaps_base_schedule_policy rmaps_default_mapping_policy "
                     "rmaps_base_pattern rmaps_ppr_pattern map_by mapby prte_map_by prte_mapby ppr "))
    return mapping_binds(value);
  if (is_among(name, " mca_param_files mca_base_param_files mca_base_override_param_file "
                     "mca_base_param_file_prefix mca_base_envar_file_prefix ") ||
      (is_option && is_among(name, " tune am amca app ")))
    return listed_files_request(from, value);
  return false;
}

/* Lines such as "name = value", "--mca name value" and "--option value" all put a value after its name. */
static bool line_requests(sources *from, char *line) {
  static const char separators[] = " \t\r\n=\"'";
  line[strcspn(line, "#")] = '\0';
  char *rest, *name = strtok_r(line, separators, &rest);
  bool requests = false;
  for (char *word; name && !requests && (word = strtok_r(NULL, separators, &rest)); name = word) {
    /* The word is also the next name, so it must stay whole. */
    char *value = strdup(word);
    requests = value && setting_requests(from, name, value);
    free(value);
  }
  return requests;
}

/* Whether any of a file's records, which end in `delimiter`, passes the test. */
static bool any_record(const char *path, int delimiter, bool (*test)(sources *from, char *record),
                       sources *from) {
  FILE *file = fopen(path, "re");
  if (!file) return false;
  char *record = NULL;
  bool found = false;
  for (size_t room = 0; !found && getdelim(&record, &room, delimiter, file) > 0;) found = test(from, record);
  free(record);
  fclose(file);
  return found;
}

static bool file_requests(sources *from, const char *folder, const char *name) {
  char *path;
  if (!folder || from->depth == MOST_NESTED_FILES || asprintf(&path, "%s/%s", folder, name) < 0) return false;
  from->depth++;
  const bool requests = any_record(path, '\n', line_requests, from);
  from->depth--;
  free(path);
  return requests;
}

static bool variable_requests(sources *from, char *variable) {
  char *value = strchr(variable, '=');
  if (!value || (strncmp(variable, "OMPI_MCA_", 9) != 0 && strncmp(variable, "PRTE_MCA_", 9) != 0))
    return false;
  *value = '\0';
  return setting_requests(from, variable, value + 1);
}

static bool environment_requests(sources *from, pid_t process) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/environ", (int)process);
  return any_record(path, '\0', variable_requests, from);
}

/* The words from the program's name to the next colon are the program's own. */
static void copy_options(FILE *arguments, FILE *options) {
  const char *program = getenv("OMPI_COMMAND");
  char *word = NULL;
  bool is_programs = false;
  for (size_t room = 0; getdelim(&word, &room, '\0', arguments) > 0;) {
    if (program && strcmp(basename(word), basename(program)) == 0) is_programs = true;
    if (strcmp(word, ":") == 0) is_programs = false;
    /* The program's name stands in as the value of an option before it that takes none. */
    fprintf(options, "%s ", is_programs || strchr(word, '#') ? "program" : word);
  }
  free(word);
}

static bool command_line_requests(sources *from) {
  char path[64], *line = NULL;
  size_t length;
  snprintf(path, sizeof path, "/proc/%d/cmdline", (int)from->launcher);
  FILE *arguments = fopen(path, "re");
  if (!arguments) return false;
  FILE *options = open_memstream(&line, &length);
  if (options) copy_options(arguments, options);
  const bool requests = options && fclose(options) == 0 && line_requests(from, line);
  fclose(arguments);
  free(line);
  return requests;
}

static bool site_files_request(sources *from, const char *folder) {
  return file_requests(from, folder, "openmpi-mca-params.conf") ||
         file_requests(from, folder, "openmpi-mca-params-override.conf") ||
         file_requests(from, folder, "prte-mca-params.conf");
}

/* Distributions install under /usr, but keep these files in a folder of /etc, such as openmpi-x86_64. */
static bool installation_requests(sources *from) {
  char folder[PATH_MAX + 8];
  const char *moved = getenv("OPAL_PREFIX");
  snprintf(folder, sizeof folder, "%s/etc", moved ? moved : from->prefix);
  bool requests = site_files_request(from, folder) || site_files_request(from, getenv("OPAL_SYSCONFDIR"));
  if (strcmp(from->prefix, "/usr") != 0 && strncmp(from->prefix, "/usr/lib", strlen("/usr/lib")) != 0)
    return requests;
  glob_t folders = {0};
  if (glob("/etc/{openmpi,prte,prrte}*", GLOB_BRACE, NULL, &folders) == 0)
    for (size_t k = 0; k < folders.gl_pathc; k++) requests |= site_files_request(from, folders.gl_pathv[k]);
  globfree(&folders);
  return requests;
}

/* The launcher is PREFIX/bin/NAME. */
static void find_prefix(sources *from) {
  char link[64];
  snprintf(link, sizeof link, "/proc/%d/exe", (int)from->launcher);
  if (readlink(link, from->prefix, sizeof from->prefix - 1) < 0) return;
  for (int k = 0; k < 2 && strrchr(from->prefix, '/'); k++) *strrchr(from->prefix, '/') = '\0';
}

bool parameters_request_binding(pid_t launcher) {
  sources from = {.launcher = launcher};
  find_prefix(&from);
  const char *home = getenv("HOME");
  return environment_requests(&from, getpid()) || environment_requests(&from, launcher) ||
         command_line_requests(&from) || file_requests(&from, home, ".openmpi/mca-params.conf") ||
         file_requests(&from, home, ".prte/mca-params.conf") || installation_requests(&from);
}
