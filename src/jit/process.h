/* One run of the compiler, as a child process. Nothing that it does can stop or harm this process. */
#ifndef JIT_PROCESS_H
#define JIT_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
  pid_t child, parent; /* the first is 0 if none runs */
  int socket;
  char *request, *reply;
  size_t request_size, sent, reply_size, reply_room;
  int status; /* as from waitpid, once it has ended; 0 if the program took it first */
} compiler_process;

/* Takes over `request`, which came from malloc, also when it fails. Gives 0 or an error number. */
int start_compiler_process(compiler_process *run, const char *path, const char *task, char *request,
                           size_t size);

/* Sends and receives for at most that long, and gives whether the process has ended. Its reply is then in
 * `reply`, which the caller frees. */
bool await_compiler_process(compiler_process *run, double seconds);

/* Ends the process if it still runs, and keeps the reply so far. */
void end_compiler_process(compiler_process *run);

double monotonic_seconds(void);

#endif
