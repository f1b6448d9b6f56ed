"""The wheel's `torch-arch-guard` command, which hands over to the real program."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys

from ._program import own_program


def _undo_locale_coercion() -> None:
    """In the C locale, Python exports an LC_CTYPE, which a command under `run` would inherit."""
    with contextlib.suppress(OSError), open("/proc/self/environ", "rb") as file:
        given = [one for one in file.read().split(b"\0") if one.startswith(b"LC_CTYPE=")]
        if given:
            os.environb[b"LC_CTYPE"] = given[0].partition(b"=")[2]
        else:
            os.environ.pop("LC_CTYPE", None)


def main() -> int:
    # Never the one on PATH, which may be this script.
    program = own_program()
    if program is None:
        print(
            "torch-arch-guard: the program is missing from this installation.\n"
            "Fix: reinstall torch-arch-guard with pip.",
            file=sys.stderr,
        )
        return 2
    command = [str(program), *sys.argv[1:]]
    if os.name == "nt":  # there, exec would return to the shell at once
        return subprocess.call(command)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    _undo_locale_coercion()
    os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
