"""Implements `enable()`, which does for the current process what `run` does for a command."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import warnings

from .. import _session
from .._program import ArchGuardError
from .._requests import ask_command_line
from . import startup


def enable() -> None:
    """Does for this process and its children what `torch-arch-guard run` does for a command.

    Every later import of an extension is checked, and every later build is planned and guarded. So
    call this function before importing or building extensions. Calling it again changes nothing. If
    it cannot take effect, as outside Linux, it gives a RuntimeWarning.
    """
    if startup.is_installed():
        return
    try:
        os.environ.update(ask_command_line("begin"))
    except ArchGuardError as error:
        warnings.warn(f"enable() does nothing: {error}", RuntimeWarning, stacklevel=2)
        return
    directory, owner = _session.directory(), os.getpid()

    def print_summary(*_: object) -> None:
        names = os.listdir(directory) if os.path.isdir(directory) else ()
        if any(name.startswith("note-") for name in names):
            print(ask_command_line("summary", [("directory", directory)]), end="", file=sys.stderr)

    @atexit.register
    def end_session() -> None:
        if os.getpid() == owner:  # A forked child inherits this exit handler.
            print_summary()
            shutil.rmtree(directory, ignore_errors=True)

    # Nobody sees what a notebook's kernel prints as it exits, so each cell gets its own summary.
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None:
        shell.events.register("post_run_cell", print_summary)
    startup.install()
