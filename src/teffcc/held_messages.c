/* Runs a compiler with its messages held back. If they would have gone to a terminal, the compiler gets a
 * pseudoterminal of that size, so that it makes the same choices of colour and width. */
#include "process.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static int terminal = -1; /* the master's descriptor */

/* At an early exit this lets a compiler end that is waiting to write. */
static void close_pseudoterminal(void) {
  if (terminal >= 0) close(terminal);
  terminal = -1;
}

static void open_pseudoterminal(void) {
  if (!isatty(STDERR_FILENO) || (terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) return;
  struct termios mode;
  struct winsize size;
  if (grantpt(terminal) || unlockpt(terminal) || tcgetattr(terminal, &mode)) {
    close_pseudoterminal();
    return;
  }
  atexit(close_pseudoterminal);
  cfmakeraw(&mode);
  tcsetattr(terminal, TCSANOW, &mode);
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) ioctl(terminal, TIOCSWINSZ, &size);
}

pid_t start_held(word_list command) {
  const char *path = scratch_path("held");
  open_pseudoterminal();
  return start_apart(command, NULL, terminal < 0 ? path : ptsname(terminal));
}

int finish_held(pid_t started, byte_range *messages) {
  const char *path = scratch_path("held");
  if (terminal >= 0) {
    FILE *file = create_file(path);
    char block[BUFSIZ];
    /* Reading fails once the last process that has the other end has closed it. */
    for (ssize_t size; (size = read(terminal, block, sizeof block)) > 0 || (size < 0 && errno == EINTR);)
      if (size > 0) fwrite(block, 1, (size_t)size, file);
    finish_file(file, path);
    close_pseudoterminal();
  }
  const int status = exit_status(started);
  *messages = read_file(path);
  return status;
}

void print_messages(byte_range messages) { fwrite(messages.data, 1, messages.size, stderr); }
