/* Running other programs, and the temporary folder that they work in. No shell is involved. */
#ifndef TEFFCC_PROCESS_H
#define TEFFCC_PROCESS_H

#include "compiler/common/support.h"
#include <sys/types.h>

extern bool show_commands;

/* A path in a folder that is removed at exit. */
char *scratch_path(const char *name);

/* The named file is removed at exit, unless this is called again first. It may be NULL. */
void remove_unless_finished(const char *path);

/* With a `log`, the program's output and errors go to that file. */
pid_t start(word_list command, const char *log);
/* The same with a file for each, or NULL to leave it as it is. */
pid_t start_apart(word_list command, const char *output, const char *errors);
int exit_status(pid_t process);
bool succeeded(pid_t process);
bool was_interrupted(void);

/* held_messages.c: one at a time. The second gives the exit status, and what went to the standard error. */
pid_t start_held(word_list command);
int finish_held(pid_t started, byte_range *messages);
void print_messages(byte_range messages);

/* Exits with the program's status if it fails. */
void run(word_list command);
_Noreturn void become(word_list command);

/* Splits text into words as gcc does for a response file. */
word_list split_words(const char *text);

#endif
