#include "process.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Longer commands go through a response file. Linux allows at least twice as much. */
enum { LONGEST_COMMAND = 64 * 1024 };

bool show_commands;
static char *scratch;
static const char *unfinished;
static volatile sig_atomic_t interruption;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  return remove(path);
}

static void clean_up(void) {
  while (wait(NULL) > 0) continue;
  if (unfinished && is_regular_file(unfinished)) unlink(unfinished);
  nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  if (interruption) raise(interruption);
}

static void note_interruption(int number) { interruption = number; }

char *scratch_path(const char *name) {
  if (!scratch) {
    const char *parent = getenv("TMPDIR");
    scratch = format("%s/teffcc-XXXXXX", parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(scratch)) fail("cannot create %s: %s", scratch, strerror(errno));
    atexit(clean_up);
    /* An object without its device code must not survive, or make would take it to be up to date. */
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND | SA_RESTART};
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
      if (signal(numbers[i], SIG_IGN) != SIG_IGN) sigaction(numbers[i], &action, NULL);
  }
  return format("%s/%s", scratch, name);
}

void remove_unless_finished(const char *path) { unfinished = path; }

static void print_word(FILE *file, const char *word) {
  if (!*word) fputs("''", file);
  for (; *word; word++) {
    if (isspace((unsigned char)*word) || strchr("\\'\"", *word)) fputc('\\', file);
    fputc(*word, file);
  }
  fputc(' ', file);
}

static void show(word_list command) {
  if (!show_commands) return;
  for (size_t i = 0; i < command.count; i++) print_word(stderr, command.item[i]);
  fputc('\n', stderr);
}

static word_list shortened(word_list command) {
  size_t length = 0, kept = 0;
  for (size_t i = 0; i < command.count; i++) {
    length += strlen(command.item[i]) + 1 + sizeof(char *);
    if (length < LONGEST_COMMAND) kept++;
  }
  if (kept == command.count) return command;

  static int files;
  const char *path = scratch_path(format("arguments%d", files++));
  FILE *file = create_file(path);
  for (size_t i = kept; i < command.count; i++) print_word(file, command.item[i]);
  finish_file(file, path);
  word_list shorter = {0};
  add_words(&shorter, command.item, kept);
  ADD(&shorter, format("@%s", path));
  return shorter;
}

pid_t start_apart(word_list command, const char *output, const char *errors) {
  if (interruption) exit(EXIT_FAILURE);
  show(command);
  /* If teffcc's parent left this signal ignored, the program's exit status would be thrown away. */
  signal(SIGCHLD, SIG_DFL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY;
  if (output) posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, flags, 0600);
  if (errors && errors == output)
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  else if (errors)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors, flags, 0600);
  pid_t process;
  int error =
      posix_spawnp(&process, command.item[0], &actions, NULL, (char **)shortened(command).item, environ);
  if (error) fail("cannot run %s: %s", command.item[0], strerror(error));
  posix_spawn_file_actions_destroy(&actions);
  return process;
}

pid_t start(word_list command, const char *log) { return start_apart(command, log, log); }

bool was_interrupted(void) { return interruption; }

int exit_status(pid_t process) {
  int status;
  if (waitpid(process, &status, 0) < 0) fail("cannot wait for a program: %s", strerror(errno));
  if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE && !interruption)
    fprintf(stderr, "teffcc: a program that it ran was stopped: %s\n", strsignal(WTERMSIG(status)));
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

bool succeeded(pid_t process) { return exit_status(process) == 0; }

void run(word_list command) {
  int status = exit_status(start(command, NULL));
  if (status) exit(status);
}

void become(word_list command) { exit(exit_status(start(command, NULL))); }

word_list split_words(const char *text) {
  word_list words = {0};
  for (char *end = format("%s", text);;) {
    while (isspace((unsigned char)*text)) text++;
    if (!*text) return words;
    ADD(&words, end);
    for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
      if (*text == '\\' && text[1])
        *end++ = *++text;
      else if (*text == quote)
        quote = 0;
      else if (!quote && (*text == '"' || *text == '\''))
        quote = *text;
      else
        *end++ = *text;
    }
    *end++ = 0;
  }
}
