"""The session that `run` keeps around a command, and `enable()` around a process."""

from __future__ import annotations

import atexit
import json
import os
import shutil
import subprocess
import sys
import warnings
from typing import Any

from .._program import ArchGuardError, find_program, unfinished
from . import startup

_DIRECTORY = "TORCH_ARCH_GUARD_RUN"
_TIMEOUT = 60


def ask(*words: str) -> Any:
    """src/cli/run/protocol.hpp lists the questions."""
    command = [find_program(), "_session", *words]
    # Packages are looked for as this process would.
    path = os.pathsep.join(os.path.abspath(directory) for directory in sys.path)
    env = {**os.environ, "PYTHONPATH": path} if words[0] == "after" else None
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=env, timeout=_TIMEOUT
        )
    except subprocess.TimeoutExpired:
        text = unfinished(words[0], _TIMEOUT, asks_driver=words[0] in ("before", "after"))
        raise ArchGuardError(text[0].upper() + text[1:]) from None
    if done.returncode:
        complaint = done.stderr.decode("utf-8", "replace").replace("torch-arch-guard: ", "")
        raise ArchGuardError(complaint.strip() or f"{command[0]} ended with {done.returncode}.")
    return json.loads(done.stdout)


def enable() -> None:
    """Does for this process and its children what `torch-arch-guard run` does for a command.

    Call it before importing or building extensions. Calling it again changes nothing.
    """
    if startup.is_installed():
        return
    try:
        os.environ.update(ask("begin"))
    except ArchGuardError as error:
        warnings.warn(f"enable() does nothing: {error}", RuntimeWarning, stacklevel=2)
        return
    directory, owner = os.environ[_DIRECTORY], os.getpid()

    def print_summary(*_: object) -> None:
        if os.path.isdir(directory) and any(
            name.startswith("note-") for name in os.listdir(directory)
        ):
            print(ask("summary", directory)["summary"], end="", file=sys.stderr)

    @atexit.register
    def end() -> None:
        if os.getpid() == owner:
            print_summary()
            shutil.rmtree(directory, ignore_errors=True)

    # Nobody sees a notebook's last words.
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None:
        shell.events.register("post_run_cell", print_summary)
    startup.install()
