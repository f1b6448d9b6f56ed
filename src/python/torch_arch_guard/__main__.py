"""Implements the wheel's `torch-arch-guard` script, which starts the compiled program."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys

from ._program import installed_program


def _undo_locale_coercion() -> None:
    """Restores LC_CTYPE to what it was when this process started.

    In the C locale, Python exports its own LC_CTYPE, which a command under `run` would inherit.
    """
    with contextlib.suppress(OSError), open("/proc/self/environ", "rb") as file:
        entries = [entry for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
        if entries:
            os.environb[b"LC_CTYPE"] = entries[0].partition(b"=")[2]
        else:
            os.environ.pop("LC_CTYPE", None)


def main() -> int:
    """Replaces this process with the compiled program, or returns an exit code where it cannot."""
    # PATH is not searched, because the `torch-arch-guard` found there may be this script.
    program = installed_program()
    if program is None:
        print(
            "torch-arch-guard: the program is missing from this installation.\n"
            "Fix: reinstall torch-arch-guard with pip.",
            file=sys.stderr,
        )
        return 2
    command = [str(program), *sys.argv[1:]]
    if os.name == "nt":  # On Windows, exec would return to the shell before the program ends.
        return subprocess.call(command)
    # Python ignores these two signals, and the program would inherit that setting through exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    _undo_locale_coercion()
    os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
