#include "base/settings.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <teff/detail/abi/layers.h>

const char *trim(const char *text, size_t *length) {
  if (!text) text = "";
  while (isspace((unsigned char)*text)) text++;
  for (*length = strlen(text); *length > 0 && isspace((unsigned char)text[*length - 1]);) --*length;
  return text;
}

setting_word normal_word(const char *text) {
  setting_word word = {""};
  size_t length;
  text = trim(text, &length);
  if (length >= sizeof word.text) return (setting_word){"?"};
  /* Not tolower: a Turkish locale would spoil "SERIAL". */
  for (size_t k = 0; k < length; k++)
    word.text[k] = (char)(text[k] >= 'A' && text[k] <= 'Z' ? text[k] - 'A' + 'a' : text[k]);
  return word;
}

teff_status read_number(const char *variable, int lowest, int highest, int *value) {
  const char *given = getenv(variable);
  const setting_word word = normal_word(given);
  if (!word.text[0]) return TEFF_OK;
  char *end;
  const long number = strtol(word.text, &end, 10);
  if (*end || number < lowest || number > highest)
    return fail(TEFF_ERROR_ARGUMENT, "%s is \"%s\"; set it to a whole number from %d to %d, or unset it",
                variable, given, lowest, highest);
  *value = (int)number;
  return TEFF_OK;
}

teff_status read_switch(const char *variable, bool *value) {
  static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
  const char *given = getenv(variable);
  const setting_word word = normal_word(given);
  if (!word.text[0]) return TEFF_OK;
  for (size_t k = 0; k < sizeof words / sizeof *words; k++) {
    if (strcmp(word.text, words[k]) != 0) continue;
    *value = k % 2;
    return TEFF_OK;
  }
  return fail(TEFF_ERROR_ARGUMENT, "%s is \"%s\"; set it to 1 or 0, or unset it", variable, given);
}

/* Slurm lists the nodes' counts in order, with repeats folded: "2(x3),1". */
static teff_status read_slurm_count(int *count) {
  int node = 0;
  TRY(read_number("SLURM_NODEID", 0, INT_MAX, &node));
  for (const char *item = getenv("SLURM_STEP_TASKS_PER_NODE"); item; item = strchr(item, ',')) {
    char *end;
    const long tasks = strtol(item + (*item == ','), &end, 10);
    const long repeats = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
    if (tasks < 1 || tasks > INT_MAX || repeats < 1) break;
    if (node < repeats) {
      *count = (int)tasks;
      break;
    }
    node -= (int)repeats;
    item = end;
  }
  return TEFF_OK;
}

/* Flux gives only the job's totals, and spreads the tasks evenly unless it is told otherwise. */
static teff_status read_flux_count(int *count) {
  int tasks = 0, nodes = 0;
  TRY(read_number("FLUX_JOB_SIZE", 1, INT_MAX, &tasks));
  TRY(read_number("FLUX_JOB_NNODES", 1, INT_MAX, &nodes));
  if (tasks && nodes) *count = (tasks - 1) / nodes + 1;
  return TEFF_OK;
}

/* Older releases of PALS give the count under PMI's name alone. */
static teff_status read_pals_count(int *count) {
  TRY(read_number("PALS_LOCAL_SIZE", 1, INT_MAX, count));
  return *count ? TEFF_OK : read_number("PMI_LOCAL_SIZE", 1, INT_MAX, count);
}

/* A rank inherits the variables of whatever started its launcher. So an MPI's own launcher comes before those
 * that can start its daemons, and Slurm, which sets its variables even for a batch script, comes last. */
teff_status read_node_rank(node_rank *place) {
  static const struct {
    const char *rank, *count;
    teff_status (*read_count)(int *count); /* where no one variable has it */
  } launchers[] = {{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", NULL},
                   {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", NULL},
                   {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE", NULL},
                   {"MPI_LOCALRANKID", "MPI_LOCALNRANKS", NULL},
                   {"FLUX_TASK_LOCAL_ID", NULL, read_flux_count},
                   {"PALS_LOCAL_RANKID", NULL, read_pals_count},
                   {"PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", NULL},
                   {"JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE", NULL},
                   {"SLURM_LOCALID", NULL, read_slurm_count}};
  *place = (node_rank){0, 0};
  for (size_t k = 0; k < sizeof launchers / sizeof *launchers; k++) {
    int rank = -1, count = 0;
    TRY(read_number(launchers[k].rank, 0, INT_MAX, &rank));
    if (rank < 0) continue;
    TRY(launchers[k].count ? read_number(launchers[k].count, 1, INT_MAX, &count)
                           : launchers[k].read_count(&count));
    *place = (node_rank){rank, rank < count ? count : 0};
    break;
  }
  return TEFF_OK;
}

teff_status teff_read_switch_(const char *variable, int *value) {
  bool on = *value;
  TRY(report(read_switch(variable, &on)));
  *value = on;
  return TEFF_OK;
}
