"""Sends requests to the build helper and to the command line, which make all of the decisions.

A request is lines of `key=value` on the program's standard input, and the reply is JSON.
src/helper/main.cpp and src/cli/run/requests.cpp list the requests.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from typing import Any, Iterable, Mapping, Sequence, Tuple

from ._program import ArchGuardError, find_helper, find_program

Request = Iterable[Tuple[str, object]]

_TIMEOUT = 120  #: The time limit for one step, in seconds.
_STEPS_THAT_QUERY_DRIVER = ("detect", "prepare", "check_load", "explain_load")


def run_step(
    command: Sequence[str],
    name: str,
    *arguments: str,
    subject: str = "",
    text: str = "",
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Runs `command` with the subcommand `name`, and returns its standard output.

    `text` becomes its standard input. Raises ArchGuardError, with a message that starts with
    `subject`, if the program fails or does not finish in time.
    """
    try:
        done = subprocess.run(
            [*command, name, *arguments],
            input=os.fsencode(text),
            capture_output=True,
            env=env,
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        message = f'{subject}the step "{name}" did not finish within {_TIMEOUT} s.\n'
        message += "Fix: try again, once the machine and its file systems answer."
        if name in _STEPS_THAT_QUERY_DRIVER:
            message += " If nvidia-smi hangs too, set TORCH_ARCH_GUARD_GPUS=none."
        raise ArchGuardError(message) from None
    except OSError as error:
        raise ArchGuardError(f"{subject}{command[0]} cannot be run: {error.strerror}.") from error
    stderr = done.stderr.decode("utf-8", "replace")
    if done.returncode:
        cause = stderr.replace("torch-arch-guard: ", "").strip()
        raise ArchGuardError(subject + (cause or f"{command[0]} ended with {done.returncode}."))
    if stderr and sys.stderr is not None:
        sys.stderr.write(stderr)
    return done.stdout


def _format(request: Request) -> str:
    """Returns a request as `key=value` lines. A value such as False or None becomes empty."""
    return "\n".join(f"{key}={value or ''}".replace("\n", "\n ") for key, value in request)


def ask_helper(name: str, request: Request, subject: str = "") -> Any:
    """Sends a request to the build helper, and returns its reply or raises ArchGuardError."""
    lines = [*request, ("python", sys.executable), *(("site", site) for site in sys.path)]
    return json.loads(run_step([str(find_helper())], name, subject=subject, text=_format(lines)))


def ask_command_line(name: str, request: Request = (), env: Mapping[str, str] | None = None) -> Any:
    """Sends a request to `torch-arch-guard`, and returns its reply or raises ArchGuardError."""
    return json.loads(run_step([find_program(), "_request"], name, text=_format(request), env=env))
