"""A benchmark program, kept alive between rows. harness/serve.c gives the protocol."""

import os
import select
import signal
import subprocess
import time
from typing import NamedTuple


class Variant(NamedTuple):
    name: str
    tuned: bool
    microseconds: float
    right: bool


class ProgramFailure(Exception):
    def __init__(self, message, hung=False):
        super().__init__(message)
        self.hung = hung


class Program:
    """It is stopped whenever it is idle, so that its spinning threads take no time from the other side."""

    def __init__(self, path, backend, environment, timeout):
        self.path = path.resolve()
        self.backend = backend
        self.environment = {**os.environ, **environment}
        self.timeout = timeout
        self.process = None
        self.description = None
        self.unread = b""

    def start(self, *arguments):
        self.unread = b""
        self.process = subprocess.Popen(
            [self.path, *arguments], env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def await_ready(self):
        self._read_greeting()
        self.process.send_signal(signal.SIGSTOP)

    def time_whole_run(self, name, size):
        """Returns the seconds from starting a process for the row to its report, which must be right."""
        began = time.perf_counter()
        self.start(name, str(size))
        self._read_greeting()
        self._read_message(["time"], self._deadline())
        seconds = time.perf_counter() - began
        self.finish()
        self.kill()
        return seconds

    def run(self, name, size):
        """Returns the row's variants, or none if the program lacks it. Starts afresh after a failure."""
        if not self.process:
            self.start()
            self.await_ready()
        self.process.send_signal(signal.SIGCONT)
        try:
            self.process.stdin.write(f"{name} {size}\n".encode())
        except BrokenPipeError:
            raise self._death() from None
        variants, deadline = [], self._deadline()
        while (message := self._read_message(["time", "done"], deadline)) != "done":
            _, kind, microseconds, verdict, variant = message.split(maxsplit=4)
            variants.append(Variant(variant, kind == "tuned", float(microseconds), verdict == "right"))
        self.process.send_signal(signal.SIGSTOP)
        return variants

    def finish(self):
        """Lets the program exit by itself, since some GPU errors show only then."""
        if not self.process:
            return
        self.process.send_signal(signal.SIGCONT)
        self.process.stdin.close()
        try:
            if self.process.wait(self.timeout) != 0:
                raise self._death()
        except subprocess.TimeoutExpired:
            raise self._hang() from None

    def kill(self):
        if self.process:
            with self.process:
                self.process.kill()
            self.process = None

    def _read_greeting(self):
        _, backend, library = self._read_message(["ready"], self._deadline()).split(maxsplit=2)
        if backend.lower() != self.backend:
            self.kill()
            raise ProgramFailure(f"it runs on {backend}, not {self.backend}")
        self.description = f"{library} on {backend}"

    def _deadline(self):
        return time.monotonic() + self.timeout

    def _read_message(self, keywords, deadline):
        """Skips other lines, which libraries and profilers may print."""
        while True:
            line = self._read_line(deadline)
            if line.partition(" ")[0] in keywords:
                return line

    def _read_line(self, deadline):
        while b"\n" not in self.unread:
            remaining = deadline - time.monotonic()
            if remaining <= 0 or not select.select([self.process.stdout], [], [], remaining)[0]:
                raise self._hang()
            received = self.process.stdout.read(4096)
            if not received:
                raise self._death()
            self.unread += received
        line, _, self.unread = self.unread.partition(b"\n")
        return line.decode(errors="replace")

    def _hang(self):
        self.kill()
        return ProgramFailure(f"no answer in {self.timeout:g} s", hung=True)

    def _death(self):
        process = self.process
        self.kill()
        status = process.returncode
        return ProgramFailure(signal.strsignal(-status) if status < 0 else f"exit status {status}")
