"""This module drives an interactive bash on a pseudo-terminal, for tests of job control."""

import contextlib
import os
import pty
import re
import select
import signal
import time

import psutil

CTRL_C, CTRL_Z = "\x03", "\x1a"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Terminal:
    def __init__(self, directory, **variables):
        self.unread = ""
        self.shell, self.device = pty.fork()
        if self.shell == 0:
            os.chdir(directory)
            env = {**os.environ, "PS1": "prompt> ", "TERM": "dumb", "HISTFILE": "", **variables}
            # The tests may run as a background job, which inherits an ignored SIGINT.
            os.execvpe("env", ["env", "--default-signal", "bash", "--norc", "--noediting"], env)
        self.expect("prompt> ")
        self.command("stty -echo")

    def type(self, keys):
        os.write(self.device, keys.encode())

    def expect(self, pattern):
        """Waits for the pattern, and returns all that was shown up to its end."""
        deadline = time.monotonic() + 60
        while not (found := re.search(pattern, self.unread)):
            is_ready = select.select([self.device], [], [], max(0, deadline - time.monotonic()))[0]
            assert is_ready, f"{pattern!r} never came after {self.unread!r}"
            self.unread += os.read(self.device, 4096).decode().replace("\r", "")
        shown, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return shown

    def command(self, line):
        self.type(line + "\n")
        return self.expect("prompt> ").removesuffix("prompt> ")

    def suspend(self):
        """Types Ctrl-Z, and waits until every process of the job has stopped.

        The shell waits only for its own children. Their children could still read its input.
        """
        job = psutil.Process(self.shell).children(recursive=True)
        self.type(CTRL_Z)
        wait_until(
            lambda: all(one.status() == "stopped" or one.name() == "signal-watcher" for one in job)
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        shell = psutil.Process(self.shell)
        for process in [*shell.children(recursive=True), shell]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        os.close(self.device)
        os.waitpid(self.shell, 0)
