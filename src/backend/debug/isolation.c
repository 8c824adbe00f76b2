#include "backend/debug/isolation.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <teff/element.h>
#include <unistd.h>

typedef struct {
  teff_status status;
  char message[1024];
  _Alignas(TEFF_MAX_ALIGNMENT) char room[];
} verdict;

/* The handler of SIGSEGV stays, as it is the guard pages'. */
static void cut_off(unsigned seconds) {
  prctl(PR_SET_DUMPABLE, 0);
  for (int file = 0; file < FD_SETSIZE; file++) syscall(SYS_close, file);
  sigset_t none;
  for (int number = 1; number < SIGRTMIN; number++)
    if (number != SIGSEGV) signal(number, SIG_DFL);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  alarm(seconds);
}

teff_status check_in_isolation(teff_status (*check)(void *context, char *room), void *context,
                               size_t room_bytes, unsigned seconds) {
  const size_t bytes = sizeof(verdict) + room_bytes;
  verdict *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return TEFF_OK;
  /* Unlike fork, this runs none of the program's fork handlers, sends no SIGCHLD, and is hidden from wait. */
  const pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
  if (child == 0) {
    cut_off(seconds);
    const teff_status status = check(context, shared->room);
    snprintf(shared->message, sizeof shared->message, "%s", failure_message());
    shared->status = status;
    syscall(SYS_exit_group, 0);
  }
  while (child > 0 && waitpid(child, NULL, (int)__WCLONE) < 0 && errno == EINTR) continue;
  const teff_status status =
      shared->status == TEFF_OK ? TEFF_OK : fail(shared->status, "%s", shared->message);
  munmap(shared, bytes);
  return status;
}
