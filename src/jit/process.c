#include "jit/process.h"

#include "jit/cache.h"
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_ROOM = 1 << 16, LARGEST_REPLY = 1 << 26 };

double monotonic_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The rest of the environment may hold a profiler's or a sanitizer's LD_PRELOAD, which is not meant for it.
 */
static void pass_on(char **environment, const char *prefix) {
  while (*environment) environment++;
  for (char **entry = environ; entry && *entry && !*environment; entry++)
    if (strncmp(*entry, prefix, strlen(prefix)) == 0) *environment = *entry;
}

/* posix_spawn copies no memory and runs no fork handlers, either of which upsets MPI and the GPU's driver. A
 * process group of its own spares the child the terminal's signals, and lets all that it starts be ended. */
static int spawn(pid_t *child, const char *path, const char *task, int socket) {
  char cache[sizeof "TEFF_CACHE_DIR=" + PATH_MAX], *environment[4] = {cache};
  snprintf(cache, sizeof cache, "TEFF_CACHE_DIR=%s", cache_folder());
  pass_on(environment, "PATH=");
  pass_on(environment, "LD_LIBRARY_PATH=");
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  int error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !error; stream++)
    error = posix_spawn_file_actions_adddup2(&actions, socket, stream);
  char *const arguments[] = {(char *)path, (char *)task, NULL};
  if (!error) error = posix_spawn(child, path, &actions, &attributes, arguments, environment);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

/* Unlike a pipe, a socket can be written without raising SIGPIPE once its reader is gone. */
int start_compiler_process(compiler_process *run, const char *path, const char *task, char *request,
                           size_t size) {
  int ends[2] = {-1, -1};
  pid_t child = 0;
  const int error =
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : spawn(&child, path, task, ends[1]);
  if (ends[1] >= 0) close(ends[1]);
  if (error) {
    if (ends[0] >= 0) close(ends[0]);
    free(request);
    return error;
  }
  *run = (compiler_process){child, getpid(), ends[0], .request = request, .request_size = size};
  return 0;
}

static bool should_retry(void) { return errno == EAGAIN || errno == EINTR; }

static void send_some(compiler_process *run) {
  const ssize_t sent =
      send(run->socket, run->request + run->sent, run->request_size - run->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0 && should_retry()) return;
  run->sent = sent < 0 ? run->request_size : run->sent + (size_t)sent;
  if (run->sent == run->request_size) shutdown(run->socket, SHUT_WR);
}

/* Gives whether more may come. */
static bool receive_some(compiler_process *run) {
  if (run->reply_size == run->reply_room) {
    const size_t room = run->reply_room ? 2 * run->reply_room : FIRST_ROOM;
    char *larger = room <= LARGEST_REPLY ? realloc(run->reply, room) : NULL;
    if (!larger) return false;
    run->reply = larger;
    run->reply_room = room;
  }
  const ssize_t got =
      recv(run->socket, run->reply + run->reply_size, run->reply_room - run->reply_size, MSG_DONTWAIT);
  if (got > 0) run->reply_size += (size_t)got;
  return got > 0 || (got < 0 && should_retry());
}

bool await_compiler_process(compiler_process *run, double seconds) {
  for (const double deadline = monotonic_seconds() + seconds;;) {
    struct pollfd wanted = {run->socket, run->sent < run->request_size ? POLLIN | POLLOUT : POLLIN, 0};
    const double left = deadline - monotonic_seconds();
    if (poll(&wanted, 1, left > 0 ? (int)(1000 * left) + 1 : 0) <= 0) {
      if (left <= 0) return false;
      continue;
    }
    if (wanted.revents & POLLOUT) send_some(run);
    if ((wanted.revents & ~POLLOUT) && !receive_some(run)) break;
  }
  end_compiler_process(run);
  return true;
}

void end_compiler_process(compiler_process *run) {
  if (!run->child) return;
  /* The program may have collected the child by itself, and its number may then be another process's. */
  if (run->parent == getpid() && waitpid(run->child, &run->status, WNOHANG) == 0) {
    kill(-run->child, SIGKILL);
    /* One that is stuck in the kernel, as on a file system that hangs, does not die. It is left behind. */
    const double deadline = monotonic_seconds() + 1;
    while (waitpid(run->child, &run->status, WNOHANG) == 0 && monotonic_seconds() < deadline)
      nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
  close(run->socket);
  free(run->request);
  run->request = NULL;
  run->child = 0;
}
